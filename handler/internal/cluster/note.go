package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A note is the JSON in a tag or an annotation that says how to undo a temporary change to that object.
const (
	// UndoAnnotation is the note on a Kubernetes object. It is written in the same request as the change.
	UndoAnnotation = "eks-upgrade/undo"
	// RollTag and the next two are the keys of the notes on an Auto Scaling group.
	RollTag    = tagPrefix + "roll"
	MaxSizeTag = tagPrefix + "max-size"
	// TemplateTagPrefix is followed by the launch template's ID.
	TemplateTagPrefix = tagPrefix + "template/"
	tagPrefix         = "eks-upgrade/"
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
	return fmt.Sprintf("%s was left as it is: %s; %s", u.Place.Object, u.Problem(), u.Fix())
}

// Problem says what is wrong with the note.
func (u UnreadableNote) Problem() string {
	if u.LaterFormat > 0 {
		return fmt.Sprintf("its %s has format %d, which only a later release can read", u.Place.Key, u.LaterFormat)
	}
	return fmt.Sprintf("its %s is damaged", u.Place.Key)
}

// Fix says what to do about it.
func (u UnreadableNote) Fix() string {
	byHand := "undo by hand the temporary change that it describes, and remove the " + u.Place.Key
	if u.LaterFormat > 0 {
		return "install that release again, or " + byHand
	}
	return byHand
}

// ReadNote decodes a note. If it cannot, it returns the zero note and an UnreadableNote.
func ReadNote[T Note](place NotePlace, text string) (T, error) {
	var note, zero T
	switch format := formatOf(text); {
	case format < 1:
		return zero, UnreadableNote{Place: place}
	case format > NoteFormat:
		return zero, UnreadableNote{Place: place, LaterFormat: format}
	}
	if err := json.Unmarshal([]byte(text), &note); err != nil || !note.Complete() {
		return zero, UnreadableNote{Place: place}
	}
	return note, nil
}

// formatOf is 0 for text that is no note. It reads only the format: a later one may give the other keys other types.
func formatOf(text string) int {
	var header struct {
		Format int `json:"format"`
	}
	if json.Unmarshal([]byte(text), &header) != nil {
		return 0
	}
	return header.Format
}

// NoteKeys lists the keys of the group's notes, in order. Another key with their prefix is the
// user's own, unless its value has a format: then a later release wrote it.
func (g *ScalingGroup) NoteKeys() (keys []string) {
	for key, value := range g.Tags {
		known := key == RollTag || key == MaxSizeTag || strings.HasPrefix(key, TemplateTagPrefix)
		if known || (strings.HasPrefix(key, tagPrefix) && formatOf(value) > 0) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
