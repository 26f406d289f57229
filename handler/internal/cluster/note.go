package cluster

import (
	"encoding/json"
	"fmt"
)

// A note is the JSON in a tag or an annotation that says how to undo a temporary change to that object.
const (
	// UndoAnnotation is the note on a Kubernetes object. It is written in the same request as the change.
	UndoAnnotation = "eks-upgrade/undo"
	// UndoTagPrefix begins the keys of the notes on an Auto Scaling group.
	UndoTagPrefix = "eks-upgrade/"
	// NoteFormat is the format that this release writes, and the latest that it reads.
	NoteFormat = 1
)

// Note is the content of one kind of note.
type Note interface {
	// Complete reports whether the note has everything that an undo needs.
	Complete() bool
}

// NotePlace is where a note is kept.
type NotePlace struct {
	// Object is a kind and a name, such as "node a".
	Object string
	// Key is "tag" or "annotation", and the key.
	Key string
}

// AnnotationOn is the place of a Kubernetes object's note.
func AnnotationOn(kind, name string) NotePlace {
	return NotePlace{Object: kind + " " + name, Key: "annotation " + UndoAnnotation}
}

// TagOn is the place of one of a group's notes.
func TagOn(g *ScalingGroup, key string) NotePlace {
	return NotePlace{Object: "Auto Scaling group " + g.Name, Key: "tag " + key}
}

// UnreadableNote is the error for a note that a later release wrote, or that is damaged.
// Nothing may overwrite or remove such a note, or act on a part of it.
type UnreadableNote struct {
	Place NotePlace
	// LaterFormat is the note's format, or 0 if the note is damaged.
	LaterFormat int
}

func (u UnreadableNote) Error() string {
	byHand := "undo by hand the temporary change that it describes, and remove the " + u.Place.Key
	if u.LaterFormat > 0 {
		return fmt.Sprintf("%s was left as it is: its %s has format %d, which only a later release can read; install that release again, or %s",
			u.Place.Object, u.Place.Key, u.LaterFormat, byHand)
	}
	return fmt.Sprintf("%s was left as it is: its %s is damaged; %s", u.Place.Object, u.Place.Key, byHand)
}

// ReadNote decodes a note. If it cannot, it returns the zero note and an UnreadableNote.
func ReadNote[T Note](place NotePlace, text string) (T, error) {
	var note, zero T
	// A later format may give the other keys other types, so the format is read alone.
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal([]byte(text), &header); err != nil || header.Format < 1 {
		return zero, UnreadableNote{Place: place}
	}
	if header.Format > NoteFormat {
		return zero, UnreadableNote{Place: place, LaterFormat: header.Format}
	}
	if err := json.Unmarshal([]byte(text), &note); err != nil || !note.Complete() {
		return zero, UnreadableNote{Place: place}
	}
	return note, nil
}
