package promise_test

import (
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

var noon = time.Date(2026, time.June, 1, 12, 0, 0, 0, time.UTC)

// raise is an invocation of an update from 1.32 to 1.33, with further properties.
func raise(t *testing.T, properties string, at time.Time) *journal.Invocation {
	t.Helper()
	declared, err := template.Parse([]byte("{ClusterName: shop, Version: '1.33', " + properties + "}"))
	if err != nil {
		t.Fatal(err)
	}
	live := &journal.Cluster{Version: 33}
	return &journal.Invocation{
		Action: journal.Update, Operation: "1", Started: at, Before: live, After: live,
		Declared: declared, Previous: template.Map{"Version": template.Text("1.32")},
	}
}

func TestWindowsAndFreezes(t *testing.T) {
	const berlin = "TimeZone: Europe/Berlin, "
	for name, c := range map[string]struct {
		schedule     string
		open, closed []string // in UTC
	}{
		"a window": {
			`Windows: [{Start: "1:00", Hours: 4}]`,
			[]string{"2026-06-01 01:00:00", "2026-06-02 04:59:59"}, []string{"2026-06-01 00:59:59", "2026-06-01 05:00:00"},
		},
		"a window belongs to the day on which it opens": {
			`Windows: [{Days: [Tue], Start: "22:00", Hours: 4}]`,
			[]string{"2026-06-02 22:00:00", "2026-06-03 01:59:59"}, []string{"2026-06-02 01:00:00", "2026-06-03 22:00:00"},
		},
		"a window of several days": {
			`Windows: [{Days: [Mon], Start: "23:00", Hours: 167}]`,
			[]string{"2026-06-08 21:59:59", "2026-06-08 23:00:00"}, []string{"2026-06-08 22:00:00"},
		},
		"the zone's day": {
			`TimeZone: Pacific/Kiritimati, Windows: [{Days: [Tue], Start: "00:00", Hours: 1}]`,
			[]string{"2026-06-01 10:00:00"}, []string{"2026-06-01 09:59:59", "2026-06-02 10:00:00"},
		},
		"a skipped start opens at the jump": {
			berlin + `Windows: [{Start: "02:30", Hours: 1}]`,
			[]string{"2026-03-29 01:00:00", "2026-03-29 01:59:59"}, []string{"2026-03-29 00:59:59", "2026-03-29 02:00:00"},
		},
		"a repeated start opens once": {
			berlin + `Windows: [{Start: "02:30", Hours: 1}]`,
			[]string{"2026-10-25 00:30:00", "2026-10-25 01:29:59"}, []string{"2026-10-25 00:29:59", "2026-10-25 01:30:00"},
		},
		"a freeze of whole days": {
			berlin + `Freezes: [{From: "2026-12-20", To: "2027-01-05"}]`,
			[]string{"2026-12-19 22:59:59", "2027-01-05 23:00:00"}, []string{"2026-12-19 23:00:00", "2027-01-05 22:59:59"},
		},
		"a freeze with times, in a window": {
			`Windows: [{Start: "17:00", Hours: 4}], Freezes: [{From: "2026-12-20T18:00", To: "2026-12-20 19:00"}]`,
			[]string{"2026-12-20 17:59:59", "2026-12-20 19:00:00"}, []string{"2026-12-20 18:00:00", "2026-12-20 18:59:59"},
		},
		"an unknown zone": {schedule: "TimeZone: Mars/Olympus", closed: []string{"2026-06-01 12:00:00"}},
	} {
		for _, text := range slices.Concat(c.open, c.closed) {
			at, err := time.Parse(time.DateTime, text)
			if err != nil {
				t.Fatal(err)
			}
			i := raise(t, "Schedule: {"+c.schedule+"}", at)
			breaches := promise.Check(promise.Stretch{Entries: journal.Entries{i, &journal.Change{By: i, Kind: journal.ControlPlane}}})
			if breaks(breaches, "P11") != slices.Contains(c.closed, text) {
				t.Errorf("%s, at %s: the breaches are %v", name, text, breaches)
			}
		}
	}
}

func TestWhatNeedsWhichApproval(t *testing.T) {
	for name, c := range map[string]struct {
		change *journal.Change
		cordon *journal.Cordon
		needs  string
	}{
		"a hop":                   {change: &journal.Change{Kind: journal.ControlPlane}, needs: "ControlPlane"},
		"an add-on":               {change: &journal.Change{Kind: journal.Addon}, needs: "ControlPlane"},
		"a managed group":         {change: &journal.Change{Kind: journal.Nodegroup, To: "1.33"}, needs: "Nodes"},
		"a launch template":       {change: &journal.Change{Kind: journal.LaunchTemplate}, needs: "Nodes"},
		"a surge":                 {change: &journal.Change{Kind: journal.ScalingGroup, To: "size 4"}, needs: "Nodes"},
		"a drain":                 {cordon: &journal.Cordon{}, needs: "Nodes"},
		"the end of a drain":      {change: &journal.Change{Kind: journal.Instance}},
		"the end of a move":       {change: &journal.Change{Kind: journal.ScalingGroup, To: "emptied"}},
		"the same, managed":       {change: &journal.Change{Kind: journal.Nodegroup, To: "size 0"}},
		"the removal of a surge":  {change: &journal.Change{Kind: journal.ScalingGroup, To: "size 3", Undoes: true}},
		"the cordon of its nodes": {cordon: &journal.Cordon{Surge: true}},
	} {
		for _, phase := range []string{"ControlPlane", "Nodes"} {
			i := raise(t, "Approvals: ["+phase+"]", noon)
			entries := journal.Entries{i}
			if c.change != nil {
				c.change.By = i
				entries = append(entries, c.change)
			} else {
				c.cordon.By = i
				entries = append(entries, c.cordon)
			}
			if breaches := promise.Check(promise.Stretch{Entries: entries}); breaks(breaches, "P11") != (phase == c.needs) {
				t.Errorf("%s, with Approvals [%s]: the breaches are %v", name, phase, breaches)
			}
		}
	}
}

func TestPausesAndApprovals(t *testing.T) {
	var (
		free     = raise(t, "", noon)
		asking   = raise(t, "Approvals: [Nodes]", noon)
		acting   = raise(t, "Approvals: [Nodes]", noon)
		nextLink = raise(t, "Approvals: [Nodes]", noon)
		redeploy = raise(t, "Approvals: [Nodes]", noon)
		pause    = journal.Pause{Cluster: "shop"}
		approval = journal.Approval{Cluster: "shop", Phases: []string{"Nodes"}}
		ofHops   = journal.Approval{Cluster: "shop", Phases: []string{"ControlPlane"}}
	)
	nextLink.Resource = "Second"
	redeploy.Operation = "2"
	drain := func(by *journal.Invocation) journal.Entry { return &journal.Cordon{By: by} }
	for name, c := range map[string]struct {
		earlier, entries journal.Entries
		broken           bool
	}{
		"paused":                       {entries: journal.Entries{pause, free, drain(free)}, broken: true},
		"paused before this step":      {earlier: journal.Entries{pause}, entries: journal.Entries{free, drain(free)}, broken: true},
		"paused in mid-invocation":     {entries: journal.Entries{free, pause, drain(free)}},
		"resumed":                      {entries: journal.Entries{pause, journal.Resume{Cluster: "shop"}, free, drain(free)}},
		"a pause that was lost":        {entries: journal.Entries{pause, journal.RecordsLost{}, free, drain(free)}},
		"another cluster is paused":    {entries: journal.Entries{journal.Pause{Cluster: "dev"}, free, drain(free)}},
		"a person's own drain":         {entries: journal.Entries{pause, drain(nil)}},
		"approved":                     {entries: journal.Entries{asking, approval, acting, drain(acting)}},
		"approved too late":            {entries: journal.Entries{acting, drain(acting), approval}, broken: true},
		"approved before the run":      {entries: journal.Entries{approval, acting, drain(acting)}, broken: true},
		"another phase is approved":    {entries: journal.Entries{asking, ofHops, acting, drain(acting)}, broken: true},
		"approved in an earlier link":  {entries: journal.Entries{asking, approval, nextLink, drain(nextLink)}},
		"approved for an earlier run":  {earlier: journal.Entries{asking, approval}, entries: journal.Entries{redeploy, drain(redeploy)}, broken: true},
		"an approval lifts no pausing": {entries: journal.Entries{asking, pause, approval, acting, drain(acting)}, broken: true},
	} {
		if breaches := promise.Check(promise.Stretch{Earlier: c.earlier, Entries: c.entries}); breaks(breaches, "P11") != c.broken {
			t.Errorf("%s: the breaches are %v", name, breaches)
		}
	}
}

func TestWhatMustNotWait(t *testing.T) {
	const night = `Schedule: {Windows: [{Start: "01:00", Hours: 4}]}`
	type request struct {
		first, last *journal.Invocation
		promise.Stretch
	}
	var (
		rollback = func(r *request) { r.last.RollingBack = true }
		deletion = func(r *request) { r.last.Action = journal.Delete }
		noWork   = func(r *request) { r.first.Previous = r.first.Declared }
		paused   = func(r *request) { r.Earlier = journal.Entries{journal.Pause{Cluster: "shop"}} }
		brief    = func(r *request) { r.last.Started = noon.Add(10 * time.Minute) }
		lab      = func(r *request) { r.RealKubernetes = true }
		complete = func(r *request) {
			r.last.Reply = &journal.Reply{Status: journal.Success, Model: template.Map{"Status": template.Text("Complete")}}
		}
		surge = func(r *request) {
			r.last.After = &journal.Cluster{ScalingGroups: map[string]journal.ScalingGroupState{"web": {Added: 1}}}
		}
		joining = func(r *request) {
			r.last.After.ScalingGroups["web"] = journal.ScalingGroupState{Added: 1, Joining: true}
		}
		update = func(r *request) {
			r.Earlier = journal.Entries{&journal.Change{Started: noon.Add(-time.Minute), Ended: noon.Add(15 * time.Minute)}}
		}
		fault = func(action string) func(*request) {
			return func(r *request) { r.Faulted = map[*journal.Call]bool{{By: r.last, Action: action}: true} }
		}
	)
	type traits = []func(*request)
	for name, c := range map[string]struct {
		properties string
		traits     traits
		broken     bool
	}{
		"an upgrade":                       {night, nil, false},
		"a rollback, for a window":         {night, traits{rollback}, true},
		"a rollback, for an approval":      {"Approvals: [ControlPlane]", traits{rollback}, true},
		"a rollback, for a pause":          {"", traits{rollback, paused}, true},
		"a rollback, for something else":   {"", traits{rollback}, false},
		"a rollback, briefly":              {night, traits{rollback, brief}, false},
		"a rollback, for an EKS update":    {night, traits{rollback, update}, false},
		"a rollback, through an outage":    {night, traits{rollback, fault("eks:DescribeCluster")}, false},
		"a rollback, to send its events":   {night, traits{rollback, fault("events:PutEvents")}, true},
		"a Delete":                         {night, traits{deletion}, true},
		"an update with no work":           {night, traits{noWork}, true},
		"an update that finds nothing":     {night, traits{complete}, true},
		"the same, for a bake":             {night + ", HealthGate: {BakeMinutes: 20}", traits{complete}, false},
		"the same, for work in Kubernetes": {night, traits{complete, lab}, false},
		"an empty surge":                   {night, traits{surge}, true},
		"a surge that is still joining":    {night, traits{surge, joining}, false},
		"a surge, just after the window":   {`Schedule: {Windows: [{Start: "11:19", Hours: 1}]}`, traits{surge}, false},
		"a surge that may have pods":       {night, traits{surge, lab}, false},
	} {
		r := &request{first: raise(t, c.properties, noon), last: raise(t, c.properties, noon.Add(20*time.Minute))}
		r.Entries = journal.Entries{r.first, r.last}
		for _, add := range c.traits {
			add(r)
		}
		if breaches := promise.Check(r.Stretch); breaks(breaches, "P11") != c.broken {
			t.Errorf("%s: the breaches are %v", name, breaches)
		}
	}
}

func TestALaunchTemplateVersionIsMadeAgainOnlyIfItWasDeletedForAWait(t *testing.T) {
	for _, c := range []struct{ deleted, paused bool }{{true, true}, {true, false}, {false, true}} {
		first, between, last := raise(t, "", noon), raise(t, "", noon.Add(time.Minute)), raise(t, "", noon.Add(2*time.Minute))
		entries := journal.Entries{first, &journal.Change{By: first, Kind: journal.LaunchTemplate, Started: first.Started, Deleted: c.deleted}}
		if c.paused {
			entries = append(entries, journal.Pause{Cluster: "shop"})
		}
		entries = append(entries, between, journal.Resume{Cluster: "shop"}, last, &journal.Change{By: last, Kind: journal.LaunchTemplate, Started: last.Started})
		if breaches := promise.Check(promise.Stretch{Entries: entries}); breaks(breaches, "P4") == (c.deleted && c.paused) {
			t.Errorf("%+v: the breaches are %v", c, breaches)
		}
	}
}
