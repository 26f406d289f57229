package scenarios_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

// The cluster must stay as it is here, since the first release stored its state for this one. See also test/release.
const (
	releaseCluster = `
alarms: {errors: OK}
cluster: {version: 1.32, access: true, addons: {coredns: {}}, nodegroups: {managed: {size: 1}}, scalingGroups: {own: {size: 1}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", NodeRefresh: one, Fleet: {Name: prod}, HealthGate: {Alarms: [errors]}}
    expect: {status: Complete, count: {control-plane: 1, addon: 1, nodegroup: 1, instance: 1, "log *run started*": 1}}
  - outside:
      publishImages: [1.33]
      publishAddons: {coredns: {version: v1.14.0-eksbuild.1, from: 1.33, to: 1.35, defaultFor: [1.33]}}
  - upgrade: {Version: "1.33", NodeRefresh: one, Fleet: {Name: prod}, HealthGate: {Alarms: [errors]}, TimeoutMinutes: 90}
    expect: {status: Complete, changes: []}
`
	table = "eks-upgrade"
)

var (
	responseURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+/answers/\?Signature=\w+`)
	keys        = regexp.MustCompile(`"callerCredentials":\{[^}]*\}`)
)

// In mid-hop, and again once the cluster has settled, this swaps in what an earlier release stored.
func TestARunBegunByAnEarlierReleaseIsFinishedAndItsSettledClusterIsNotRolled(t *testing.T) {
	config := bothFrontEnds(t)
	for _, frontEnd := range []scenario.FrontEnd{scenario.Registry, scenario.Custom} {
		t.Run(string(frontEnd), func(t *testing.T) {
			s, err := scenario.Parse([]byte(releaseCluster))
			must(t, err)
			p, err := s.Start(scenario.Options{Config: config, FrontEnd: frontEnd})
			must(t, err)
			defer p.Close()
			golden := func(name string) []byte {
				stored, err := os.ReadFile("testdata/releases/1/" + string(frontEnd) + "-" + name + ".json")
				must(t, err)
				var compact bytes.Buffer
				must(t, json.Compact(&compact, stored))
				return compact.Bytes()
			}

			p.Runner.Rewrite = func(event []byte) []byte {
				if !p.EKS.Updating() {
					return event
				}
				p.Runner.Rewrite = nil
				must(t, p.DynamoDB.Import(table, golden("running-table")))
				stored := bytes.Replace(golden("running-event"), []byte("RESPONSE_URL"), responseURL.Find(event), 1)
				return bytes.Replace(stored, []byte(`"callerCredentials":{}`), keys.Find(event), 1)
			}
			must(t, p.Steps(s.Steps[:3]))
			if p.Runner.Rewrite != nil {
				t.Error("nothing was swapped in")
			}
			must(t, p.DynamoDB.Import(table, golden("settled-table")))
			must(t, p.Steps(s.Steps[3:]))
		})
	}
}
