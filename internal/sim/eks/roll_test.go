package eks_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// account has a cluster on 1.33, in two zones, whose group "web" is on 1.32.
type account struct {
	*world.World
	cluster *eks.Cluster
}

func newAccount(t *testing.T, spec eks.NodegroupSpec) account {
	t.Helper()
	w, err := world.New(world.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	spec.Version = 32
	cluster, err := w.EKS.CreateCluster(eks.ClusterSpec{Name: "shop", Version: 33, Nodegroups: map[string]eks.NodegroupSpec{"web": spec}})
	if err != nil {
		t.Fatal(err)
	}
	return account{w, cluster}
}

// rolled is what a roll did.
type rolled struct {
	failure string
	took    time.Duration
	// fewest and most count instances, and atOnce the old nodes that were drained together.
	fewest, most, atOnce int
	// old and fresh count the instances afterwards.
	old, fresh int
}

func (a account) roll(t *testing.T, force bool) (r rolled) {
	t.Helper()
	running, draining := len(a.Scaling.Nodes("shop")), 0
	r.fewest, r.most = running, running
	from := len(a.Journal.Entries)
	err := a.Run(func(p *clock.Process) error {
		began := a.Clock.Now()
		u, err := a.cluster.UpdateNodegroup("web", eks.NodegroupUpdate{Force: force}, nil)
		if err != nil {
			return err
		}
		p.Until(u.Done)
		r.took = a.Clock.Now().Sub(began)
		if u.Err() != nil {
			r.failure, _, _ = strings.Cut(u.Err().Error(), ":")
		}
		p.Sleep(5 * time.Minute)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range journal.All[journal.NodeEvent](a.Journal.Entries[from:]) {
		running += map[journal.NodeStage]int{journal.NodeLaunched: 1, journal.NodeTerminated: -1}[e.Stage]
		if e.Kubelet == 32 {
			draining += map[journal.NodeStage]int{journal.NodeDraining: 1, journal.NodeTerminated: -1}[e.Stage]
		}
		r.fewest, r.most, r.atOnce = min(r.fewest, running), max(r.most, running), max(r.atOnce, draining)
	}
	for _, n := range a.Scaling.Nodes("shop") {
		if n.Kubelet == 32 {
			r.old++
		} else {
			r.fresh++
		}
		if !a.Kubernetes.Open(n) {
			t.Errorf("node %s is left cordoned, or never joined", n.Hostname)
		}
	}
	return r
}

func (a account) zones() map[string]int {
	count := map[string]int{}
	for _, n := range a.Scaling.Nodes("shop") {
		count[n.Zone]++
	}
	return count
}

// at calls f at the first journal line that starts with the words.
func (a account) at(words pattern.Words, f func()) {
	rule := pattern.Rule{Words: words, Times: 1}
	a.Journal.Watch(func(e journal.Entry) {
		if rule.Strikes(e.Line()) {
			a.Clock.After(0, f)
		}
	})
}

// blocked is a cluster whose old nodes have pods that can be deleted, but not evicted.
type blocked struct{ eks.Kubernetes }

func (blocked) Evict(n autoscaling.Node) bool { return n.Kubelet != 32 }

func TestARollGoesNodeByNode(t *testing.T) {
	const s, m = time.Second, time.Minute
	mishap := func(code string, takes time.Duration) func(account) {
		return func(a account) {
			a.EKS.Inject(&eks.Mishap{Rule: pattern.Rule{Words: "nodegroup web"}, Code: code, Takes: takes})
		}
	}
	block := func(a account) { a.EKS.Kubernetes = blocked{a.Kubernetes} }
	neverJoined := rolled{"NodeCreationFailure", 15*m + 25*s, 2, 6, 0, 2, 0}
	neverDrained := rolled{"PodEvictionFailure", 18*m + 30*s, 2, 6, 1, 2, 0}
	for _, c := range []struct {
		name    string
		spec    eks.NodegroupSpec
		force   bool
		trouble func(account)
		want    rolled
	}{
		{name: "by default", want: rolled{"", 11*m + 30*s, 2, 6, 1, 0, 2}},
		{name: "an empty group", spec: eks.NodegroupSpec{Size: new(0)}, want: rolled{took: m}},
		{name: "a number above twice the zones", spec: eks.NodegroupSpec{Size: new(11), MaxUnavailable: 5}, want: rolled{"", 16 * m, 11, 16, 5, 0, 11}},
		{name: "a percentage", spec: eks.NodegroupSpec{Size: new(11), MaxUnavailablePercentage: 25}, want: rolled{"", 27*m + 30*s, 11, 15, 2, 0, 11}},
		{name: "MINIMAL", spec: eks.NodegroupSpec{Size: new(3), UpdateStrategy: "MINIMAL"}, want: rolled{"", 12*m + 25*s, 2, 3, 1, 0, 3}},
		{name: "broken images", trouble: func(a account) { a.Images.BrokenFor = 33 }, want: neverJoined},
		{name: "a mishap that keeps nodes from joining", trouble: mishap("NodeCreationFailure", 0), want: neverJoined},
		{name: "no capacity", trouble: func(a account) { a.Scaling.NoCapacity = true }, want: rolled{"NodeCreationFailure", 15*m + 25*s, 2, 2, 0, 2, 0}},
		{
			name: "broken images under MINIMAL", spec: eks.NodegroupSpec{UpdateStrategy: "MINIMAL"},
			trouble: func(a account) { a.Images.BrokenFor = 33 }, want: rolled{"NodeCreationFailure", 18*m + 20*s, 1, 2, 1, 2, 0},
		},
		{
			name:    "no capacity for the first replacement",
			trouble: func(a account) { a.at("node draining", func() { a.Scaling.NoCapacity = true }) },
			want:    rolled{"NodeCreationFailure", 20*m + 55*s, 2, 6, 1, 1, 1},
		},
		{name: "pods that cannot be evicted", trouble: block, want: neverDrained},
		{name: "a mishap that keeps pods from leaving", trouble: mishap("PodEvictionFailure", 0), want: neverDrained},
		{name: "force, which tries for 15 minutes first", force: true, trouble: block, want: rolled{"", 37*m + 40*s, 2, 6, 1, 0, 2}},
		{name: "a given time", trouble: mishap("", 10*s), want: rolled{"", 10 * s, 2, 3, 0, 0, 2}},
		{name: "a failure that no phase has", trouble: mishap("AccessDenied", 0), want: rolled{"AccessDenied", 9 * m, 2, 2, 0, 2, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t, c.spec)
			if c.trouble != nil {
				c.trouble(a)
			}
			before := a.zones()
			if got := a.roll(t, c.force); got != c.want {
				t.Errorf("got  %+v\nwant %+v", got, c.want)
			}
			if after := a.zones(); !maps.Equal(before, after) {
				t.Errorf("the zones had %v nodes, and have %v", before, after)
			}
		})
	}
}

func TestARollDrainsInTheSameShuffledOrderEveryTime(t *testing.T) {
	order := func() (launched, drained []string) {
		a := newAccount(t, eks.NodegroupSpec{Size: new(8)})
		for _, n := range a.Scaling.Nodes("shop") {
			launched = append(launched, n.Hostname)
		}
		a.roll(t, false)
		for _, e := range journal.All[journal.NodeEvent](a.Journal.Entries) {
			if e.Stage == journal.NodeDraining && e.Kubelet == 32 && e.Group == "web" {
				drained = append(drained, e.Node)
			}
		}
		return launched, drained
	}
	launched, first := order()
	_, second := order()
	if len(first) != 8 || !slices.Equal(first, second) || slices.Equal(first, launched) {
		t.Errorf("launched %v, drained %v and then %v", launched, first, second)
	}
}

func TestARollEndsWithItsGroupOrItsCluster(t *testing.T) {
	deletions := map[string]func(account){
		"group":   func(a account) { _ = a.cluster.DeleteNodegroup("web", 0) }, // The group exists.
		"cluster": func(a account) { a.cluster.Delete() },
	}
	for what, remove := range deletions {
		// The roll of two nodes takes 11 min 30 s, and this meets each of its waits.
		for after := time.Second; after < 11*time.Minute+30*time.Second; after += 49 * time.Second {
			a := newAccount(t, eks.NodegroupSpec{})
			a.Clock.After(after, func() { remove(a) })
			if r := a.roll(t, false); r.failure != "Unknown" || r.old+r.fresh > 0 || a.EKS.Updating() {
				t.Errorf("with the %s deleted after %s: %+v", what, after, r)
			}
		}
	}
}

func TestAnUpdateConfigIsChecked(t *testing.T) {
	for _, c := range []struct {
		config  eks.UpdateConfig
		rolling bool
		refusal string
	}{
		{config: eks.UpdateConfig{MaxUnavailable: new(4)}},
		{config: eks.UpdateConfig{MaxUnavailablePercentage: new(100), UpdateStrategy: "MINIMAL"}},
		{config: eks.UpdateConfig{MaxUnavailable: new(2)}, rolling: true, refusal: "ResourceInUseException"},
		{config: eks.UpdateConfig{UpdateStrategy: "MINIMAL"}, refusal: "exactly one"},
		{config: eks.UpdateConfig{MaxUnavailable: new(1), MaxUnavailablePercentage: new(1)}, refusal: "exactly one"},
		{config: eks.UpdateConfig{MaxUnavailable: new(0)}, refusal: "range 1 and max size"},
		{config: eks.UpdateConfig{MaxUnavailable: new(5)}, refusal: "range 1 and max size"},
		{config: eks.UpdateConfig{MaxUnavailable: new(101)}, refusal: "at most 100"},
		{config: eks.UpdateConfig{MaxUnavailablePercentage: new(101)}, refusal: "between 1 and 100"},
		{config: eks.UpdateConfig{MaxUnavailable: new(1), UpdateStrategy: "FAST"}, refusal: "updateStrategy"},
	} {
		t.Run(cmp.Or(c.refusal, "accepted"), func(t *testing.T) {
			a := newAccount(t, eks.NodegroupSpec{})
			if c.rolling {
				if _, err := a.cluster.UpdateNodegroup("web", eks.NodegroupUpdate{}, nil); err != nil {
					t.Fatal(err)
				}
			}
			_, err := a.cluster.ConfigureNodegroup("web", c.config, nil)
			if (err == nil) != (c.refusal == "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}
