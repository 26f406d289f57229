package report

import "fmt"

// percent is a length in SVG. With these and no viewBox, a chart fits any width and its text keeps its size.
type percent float64

func (p percent) String() string {
	return fmt.Sprintf("%.2f%%", float64(p))
}

func share[T ~int](part, whole T) percent {
	if whole <= 0 {
		return 0
	}
	return percent(100 * float64(min(max(part, 0), whole)) / float64(whole))
}

// axis is the time that all lanes of a timeline have in common.
type axis struct {
	End   Seconds
	Ticks []tick
	// Rollback is nil if the stack did not roll back.
	Rollback     *bar
	RolledBackAt Seconds
}

type tick struct {
	X percent
	// Label is empty where it would cross the right edge.
	Label string
}

type bar struct {
	X     percent
	Width percent
}

func newAxis(p *Play) axis {
	const lastLabel percent = 95
	a := axis{End: max(p.lastMoment(), 1), RolledBackAt: p.RolledBackAt}
	interval := tickInterval(a.End)
	for i := range a.End/interval + 1 {
		t := tick{X: share(i*interval, a.End)}
		switch {
		case i == 0:
			t.Label = "0"
		case t.X <= lastLabel:
			t.Label = span(i * interval)
		}
		a.Ticks = append(a.Ticks, t)
	}
	if p.RolledBackAt > 0 {
		a.Rollback = new(a.bar(p.RolledBackAt, p.Duration))
	}
	return a
}

// lastMoment can be after the deploy's end: EKS goes on with a roll when the stack has given up.
func (p *Play) lastMoment() Seconds {
	last := p.Duration
	for _, s := range p.Steps {
		last = max(last, s.End)
	}
	for _, n := range p.Nodes {
		for _, at := range n.moments() {
			last = max(last, orElse(at, 0))
		}
	}
	return last
}

// tickInterval is the shortest round time that divides an axis into at most eight parts.
func tickInterval(end Seconds) Seconds {
	const maxParts = 8
	round := []Seconds{1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour}
	for _, interval := range round {
		if end <= maxParts*interval {
			return interval
		}
	}
	interval := 6 * hour
	for end/maxParts > interval {
		interval *= 2
	}
	return interval
}

// bar is never too thin to see, and stays on the axis.
func (a axis) bar(start, end Seconds) bar {
	const minWidth percent = 0.3
	x := min(share(start, a.End), 100-minWidth)
	return bar{X: x, Width: max(share(end, a.End)-x, minWidth)}
}

func orElse(at *Seconds, otherwise Seconds) Seconds {
	if at == nil {
		return otherwise
	}
	return *at
}
