package chaos_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

const (
	started  = "Upgrade Started"
	finished = "Upgrade Finished"
	stopped  = "Upgrade Stopped"
	failed   = "Upgrade Failed"
)

// checkEvents demands that each run told of its start and of its end, and that a repeat can be known by its ID.
func checkEvents(entries journal.Entries) (err error) {
	types := map[string][]string{} // by run, once for each ID
	lines := map[string]string{}   // by ID
	for _, e := range journal.All[*journal.BusEvent](entries) {
		earlier, repeated := lines[e.Text("id")]
		if repeated && earlier != e.Line() {
			err = errors.Join(err, fmt.Errorf("%q has the ID of %q", e.Line(), earlier))
		}
		if !repeated {
			lines[e.Text("id")] = e.Line()
			types[e.Text("run")] = append(types[e.Text("run")], e.DetailType)
		}
	}
	if len(types) == 0 {
		return errors.New("no event was sent")
	}
	for run, sent := range types {
		ended := count(sent, finished)+count(sent, stopped)+count(sent, failed) > 0
		if count(sent, started) != 1 || count(sent, finished) > 1 || !ended {
			err = errors.Join(err, fmt.Errorf("run %s must start once and end, but its events are %q", run, sent))
		}
	}
	return err
}

func count(types []string, wanted string) int {
	return len(slices.DeleteFunc(slices.Clone(types), func(t string) bool { return t != wanted }))
}

func TestALostOrAmbiguousEventIsFound(t *testing.T) {
	event := func(id, run, detailType string) journal.Entry {
		return &journal.BusEvent{DetailType: detailType, Detail: map[string]json.RawMessage{"id": []byte(`"` + id + `"`), "run": []byte(`"` + run + `"`)}}
	}
	start, end := event("1", "a", started), event("2", "a", finished)
	for name, c := range map[string]struct {
		entries journal.Entries
		sound   bool
	}{
		"a run":                 {journal.Entries{start, end}, true},
		"repeats":               {journal.Entries{start, start, end, end}, true},
		"nothing":               {nil, false},
		"no start":              {journal.Entries{end}, false},
		"no end":                {journal.Entries{start, event("3", "b", started), event("4", "b", finished)}, false},
		"a repeat with new ID":  {journal.Entries{start, event("3", "a", started), end}, false},
		"one ID for two events": {journal.Entries{start, end, event("2", "a", stopped)}, false},
	} {
		if err := checkEvents(c.entries); (err == nil) != c.sound {
			t.Errorf("%s: %v", name, err)
		}
	}
}
