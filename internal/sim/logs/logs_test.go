package logs

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

func TestLimitsOfABatch(t *testing.T) {
	for name, tt := range map[string]struct {
		events   int
		message  string
		accepted bool
	}{
		"10,000 events":                 {10000, "x", true},
		"10,001 events":                 {10001, "x", false},
		"1 MiB with 26 bytes per event": {1024, strings.Repeat("x", 1024-26), true},
		"one more byte per event":       {1024, strings.Repeat("x", 1024-25), false},
		"bytes count, not characters":   {1024, strings.Repeat("é", 500), false},
		"the largest event":             {1, strings.Repeat("x", 1<<20-26), true},
		"a larger event":                {1, strings.Repeat("x", 1<<20-25), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(clock.New(time.UnixMilli(1)), &journal.Journal{})
			s.CreateGroup("group")
			s.groups["group"]["stream"] = true
			events := slices.Repeat([]wire.Object{{"timestamp": 1, "message": tt.message}}, tt.events)
			body, err := json.Marshal(wire.Object{"logGroupName": "group", "logStreamName": "stream", "logEvents": events})
			if err != nil {
				t.Fatal(err)
			}
			op, err := s.Prepare(&wire.Request{Action: "PutLogEvents", Body: body})
			if err != nil {
				t.Fatal(err)
			}

			_, err = op.Run()
			var refusal *wire.Error
			refused := errors.As(err, &refusal) && refusal.Code == "InvalidParameterException"
			want := 0
			if tt.accepted {
				want = tt.events
			}
			if stored := len(s.journal.Entries); refused == tt.accepted || stored != want {
				t.Errorf("%d events were stored, want %d; the error is %v", stored, want, err)
			}
		})
	}
}
