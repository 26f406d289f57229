package eks

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// openSchema is that of a release which was given none.
const openSchema = `{"$schema": "http://json-schema.org/draft-06/schema#", "type": "object"}`

func (s *Service) addonSchema(name, version string) (string, error) {
	i := slices.IndexFunc(s.catalog[name], func(r AddonRelease) bool { return r.Version == version })
	if i < 0 {
		return "", notFound("No addon: %s with version: %s found", name, version)
	}
	if schema := s.catalog[name][i].Schema; schema != nil {
		return *schema, nil
	}
	return openSchema, nil
}

func (s *Service) describeAddonConfiguration(r *wire.Request) (any, error) {
	name, version := r.Values.Get("addonName"), r.Values.Get("addonVersion")
	schema, err := s.addonSchema(name, version)
	return wire.Object{"addonName": name, "addonVersion": version}.With("configurationSchema", schema), err
}

// checkConfiguration refuses values that a version's schema does not accept. Without a schema
// that it can use, the simulator knows no better than to accept them.
func (s *Service) checkConfiguration(name, version, configuration string) error {
	if configuration == "" {
		return nil
	}
	const refusal = "ConfigurationValue provided in request is not supported: "
	data := []byte(configuration)
	if !json.Valid(data) {
		converted, err := yaml.YAMLToJSON(data)
		if err != nil {
			return invalidParameter(refusal + "it is neither JSON nor YAML")
		}
		data = converted
	}
	values, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil || values == nil {
		return err
	}
	source, err := s.addonSchema(name, version)
	if err != nil {
		return err
	}
	schema, usable := compileSchema(source)
	if usable && schema.Validate(values) != nil {
		return invalidParameter(refusal+"Json schema validation failed for %s %s", name, version)
	}
	return nil
}

func compileSchema(source string) (_ *jsonschema.Schema, usable bool) {
	const url = "mem:///schema.json"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		return nil, false
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if compiler.AddResource(url, document) != nil {
		return nil, false
	}
	schema, err := compiler.Compile(url)
	return schema, err == nil
}
