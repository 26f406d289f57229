package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// groupLane has a row for each node of a group. Heights are in pixels.
type groupLane struct {
	Name      string
	AtStart   int
	Launched  int
	Height    int
	BarHeight int
	Rows      []nodeRow
}

type nodeRow struct {
	Y       int
	Tooltip string
	Bars    []phaseBar
}

// phase is a part of a node's life, and its CSS class.
type phase string

const (
	oldVersion phase = "old"
	starting   phase = "starting"
	newVersion phase = "new"
	draining   phase = "draining"
)

type phaseBar struct {
	Phase phase
	Bar   bar
}

// newGroupLanes puts the group first that changed first.
func newGroupLanes(nodes []Node, a axis, v versions) []groupLane {
	const (
		totalHeight    = 560
		minGroupHeight = 60
	)
	var names []string
	groups := map[string][]Node{}
	for _, n := range slices.SortedStableFunc(slices.Values(nodes), byFirstChange(a.End)) {
		if groups[n.Group] == nil {
			names = append(names, n.Group)
		}
		groups[n.Group] = append(groups[n.Group], n)
	}
	var lanes []groupLane
	for _, name := range names {
		height := max(totalHeight/len(names), minGroupHeight)
		lanes = append(lanes, newGroupLane(groups[name], a, v, height))
	}
	return lanes
}

func byFirstChange(end Seconds) func(a, b Node) int {
	first := func(n Node) Seconds {
		return orElse(cmp.Or(n.Launched, n.Cordoned, n.Terminated), end)
	}
	return func(a, b Node) int {
		return cmp.Compare(first(a), first(b))
	}
}

// newGroupLane draws the nodes that were there at the start above those that were launched.
// Rows get thinner to fit the height, down to one pixel.
func newGroupLane(nodes []Node, a axis, v versions, height int) groupLane {
	const (
		maxRowHeight     = 10
		minHeightWithGap = 4
	)
	var original, launched []Node
	for _, n := range nodes {
		if n.Launched == nil {
			original = append(original, n)
		} else {
			launched = append(launched, n)
		}
	}
	rowHeight := min(max(height/len(nodes), 1), maxRowHeight)
	lane := groupLane{
		Name:      cmp.Or(nodes[0].Group, "no group"),
		AtStart:   len(original),
		Launched:  len(launched),
		Height:    rowHeight * len(nodes),
		BarHeight: rowHeight,
	}
	if rowHeight >= minHeightWithGap {
		lane.BarHeight--
	}
	for i, n := range slices.Concat(original, launched) {
		lane.Rows = append(lane.Rows, nodeRow{Y: i * rowHeight, Tooltip: n.tooltip(), Bars: n.bars(a, v.of(n, original))})
	}
	return lane
}

// versions are the minors before and after the upgrade.
type versions struct {
	from string
	to   string
}

// of tells an old node from a new one. A group can launch old nodes too, as in a rollback,
// and its new ones can be behind the control plane.
func (v versions) of(n Node, original []Node) phase {
	onTarget := strings.HasPrefix(strings.TrimPrefix(n.Kubelet, "v")+".", v.to+".")
	sameKubelet := func(other Node) bool { return other.Kubelet == n.Kubelet }
	switch {
	case n.Launched == nil && v.from == v.to:
		return oldVersion
	case onTarget || !slices.ContainsFunc(original, sameKubelet):
		return newVersion
	default:
		return oldVersion
	}
}

// bars are in the order of drawing. The short phases come last, so that no long one hides them.
func (n Node) bars(a axis, version phase) []phaseBar {
	gone := orElse(n.Terminated, a.End)
	cordoned := orElse(n.Cordoned, gone)
	var bars []phaseBar
	if n.Launched == nil || n.Joined != nil {
		bars = append(bars, phaseBar{version, a.bar(orElse(n.Joined, 0), cordoned)})
	}
	if n.Launched != nil {
		bars = append(bars, phaseBar{starting, a.bar(*n.Launched, orElse(n.Joined, cordoned))})
	}
	if n.Cordoned != nil {
		bars = append(bars, phaseBar{draining, a.bar(cordoned, gone)})
	}
	return bars
}

func (n Node) tooltip() string {
	parts := []string{short(n.Name), short(n.Zone), "kubelet " + short(n.Kubelet)}
	add := func(event string, at *Seconds) {
		if at != nil {
			parts = append(parts, fmt.Sprintf("%s at %s", event, moment(*at)))
		}
	}
	add("launched", n.Launched)
	add("joined", n.Joined)
	if n.Launched != nil && n.Joined == nil {
		parts = append(parts, "never joined")
	}
	add("cordoned", n.Cordoned)
	add("terminated", n.Terminated)
	return strings.Join(parts, ", ")
}
