package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// removedFlags gives the first kubelet that does not start with each flag.
var removedFlags = map[string]minor.Version{
	"--pod-infra-container-image": noPodInfraFlag,

	"--application-metrics-count-limit": noCAdvisorFlags,
	"--boot-id-file":                    noCAdvisorFlags,
	"--container-hints":                 noCAdvisorFlags,
	"--containerd":                      noCAdvisorFlags,
	"--containerd-namespace":            noCAdvisorFlags,
	"--enable-load-reader":              noCAdvisorFlags,
	"--event-storage-age-limit":         noCAdvisorFlags,
	"--event-storage-event-limit":       noCAdvisorFlags,
	"--global-housekeeping-interval":    noCAdvisorFlags,
	"--log-cadvisor-usage":              noCAdvisorFlags,
	"--machine-id-file":                 noCAdvisorFlags,
	"--storage-driver-buffer-duration":  noCAdvisorFlags,
	"--storage-driver-db":               noCAdvisorFlags,
	"--storage-driver-host":             noCAdvisorFlags,
	"--storage-driver-password":         noCAdvisorFlags,
	"--storage-driver-secure":           noCAdvisorFlags,
	"--storage-driver-table":            noCAdvisorFlags,
	"--storage-driver-user":             noCAdvisorFlags,
}

var (
	commentLine   = regexp.MustCompile(`(?m)^[ \t]*#.*$`)
	flagName      = regexp.MustCompile(`--[a-z][a-z0-9_-]*`)
	selectsV1     = regexp.MustCompile(`systemd\.unified_cgroup_hierarchy=(0|false|no|off)\b`)
	toleratesV1   = regexp.MustCompile(`(?i)fail-?cgroup-?v1[\\"']*\s*[:=]\s*false`)
	hiddenContent = regexp.MustCompile(`(?im)^\s*(content-transfer-)?encoding:\s*["']?(base64|b64|gz)|^#include\b`)
)

// kubeletMove is nodes that go from one minor to another. From is zero if it is not known.
type kubeletMove struct {
	object   string
	from, to minor.Version
}

func (m kubeletMove) crosses(v minor.Version) bool { return m.from < v && v <= m.to }

func (m kubeletMove) crossesTrap() bool {
	return slices.ContainsFunc([]minor.Version{noCgroupV1, noPodInfraFlag, noContainerd1, noCAdvisorFlags}, m.crosses)
}

// checkUserData finds what would keep the new kubelet from starting. Its findings name only
// the known flags and settings, since user data may contain secrets.
func (m kubeletMove) checkUserData(userData string, bottlerocket bool, severity finding.Severity, found report) {
	// Bottlerocket takes no flags, and its kubelet tolerates cgroup v1.
	if bottlerocket || !m.crossesTrap() {
		return
	}
	code := commentLine.ReplaceAllString(userData, "")
	if strings.Contains(strings.ToLower(code), "kubelet") {
		for _, flag := range flagName.FindAllString(code, -1) {
			flag = strings.ReplaceAll(flag, "_", "-") // The kubelet takes either.
			if removed, known := removedFlags[flag]; known && m.crosses(removed) {
				found.Add(finding.VersionTrap, severity, m.object,
					fmt.Sprintf("its user data has %s, and a kubelet from %s on does not start with that flag", flag, removed), "remove the flag")
			}
		}
	}
	failsOnV1 := selectsV1.MatchString(code) && !toleratesV1.MatchString(code)
	if m.crosses(noCgroupV1) && failsOnV1 {
		found.Add(finding.VersionTrap, severity, m.object,
			fmt.Sprintf("its user data selects cgroup v1, on which a kubelet from %s on does not start", noCgroupV1),
			"use cgroup v2, or set failCgroupV1: false in the kubelet's configuration")
	}
	if hiddenContent.MatchString(userData) {
		found.Add(finding.VersionTrap, finding.NotChecked, m.object,
			"parts of its user data are encoded or included from elsewhere, and were not read", "check that they give the new kubelet "+m.needs())
	}
}

// needs lists what the new kubelet needs and the old one did not.
func (m kubeletMove) needs() string {
	var needs []string
	for _, trap := range []struct {
		since minor.Version
		need  string
	}{
		{noCgroupV1, "cgroup v2"},
		{noPodInfraFlag, "no --pod-infra-container-image"},
		{noContainerd1, "containerd 2"},
		{noCAdvisorFlags, "no cAdvisor flags such as --containerd"},
	} {
		if m.crosses(trap.since) {
			needs = append(needs, trap.need)
		}
	}
	return strings.Join(needs, ", ")
}
