package runlog_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/runlog"
)

// logs is one stream that refuses what the documentation of PutLogEvents forbids.
type logs struct {
	missing   bool
	createErr error
	// first, if set, answers the first call of PutLogEvents.
	first func(context.Context) error

	batches  []int
	messages []string
}

func (l *logs) CreateLogStream(context.Context, *cloudwatchlogs.CreateLogStreamInput, ...func(*cloudwatchlogs.Options)) (*cloudwatchlogs.CreateLogStreamOutput, error) {
	l.missing = false
	return nil, l.createErr
}

func (l *logs) PutLogEvents(ctx context.Context, in *cloudwatchlogs.PutLogEventsInput, _ ...func(*cloudwatchlogs.Options)) (*cloudwatchlogs.PutLogEventsOutput, error) {
	if first := l.first; first != nil {
		l.first = nil
		return nil, first(ctx)
	}
	if l.missing {
		return nil, &types.ResourceNotFoundException{}
	}
	if err := errors.Join(ctx.Err(), check(in.LogEvents)); err != nil {
		return nil, err
	}
	l.batches = append(l.batches, len(in.LogEvents))
	for _, event := range in.LogEvents {
		l.messages = append(l.messages, *event.Message)
	}
	return &cloudwatchlogs.PutLogEventsOutput{}, nil
}

func check(events []types.InputLogEvent) error {
	size := 0
	for i, event := range events {
		size += len(*event.Message) + 26
		switch {
		case *event.Message == "" || !utf8.ValidString(*event.Message):
			return errors.New("an event is not text")
		case len(*event.Message)+26 > 1_000_000:
			return errors.New("an event is too large")
		case i > 0 && *event.Timestamp < *events[i-1].Timestamp:
			return errors.New("the events are out of order")
		case *event.Timestamp-*events[0].Timestamp > (24 * time.Hour).Milliseconds():
			return errors.New("the batch spans more than a day")
		}
	}
	if len(events) == 0 || len(events) > 10_000 || size > 1_048_576 {
		return fmt.Errorf("a batch has %d events and %d bytes", len(events), size)
	}
	return nil
}

func newStream(api *logs, lines ...string) *runlog.Stream {
	s := &runlog.Stream{API: api, Group: "group", Name: "shop/All", Now: func() time.Time { return time.Unix(1000, 0) }}
	for _, line := range lines {
		fmt.Fprintln(s, line)
	}
	return s
}

// numbered makes lines that differ, each of the same size.
func numbered(count, size int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("%0*d", size, i))
	}
	return lines
}

func TestALongLogIsSentInOrderInBatchesThatAWSAccepts(t *testing.T) {
	for name, c := range map[string]struct {
		lines   []string
		batches []int
	}{
		"nothing":            {},
		"exactly 1 MiB":      {numbered(1024, 1024-26), []int{1024}},
		"one byte more":      {append(numbered(1023, 1024-26), strings.Repeat("x", 1024-25)), []int{1023, 1}},
		"exactly 10,000":     {numbered(10_000, 5), []int{10_000}},
		"many short events":  {numbered(20_001, 5), []int{10_000, 10_000, 1}},
		"a few large events": {numbered(3, 600_000), []int{1, 1, 1}},
	} {
		api := &logs{missing: true}
		s := newStream(api, c.lines...)
		if err := errors.Join(s.Flush(t.Context()), s.Flush(t.Context())); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !slices.Equal(api.batches, c.batches) || !slices.Equal(api.messages, c.lines) {
			t.Errorf("%s: %d of %d lines came in batches of %v, want %v", name, len(api.messages), len(c.lines), api.batches, c.batches)
		}
	}
}

func TestALineTooLargeForOneEventIsSplitBetweenCharacters(t *testing.T) {
	lines := []string{"a" + strings.Repeat("😀", 600_000), "", "last"}
	api := &logs{}
	if err := newStream(api, lines...).Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	if strings.Join(api.messages, "") != strings.Join(lines, "") || len(api.messages) != 4 {
		t.Errorf("the text changed on its way, in %d events", len(api.messages))
	}
}

func TestTheLastLinesArriveAlthoughAnEarlierBatchDoesNot(t *testing.T) {
	refused := errors.New("refused")
	for want, first := range map[error]func(context.Context) error{
		refused: func(context.Context) error { return refused },
		context.DeadlineExceeded: func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			api := &logs{missing: true, first: first}
			err := newStream(api, append(numbered(20_000, 5), "the outcome")...).Flush(ctx)
			if !errors.Is(err, want) || !slices.Contains(api.messages, "the outcome") {
				t.Errorf("%v: batches of %v arrived, and the error is %v", want, api.batches, err)
			}
		})
	}
}

func TestAClockThatIsSetLosesNoLine(t *testing.T) {
	for _, jump := range []time.Duration{-time.Second, 25 * time.Hour} {
		api := &logs{}
		s := newStream(api, "before")
		s.Now = func() time.Time { return time.Unix(1000, 0).Add(jump) }
		fmt.Fprintln(s, "after")
		if err := s.Flush(t.Context()); err != nil || !slices.Equal(api.messages, []string{"before", "after"}) {
			t.Errorf("after a jump of %v: %q, %v", jump, api.messages, err)
		}
	}
}

func TestAnotherInvocationMayCreateTheStreamFirst(t *testing.T) {
	api := &logs{missing: true, createErr: &types.ResourceAlreadyExistsException{}}
	if err := newStream(api, "line").Flush(t.Context()); err != nil || len(api.messages) != 1 {
		t.Errorf("%q, %v", api.messages, err)
	}
}

func TestAMissingLogGroupIsNamed(t *testing.T) {
	api := &logs{missing: true, createErr: &types.ResourceNotFoundException{}}
	if err := newStream(api, "line").Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "log group group") {
		t.Error(err)
	}
}

func TestFlagsAreLoggedInTheEmbeddedMetricFormat(t *testing.T) {
	api := &logs{}
	s := newStream(api)
	flags := runlog.Flags(time.UnixMilli(7), runlog.Flag{Name: "On", Raised: true}, runlog.Flag{Name: "Off"})
	s.Logger(io.Discard).LogAttrs(t.Context(), slog.LevelInfo, "done", flags...)
	if err := s.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := `{"level":"INFO","msg":"done","On":1,"Off":0,"_aws":{"Timestamp":7,"CloudWatchMetrics":` +
		`[{"Namespace":"EKSUpgrade","Dimensions":[["ClusterName","Scope"],[]],"Metrics":[{"Name":"On"},{"Name":"Off"}]}]}}`
	if !slices.Equal(api.messages, []string{want}) || !json.Valid([]byte(want)) {
		t.Errorf("got %s", api.messages)
	}
}
