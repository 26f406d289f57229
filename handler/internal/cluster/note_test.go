package cluster

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func annotated(note string) *Node {
	n := &Node{}
	n.Name = "a"
	n.Annotations = map[string]string{UndoAnnotation: note}
	return n
}

// This is a node's annotation as format 1 wrote it. Every later release must read it.
func TestEveryMarkOfFormatOneIsRead(t *testing.T) {
	got, err := annotated(`{"format":1,"manual":true,"cordoned":true,"excluded":true,"shielded":true,"leaving":true,` +
		`"draining":"2026-06-01T09:01:00Z","moved":"2026-06-01T09:02:00Z","cutoff":"2026-06-01T09:03:00Z"}`).ReadMarks()
	at := func(minute int) time.Time { return time.Date(2026, 6, 1, 9, minute, 0, 0, time.UTC) }
	want := Marks{
		Format: 1, Manual: true, Cordoned: true, Excluded: true, ScaleDownDisabled: true, Terminating: true,
		Draining: at(1), Moved: at(2), Cutoff: at(3),
	}
	if err != nil || got != want {
		t.Errorf("marks: %+v; error: %v", got, err)
	}
}

func TestNothingIsReadFromAnUnreadableNote(t *testing.T) {
	for text, laterFormat := range map[string]int{
		`{"format":2,"cordoned":true}`:                  2,
		`{"format":3,"cordoned":{"by":"us"}}`:           3,
		`{"cordoned":true}`:                             0,
		`{"format":-1,"cordoned":true}`:                 0,
		`{"format":"1","cordoned":true}`:                0,
		`{"format":1,"cordoned":true,"draining":"now"}`: 0,
		`{"format":1,"cordoned":true`:                   0,
		`null`:                                          0,
	} {
		n := annotated(text)
		_, err := n.ReadMarks()
		if !errors.Is(err, UnreadableNote{Place: AnnotationOn("node", "a"), LaterFormat: laterFormat}) {
			t.Errorf("%s gives the error %v", text, err)
		}
		if n.Marks() != (Marks{}) || !n.Changed() {
			t.Errorf("%s gives %+v; changed: %t", text, n.Marks(), n.Changed())
		}
	}
}

func TestAnUnreadableNoteNamesTheObjectTheKeyAndTheFix(t *testing.T) {
	for note, fragments := range map[UnreadableNote][]string{
		{Place: AnnotationOn("node", "a"), LaterFormat: 2}:             {"node a", "annotation eks-upgrade/undo", "format 2", "later release"},
		{Place: TagOn(&ScalingGroup{Name: "web"}, "eks-upgrade/roll")}: {"Auto Scaling group web", "damaged", "remove the tag eks-upgrade/roll"},
	} {
		for _, want := range fragments {
			if !strings.Contains(note.Error(), want) {
				t.Errorf("%q lacks %q", note, want)
			}
		}
	}
}
