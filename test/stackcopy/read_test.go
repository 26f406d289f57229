package stackcopy_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

// refusing fails the requests whose body has one of some texts.
type refusing []string

func (texts refusing) Do(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	for _, text := range texts {
		if bytes.Contains(body, []byte(text)) {
			return nil, errors.New("refused by the test")
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return http.DefaultClient.Do(r)
}

func TestReadTakesTheValuesThatKeptPropertiesNeed(t *testing.T) {
	dir := write(t, map[string]string{"child.yaml": `Resources: { Topic: { Type: "AWS::SNS::Topic" } }`, "stack.yaml": `
Parameters:
  Refresh: { Type: "AWS::SSM::Parameter::Value<String>", Default: /refresh }
Resources:
  Child: { Type: "AWS::CloudFormation::Stack", Properties: { TemplateURL: child.yaml } }
  Upgrade:
    Type: Community::EKS::Upgrade
    Properties:
      ClusterName: !ImportValue cluster
      Version: "1.32"
      NodeRefresh: !Ref Refresh
      Nodes: { Groups: [{ Name: own, ImageParameter: "/images/own/{version}" }] }`})
	const cluster = `
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
launchTemplates: { own: { ImageId: ami-00000032 } }
cluster: { name: prod, version: 1.32, nodegroups: { own: { launchTemplate: own } } }`
	account := production(t, cluster+`
exports: { cluster: prod, unrelated: x }
parameters: { /refresh: first, /images/own/1.32: ami-00000032, /images/own/1.33: ami-00000033, /unrelated: x }
steps:
  - deploy: { template: `+filepath.Join(dir, "stack.yaml")+` }
  - outside: { parameters: { /refresh: second } }`)

	s := capture(t, account, "shop")
	if want := map[string]string{"/refresh": "second", "/images/own/1.32": "ami-00000032", "/images/own/1.33": "ami-00000033"}; !maps.Equal(s.SSM, want) {
		t.Errorf("SSM is %v", s.SSM)
	}
	if !maps.Equal(s.Exports, map[string]string{"cluster": "prod"}) {
		t.Errorf("Exports is %v", s.Exports)
	}
	r, err := stackcopy.Prepare(s, "1.32", stackcopy.Change{Cluster: "prod", Version: "1.33"})
	must(t, err)
	if r.Stacks[0].Resolved["Refresh"] != "first" || r.ImageParameterPrefix != "/images/own" {
		t.Errorf("Resolved is %v, and the prefix %s", r.Stacks[0].Resolved, r.ImageParameterPrefix)
	}
	play(t, onCopy(t, cluster, r), r.Deploy, "UPDATE_COMPLETE", "1.33")

	config := administrator(account)
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	config.HTTPClient = refusing{"ListExports", "/refresh", "shop-Child"}
	s, unread, err := stackcopy.Read(t.Context(), config, "shop")
	must(t, err)
	wantNotes(t, unread, "Nested stack Child", "exports", "SSM parameter /refresh")
	r, err = stackcopy.Prepare(s, "1.32", stackcopy.Change{Cluster: "prod", Version: "1.33"})
	must(t, err)
	wantNotes(t, r.NotShown, "nested stack Child was not read")
	play(t, onCopy(t, cluster, r), r.Deploy, "UPDATE_COMPLETE", "1.33")

	if _, _, err := stackcopy.Read(t.Context(), config, "missing"); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("a stack that is missing gives %v", err)
	}
}
