package roll

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// These are tags as format 1 wrote them. Every later release must read them.
func TestEveryKeyOfFormatOneIsRead(t *testing.T) {
	got, err := readNotes(&cluster.ScalingGroup{Tags: map[string]string{
		"eks-upgrade/roll":          `{"format":1,"began":7,"owed":3,"suspended":true,"levelled":1,"failed":true,"resizing":[4,6],"repaying":"i-1","weight":2}`,
		"eks-upgrade/max-size":      `{"format":1,"before":4,"ours":[5,7]}`,
		"eks-upgrade/template/lt-1": `{"format":1,"ref":"$Latest","version":"3","to":"5"}`,
		"team":                      "shop",
	}})
	if err != nil {
		t.Fatal(err)
	}
	want := notes{
		state: rollState{
			Format: 1, Began: 7, SurgeCapacity: 3, Suspended: true, AddedForBalance: 1, Failed: true,
			Resizing: []int{4, 6}, Decrementing: "i-1", Weight: 2,
		},
		maxSize:   maxSizeChange{Format: 1, Before: 4, Ours: []int{5, 7}},
		templates: map[string]templateChange{"lt-1": {Format: 1, Ref: "$Latest", Version: "3", To: "5"}},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(notes{})); diff != "" {
		t.Error(diff)
	}
}

func TestTheLongestStateFitsInATag(t *testing.T) {
	text, err := json.Marshal(rollState{
		Format: 1, Began: 4_000_000_000, SurgeCapacity: 99999, Suspended: true, AddedForBalance: 9, Failed: true,
		Resizing: []int{99999, 99999}, Decrementing: "i-0123456789abcdef0", Weight: 999,
	})
	if err != nil || len(text) > 256 {
		t.Errorf("%d characters: %v", len(text), err)
	}
}

func TestAGroupWithAnUnreadableTagIsLeftAsItIs(t *testing.T) {
	actions := map[string]func(*fixture) error{
		"Advance": func(f *fixture) error {
			_, err := f.advance()
			return err
		},
		"Undo": func(f *fixture) error {
			_, err := f.undo()
			return err
		},
		"UndoWithoutNodes": func(f *fixture) error { return UndoWithoutNodes(f.t.Context(), f.roll.Client, f.group) },
	}
	for name, test := range map[string]struct {
		key, value  string
		laterFormat int
	}{
		"a later roll":            {cluster.RollTag, `{"format":2,"owed":1}`, 2},
		"a later maximum":         {cluster.MaxSizeTag, `{"format":3,"before":1,"ours":[20]}`, 3},
		"a later kind of tag":     {"eks-upgrade/min-size", `{"format":2}`, 2},
		"an unknown kind of tag":  {"eks-upgrade/min-size", `{"format":1}`, 0},
		"an emptied roll":         {cluster.RollTag, ``, 0},
		"half of a resize":        {cluster.RollTag, `{"format":1,"resizing":[4]}`, 0},
		"a maximum without ours":  {cluster.MaxSizeTag, `{"format":1,"before":1}`, 0},
		"a template without refs": {cluster.TemplateTagPrefix + "lt-1", `{"format":1}`, 0},
	} {
		for action, act := range actions {
			t.Run(name+"/"+action, func(t *testing.T) {
				f := newFixture(t, group{old: "a", ready: "a", surge: 1}, "1")
				f.group.Tags[test.key] = test.value
				err := act(f)
				want := cluster.UnreadableNote{Place: cluster.TagOn(f.group, test.key), LaterFormat: test.laterFormat}
				if !errors.Is(err, want) || len(f.aws.tagCalls) > 0 {
					t.Errorf("error: %v; changes to tags: %v", err, f.aws.tagCalls)
				}
				f.wantChanges()
			})
		}
	}
}

func TestARollDoesNotBeginIfAnOldNodeHasAnUnreadableNote(t *testing.T) {
	f := newFixture(t, group{old: "ab"}, "1")
	clear(f.group.Tags)
	f.instance("old-b1").Node.Annotations = map[string]string{cluster.UndoAnnotation: "{"}
	_, err := f.advance()
	if !errors.Is(err, cluster.UnreadableNote{Place: cluster.AnnotationOn("node", "old-b1")}) || f.group.Changed() {
		t.Errorf("error: %v; tags: %v", err, f.group.Tags)
	}
	f.wantChanges()
}
