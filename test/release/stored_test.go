package release_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
	"github.com/eks-upgrade/eks-upgrade/test/internal/tape"
)

type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// walk visits each value in a JSON document with its path, as "run.operations.kind".
// It goes into strings that hold a JSON object, as an annotation or a cursor does.
func walk(path string, document []byte, visit func(path string, value any)) {
	var root any
	if json.Unmarshal(document, &root) == nil {
		walkValue(path, root, visit)
	}
}

func walkValue(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			walkValue(path+"."+key, member, visit)
		}
	case []any:
		for _, item := range value {
			walkValue(path, item, visit)
		}
	case string:
		if strings.HasPrefix(value, "{") {
			walk(path, []byte(value), visit)
		}
	}
}

var (
	timestamp  = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	unixTime   = regexp.MustCompile(`\b1\d{9}\b`)
	instanceID = regexp.MustCompile(`\bi-[0-9a-f]+`)
	// laterMembers were added to format 1 of the roll's tag. An earlier release ignores them.
	laterMembers = regexp.MustCompile(`,"launches":\d+|,"launching":"[^"]*"`)
)

// marks lists what a tape writes on other people's objects, without what depends on the time.
func marks(recorded tape.Tape) set {
	found := set{}
	add := func(format string, args ...any) {
		text := timestamp.ReplaceAllString(fmt.Sprintf(format, args...), "TIME")
		found[instanceID.ReplaceAllString(unixTime.ReplaceAllString(text, "SECONDS"), "INSTANCE")] = true
	}
	for _, e := range recorded {
		switch c := e.Call; {
		case c == nil:
		case c.Action == "CreateOrUpdateTags":
			add("tag %s %s", c.Values.Get("Tags.member.1.Key"), laterMembers.ReplaceAllString(c.Values.Get("Tags.member.1.Value"), ""))
		case c.Action == "CreateLaunchTemplateVersion":
			add("description %s", c.Values.Get("VersionDescription"))
		case strings.HasPrefix(c.Line, "kubernetes:PATCH"):
			for _, mark := range patchMarks(c.Body) {
				add("%s", mark)
			}
		}
	}
	return found
}

// asInFirstRelease takes out the two things that are done differently since then, where cluster-autoscaler runs:
// the taint has a key that it ignores, and nodes are shielded also while it is paused.
func asInFirstRelease(current set) set {
	const shield = "annotation cluster-autoscaler.kubernetes.io/scale-down-disabled true"
	paused := current[`annotation eks-upgrade/undo {"format":1,"before":1,"ours":0}`]
	found := set{}
	for mark := range current {
		mark = strings.Replace(mark, "status-taint.cluster-autoscaler.kubernetes.io/eks-upgrade-outdated", "eks-upgrade/outdated", 1)
		if paused {
			mark = strings.Replace(mark, `,"shielded":true`, "", 1)
		}
		if onlyShields := mark == shield || mark == `annotation eks-upgrade/undo {"format":1}`; !paused || !onlyShields {
			found[mark] = true
		}
	}
	return found
}

// patchMarks lists the annotations, labels, taints and NodePool budgets that a patch sets.
func patchMarks(body []byte) (found []string) {
	var steps []struct {
		Op, Path string
		Value    json.RawMessage
	}
	if json.Unmarshal(body, &steps) == nil {
		for _, step := range steps {
			var text string
			switch {
			case step.Op == "add" && step.Path == "/metadata/annotations/eks-upgrade~1undo" && json.Unmarshal(step.Value, &text) == nil:
				found = append(found, "annotation eks-upgrade/undo "+text)
			case step.Op == "add" && strings.HasPrefix(step.Path, "/spec/disruption/budgets"):
				found = append(found, "budget "+string(step.Value))
			}
		}
		return found
	}

	var patch struct {
		Metadata struct{ Annotations, Labels map[string]*string }
		Spec     struct {
			Taints []struct{ Key, Value, Effect string }
		}
	}
	_ = json.Unmarshal(body, &patch) // The API server took it.
	for kind, values := range map[string]map[string]*string{"annotation": patch.Metadata.Annotations, "label": patch.Metadata.Labels} {
		for key, value := range values {
			if value != nil {
				found = append(found, kind+" "+key+" "+*value)
			}
		}
	}
	for _, taint := range patch.Spec.Taints {
		found = append(found, fmt.Sprintf("taint %s=%s:%s", taint.Key, taint.Value, taint.Effect))
	}
	return found
}

// names are the paths in the table whose values another build compares with its own.
var names = []string{"*.run.status", "*.run.code", "*.run.stage", "*.operations.kind", "*.operations.stage", "*.targets.addons.*.rule"}

// layout lists the paths in an item of the table, and the values of those that are names.
func layout(into set, key, state string) {
	kind, _, _ := strings.Cut(key, "#")
	walk(kind, []byte(state), func(path string, value any) {
		into[path] = true
		if slices.ContainsFunc(names, func(glob string) bool { return pattern.Glob(glob, path) }) {
			into[fmt.Sprint(path, " = ", value)] = true
		}
	})
}

func TestTheCurrentBuildStoresWhatAReleaseStored(t *testing.T) {
	for _, r := range recordings(t) {
		inSample := r.frontEnd == r.frontEnds[0] && !r.slow
		// What a person's command writes depends on real time.
		if len(r.commands) > 0 || (!inSample && !long.Wanted()) {
			continue
		}
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			current := r.play(t, currentBuild(t))
			if diff := cmp.Diff(marks(r.tape(t)).sorted(), asInFirstRelease(marks(current.Tape)).sorted()); diff != "" {
				t.Errorf("the tags and annotations differ (-recorded +current):\n%s", diff)
			}

			written := set{}
			for _, put := range current.Puts {
				var request struct {
					Item struct{ PK, State struct{ S string } }
				}
				must(t, json.Unmarshal(put.Body, &request))
				layout(written, request.Item.PK.S, request.Item.State.S)
			}
			recorded := set{}
			for _, m := range r.moments {
				for key, state := range states(t, r.table(t, m)) {
					layout(recorded, key, state)
				}
			}
			for _, path := range recorded.sorted() {
				if !written[path] {
					t.Errorf("the current build never writes %s", path)
				}
			}
		})
	}
}

// firstRelease has every key that the first release can store, under a glob for the place.
var firstRelease = map[string]string{
	"cluster":                     "leasedUntil createdAt version versionSince before noAccess marked notUndone surplus records manual",
	"cluster.marked":              "endpoint ca relay",
	"cluster.surplus.*":           "owed desired max maxBefore",
	"cluster.records.All":         "stackId resources lastRequest run targets complete",
	"cluster.*.lastRequest":       "from to",
	"cluster.*.complete":          "at version names",
	"cluster.*.run.work":          "upgrade catchUp downgrade refresh otherAddons fargate addons groups",
	"cluster.*.run.operations":    "kind name from to kubernetes stage ended attempt refusals updateId called began stalled left tag",
	"cluster.*.targets":           "version nodeRefresh addons groups scaling finished finished.*",
	"cluster.*.targets.addons.*":  "rule version done",
	"cluster.*.targets.groups.*":  "version release imageId templateVersion done source groupCreated fromVersion fromTemplate newest",
	"cluster.*.targets.scaling.*": "version images templateVersion exact done source groupCreated",
	"cluster.*.targets.*.source":  "LaunchTemplateVersion ImageId ImageParameter",
	"cluster.*.run": "id stackOperation logicalId properties work started status code reason seen waiting stage stageSince refreshed " +
		"checked noAccess pinned fleet queued leftFleet notes changed levelAt operations",
	"fleet":      "limit holders holders.cluster holders.until queue queue.behind halt halt.cluster halt.at halt.reason",
	"request":    "step claimedUntil answered final",
	"response.*": "format run stackOperation polling trouble stopping blind",
	"call.MessageBody": "format request step due received cursor answer " +
		"answer.Status answer.Reason answer.PhysicalResourceId answer.StackId answer.RequestId answer.LogicalResourceId answer.Data",
	"tag eks-upgrade/roll":        "format began owed suspended levelled failed resizing repaying weight",
	"tag eks-upgrade/max-size":    "format before ours",
	"tag eks-upgrade/template/*":  "format ref version to",
	"annotation eks-upgrade/undo": "format manual cordoned excluded shielded leaving draining moved cutoff before ours driftHeld",
}

var firstReleaseMarks = []string{
	"taint eks-upgrade/outdated=:NoSchedule", "taint eks-upgrade/outdated=:PreferNoSchedule",
	"label node.kubernetes.io/exclude-from-external-load-balancers true",
	"annotation cluster-autoscaler.kubernetes.io/scale-down-disabled true",
	`budget {"nodes":"0","reasons":["Drifted"]}`, "description eks-upgrade: version * with ami-*",
	"token eks:UpdateClusterVersion *", "token eks:UpdateAddon *", "token eks:UpdateNodegroupVersion *", "token eks:UpdateNodegroupConfig *",
	"token ec2:CreateLaunchTemplateVersion* of managed", "token ec2:CreateLaunchTemplateVersion* of self-managed",
}

// A story that is removed, or a moment, must not take the only example of something with it.
func TestTheRecordingsHaveEverythingThatTheFirstReleaseStores(t *testing.T) {
	found := set{}
	note := func(path string, _ any) { found[path] = true }
	for _, r := range recordings(t) {
		if r.release != "1" {
			continue
		}
		recorded := r.tape(t)
		for mark := range marks(recorded) {
			found[mark] = true
			if name, value, isJSON := strings.Cut(mark, " {"); isJSON {
				walk(name, []byte("{"+strings.ReplaceAll(value, "SECONDS", "0")), note)
			}
		}
		for _, e := range recorded {
			if e.End != nil {
				walk("response", e.End.Response, note)
			}
			if e.Call != nil {
				walk("call", e.Call.Body, note)
			}
		}
		for _, m := range r.moments {
			for key, state := range states(t, r.table(t, m)) {
				layout(found, key, state)
			}
			if call := firstCall(recorded.From(m.Name), m.Before); call != nil && call.Token() != "" {
				found["token "+call.Line+" of "+r.name] = true
			}
		}
	}

	wanted := slices.Clone(firstReleaseMarks)
	for place, keys := range firstRelease {
		for key := range strings.FieldsSeq(keys) {
			wanted = append(wanted, place+"."+key)
		}
	}
	paths := found.sorted()
	for _, glob := range wanted {
		if !slices.ContainsFunc(paths, func(path string) bool { return pattern.Glob(glob, path) }) {
			t.Errorf("no recording has %s", glob)
		}
	}
}

func firstCall(entries tape.Tape, words pattern.Words) *tape.Call {
	for _, e := range entries {
		if e.Call != nil && words.Match(e.Call.Line) {
			return e.Call
		}
	}
	return nil
}
