package live

import (
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

const administrators = "system:masters"

// Identify says who the holder of an access key is, by a cluster's access entries. It takes the clock's lock.
func Identify(w *world.World, cluster, accessKeyID string) (identity lab.Identity, known bool) {
	w.Clock.Do(func() {
		entry := w.Access(cluster, accessKeyID)
		if known = entry != nil; !known {
			return
		}
		identity = lab.Identity{User: entry.Username, Groups: entry.Groups, SecretAccessKey: w.Gateway.Caller(accessKeyID).Session.SecretAccessKey}
		if entry.Admin {
			identity.Groups = []string{administrators}
		}
		if identity.User == "" {
			identity.User = w.Gateway.Caller(accessKeyID).Session.Role.Name
		}
	})
	return identity, known
}
