package eks

import (
	"maps"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// DefaultVersion is what a cluster gets when it names no version.
const DefaultVersion minor.Version = 35

const newestVersion minor.Version = 37

const (
	standardSupport = "STANDARD_SUPPORT"
	extendedSupport = "EXTENDED_SUPPORT"
	unsupported     = "UNSUPPORTED"
)

// Release is a Kubernetes minor on EKS's calendar.
type Release struct {
	Version     minor.Version `yaml:"version"`
	Released    time.Time     `yaml:"released"`
	StandardEnd time.Time     `yaml:"standardEnd"`
	ExtendedEnd time.Time     `yaml:"extendedEnd"`
}

// releases are newest first, as EKS lists them. One is offered even before its day, so that a
// simulation has both the oldest and the newest minors.
func releases() []Release {
	day := func(year int, month time.Month, d int) time.Time {
		return time.Date(year, month, d, 0, 0, 0, 0, time.UTC)
	}
	release := func(v minor.Version, released, standardEnd time.Time) Release {
		return Release{v, released, standardEnd, standardEnd.AddDate(1, 0, 0)}
	}
	return []Release{
		release(37, day(2026, 10, 1), day(2027, 12, 1)), // An estimate: four months after 1.36.
		release(36, day(2026, 6, 2), day(2027, 8, 2)),
		release(35, day(2026, 1, 27), day(2027, 3, 27)),
		release(34, day(2025, 10, 2), day(2026, 12, 2)),
		release(33, day(2025, 5, 29), day(2026, 7, 29)),
		release(32, day(2025, 1, 23), day(2026, 3, 23)),
		release(31, day(2024, 9, 26), day(2025, 11, 26)),
		release(30, day(2024, 5, 23), day(2025, 7, 23)),
		release(29, day(2024, 1, 23), day(2025, 3, 23)),
		release(28, day(2023, 9, 26), day(2024, 11, 26)),
	}
}

// support is the status of a minor, or empty for one that EKS never had.
func (s *Service) support(v minor.Version) string {
	for _, r := range s.Releases {
		switch now := s.Clock.Now(); {
		case r.Version != v:
		case now.Before(r.StandardEnd):
			return standardSupport
		case now.Before(r.ExtendedEnd):
			return extendedSupport
		default:
			return unsupported
		}
	}
	return ""
}

// Offers reports whether a cluster can be created at, or moved to, a minor.
func (s *Service) Offers(v minor.Version) bool {
	return s.support(v) == standardSupport || s.support(v) == extendedSupport
}

// scheduleEndsOfSupport has AWS upgrade a control plane, and nothing else, when its support ends.
func (s *Service) scheduleEndsOfSupport() {
	for _, r := range s.Releases {
		for policy, end := range map[string]time.Time{standardPolicy: r.StandardEnd, extendedPolicy: r.ExtendedEnd} {
			if wait := end.Sub(s.Clock.Now()); wait > 0 && s.support(r.Version+1) != "" {
				s.Clock.After(wait, func() {
					for _, name := range slices.Sorted(maps.Keys(s.clusters)) {
						if c := s.clusters[name]; c.version == r.Version && c.policy == policy && !c.running.active() {
							c.hop(r.Version+1, nil, false)
						}
					}
				})
			}
		}
	}
}
