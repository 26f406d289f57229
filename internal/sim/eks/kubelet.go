package eks

import (
	"encoding/base64"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// removedFlags gives the first kubelet that stops at each of a few flags.
var removedFlags = map[string]minor.Version{"--pod-infra-container-image=": 35, "--containerd=": 37, "--enable-load-reader": 37}

// starts reports whether the kubelet accepts the flags in the launch template's user data.
func (n nodes) starts() bool {
	if n.templateVersion == nil {
		return true
	}
	userData, err := base64.StdEncoding.DecodeString(n.templateVersion.Data["UserData"])
	if err != nil {
		return true // Most scenarios' user data is only a word to tell versions apart.
	}
	for flag, removed := range removedFlags {
		if n.kubelet >= removed && strings.Contains(string(userData), flag) {
			return false
		}
	}
	return true
}
