package report

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
)

// roll replaces a group's nodes in batches, and returns them with the time of its end.
func roll(group string, size, batch int, start, each Seconds) ([]Node, Seconds) {
	var nodes []Node
	var end Seconds
	for i := range size {
		at := start + Seconds(i/batch)*each
		end = at + each
		zone := "eu-west-1" + string(rune('a'+i%3))
		nodes = append(nodes,
			Node{Name: fmt.Sprintf("%s-old-%d", group, i), Group: group, Zone: zone, Kubelet: "1.34", Cordoned: new(at + each/2), Terminated: new(end)},
			Node{Name: fmt.Sprintf("%s-new-%d", group, i), Group: group, Zone: zone, Kubelet: "1.35", Launched: new(at), Joined: new(at + each/2)},
		)
	}
	return nodes, end
}

func upgrade() Play {
	system, systemEnd := roll("system", 3, 1, 800, 330)
	web, webEnd := roll("web", 12, 3, 800, 480)
	return Play{
		StackStatus: "UPDATE_COMPLETE", Status: "Complete", Version: "1.35",
		Duration: webEnd + 20, NodesReplaced: 15, PeakExtraNodes: 4,
		Steps: []Step{
			{Kind: ControlPlane, Name: "shop", To: "1.35", Start: 15, End: 555},
			{Kind: Addon, Name: "kube-proxy", To: "v1.35.0-eksbuild.2", Start: 560, End: 620},
			{Kind: Addon, Name: "coredns", To: "v1.13.1-eksbuild.1", Start: 625, End: 790},
			{Kind: Nodegroup, Name: "system", To: "1.35", Start: 800, End: systemEnd},
			{Kind: ScalingGroup, Name: "web", To: "1.35", Start: 800, End: webEnd},
		},
		Nodes: append(system, web...),
		Workloads: []Workload{
			{Kind: "StatefulSet", Namespace: "shop", Name: "redis", Replicas: 1, ReadyBefore: 1, ReadyAfter: 1, Moves: 1, Down: 45},
			{Kind: "Deployment", Namespace: "shop", Name: "cart", Replicas: 6, ReadyBefore: 6, FewestReady: 5, ReadyAfter: 6, Moves: 7},
			{Kind: "Deployment", Namespace: "batch", Name: "mailer", Replicas: 3, ReadyBefore: 2, FewestReady: 2, ReadyAfter: 2},
		},
	}
}

func passed() *Report {
	rollback := upgrade()
	rollback.StackStatus = rollbackComplete
	rollback.RolledBackAt = rollback.Duration
	rollback.Duration += 95
	rollback.Failures = []Failure{{Resource: "AfterUpgrade", Status: "CREATE_FAILED", Reason: "the rehearsal fails this resource", At: rollback.RolledBackAt}}
	return &Report{
		Cluster: "shop", Stack: "shop-cluster", From: "1.34", To: "1.35", Kubernetes: "1.35",
		CapturedAt: time.Date(2026, 12, 29, 9, 30, 0, 0, time.UTC),
		Verdict:    Passed, Summary: "The upgrade succeeds, and its rollback completes.",
		Upgrade: upgrade(), Rollback: &rollback,
		Findings: []Finding{
			{Code: "SupportStatus", Severity: "info", Object: "Version 1.35", Problem: "its standard support ends on 2027-03-27"},
			{Code: "SingleReplica", Severity: "warning", Object: "StatefulSet shop/redis", Problem: "its only pod moves", Fix: "run two replicas"},
		},
		NotShown: []string{"No container ran: a pod is Ready after a fixed time.", "Webhooks were not called."},
	}
}

// refused has no steps, and no Kubernetes.
func refused() *Report {
	r := passed()
	r.Kubernetes = ""
	r.Verdict = Refused
	r.Summary = "A blocker stops the deploy before anything has changed."
	r.Rollback = nil
	r.Upgrade = Play{
		StackStatus: rollbackComplete, Version: "1.34", Duration: 40, RolledBackAt: 25,
		Failures: []Failure{{Resource: "Upgrade", Status: "UPDATE_FAILED", Reason: "subnet-0a1 has 2 free addresses", At: 25}},
		Nodes:    []Node{{Name: "web-0", Group: "web", Zone: "eu-west-1a", Kubelet: "1.34"}},
	}
	r.Findings = append(r.Findings, Finding{Code: "SubnetFull", Severity: blocker, Object: "Subnet subnet-0a1", Problem: "it has 2 free addresses", Fix: "free 5 addresses"})
	return r
}

// recovered has two nodes and takes ten minutes.
func recovered() *Report {
	r := passed()
	r.Fault = "nodes-never-join"
	r.Verdict = Recovered
	r.Summary = "The new node never joins, and the stack rolls back."
	r.Rollback = nil
	r.Upgrade = Play{
		StackStatus: rollbackComplete, Status: "Held", Message: "the cluster stays on 1.35", Version: "1.35",
		Duration: 600, RolledBackAt: 500, PeakExtraNodes: 1,
		Failures: []Failure{{Resource: "Upgrade", Status: "UPDATE_FAILED", Reason: "web-1 did not join the cluster", At: 500}},
		Steps: []Step{
			{Kind: ControlPlane, Name: "shop", To: "1.35", Start: 5, End: 200},
			{Kind: Nodegroup, Name: "web", To: "1.35", Start: 210, End: 495, Failed: true},
		},
		Nodes: []Node{
			{Name: "web-0", Group: "web", Zone: "eu-west-1a", Kubelet: "1.34"},
			{Name: "web-1", Group: "web", Zone: "eu-west-1a", Kubelet: "1.35", Launched: new(Seconds(220)), Terminated: new(Seconds(540))},
		},
	}
	return r
}

func wedged() *Report {
	r := passed()
	r.Verdict = Wedged
	r.Summary = "The upgrade succeeds, but a rollback after it would not complete."
	r.Rollback.StackStatus = "UPDATE_ROLLBACK_FAILED"
	r.Rollback.Failures = append(r.Rollback.Failures, Failure{Resource: "Cluster", Status: "UPDATE_FAILED", Reason: "cannot go from 1.35 to 1.34", At: r.Rollback.Duration})
	return r
}

// large has 2,000 node rows over 30 hours, 100 workloads and 50 warnings of one code.
func large() *Report {
	r := passed()
	web, webEnd := roll("web", 900, 5, 800, 595)
	batch, batchEnd := roll("batch", 100, 1, 800, 400)
	r.Upgrade.Nodes = slices.Concat(web, batch)
	r.Upgrade.Steps[3] = Step{Kind: Nodegroup, Name: "batch", To: "1.35", Start: 800, End: batchEnd}
	r.Upgrade.Steps[4].End = webEnd
	r.Upgrade.Duration = 30 * hour
	r.Upgrade.NodesReplaced = 1000
	r.Upgrade.PeakExtraNodes = 6
	r.Upgrade.Workloads = nil
	r.Findings = nil
	for i := range 100 {
		name := fmt.Sprintf("app-%03d", i)
		r.Upgrade.Workloads = append(r.Upgrade.Workloads, Workload{Kind: "Deployment", Namespace: "shop", Name: name, Replicas: 4, ReadyBefore: 4, FewestReady: 3, ReadyAfter: 4, Moves: 4})
		if i < 50 {
			r.Findings = append(r.Findings, Finding{Code: "NoPDB", Severity: "warning", Object: fmt.Sprintf("object-%03d", i), Problem: "it has no PDB"})
		}
	}
	return r
}

// filled has text(path) in every string, so that a new field is tested too.
func filled(t *testing.T, text func(path string) string) *Report {
	t.Helper()
	var fill func(v reflect.Value, path string)
	fill = func(v reflect.Value, path string) {
		switch v.Kind() {
		case reflect.String:
			v.SetString(text(path))
		case reflect.Int:
			v.SetInt(90)
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem(), path)
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), path)
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					fill(value, path+"/"+field.Name)
				}
			}
		default:
			t.Fatalf("cannot fill %s, a %s", path, v.Kind())
		}
	}
	r := &Report{}
	fill(reflect.ValueOf(r).Elem(), "")
	return r
}

func everywhere(t *testing.T, text string) *Report {
	t.Helper()
	return filled(t, func(string) string { return text })
}
