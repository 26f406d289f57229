package roll

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// These are tags as format 1 wrote them. Every later release must read them.
func TestTagsOfFormatOneAreReadAndAnIntentionIsSettledFromTheGroup(t *testing.T) {
	const raising, repaying = `{"format":1,"began":1,"owed":1,"suspended":true,"resizing":[4,6]}`, `{"format":1,"began":1,"owed":3,"repaying":"i-1","weight":2}`
	for _, c := range []struct {
		tag           string
		desired, owed int
		instance      string
	}{{raising, 4, 1, ""}, {raising, 6, 3, ""}, {repaying, 6, 3, "i-1"}, {repaying, 4, 1, "i-2"}} {
		g := &cluster.ScalingGroup{Desired: c.desired, Instances: []*cluster.Instance{{ID: c.instance}}, Tags: map[string]string{"eks-upgrade/roll": c.tag}}
		if a, found := open(asg.Client{}, g); !found || a.SurgeCapacity != c.owed || a.Began != 1 || a.rollState.Suspended != (c.tag == raising) {
			t.Errorf("%+v gives %+v", c, a.rollState)
		}
	}

	g := &cluster.ScalingGroup{Tags: map[string]string{
		"eks-upgrade/max-size":      `{"format":1,"before":4,"ours":[5,7]}`,
		"eks-upgrade/template/lt-1": `{"format":1,"ref":"$Latest","version":"3","to":"5"}`,
	}}
	c, _ := read[maxSizeChange](g, maxTag)
	r, _ := read[templateChange](g, templateTag+"lt-1")
	if diff := cmp.Diff(maxSizeChange{1, 4, []int{5, 7}}, c) + cmp.Diff(templateChange{1, "$Latest", "3", "5"}, r); diff != "" {
		t.Error(diff)
	}
}
