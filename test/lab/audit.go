package lab

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// auditEvent is the part of an audit.k8s.io/v1 Event that the watcher reads.
type auditEvent struct {
	AuditID                  string
	Verb                     string
	RequestURI               string
	User                     struct{ Username string }
	ImpersonatedUser         *struct{ Username string }
	ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
	RequestObject            requestBody
	RequestReceivedTimestamp time.Time
}

type requestBody struct {
	DryRun        []string
	DeleteOptions struct{ DryRun []string }
	Spec          struct{ Unschedulable bool }
}

// UnmarshalJSON skips a JSON patch, which is a list.
func (b *requestBody) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return nil
	}
	type plain requestBody
	return json.Unmarshal(data, (*plain)(b))
}

func (e auditEvent) username() string {
	if e.ImpersonatedUser != nil {
		return e.ImpersonatedUser.Username
	}
	return e.User.Username
}

func (e auditEvent) request() Request {
	resource := e.ObjectRef.Resource
	switch {
	case resource == "":
		resource, _, _ = strings.Cut(e.RequestURI, "?")
	case e.ObjectRef.Subresource != "":
		resource += "/" + e.ObjectRef.Subresource
	}
	return Request{Verb: e.Verb, Resource: resource}
}

func (e auditEvent) tookEffect() bool {
	dryRun := strings.Contains(e.RequestURI, "dryRun=") || len(e.RequestObject.DryRun)+len(e.RequestObject.DeleteOptions.DryRun) > 0
	return !dryRun && e.ResponseStatus.Code >= http.StatusOK && e.ResponseStatus.Code < http.StatusMultipleChoices
}

// requests waits until the audit log has the answer to each request that has begun.
func (l *Lab) requests(ctx context.Context, user string, since time.Time) (requests []auditEvent, _ error) {
	now := time.Now()
	err := l.plane.Await(ctx, func(context.Context) (err error) {
		requests, err = readAudit(l.plane.Path(auditLogFile), user, since, now)
		return err
	})
	return requests, err
}

// readAudit returns the last event of each request that a user began in a span
// of time, in order of arrival. It fails while one has no answer in the log,
// which the server writes only after the client may have seen it.
func readAudit(path, user string, from, until time.Time) ([]auditEvent, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	var events []auditEvent
	positions := map[string]int{}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break // What has no newline yet is still being written.
		}
		var event auditEvent
		if err == nil {
			err = json.Unmarshal(line, &event)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if at := event.RequestReceivedTimestamp; at.Before(from) || at.After(until) {
			continue
		}
		if i, ok := positions[event.AuditID]; ok {
			events[i] = event
		} else {
			positions[event.AuditID] = len(events)
			events = append(events, event)
		}
	}
	// Only the answer names an impersonated user, so everyone's are waited for.
	for _, event := range events {
		if event.ResponseStatus.Code == 0 {
			return nil, fmt.Errorf("%s %s has no answer in the audit log", event.Verb, event.RequestURI)
		}
	}
	return slices.DeleteFunc(events, func(e auditEvent) bool { return e.username() != user }), nil
}
