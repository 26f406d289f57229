package eks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// The scenarios prove something only while the simulator refuses what EKS refuses.
func TestTheSimulatorRefusesWhatEKSRefuses(t *testing.T) {
	hop := func(c *eks.Cluster, version string) error {
		_, err := c.UpdateVersion(eks.VersionUpdate{Version: version}, nil)
		return err
	}
	addon := func(c *eks.Cluster, name, version string) error {
		_, err := c.UpdateAddon(name, eks.AddonUpdate{AddonVersion: version}, nil)
		return err
	}
	group := func(c *eks.Cluster, name string, in eks.NodegroupUpdate) error {
		_, err := c.UpdateNodegroup(name, in, nil)
		return err
	}
	after := func(wait time.Duration, then func(*eks.Cluster) error) func(*clock.Process, *eks.Cluster) error {
		return func(p *clock.Process, c *eks.Cluster) error {
			if err := hop(c, "1.33"); err != nil {
				t.Fatal(err)
			}
			p.Sleep(wait)
			return then(c)
		}
	}
	now := func(call func(*eks.Cluster) error) func(*clock.Process, *eks.Cluster) error {
		return func(_ *clock.Process, c *eks.Cluster) error { return call(c) }
	}
	const day = 24 * time.Hour
	for _, c := range []struct {
		name, refusal string
		call          func(*clock.Process, *eks.Cluster) error
	}{
		{"the running version", "from 1.32 to 1.32", now(func(c *eks.Cluster) error { return hop(c, "1.32") })},
		{"a skipped minor", "from 1.32 to 1.34", now(func(c *eks.Cluster) error { return hop(c, "1.34") })},
		{"a minor that it never ran", "from 1.32 to 1.31", now(func(c *eks.Cluster) error { return hop(c, "1.31") })},
		{"the way back on day six", "", after(6*day, func(c *eks.Cluster) error { return hop(c, "1.32") })},
		{"the way back on day eight", "from 1.33 to 1.32", after(8*day, func(c *eks.Cluster) error { return hop(c, "1.32") })},
		{"the way back with an insight in UNKNOWN", "UNKNOWN", after(day, func(c *eks.Cluster) error {
			c.Insights = []eks.Insight{{Rollback: true, Status: "UNKNOWN"}}
			return hop(c, "1.32")
		})},
		{"a hop during a hop", "ResourceInUse", after(time.Second, func(c *eks.Cluster) error { return hop(c, "1.33") })},
		{"a hop just after a hop", "ResourceInUse", after(10*time.Minute+time.Second, func(c *eks.Cluster) error { return hop(c, "1.34") })},
		{"too few addresses", "free IPs", now(func(c *eks.Cluster) error { c.SetFreeAddresses(4); return hop(c, "1.33") })},
		{"two minors of the CNI", "1 minor version at a time", now(func(c *eks.Cluster) error { return addon(c, "vpc-cni", "v1.21.1-eksbuild.1") })},
		{"a newer kube-proxy", "not supported", now(func(c *eks.Cluster) error { return addon(c, "kube-proxy", "v1.33.0-eksbuild.2") })},
		{"a newer kubelet", "cannot be newer", now(func(c *eks.Cluster) error { return group(c, "al2", eks.NodegroupUpdate{Version: "1.33"}) })},
		{"AL2 on 1.33", "not supported", after(time.Hour, func(c *eks.Cluster) error { return group(c, "al2", eks.NodegroupUpdate{}) })},
		{"a version for a custom AMI", "custom AMI", now(func(c *eks.Cluster) error { return group(c, "custom", eks.NodegroupUpdate{Version: "1.32"}) })},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, err := world.New(world.Config{})
			if err != nil {
				t.Fatal(err)
			}
			defer w.Close()
			err = w.Run(func(p *clock.Process) error {
				_, templateErr := w.EC2.CreateLaunchTemplate("own", map[string]string{"ImageId": "ami-00000001"})
				cluster, err := w.EKS.CreateCluster(eks.ClusterSpec{
					Name: "shop", Version: 32, Addons: map[string]eks.AddonSpec{"vpc-cni": {}, "kube-proxy": {}},
					Nodegroups: map[string]eks.NodegroupSpec{"al2": {AMIType: "AL2_x86_64"}, "custom": {LaunchTemplate: "own"}},
				})
				if err != nil || templateErr != nil {
					t.Fatal(err, templateErr)
				}
				return c.call(p, cluster)
			})
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}
