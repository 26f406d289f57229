package roll

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func TestSettingTheTemplate(t *testing.T) {
	const add = "add version 2 with token lt-1/1/ami-2"
	for name, test := range map[string]struct {
		ref, chosen string
		want        []string
		wantTag     string
	}{
		"a number":           {"1", "", []string{add, "use version 2"}, `{"format":1,"ref":"1","version":"1"}`},
		"$Latest":            {"$Latest", "", []string{add}, `{"format":1,"ref":"$Latest","version":"1"}`},
		"$Default":           {"$Default", "", []string{add, "default version 2"}, `{"format":1,"ref":"$Default","version":"1"}`},
		"the user's version": {"$Default", "5", []string{"use version 5"}, `{"format":1,"ref":"$Default","version":"1","to":"5"}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, group{old: "a"}, "1")
			f.group.Launches[0] = launch(test.ref, "1")
			f.roll.Target.TemplateVersion = test.chosen
			if test.chosen == "" {
				f.roll.Target.Images = map[string]string{"lt-1": "ami-2"}
			}
			status, err := f.advance()
			if err != nil || status.Waiting == "" {
				t.Fatalf("status: %+v; error: %v", status, err)
			}
			f.wantChanges(test.want...)
			if got := f.group.Tags["eks-upgrade/template/lt-1"]; got != test.wantTag {
				t.Errorf("the tag is %s, want %s", got, test.wantTag)
			}
		})
	}
}

func TestASecondChangeOfTheTemplateKeepsTheFirstNote(t *testing.T) {
	const first = `{"format":1,"ref":"1","version":"1"}`
	f := newFixture(t, group{old: "a"}, "1")
	f.group.Tags[cluster.TemplateTagPrefix+"lt-1"] = first
	f.roll.Target.TemplateVersion = "3"
	_, err := f.advance()
	f.must(err)
	if got := f.group.Tags[cluster.TemplateTagPrefix+"lt-1"]; got != first {
		t.Errorf("the tag is %s", got)
	}
}

func TestRestoringTheTemplate(t *testing.T) {
	ours := func(ref string) *cluster.Launch {
		l := launch(ref, "2")
		l.CopiedFrom = "1"
		return l
	}
	for name, test := range map[string]struct {
		now    *cluster.Launch
		before templateChange
		want   []string
	}{
		"a number":                {ours("2"), templateChange{Ref: "1", Version: "1"}, []string{"use version 1"}},
		"$Latest":                 {ours("$Latest"), templateChange{Ref: "$Latest", Version: "1"}, []string{"delete version 2"}},
		"$Default":                {ours("$Default"), templateChange{Ref: "$Default", Version: "1"}, []string{"default version 1"}},
		"the user's version":      {launch("5", "5"), templateChange{Ref: "$Default", Version: "1", To: "5"}, []string{"use version $Default"}},
		"noted and never changed": {launch("1", "1"), templateChange{Ref: "1", Version: "1"}, nil},
		"someone else's number":   {launch("7", "7"), templateChange{Ref: "1", Version: "1", To: "5"}, nil},
		"someone else's $Latest":  {launch("$Latest", "7"), templateChange{Ref: "$Latest", Version: "1"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, group{}, "1")
			f.must(restoreTemplate(t.Context(), f.roll.Client, f.group, test.now, test.before))
			f.wantChanges(test.want...)
		})
	}
}
