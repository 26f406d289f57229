package scenarios_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/scenario"
)

var record = flag.String("record", "", "record what this build stores, in a new folder of this name under testdata/releases")

// The stored state of every release is kept, and never edited. Its cluster must stay as it is here.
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
	releases, err := filepath.Glob("testdata/releases/*")
	if *record != "" {
		releases, err = []string{"testdata/releases/" + *record}, os.MkdirAll("testdata/releases/"+*record, 0o755)
	}
	if err != nil || len(releases) == 0 {
		t.Fatalf("found no releases: %v", err)
	}
	for _, release := range releases {
		for _, frontEnd := range []scenario.FrontEnd{scenario.Registry, scenario.Custom} {
			t.Run(filepath.Base(release)+"/"+string(frontEnd), func(t *testing.T) {
				s, err := scenario.Parse([]byte(releaseCluster))
				must(t, err)
				p, err := s.Start(scenario.Options{Config: config, FrontEnd: frontEnd})
				must(t, err)
				defer p.Close()
				golden := func(name string, current []byte) []byte {
					path := filepath.Join(release, string(frontEnd)+"-"+name+".json")
					if *record != "" {
						var pretty bytes.Buffer
						must(t, json.Indent(&pretty, current, "", "  "))
						must(t, os.WriteFile(path, append(pretty.Bytes(), '\n'), 0o644))
					}
					stored, err := os.ReadFile(path)
					must(t, err)
					var compact bytes.Buffer
					must(t, json.Compact(&compact, stored))
					return compact.Bytes()
				}
				swapTable := func(name string) {
					current, err := p.DynamoDB.Export(table)
					must(t, err)
					must(t, p.DynamoDB.Import(table, golden(name, current)))
				}

				p.Runner.Rewrite = func(event []byte) []byte {
					if !p.EKS.Updating() {
						return event
					}
					p.Runner.Rewrite = nil
					swapTable("running-table")
					const noURL, noKeys = "RESPONSE_URL", `"callerCredentials":{}`
					stored := golden("running-event", keys.ReplaceAll(responseURL.ReplaceAll(event, []byte(noURL)), []byte(noKeys)))
					return bytes.Replace(bytes.Replace(stored, []byte(noURL), responseURL.Find(event), 1), []byte(noKeys), keys.Find(event), 1)
				}
				must(t, p.Steps(s.Steps[:3]))
				if p.Runner.Rewrite != nil {
					t.Error("nothing was swapped in")
				}
				swapTable("settled-table")
				must(t, p.Steps(s.Steps[3:]))
			})
		}
	}
}
