package serverless

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	lateness = 2 * time.Second
	maxHops  = 16
)

// Queue is a standard queue.
type Queue struct {
	Name                  string
	Visibility, Retention time.Duration
	// A message that has been received MaxReceives times goes to DeadLetters.
	MaxReceives int
	DeadLetters *Queue
	// OnlySender is the ARN of the one role that its policy lets send, or empty.
	OnlySender string

	// Consumer gets its messages. Unless Partial, its report of failed ones is ignored.
	Consumer *Function
	Partial  bool
}

type message struct {
	body string
	// receives counts across queues.
	receives int
	cause
}

func (s *Service) enqueue(q *Queue, m message, delay time.Duration) {
	clk := s.Runner.Clock
	expires := clk.Now().Add(q.Retention)
	s.Runner.Journal.Add(journal.Message{Queue: q.Name, Body: m.body})
	if q.Consumer == nil || m.Subject == nil || m.hops > maxHops && !q.Consumer.Loops {
		return
	}
	s.deliveries(func(p *clock.Process) {
		p.Sleep(delay + lateness)
		for count := 1; clk.Now().Before(expires); count++ {
			if q.DeadLetters != nil && count > q.MaxReceives {
				s.enqueue(q.DeadLetters, m, 0)
				return
			}
			if m.receives++; s.receive(p, q, m) {
				return
			}
			p.Sleep(q.Visibility)
		}
	})
}

// receive reports whether the message is deleted.
func (s *Service) receive(p *clock.Process, q *Queue, m message) bool {
	event, err := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{
		MessageId: "message", Body: m.body, EventSource: "aws:sqs", EventSourceARN: wire.ARN("sqs", q.Name),
		Attributes: map[string]string{"ApproximateReceiveCount": strconv.Itoa(m.receives)},
	}}})
	if err != nil {
		panic(err) // It is all text.
	}
	response := s.run(p, q.Consumer, event, m.cause)
	var report events.SQSEventResponse
	return response != nil && (!q.Partial || json.Unmarshal(response, &report) == nil && len(report.BatchItemFailures) == 0)
}

// SQS is the SendMessage API.
type SQS struct{ *Service }

// Protocol implements [wire.Service].
func (SQS) Protocol() wire.Protocol { return wire.JSON10 }

// Prepare implements [wire.Service].
func (s SQS) Prepare(r *wire.Request) (*wire.Operation, error) {
	var in struct {
		QueueURL, MessageBody string
		DelaySeconds          int
	}
	if r.Action != "SendMessage" {
		return nil, wire.NotSimulated("sqs:" + r.Action)
	}
	err := r.Decode(&in)
	name := path.Base(in.QueueURL)
	return &wire.Operation{Action: r.Action, Resource: wire.ARN("sqs", name), Target: name, Writes: true, Run: func() (any, error) {
		q := s.Queues[name]
		switch {
		case q == nil:
			return nil, wire.Refuse("QueueDoesNotExist", "The specified queue does not exist.")
		case q.OnlySender != "" && path.Base(q.OnlySender) != r.Role.Name:
			return nil, wire.JSON10.Denied("The queue's policy has an explicit deny")
		case in.DelaySeconds < 0 || in.DelaySeconds > 900 || in.MessageBody == "" || len(in.MessageBody) > 1<<20:
			return nil, wire.Refuse("InvalidParameterValue", "DelaySeconds takes 0 to 900, and a message 1 byte to 1 MiB.")
		}
		c := s.causes[r.By]
		c.hops++
		s.enqueue(q, message{body: in.MessageBody, cause: c}, time.Duration(in.DelaySeconds)*time.Second)
		return wire.Object{"MessageId": "message", "MD5OfMessageBody": fmt.Sprintf("%x", md5.Sum([]byte(in.MessageBody)))}, nil
	}}, err
}
