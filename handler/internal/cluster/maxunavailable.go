package cluster

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// MostUnavailable is EKS's quota of nodes that it replaces at a time in one group.
	MostUnavailable = 100
	// MaxUnavailableTag is the key of the note on a managed group.
	MaxUnavailableTag = tagPrefix + "max-unavailable"
	// ProbeTag is never set. Removing it tests the permission to remove MaxUnavailableTag.
	ProbeTag = tagPrefix + "permission-check"
)

// Unavailable is a managed group's maxUnavailable, or else its maxUnavailablePercentage.
type Unavailable struct {
	Value   int
	Percent bool
}

// Of is how many nodes of a group of that size are replaced at a time. A percentage is rounded down.
func (u Unavailable) Of(size int) int {
	nodes := u.Value
	if u.Percent {
		nodes = size * u.Value / 100
	}
	return min(max(nodes, 1), MostUnavailable)
}

func (u Unavailable) String() string {
	if u.Percent {
		return strconv.Itoa(u.Value) + "%"
	}
	return strconv.Itoa(u.Value)
}

// ParseUnavailable reads "3" or "25%". Anything else, or a value that EKS would refuse, gives zero.
func ParseUnavailable(text string) Unavailable {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.Atoi(number)
	if err != nil || value < 1 || value > MostUnavailable {
		return Unavailable{}
	}
	return Unavailable{Value: value, Percent: percent}
}

// Raise is the note in MaxUnavailableTag. It is not JSON, since EKS allows no braces, quotes or percent signs in a tag.
type Raise struct {
	// Before is the group's own setting.
	Before Unavailable
	// To is the number that we set. Any other setting is someone else's.
	To int
	// Asked is when EKS was last asked for it, in seconds since 1970.
	Asked int64
}

const (
	raiseLayout  = "format=%d before=%s raised=%d asked=%d"
	percentInTag = "percent"
)

// Tag is the tag's value, such as "format=1 before=10percent raised=4 asked=1780304400".
func (r Raise) Tag() string {
	return fmt.Sprintf(raiseLayout, NoteFormat, strings.Replace(r.Before.String(), "%", percentInTag, 1), r.To, r.Asked)
}

// ReadRaise decodes the group's note. It is zero without one, and with an UnreadableNote.
func (g ManagedGroup) ReadRaise() (Raise, error) {
	if g.RaiseTag == "" {
		return Raise{}, nil
	}
	var (
		format int
		before string
		raise  Raise
	)
	_, err := fmt.Sscanf(g.RaiseTag, raiseLayout, &format, &before, &raise.To, &raise.Asked)
	raise.Before = ParseUnavailable(strings.Replace(before, percentInTag, "%", 1))
	place := NotePlace{Object: "node group " + g.Name, Key: "tag " + MaxUnavailableTag}
	switch {
	case format > NoteFormat:
		return Raise{}, UnreadableNote{Place: place, LaterFormat: format}
	case err != nil, format < 1, raise.Before.Value == 0, raise.To < 1:
		return Raise{}, UnreadableNote{Place: place}
	}
	return raise, nil
}

// Raised reports whether the group has the setting that its note says we gave it.
func (g ManagedGroup) Raised() bool {
	raise, _ := g.ReadRaise() // An unreadable note claims nothing.
	return raise.To > 0 && g.Unavailable == Unavailable{Value: raise.To}
}

// OwnUnavailable is the group's setting without our raise.
func (g ManagedGroup) OwnUnavailable() Unavailable {
	if !g.Raised() {
		return g.Unavailable
	}
	raise, _ := g.ReadRaise()
	return raise.Before
}

// OwnBatch is how many nodes EKS replaces at a time without our raise.
func (g ManagedGroup) OwnBatch() int {
	if g.Raised() {
		return g.OwnUnavailable().Of(g.Size)
	}
	return g.MaxUnavailable
}
