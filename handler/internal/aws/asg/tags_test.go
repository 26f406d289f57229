package asg

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These are tags as format 1 wrote them. Every later release must read them.
func TestTagsOfFormatOneAreReadAndAnIntentionIsSettledFromTheGroup(t *testing.T) {
	const raising, repaying = `{"format":1,"began":1,"owed":1,"suspended":true,"resizing":[4,6]}`, `{"format":1,"began":1,"owed":3,"repaying":"i-1","weight":2}`
	for _, c := range []struct {
		tag           string
		desired, owed int
		instance      string
	}{{raising, 4, 1, ""}, {raising, 6, 3, ""}, {repaying, 6, 3, "i-1"}, {repaying, 4, 1, "i-2"}} {
		g := &Group{Desired: c.desired, Instances: []*Instance{{ID: c.instance}}, tags: map[string]string{"eks-upgrade/roll": c.tag}}
		if a, found := (Client{}).open(g); !found || a.Owed != c.owed || a.Began != 1 || a.ledger.Suspended != (c.tag == raising) {
			t.Errorf("%+v gives %+v", c, a.ledger)
		}
	}

	g := &Group{tags: map[string]string{
		"eks-upgrade/max-size":      `{"format":1,"before":4,"ours":[5,7]}`,
		"eks-upgrade/template/lt-1": `{"format":1,"ref":"$Latest","version":"3","to":"5"}`,
	}}
	c, _ := read[ceiling](g, maxTag)
	r, _ := read[repointing](g, templateTag+"lt-1")
	if diff := cmp.Diff(ceiling{1, 4, []int{5, 7}}, c) + cmp.Diff(repointing{1, "$Latest", "3", "5"}, r); diff != "" {
		t.Error(diff)
	}
}
