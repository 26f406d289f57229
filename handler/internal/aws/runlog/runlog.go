// Package runlog delivers one invocation's log to CloudWatch Logs in the user's account.
// It uses that invocation's own credentials, so logs keep coming however long a run takes.
package runlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// API is the part of CloudWatch Logs that this package calls.
type API interface {
	CreateLogStream(context.Context, *cloudwatchlogs.CreateLogStreamInput, ...func(*cloudwatchlogs.Options)) (*cloudwatchlogs.CreateLogStreamOutput, error)
	PutLogEvents(context.Context, *cloudwatchlogs.PutLogEventsInput, ...func(*cloudwatchlogs.Options)) (*cloudwatchlogs.PutLogEventsOutput, error)
}

// Stream gathers log lines until Flush.
type Stream struct {
	API         API
	Group, Name string
	Now         func() time.Time

	mu     sync.Mutex
	events []types.InputLogEvent
}

// Logger writes JSON lines to the stream, and at once to echo.
func (s *Stream) Logger(echo io.Writer) *slog.Logger {
	return slog.New(slog.NewJSONHandler(io.MultiWriter(s, echo), &slog.HandlerOptions{
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if len(groups) == 0 && a.Key == slog.TimeKey {
				return slog.Attr{} // The event carries it.
			}
			return a
		},
	}))
}

// Write takes one line.
func (s *Stream) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.Now().UnixMilli()
	// A batch must be in order, and the clock steps back a little when it is set.
	for i := len(s.events) - 1; i >= 0 && *s.events[i].Timestamp > at; i-- {
		s.events[i].Timestamp = &at
	}
	for _, message := range messages(strings.TrimSpace(string(line))) {
		s.events = append(s.events, types.InputLogEvent{Message: &message, Timestamp: &at})
	}
	return len(line), nil
}

// Flush sends the lines in order, and returns the first error. The last lines say how the invocation
// ended, so a batch that fails does not stop the later ones, and half of the time is kept for the last.
func (s *Stream) Flush(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := batches(s.events)
	s.events = nil
	if len(all) == 0 {
		return nil
	}

	firstHalf := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		firstHalf, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	last := len(all) - 1
	var err error
	for _, batch := range all[:last] {
		err = cmp.Or(err, s.put(firstHalf, batch))
	}
	return cmp.Or(err, s.put(ctx, all[last]))
}

// put sends one batch, and creates the stream if this is its first use.
func (s *Stream) put(ctx context.Context, events []types.InputLogEvent) error {
	batch := &cloudwatchlogs.PutLogEventsInput{LogGroupName: &s.Group, LogStreamName: &s.Name, LogEvents: events}
	_, err := s.API.PutLogEvents(ctx, batch)
	if cloud.Missing(err) {
		_, err = s.API.CreateLogStream(ctx, &cloudwatchlogs.CreateLogStreamInput{LogGroupName: &s.Group, LogStreamName: &s.Name})
		if err == nil || cloud.HasCode(err, "ResourceAlreadyExistsException") {
			_, err = s.API.PutLogEvents(ctx, batch)
		}
	}
	if err != nil {
		return fmt.Errorf("writing to log group %s: %w", s.Group, err)
	}
	return nil
}
