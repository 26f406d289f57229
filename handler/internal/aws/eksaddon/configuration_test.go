package eksaddon_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/eksaddon"
)

// schemaAPI answers DescribeAddonConfiguration with one schema.
type schemaAPI struct {
	eksaddon.API
	schema string
}

func (s schemaAPI) DescribeAddonConfiguration(context.Context, *eks.DescribeAddonConfigurationInput, ...func(*eks.Options)) (*eks.DescribeAddonConfigurationOutput, error) {
	return &eks.DescribeAddonConfigurationOutput{ConfigurationSchema: &s.schema}, nil
}

func refusedKeys(t *testing.T, schema, configuration string) ([]string, error) {
	t.Helper()
	return eksaddon.Client{EKS: schemaAPI{schema: schema}}.RefusedKeys(t.Context(), "driver", "v2.0.0-eksbuild.1", configuration)
}

const driverSchema = `{
	"$schema": "http://json-schema.org/draft-06/schema#",
	"$ref": "#/definitions/Driver",
	"definitions": {"Driver": {"type": "object", "additionalProperties": false, "properties": {
		"replicas": {"type": "integer"},
		"debug": {"type": "string", "format": "boolean"},
		"limit": {"anyOf": [{"type": "integer"}, {"type": "string", "pattern": "%$"}]},
		"labels": {"type": "object", "propertyNames": {"pattern": "^[a-z]+$"}},
		"mounts": {"type": "array", "items": {"type": "object", "required": ["path"]}},
		"node": {"type": "object", "additionalProperties": false, "properties": {"token": {"type": "string"}}}
	}}}
}`

func TestRefusedKeys(t *testing.T) {
	for name, tc := range map[string]struct {
		configuration string
		want          []string
	}{
		"none":                 {"", nil},
		"only a comment":       {"# nothing yet\n", nil},
		"valid JSON":           {"{\n\t\"replicas\": 2,\n\t\"node\": {\"token\": \"a\\/b \\ud83d\\ude00\"}\n}", nil},
		"valid YAML":           {"---\nreplicas: 2\ndebug: \"true\"\nlimit: 10%\n", nil},
		"YAML from Windows":    {"\ufeffreplicas: 2\r\nnode:\r\n  old: s3cret\r\n", []string{"node.old"}},
		"YAML in flow style":   {"{node: {old: s3cret}}", []string{"node.old"}},
		"unknown keys":         {`{"zone": "s3cret", "node": {"b": 1, "a": 2}}`, []string{"node.a", "node.b", "zone"}},
		"wrong type":           {"replicas: s3cret", []string{"replicas"}},
		"no alternative":       {"limit: s3cret", []string{"limit"}},
		"bad name":             {"labels: {Team: s3cret}", []string{"labels.Team"}},
		"missing in a list":    {"mounts: [{path: a}, {name: s3cret}]", []string{"mounts.1.path (missing)"}},
		"not a mapping at all": {"s3cret", []string{"(the top level)"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := refusedKeys(t, driverSchema, tc.configuration)
			if err != nil || !slices.Equal(got, tc.want) {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestRefusedKeysSaysWhenItCannotTell(t *testing.T) {
	for name, tc := range map[string]struct{ schema, configuration, want string }{
		"no schema":        {"", "a: s3cret", "no JSON schema"},
		"prose for schema": {"No configuration support", "a: s3cret", "no JSON schema"},
		"invalid schema":   {`{"type": 3}`, "a: s3cret", "configuration schema of add-on driver v2.0.0-eksbuild.1"},
		"invalid values":   {driverSchema, "a: *s3cret", "neither JSON nor YAML"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := refusedKeys(t, tc.schema, tc.configuration)
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("got %v, want an error with %q and no value", err, tc.want)
			}
		})
	}
}

func TestSchemaLoadsNothingElse(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema's $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL + "/schema.json", "file://" + file} {
		for _, keyword := range []string{"$ref", "$schema"} {
			if _, err := refusedKeys(t, `{"`+keyword+`": "`+url+`"}`, "a: 1"); err == nil {
				t.Errorf("%s %s was followed", keyword, url)
			}
		}
	}
}
