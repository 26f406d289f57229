package eks

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

// The failures that a roll can come to by itself.
const (
	podEvictionFailure  = "PodEvictionFailure"
	nodeCreationFailure = "NodeCreationFailure"
	unknownFailure      = "Unknown"
)

// ErrorCodes lists the codes that a failed update can carry.
func ErrorCodes() []string {
	return []string{
		"SubnetNotFound", "SecurityGroupNotFound", "EniLimitReached", "IpNotAvailable", "AccessDenied",
		"OperationNotPermitted", "VpcIdNotFound", unknownFailure, nodeCreationFailure, podEvictionFailure,
		"InsufficientFreeAddresses", "ClusterUnreachable", "InsufficientNumberOfReplicas",
		"ConfigurationConflict", "AdmissionRequestDenied", "UnsupportedAddonModification", "K8sResourceNotFound",
	}
}

func errorMessage(code string) string {
	return cmp.Or(map[string]string{
		podEvictionFailure:             "Reached max retries while trying to evict pods from nodes in node group",
		nodeCreationFailure:            "Couldn't proceed with upgrade process as new nodes are not joining node group",
		"ConfigurationConflict":        "Conflicts found when trying to apply. Will not continue due to resolve conflicts mode.",
		"InsufficientNumberOfReplicas": "The add-on is unhealthy because it doesn't have the desired number of replicas.",
	}[code], "The update could not be completed")
}

// Mishap makes the updates whose [journal.Change] line matches fail, take another time, or both.
// A roll that is given a time has no phases: if it succeeds, all its nodes are swapped at the end.
type Mishap struct {
	pattern.Rule
	Code  string
	Takes time.Duration
	// DegradedFor has an add-on's failed update be applied all the same, and the add-on recover after so long.
	DegradedFor time.Duration
}

// Inject puts a mishap in force.
func (s *Service) Inject(m *Mishap) { s.mishaps = append(s.mishaps, m) }

// Update is an asynchronous change of a cluster, an add-on or a group.
type Update struct {
	id     string
	kind   string
	params []param
	change *journal.Change
	takes  time.Duration
	code   string // the error that it ends with
	apply  func() // what success does
	// degradedFor is as in [Mishap].
	degradedFor time.Duration
	// roll, if set, decides how long the update takes and how it ends.
	roll *roll
	// nodes are those that a PodEvictionFailure names.
	nodes []string
}

type param struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Done reports whether the update has ended.
func (u *Update) Done() bool { return !u.change.Ended.IsZero() }

// Err is why an update that has ended failed, or nil.
func (u *Update) Err() error {
	if !u.change.Failed {
		return nil
	}
	return errors.New(u.code + ": " + errorMessage(u.code))
}

func (u *Update) active() bool { return u != nil && !u.Done() }

// lifecycle is what clusters, add-ons and groups have in common.
type lifecycle struct {
	arn      string
	created  time.Time
	ready    time.Time
	deleting bool
	updates  []*Update
	running  *Update // the latest update, which may have ended
}

// transition is the status of an object that is not at rest, or empty.
func (l *lifecycle) transition(now time.Time) string {
	switch {
	case l.deleting:
		return "DELETING"
	case now.Before(l.ready):
		return "CREATING"
	case l.running.active() && now.Sub(l.running.change.Started) >= statusLag:
		return "UPDATING"
	}
	return ""
}

func (l *lifecycle) busy(now time.Time) bool { return l.running.active() || l.transition(now) != "" }

// start runs an update of one of the cluster's objects. The journal gets it only if the handler asked.
func (c *Cluster) start(object *lifecycle, u *Update) *Update {
	s := c.service
	u.id, u.change.Object, u.change.Started = s.newID(), object.arn, s.Clock.Now()
	s.applyMishap(u)
	object.running, object.updates = u, append(object.updates, u)
	s.updating++
	if s.Started != nil {
		s.Started(u.change)
	}
	if u.roll == nil {
		s.Clock.After(u.takes, func() { c.finish(u) })
	} else {
		s.Clock.Go(func(p *clock.Process) {
			failed := u.roll.run(p, u.code)
			u.code, u.nodes = failed.code, failed.nodes
			c.finish(u)
		})
	}
	if u.change.By != nil {
		s.Journal.Add(u.change)
	}
	return u
}

func (s *Service) applyMishap(u *Update) {
	for _, m := range s.mishaps {
		overridden := m.Code == podEvictionFailure && u.change.Forced
		if !m.Strikes(u.change.Line()) || overridden {
			continue
		}
		if u.code = cmp.Or(m.Code, u.code); u.code == podEvictionFailure {
			u.takes = nodeTime + evictionLimit
		}
		u.takes = cmp.Or(m.Takes, u.takes)
		if u.change.Kind == journal.Addon {
			u.degradedFor = m.DegradedFor
		}
		rollCanPlayIt := m.Takes == 0 && slices.Contains([]string{"", podEvictionFailure, nodeCreationFailure}, u.code)
		if !rollCanPlayIt {
			u.roll = nil
		}
		return
	}
}

func (c *Cluster) finish(u *Update) {
	s := c.service
	s.updating--
	u.change.Ended, u.change.Failed = s.Clock.Now(), u.code != ""
	if !u.change.Failed || u.degradedFor > 0 {
		u.apply()
	}
	if u.change.After = c.Snapshot(); u.change.By != nil {
		s.Journal.Add(journal.Outcome{Change: u.change})
	}
}
