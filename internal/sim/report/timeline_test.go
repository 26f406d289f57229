package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTicks(t *testing.T) {
	for duration, want := range map[Seconds]string{
		0:           "0,",
		10 * minute: "0,2 min,4 min,6 min,8 min,",
		78 * minute: "0,10 min,20 min,30 min,40 min,50 min,1 h,1 h 10 min",
		30 * hour:   "0,6 h,12 h,18 h,24 h,",
		70 * hour:   "0,12 h,24 h,36 h,48 h,60 h",
	} {
		var labels []string
		for _, tick := range newAxis(&Play{Duration: duration}).Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, ","); got != want {
			t.Errorf("%s: got %q, want %q", span(duration), got, want)
		}
	}
}

func TestAxisHoldsWhatEndsAfterTheDeploy(t *testing.T) {
	p := &Play{Duration: 100, Steps: []Step{{End: 200}}}
	if got := newAxis(p).End; got != 200 {
		t.Errorf("with a late step it ends at %d", got)
	}
	p.Nodes = []Node{{Terminated: at(300)}}
	if got := newAxis(p).End; got != 300 {
		t.Errorf("with a late node it ends at %d", got)
	}
}

func at(s Seconds) *Seconds {
	return &s
}

func TestPhasesOfANode(t *testing.T) {
	original := []Node{{Kubelet: "v1.33.4"}}
	tests := []struct {
		name string
		node Node
		want string
	}{
		{"untouched", Node{Kubelet: "v1.33.4"}, "old 0-100"},
		{"already on the target", Node{Kubelet: "1.35"}, "new 0-100"},
		{"drained", Node{Kubelet: "v1.33.4", Cordoned: at(40), Terminated: at(60)}, "old 0-40, draining 40-60"},
		{"never drained to the end", Node{Kubelet: "v1.33.4", Cordoned: at(40)}, "old 0-40, draining 40-100"},
		{"terminated without a drain", Node{Kubelet: "v1.33.4", Terminated: at(60)}, "old 0-60"},
		{"replacement", Node{Kubelet: "v1.35.1", Launched: at(10), Joined: at(20)}, "new 20-100, starting 10-20"},
		{"behind the control plane", Node{Kubelet: "v1.34.2", Launched: at(10), Joined: at(20)}, "new 20-100, starting 10-20"},
		{"launched on the old version", Node{Kubelet: "v1.33.4", Launched: at(10), Joined: at(20)}, "old 20-100, starting 10-20"},
		{"never joins", Node{Kubelet: "v1.35.1", Launched: at(10), Terminated: at(70)}, "starting 10-70"},
	}
	for _, test := range tests {
		var got []string
		for _, b := range test.node.bars(axis{End: 100}, versions{"1.34", "1.35"}.of(test.node, original)) {
			got = append(got, fmt.Sprintf("%s %.0f-%.0f", b.Phase, b.Bar.X, b.Bar.X+b.Bar.Width))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestANewImageOfTheSameMinorIsNew(t *testing.T) {
	original := []Node{{Kubelet: "1.35"}}
	same := versions{"1.35", "1.35"}
	if got := same.of(original[0], original); got != oldVersion {
		t.Errorf("the original is %s", got)
	}
	if got := same.of(Node{Kubelet: "1.35", Launched: at(10)}, original); got != newVersion {
		t.Errorf("its replacement is %s", got)
	}
}

func TestNumberOfNodes(t *testing.T) {
	nodes := []Node{{Terminated: at(30)}, {Terminated: at(40)}, {Launched: at(10)}, {Launched: at(30)}}
	want := countLane{Start: 2, End: 2, Fewest: 2, Most: 3, Path: "M0 -2H10V-3H30V-3H40V-2H100", ViewBox: "0 -3 100 1"}
	if diff := cmp.Diff(want, newCountLane(nodes, 100)); diff != "" {
		t.Error(diff)
	}
}

func TestRowsGetThinnerWithTheirNumber(t *testing.T) {
	for name, test := range map[string]struct {
		report *Report
		want   []int
	}{
		"2 nodes":     {recovered(), []int{20}},
		"2,000 nodes": {large(), []int{1800, 200}},
	} {
		var heights []int
		for _, group := range newTimeline(&test.report.Upgrade, "1.34", "1.35").Groups {
			heights = append(heights, group.Height)
		}
		if diff := cmp.Diff(test.want, heights); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestARefusedDeployHasNoTimeline(t *testing.T) {
	if out := written(t, refused(), HTML); !strings.Contains(out, "No step was started") || strings.Contains(out, `class="lane`) {
		t.Error("it has a timeline, or does not say why not")
	}
}
