package eksaddon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"sigs.k8s.io/yaml"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/addon"
)

// topLevel stands for the key of a configuration that is refused as a whole.
const topLevel = "(the top level)"

// RefusedKeys lists, in order, the keys of a configuration that a version's schema does not accept,
// such as node.updateStrategy. An error means that this is not known. Neither contains a value.
func (c Client) RefusedKeys(ctx context.Context, name string, v addon.Version, configuration string) ([]string, error) {
	values, err := parseConfiguration(configuration)
	if err != nil || values == nil {
		return nil, err
	}
	schema, err := c.schema(ctx, name, v)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration schema of add-on %s %s: %w", name, v, err)
	}
	invalid, refused := errors.AsType[*jsonschema.ValidationError](schema.Validate(values))
	if !refused {
		return nil, nil
	}
	keys := keysOf(invalid)
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// parseConfiguration returns nil for an empty configuration.
func parseConfiguration(configuration string) (any, error) {
	data := []byte(configuration)
	if !json.Valid(data) {
		converted, err := yaml.YAMLToJSON(data)
		if err != nil {
			// The parser's error can quote a value.
			return nil, errors.New("the configuration values are neither JSON nor YAML")
		}
		data = converted
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

func (c Client) schema(ctx context.Context, name string, v addon.Version) (*jsonschema.Schema, error) {
	out, err := c.EKS.DescribeAddonConfiguration(ctx, &eks.DescribeAddonConfigurationInput{AddonName: &name, AddonVersion: aws.String(string(v))})
	if err != nil {
		return nil, err
	}
	source, err := jsonschema.UnmarshalJSON(strings.NewReader(aws.ToString(out.ConfigurationSchema)))
	if err != nil {
		return nil, errors.New("EKS returned no JSON schema")
	}
	const url = "mem:///configuration.json"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	// A publisher writes the schema. With no loader, its $ref can reach neither a host nor a file.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(url, source); err != nil {
		return nil, err
	}
	return compiler.Compile(url)
}

// keysOf uses only the locations of an error: the validator's own text quotes values.
func keysOf(e *jsonschema.ValidationError) []string {
	var keys []string
	switch k := e.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			keys = append(keys, key(e.InstanceLocation, name))
		}
	case *kind.Required:
		for _, name := range k.Missing {
			keys = append(keys, key(e.InstanceLocation, name)+" (missing)")
		}
	case *kind.PropertyNames:
		keys = append(keys, key(e.InstanceLocation, k.Property))
	case *kind.AnyOf, *kind.OneOf:
		// Each alternative rejects different keys, so only their common parent is certain.
	default:
		for _, cause := range e.Causes {
			keys = append(keys, keysOf(cause)...)
		}
	}
	if len(keys) == 0 {
		return []string{key(e.InstanceLocation)}
	}
	return keys
}

func key(location []string, more ...string) string {
	path := slices.Concat(location, more)
	if len(path) == 0 {
		return topLevel
	}
	return strings.Join(path, ".")
}
