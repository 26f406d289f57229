package release_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/tape"
)

// output is a command whose JSON is recorded. It runs in a scenario's world, or else on a table of the first release.
type output struct {
	name, command string
	code          int
	source        string
	story, moment string
	// later is how long after the moment it runs.
	later time.Duration
}

const (
	smallCluster = "cluster: {version: 1.32, addons: {kube-proxy: {}}, nodegroups: {system: {size: 1}}, scalingGroups: {web: {size: 1}}}"
	upgraded     = "cluster: {version: 1.32}\nupgraded: 1.33"
)

var outputs = []output{
	{name: "plan", command: "plan -c shop --version 1.34", source: smallCluster},
	{name: "plan-blocked", command: "plan -c shop --version 1.33 --exclude webb", code: 3, source: smallCluster},
	{name: "plan-held", command: "plan -c shop --version 1.32", source: upgraded},
	{name: "plan-downgrade", command: "plan -c shop --version 1.32 --downgrade", source: upgraded},
	{
		name: "plan-blue-green", command: `plan -c shop --version 1.32 --set Nodes.BlueGreen=[{"Old":"web","New":"system"}]`,
		source: smallCluster,
	},
	{name: "apply", command: "apply -y --poll 50ms -c shop --version 1.33", source: "cluster: {version: 1.33, scalingGroups: {web: {size: 1, version: 1.32}}}"},
	{name: "drain", command: "drain -y -c shop --group web", source: smallCluster},
	{name: "cleanup", command: "cleanup -c shop", source: smallCluster},
	{name: "error", command: "plan -c shop --version soon", code: 2, source: smallCluster},
	{name: "resume", command: "resume --fleet prod", story: "halt", moment: "halted"},
	{name: "status-running", command: "status --fleet prod", story: "managed", moment: "rolling"},
	{name: "status-abandoned", command: "status", story: "managed", moment: "rolling", later: time.Hour},
	{name: "status-queued", command: "status --fleet prod", story: "queue", moment: "queued"},
	{name: "status-halted", command: "status --fleet prod", story: "halt", moment: "halted"},
	{name: "status-leftovers", command: "status -c shop", story: "surplus", moment: "left"},
	{name: "status-handed-over", command: "status -c shop", story: "chain", moment: "handed-over"},
	{name: "status-complete", command: "status -c shop", story: "catch-up", moment: "settled"},
	{name: "status-downgrade", command: "status -c shop", story: "downgrade", moment: "nodes"},
}

func (o output) path(release string) string {
	return filepath.Join(releases, release, "output-"+o.name+".jsonl")
}

func (o output) run(t *testing.T, programs build) string {
	t.Helper()
	a := o.start(t, programs)
	cli := built.NewCLI(t, a.World)
	cli.Use(programs("eks-upgrade"))
	// Time stands still for a command that does not wait.
	speed := 1e-6
	if strings.Contains(o.command, "--poll") {
		speed = commandSpeed
	}
	a.Clock.Speed = a.Hurry(speed)
	return cli.Run(o.code, strings.Fields(o.command+" --output json")...).Stdout
}

func (o output) start(t *testing.T, programs build) *account {
	t.Helper()
	if o.story == "" {
		return recording{story: story{source: o.source}, frontEnd: scenario.Registry}.start(t, programs, false)
	}
	s := stories[slices.IndexFunc(stories, func(s story) bool { return s.name == o.story })]
	r := recording{s, "1", s.frontEnds[0]}
	a := r.start(t, programs, false)
	if a.steps[0].Outside != nil {
		must(t, a.Step(a.steps[0]))
	}
	must(t, a.Run(func(p *clock.Process) error {
		p.Sleep(r.tape(t).From(o.moment)[0].At.Sub(a.Clock.Now()) + o.later)
		return a.DynamoDB.Import(tape.Table, r.table(t, moment{Moment: tape.Moment{Name: o.moment}}))
	}))
	return a
}

// free are the members whose values may change, but not their types: sentences, times and estimates.
var free = []string{
	"problem", "fix", "message", "error", "waiting", "reason", "leftovers",
	"time", "since", "at", "downgradeUntil", "minutes",
}

// lacks says what of a recorded value is missing from the current one. Members and items may have been added.
func lacks(path string, recorded, current any) (missing []string) {
	if fmt.Sprintf("%T", recorded) != fmt.Sprintf("%T", current) {
		return []string{fmt.Sprintf("%s is %v, and was %v", path, current, recorded)}
	}
	switch recorded := recorded.(type) {
	case map[string]any:
		for key, member := range recorded {
			now, present := current.(map[string]any)[key]
			_, bothText := now.(string)
			switch {
			case !present:
				missing = append(missing, path+"."+key+" is gone")
			case recorded["kind"] == "add-on" && (key == "from" || key == "to") && bothText: // The choice of a version may improve.
			default:
				missing = append(missing, lacks(path+"."+key, member, now)...)
			}
		}
	case []any:
		for _, item := range recorded {
			if !slices.ContainsFunc(current.([]any), func(now any) bool { return len(lacks(path, item, now)) == 0 }) {
				missing = append(missing, fmt.Sprintf("%s has nothing like %v", path, item))
			}
		}
	default:
		if recorded != current && !slices.Contains(free, path[strings.LastIndex(path, ".")+1:]) {
			missing = append(missing, fmt.Sprintf("%s is %v, and was %v", path, current, recorded))
		}
	}
	return missing
}

func decodeLines(t *testing.T, text string) (objects []any) {
	t.Helper()
	for line := range strings.Lines(text) {
		var object any
		must(t, json.Unmarshal([]byte(line), &object))
		objects = append(objects, object)
	}
	if len(objects) == 0 {
		t.Fatal("there is no output")
	}
	return objects
}

func TestTheCLIsJSONKeepsWhatAReleasePrinted(t *testing.T) {
	for _, o := range outputs {
		t.Run(o.name, func(t *testing.T) {
			t.Parallel()
			paths, err := filepath.Glob(o.path("*"))
			if err != nil || len(paths) == 0 {
				t.Fatalf("no release has a recording: %v", err)
			}
			printed := o.run(t, currentBuild(t))
			current := decodeLines(t, printed)
			for _, path := range paths {
				data, err := os.ReadFile(path)
				must(t, err)
				recorded := decodeLines(t, string(data))
				// Events may come in any number, so a line may match any of the current ones.
				missing := lacks("line 1", recorded[0], current[0])
				if len(recorded) > 1 {
					missing = lacks("the output", recorded, current)
				}
				if len(missing) > 0 {
					t.Errorf("%s:\n%s\nThe output is:\n%s", path, strings.Join(missing, "\n"), printed)
				}
			}
		})
	}
}

func TestLacksNoticesWhatAScriptWouldMiss(t *testing.T) {
	const recorded = `{"code":"Alarm","fix":"mend it","steps":[{"kind":"add-on","to":"v1"},{"kind":"node group","to":"1.33"}]}`
	for change, noticed := range map[[2]string]bool{
		{`"mend it"`, `"fix it","new":1`}: false,
		{`"v1"`, `"v2"`}:                  false,
		{`[`, `[{"kind":"other"},`}:       false,
		{`"Alarm"`, `"Alarms"`}:           true,
		{`"fix":`, `"remedy":`}:           true,
		{`"mend it"`, `["mend it"]`}:      true,
		{`"1.33"`, `1.33`}:                true,
		{`"node group"`, `"nodegroup"`}:   true,
	} {
		current := strings.Replace(recorded, change[0], change[1], 1)
		if missing := lacks("", decodeLines(t, recorded)[0], decodeLines(t, current)[0]); (len(missing) > 0) != noticed {
			t.Errorf("%s lacks %q", current, missing)
		}
	}
}
