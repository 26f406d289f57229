package cluster

import "testing"

func TestCompareReleases(t *testing.T) {
	for _, pair := range [][2]string{
		{"1.31.2-20241121", "1.31.2-20241205"},
		{"1.31.9-20250620", "1.31.10-20250620"},
		{"1.9.0-ffffffff", "1.20.3-5d9ac849"},
		{"", "1.31.2-20241121"},
	} {
		older, newer := pair[0], pair[1]
		if CompareReleases(older, newer) >= 0 || CompareReleases(newer, older) <= 0 || CompareReleases(newer, newer) != 0 {
			t.Errorf("%q is not before %q", older, newer)
		}
	}
}

func TestTheSurgeOfAManagedGroup(t *testing.T) {
	subnets := []string{"a", "b", "c"}
	for want, g := range map[int]ManagedGroup{
		6: {Subnets: subnets, MaxUnavailable: 1},
		9: {Subnets: subnets, MaxUnavailable: 9},
		0: {Subnets: subnets, MaxUnavailable: 9, MinimalSurge: true},
	} {
		if got := g.Surge(g.MaxUnavailable); got != want {
			t.Errorf("%+v gives %d, want %d", g, got, want)
		}
	}
}
