package finding_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
)

// list reads findings from words of the form severity:Code.
func list(words string) (found finding.List) {
	for word := range strings.FieldsSeq(words) {
		severity, code, _ := strings.Cut(word, ":")
		found = append(found, finding.Finding{Code: finding.Code(code), Severity: finding.Severity(severity)})
	}
	return found
}

func TestListsAreSortedAndLeaveTheirInputAlone(t *testing.T) {
	const input = "info:A blocker:B not-checked:C warning:B blocker:D"
	found := list(input)
	for name, tc := range map[string]struct {
		got  finding.List
		want string
	}{
		"no waiver":    {found.Waive(nil), "blocker:B blocker:D warning:B not-checked:C info:A"},
		"a waiver":     {found.Waive([]string{"B", "C"}), "blocker:D waived:B warning:B not-checked:C info:A"},
		"And":          {found.And(list("info:A warning:E")), "blocker:B blocker:D warning:B warning:E not-checked:C info:A"},
		"OnlyWarnings": {found.OnlyWarnings(), "info:A warning:B not-checked:C warning:B warning:D"},
		"the input":    {found, input},
	} {
		if !slices.Equal(tc.got, list(tc.want)) {
			t.Errorf("%s: got %#v, want %s", name, tc.got, tc.want)
		}
	}
}

func TestOnlyBlockersAreAnError(t *testing.T) {
	if err := list("waived:A warning:B not-checked:C info:D").Err(); err != nil {
		t.Errorf("got %v", err)
	}
	found := list("warning:A blocker:B")
	blockers, _ := errors.AsType[finding.List](found.Err())
	if !slices.Equal(blockers, list("blocker:B")) || found.Blocks("A") || !found.Blocks("B") {
		t.Errorf("got %v", blockers)
	}
}

func TestTheErrorHasEachFindingOnce(t *testing.T) {
	var found finding.List
	for _, object := range []string{"alarm a", "alarm b", "alarm a"} {
		found.Add(finding.Alarm, finding.BlockerIf(true), object, "it is firing", "wait")
	}
	const want = "alarm a: it is firing; wait [Alarm]. alarm b: it is firing; wait [Alarm]"
	if got := found.Err().Error(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestFirstOfCountsTheRest(t *testing.T) {
	for room, want := range map[int]string{1: "a and 2 more", 3: "a, b, c"} {
		if got := finding.FirstOf([]string{"a", "b", "c"}, room); got != want {
			t.Errorf("room for %d gives %q", room, got)
		}
	}
}
