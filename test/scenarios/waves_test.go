package scenarios_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// waves is clusters on 1.32 whose stacks differ. Each has one managed group, of its own name.
type waves struct {
	*world.World
	t *testing.T
}

// member is a cluster, and the properties of its upgrade resources, each of which depends on the one before.
type member struct {
	name      string
	resources []string
	// delay is how much later than the others its stack is deployed.
	delay time.Duration
}

func single(name, properties string) member {
	return member{name: name, resources: []string{properties}}
}

func (m member) after(delay time.Duration) member {
	m.delay = delay
	return m
}

func (m member) template(common string) (template.Map, error) {
	body := "Resources:\n"
	for i, properties := range m.resources {
		body += fmt.Sprintf("  Upgrade%d:\n    Type: Community::EKS::Upgrade\n    Properties: {ClusterName: %s, %s, %s}\n", i, m.name, common, properties)
		if i > 0 {
			body += fmt.Sprintf("    DependsOn: Upgrade%d\n", i-1)
		}
	}
	return template.Parse([]byte(body))
}

func newWaves(t *testing.T, members ...member) waves {
	t.Parallel()
	w, err := world.New(world.Config{Handler: built.Program(t, "cmd/registry-type"), Pages: 100})
	must(t, err)
	t.Cleanup(w.Close)
	for _, m := range members {
		_, err := w.EKS.CreateCluster(eks.ClusterSpec{Name: m.name, Version: 32, Nodegroups: map[string]eks.NodegroupSpec{m.name: {}}})
		must(t, err)
	}
	all := waves{World: w, t: t}
	all.deploy(`Version: "1.32"`, members...)
	return all
}

// updates times EKS's updates from now on. The first of those that match failing fail, so many times.
func (w waves) updates(failing pattern.Words, times int) {
	if times > 0 {
		w.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: failing, Nth: 1, Times: times}, Takes: 20 * time.Second, Code: "NodeCreationFailure"})
	}
	w.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: "*"}, Takes: 20 * time.Second})
}

// deploy updates the stacks together, with some properties in common, and returns what happened.
func (w waves) deploy(common string, members ...member) journal.Entries {
	from := len(w.Journal.Entries)
	must(w.t, w.Run(func(p *clock.Process) error {
		var deploys []*clock.Process
		for _, m := range members {
			body, err := m.template(common)
			if err != nil {
				return err
			}
			deploys = append(deploys, w.Clock.Go(func(p *clock.Process) {
				p.Sleep(m.delay)
				if _, err := w.Stacks.Deploy(p, m.name, cloudformation.Input{Template: body}); err != nil {
					w.t.Error(err)
				}
			}))
		}
		p.Until(func() bool { return !slices.ContainsFunc(deploys, func(d *clock.Process) bool { return !d.Done() }) })
		return nil
	}))
	seen := w.Journal.Entries[from:]
	for _, breach := range promise.Check(promise.Stretch{Entries: seen}) {
		w.t.Error(breach)
	}
	return seen
}

// expect checks the rolls, in order, and how many stacks completed.
func (w waves) expect(seen journal.Entries, completed int, rolls ...string) {
	w.t.Helper()
	var got []string
	for _, c := range journal.All[*journal.Change](seen) {
		if c.Kind == journal.Nodegroup {
			got = append(got, c.Name+" "+releaseDate(c))
		}
	}
	if count := seen.Count("stack UPDATE_COMPLETE"); count != completed || !slices.Equal(got, rolls) {
		w.t.Errorf("%d stacks completed, with the rolls %q; want %d and %q", count, got, completed, rolls)
	}
}

func releaseDate(roll *journal.Change) string { return roll.To[strings.LastIndex(roll.To, "-")+1:] }

// publishAt publishes new images of 1.33 at each line of the journal that matches.
func (w waves) publishAt(line pattern.Words) {
	w.Journal.Watch(func(e journal.Entry) {
		if line.Match(e.Line()) {
			w.Images.Publish(33)
		}
	})
}

func TestWavesThatAreDeployedAtOnceGoInOrderWithTheFirstOnesAMI(t *testing.T) {
	dev := single("dev", "Nodes: {MaxParallelGroups: 2}")
	staging := single("staging", "Fleet: {Name: test, After: [dev]}")
	prod := single("prod", "Fleet: {Name: prod, After: [staging]}")
	w := newWaves(t, dev, staging, prod)
	w.updates("", 0)
	// Dev's AMI is newer than the one that the others first planned with, and older than the newest when they go.
	w.publishAt("log *waiting*cluster staging*")
	seen := w.deploy(`Version: "1.33"`, dev.after(time.Minute), staging, prod)
	var release string
	for _, c := range journal.All[*journal.Change](seen) {
		if c.Name == "dev" && c.Kind == journal.Nodegroup {
			release = releaseDate(c)
		}
	}
	images := w.Images.Releases("AL2023_x86_64_STANDARD", 33)
	if release == "20260120" || strings.HasSuffix(images[len(images)-1].Release, release) {
		t.Fatalf("dev ran %s, which is the first or the last release", release)
	}
	w.expect(seen, 3, "dev "+release, "staging "+release, "prod "+release)
}

func TestARefreshOfAllStacksWaitsForACanaryThatBeginsLater(t *testing.T) {
	const settings = "Fleet: {Name: f, Canary: canary, MaxConcurrent: 2}"
	canary := single("canary", settings)
	prod := single("prod", settings)
	w := newWaves(t, canary, prod)
	w.updates("", 0)
	w.expect(w.deploy(`Version: "1.32", NodeRefresh: may`, canary.after(time.Minute), prod), 2)
	w.Images.Publish(32)
	w.expect(w.deploy(`Version: "1.32", NodeRefresh: june`, canary.after(time.Minute), prod), 2, "canary 20260127", "prod 20260127")
}

func TestAMemberFollowsACanaryThatWentWhileItWaitedForItsWindow(t *testing.T) {
	const settings = "Fleet: {Name: f, Canary: canary}"
	canary := single("canary", settings)
	prod := single("prod", settings)
	w := newWaves(t, canary, prod)
	w.updates("", 0)
	opens := w.Clock.Now().Add(20 * time.Minute).Format("15:04")
	prod.resources = []string{settings + `, Schedule: {Windows: [{Start: "` + opens + `", Hours: 2}]}`}
	w.Clock.After(2*time.Minute, func() { w.Images.Publish(33) })
	w.publishAt("control-plane 1.33")
	w.expect(w.deploy(`Version: "1.33"`, canary.after(3*time.Minute), prod), 2, "canary 20260127", "prod 20260127")
}

func TestACanaryThatExcludesAGroupCounts(t *testing.T) {
	canary := single("canary", "Nodes: {Exclude: [canary]}, Fleet: {Name: f, Canary: canary}")
	prod := single("prod", "TimeoutMinutes: 15, Fleet: {Name: f, Canary: canary}")
	w := newWaves(t, canary, prod)
	w.updates("", 0)
	w.expect(w.deploy(`Version: "1.33"`, canary, prod), 2, "prod 20260120")
}

func TestACanaryThatTheFirstReleaseUpgradedCounts(t *testing.T) {
	prod := single("prod", "TimeoutMinutes: 15, Fleet: {Name: f, Canary: shop}")
	w := newWaves(t, prod)
	_, err := w.EKS.CreateCluster(eks.ClusterSpec{Name: "shop", Version: 33, Nodegroups: map[string]eks.NodegroupSpec{"managed": {}}})
	must(t, err)
	stored, err := os.ReadFile("testdata/releases/1/registry-settled-table.json")
	must(t, err)
	must(t, w.DynamoDB.Import(table, stored))
	w.Images.Publish(33)
	w.updates("", 0)
	w.expect(w.deploy(`Version: "1.33"`, prod), 1, "prod 20260120")
}

func TestAFailureInAnotherFleetEndsTheWaitForIt(t *testing.T) {
	dev := single("dev", "Fleet: {Name: dev}")
	prod := single("prod", "Fleet: {Name: prod, After: [dev]}")
	w := newWaves(t, dev, prod)
	w.updates("nodegroup dev", 1)
	seen := w.deploy(`Version: "1.33"`, dev, prod)
	w.expect(seen, 0, "dev 20260120")
	if seen.Count("log *failed*cluster dev*FleetOrder*") != 1 {
		t.Error("prod was not told of dev's failure")
	}
}

func TestAHaltByTheNodesLastsUntilTheNodesSucceed(t *testing.T) {
	split := func(name string) member {
		return member{name: name, resources: []string{"Scope: ControlPlane, Fleet: {Name: f}", "Scope: Nodes, Fleet: {Name: f}"}}
	}
	first := split("first")
	second := split("second")
	w := newWaves(t, first, second)
	w.updates("nodegroup first", 2)
	w.expect(w.deploy(`Version: "1.33"`, first), 0, "first 20260120")

	seen := w.deploy(`Version: "1.33"`, first.after(time.Minute), second)
	w.expect(seen, 0, "first 20260120")
	if hops := seen.Count("control-plane"); hops > 0 {
		t.Errorf("%d control planes moved", hops)
	}
	w.expect(w.deploy(`Version: "1.33"`, first.after(time.Minute), second), 2, "first 20260120", "second 20260120")
}
