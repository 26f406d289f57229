package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Nodes is the property group of that name.
type Nodes struct {
	MaxParallelGroups  int
	First              []string
	Exclude            []string
	Force              bool
	Groups             []NodeGroup
	Surge              Surge
	MaxUnavailable     string
	JoinTimeoutMinutes int
	Autoscaler         Choice
	Fargate            Choice
	Drain              Drain
	BlueGreen          []Pair
}

// NodeGroup says where one group's next image comes from, and how fast it rolls.
type NodeGroup struct {
	Name           string
	Surge          Surge
	MaxUnavailable string
	Source
}

// Source is the origin of a group's next image. At most one field is set, but that
// ReleaseVersion may go with LaunchTemplateVersion.
type Source struct {
	LaunchTemplateVersion string `json:",omitempty"`
	ImageID               string `json:"ImageId,omitempty"`
	ImageParameter        string `json:",omitempty"`
	ReleaseVersion        string `json:",omitempty"`
}

// Source is what the user gave for the named group, or the zero Source.
func (n Nodes) Source(name string) Source {
	if i := slices.IndexFunc(n.Groups, func(g NodeGroup) bool { return g.Name == name }); i >= 0 {
		return n.Groups[i].Source
	}
	return Source{}
}

// Excludes reports whether the named group must never be rolled.
func (n Nodes) Excludes(name string) bool { return slices.Contains(n.Exclude, name) }

// Names reports whether the group has an entry in Groups or is the new one of a pair.
func (n Nodes) Names(name string) bool {
	return slices.ContainsFunc(n.Groups, func(g NodeGroup) bool { return g.Name == name }) ||
		slices.ContainsFunc(n.BlueGreen, func(p Pair) bool { return p.New == name })
}

// Retires reports whether the group is the old one of a pair. Such a group is emptied, never rolled.
func (n Nodes) Retires(name string) bool {
	return slices.ContainsFunc(n.BlueGreen, func(p Pair) bool { return p.Old == name })
}

// SurgeOf is the surge of the named group.
func (n Nodes) SurgeOf(name string) Surge {
	if i := slices.IndexFunc(n.Groups, func(g NodeGroup) bool { return g.Name == name }); i >= 0 {
		return cmp.Or(n.Groups[i].Surge, n.Surge)
	}
	return n.Surge
}

// MaxUnavailableOf is the MaxUnavailable of the named group, or empty if it rolls at its own pace.
func (n Nodes) MaxUnavailableOf(name string) string {
	if i := slices.IndexFunc(n.Groups, func(g NodeGroup) bool { return g.Name == name }); i >= 0 {
		return cmp.Or(n.Groups[i].MaxUnavailable, n.MaxUnavailable)
	}
	return n.MaxUnavailable
}

// JoinTimeout is how long an instance has to become a Ready node.
func (n Nodes) JoinTimeout() time.Duration { return time.Duration(n.JoinTimeoutMinutes) * time.Minute }

// Surge is a number of nodes, or a percentage of a group.
type Surge string

// Of is the number of extra nodes for a group of that size, rounded up.
func (s Surge) Of(size int) int {
	number, percent := strings.CutSuffix(string(s), "%")
	n, _ := strconv.Atoi(number)
	if percent {
		return (n*max(size, 1) + 99) / 100
	}
	return n
}

// IsPercentage reports whether the surge depends on the group's size.
func (s Surge) IsPercentage() bool { return strings.HasSuffix(string(s), "%") }

// None reports whether a node is removed before its replacement is launched.
func (s Surge) None() bool { return s.Of(1) == 0 }

// Choice is the value of a property that picks one of two behaviours.
type Choice string

// The choices that turn something on.
const (
	Evict  Choice = "Evict"
	Shield Choice = "Shield"
)

// Drain is the property group of that name.
type Drain struct {
	TimeoutMinutes      int
	BarePods, LocalData Choice
	DoNotDisruptMinutes int
	// DeregistrationSeconds is nil if the cluster's Services decide.
	DeregistrationSeconds *int
}

// DoNotDisrupt is how long a pod that asks not to be disrupted is left alone.
func (d Drain) DoNotDisrupt() time.Duration {
	return time.Duration(d.DoNotDisruptMinutes) * time.Minute
}

// Timeout is how long a node's drain may make no progress.
func (d Drain) Timeout() time.Duration { return time.Duration(d.TimeoutMinutes) * time.Minute }

// Pair is an entry of BlueGreen.
type Pair struct {
	Old, New   string
	RemoveRole string
}
