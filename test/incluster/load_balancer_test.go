package incluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// A network load balancer with instance targets goes on sending to a node for five minutes after
// the label excludes it. The instance must outlive that, however quickly its pods leave.
func TestAnInstanceOutlivesItsDeregistration(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, service("cart", 2, "1"))
	c.Get("expose", "deployment/cart", "-n", "shop", "--type=LoadBalancer", "--port=80")
	c.Settle(t)
	node := c.Get("get", "nodes", "-o", "name")
	var excluded, terminated time.Time
	c.Journal.Watch(func(e journal.Entry) {
		switch {
		case strings.HasPrefix(e.Line(), "instance web"):
			terminated = c.Clock.Now()
		case excluded.IsZero() && c.Journal.Entries.Count("launched web") > 0 && strings.HasPrefix(e.Line(), "dynamodb:"):
			if strings.Contains(c.Get("get", node, "-o", "jsonpath={.metadata.labels}"), "exclude-from-external-load-balancers") {
				excluded = c.Clock.Now()
			}
		}
	})
	c.Pace = 60
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete}}`)
	if gap := terminated.Sub(excluded); excluded.IsZero() || gap < 5*time.Minute {
		t.Errorf("the instance was terminated %s after it was taken out of load balancers", gap)
	}
}
