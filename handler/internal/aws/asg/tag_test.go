package asg

import (
	"errors"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func TestTagsAreSentOnceAndNeverReachInstances(t *testing.T) {
	f := &fakeAWS{}
	g := &cluster.ScalingGroup{Name: "web", Tags: map[string]string{}}
	for range 2 {
		if err := f.client().Tag(t.Context(), g, "key", "value"); err != nil {
			t.Fatal(err)
		}
	}
	if len(f.tagged) != 1 || *f.tagged[0].ResourceId != "web" || *f.tagged[0].PropagateAtLaunch {
		t.Errorf("it set %+v", f.tagged)
	}
	for range 2 {
		if err := f.client().Untag(t.Context(), g, "key"); err != nil {
			t.Fatal(err)
		}
	}
	if len(f.untagged) != 1 || len(g.Tags) > 0 {
		t.Errorf("it removed %+v, and left %v", f.untagged, g.Tags)
	}
}

func TestAFailedCallLeavesTheObservedTags(t *testing.T) {
	f := &fakeAWS{err: errors.New("denied")}
	g := &cluster.ScalingGroup{Tags: map[string]string{"key": "before"}}
	tagErr := f.client().Tag(t.Context(), g, "key", "after")
	untagErr := f.client().Untag(t.Context(), g, "key")
	if !errors.Is(tagErr, f.err) || !errors.Is(untagErr, f.err) || g.Tags["key"] != "before" {
		t.Errorf("tags: %v; errors: %v, %v", g.Tags, tagErr, untagErr)
	}
}
