package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// timeline is the geometry of a play's chart.
type timeline struct {
	Axis   axis
	Steps  []stepLane
	Count  countLane
	Groups []groupLane
}

type stepLane struct {
	Step    Step
	Bar     bar
	Takes   Seconds
	Tooltip string
}

// newTimeline returns nil if the play changed nothing.
func newTimeline(p *Play, from, to string) *timeline {
	if len(p.Steps) == 0 && !slices.ContainsFunc(p.Nodes, Node.changed) {
		return nil
	}
	t := &timeline{Axis: newAxis(p)}
	for _, s := range p.Steps {
		t.Steps = append(t.Steps, stepLane{
			Step:    s,
			Bar:     t.Axis.bar(s.Start, s.End),
			Takes:   s.End - s.Start,
			Tooltip: fmt.Sprintf("%s to %s: from %s, %s", s.object(), s.To, moment(s.Start), s.takes()),
		})
	}
	t.Count = newCountLane(p.Nodes, t.Axis.End)
	t.Groups = newGroupLanes(p.Nodes, t.Axis, versions{from: from, to: to})
	return t
}

func (n Node) changed() bool {
	return n.Launched != nil || n.Cordoned != nil || n.Terminated != nil
}

// countLane is the number of nodes over time.
type countLane struct {
	Start  int
	End    int
	Fewest int
	Most   int
	// Path is a line in seconds and nodes. Its y is negative, because SVG's grows downwards.
	Path    string
	ViewBox string
}

func newCountLane(nodes []Node, end Seconds) countLane {
	count := 0
	changes := map[Seconds]int{}
	for _, n := range nodes {
		if n.Launched == nil {
			count++
		} else {
			changes[*n.Launched]++
		}
		if n.Terminated != nil {
			changes[*n.Terminated]--
		}
	}
	lane := countLane{Start: count, Fewest: count, Most: count}
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %d", -count)
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		count += changes[at]
		lane.Fewest = min(lane.Fewest, count)
		lane.Most = max(lane.Most, count)
		fmt.Fprintf(&path, "H%dV%d", at, -count)
	}
	fmt.Fprintf(&path, "H%d", end)
	lane.End = count
	lane.Path = path.String()
	lane.ViewBox = fmt.Sprintf("0 %d %d %d", -lane.Most, end, max(lane.Most-lane.Fewest, 1))
	return lane
}
