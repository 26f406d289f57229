package scenario

import (
	"strings"
	"testing"
	"time"
)

func TestWhatIsWrongWithAPersonsActIsSaid(t *testing.T) {
	for source, want := range map[string]string{
		`steps: [outside: {approve: workers}]`:                              `approve cannot be "workers"`,
		`steps: [outside: {pause: an incident}]`:                            "--cli",
		`steps: [{wait: 1h, when: [{after: 1m, outside: {resume: true}}]}]`: "--cli",
		`steps: [{wait: 1m, when: [{after: 1h, outside: {resume: true}}]}]`: ErrNoTrouble.Error(),
	} {
		s, err := Parse([]byte(source))
		if err == nil {
			err = s.Play(Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

// A change by others excuses a late refusal and more, which a pause must not.
func TestAPersonAloneDoesNotChangeTheAccount(t *testing.T) {
	pause := Outside{Person: Person{Pause: "an incident"}}
	both := Outside{Person: pause.Person, LoseRecords: true}
	if pause.changesAccount() || !both.changesAccount() {
		t.Errorf("a pause changes it: %t, and with lost records: %t", pause.changesAccount(), both.changesAccount())
	}
}

func TestTheClockStartsWhereTheScenarioSays(t *testing.T) {
	s, err := Parse([]byte("start: 2026-10-25T01:00:00+02:00"))
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	// Installing the provider stack takes a few seconds.
	if got := p.Clock.Now().Truncate(time.Minute).Format(time.RFC3339); got != "2026-10-24T23:00:00Z" {
		t.Errorf("it is %s", got)
	}
}
