// Package runlog delivers one invocation's log to CloudWatch Logs in the user's account.
// It uses that invocation's own credentials, so logs keep coming however long a run takes.
package runlog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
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
	s.events = append(s.events, types.InputLogEvent{Message: aws.String(strings.TrimSpace(string(line))), Timestamp: &at})
	return len(line), nil
}

// Flush sends the lines, creating the stream if this is its first use.
func (s *Stream) Flush(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.events) == 0 {
		return nil
	}
	batch := &cloudwatchlogs.PutLogEventsInput{LogGroupName: &s.Group, LogStreamName: &s.Name, LogEvents: s.events}
	s.events = nil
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
