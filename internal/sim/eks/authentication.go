package eks

import (
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// authenticationModes lists them in the only order in which a cluster can go through them.
func authenticationModes() []string { return []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"} }

// CheckAuthenticationMode refuses a mode that EKS does not have.
func CheckAuthenticationMode(mode string) error {
	if !slices.Contains(authenticationModes(), mode) {
		return invalidParameter("The authentication mode must be one of %v", authenticationModes())
	}
	return nil
}

// SetAuthenticationMode moves the cluster to the next mode. There is no way back, and none is skipped.
func (c *Cluster) SetAuthenticationMode(mode string) error {
	if err := CheckAuthenticationMode(mode); err != nil {
		return err
	}
	steps := slices.Index(authenticationModes(), mode) - slices.Index(authenticationModes(), c.authentication)
	if steps != 0 && steps != 1 {
		return invalidParameter("Unsupported authentication mode update from %s to %s", c.authentication, mode)
	}
	if steps == 1 {
		now := c.service.Clock.Now()
		c.updates = append(c.updates, &Update{
			id: c.service.newID(), kind: "AccessConfigUpdate", params: []param{{"AuthenticationMode", mode}}, change: &journal.Change{Started: now, Ended: now},
		})
	}
	c.authentication = mode
	return nil
}

// CheckAccessEntries refuses if the cluster's mode has no access entries.
func (c *Cluster) CheckAccessEntries() error {
	if c.authentication == "CONFIG_MAP" {
		return invalidRequest("The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.")
	}
	return nil
}
