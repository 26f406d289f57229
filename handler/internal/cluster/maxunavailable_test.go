package cluster

import (
	"errors"
	"regexp"
	"testing"
)

func TestARaiseIsStoredInCharactersThatEKSAllows(t *testing.T) {
	allowed := regexp.MustCompile(`^[\w .:/=+@-]+$`)
	for tag, raise := range map[string]Raise{
		"format=1 before=1 raised=100 asked=1780304400": {Before: Unavailable{Value: 1}, To: 100, Asked: 1780304400},
		"format=1 before=10percent raised=4 asked=7":    {Before: Unavailable{Value: 10, Percent: true}, To: 4, Asked: 7},
	} {
		read, err := ManagedGroup{RaiseTag: tag}.ReadRaise()
		if raise.Tag() != tag || !allowed.MatchString(tag) || read != raise || err != nil {
			t.Errorf("%+v is written as %q, and %q is read as %+v, %v", raise, raise.Tag(), tag, read, err)
		}
	}
}

func TestARaiseThatCannotBeRead(t *testing.T) {
	for tag, laterFormat := range map[string]int{
		"format=2 was=1":                       2,
		"3":                                    0,
		"format=0 before=1 raised=4 asked=7":   0,
		"format=1 before=1":                    0,
		"format=1 before=0 raised=4 asked=7":   0,
		"format=1 before=101 raised=4 asked=7": 0,
		"format=1 before=1 raised=-4 asked=7":  0,
	} {
		g := ManagedGroup{RaiseTag: tag, Unavailable: Unavailable{Value: 4}}
		_, err := g.ReadRaise()
		if note, unreadable := errors.AsType[UnreadableNote](err); !unreadable || note.LaterFormat != laterFormat || g.Raised() {
			t.Errorf("%q: %v, and raised: %t", tag, err, g.Raised())
		}
	}
}
