package custom

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store/storetest"
)

// world is the table, the queue and the response URL of one Delete.
type world struct {
	clock *fake.Clock
	db    *storetest.DynamoDB
	// first is a message that has its answer already, so that it needs no engine.
	first  message
	queued []message
	// status is the reply of the response URL, and puts counts its requests.
	status, puts int
}

func newWorld(status int) *world {
	w := &world{clock: fake.NewClock(), db: storetest.New(), status: status}
	w.first = message{
		Format:   messageFormat,
		Request:  cfn.Event{RequestType: cfn.RequestDelete, ResponseURL: "https://response.invalid"},
		Received: w.clock.Now(),
		Answer:   &answer{Status: cfn.StatusSuccess},
	}
	return w
}

func (w *world) RoundTrip(*http.Request) (*http.Response, error) {
	w.puts++
	return &http.Response{StatusCode: w.status, Body: http.NoBody}, nil
}

func (w *world) SendMessage(_ context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	var m message
	err := json.Unmarshal([]byte(*in.MessageBody), &m)
	w.queued = append(w.queued, m)
	return &sqs.SendMessageOutput{}, err
}

func (w *world) handler(m message, d delivery) *messageHandler {
	return &messageHandler{
		message:  m,
		delivery: d,
		config:   engine.Config{Table: store.Table{API: w.db, Now: w.clock.Now}, Now: w.clock.Now, Log: slog.New(slog.DiscardHandler)},
		queue:    queue{api: w},
		web:      &http.Client{Transport: w},
	}
}

// crash claims the first message's step, and never releases it.
func (w *world) crash(t *testing.T, d delivery) {
	t.Helper()
	if _, err := w.handler(w.first, d).claim(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestAnAnswerIsTriedAgainOnlyWhileThatCanHelp(t *testing.T) {
	for name, c := range map[string]struct {
		status       int
		after        time.Duration
		puts, queued int
	}{
		"delivered":                      {status: http.StatusOK, puts: 1},
		"the URL has expired":            {status: http.StatusForbidden, puts: 1},
		"S3 is down":                     {status: http.StatusServiceUnavailable, puts: 3, queued: 1},
		"CloudFormation waits no longer": {status: http.StatusServiceUnavailable, after: 61 * time.Minute, puts: 3},
	} {
		w := newWorld(c.status)
		w.clock.Advance(c.after)
		for range 2 { // The second is a duplicate, and must change nothing.
			err := w.handler(w.first, delivery{}).handle(t.Context())
			if err != nil || w.puts != c.puts || len(w.queued) != c.queued {
				t.Errorf("%s: %d PUTs and %d messages; error: %v", name, w.puts, len(w.queued), err)
			}
		}
	}
}

func TestTheNextMessageCarriesTheAnswer(t *testing.T) {
	w := newWorld(http.StatusServiceUnavailable)
	if err := w.handler(w.first, delivery{}).handle(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.status = http.StatusOK
	if err := w.handler(w.queued[0], delivery{}).handle(t.Context()); err != nil || w.puts != 4 || len(w.queued) != 1 {
		t.Errorf("%d PUTs and %d messages; error: %v", w.puts, len(w.queued), err)
	}
}

func TestAClaimedStepWaitsForItsClaimToExpire(t *testing.T) {
	for name, c := range map[string]struct {
		after    time.Duration
		delivery delivery
		want     error
	}{
		"just before":   {after: claimTerm - time.Second, want: store.ErrLeased},
		"expired":       {after: claimTerm},
		"a dead letter": {delivery: delivery{deadLetter: true}},
	} {
		w := newWorld(http.StatusOK)
		w.crash(t, delivery{})
		w.clock.Advance(c.after)
		err := w.handler(w.first, c.delivery).handle(t.Context())
		if !errors.Is(err, c.want) || (w.puts == 1) != (c.want == nil) {
			t.Errorf("%s: %d PUTs; error: %v", name, w.puts, err)
		}
	}
}

func TestWithoutTheTableOnlyCloudFormationsOwnRequestIsQueued(t *testing.T) {
	for _, direct := range []bool{false, true} {
		w := newWorld(http.StatusServiceUnavailable)
		w.db.Err = fake.ErrServer
		err := w.handler(w.first, delivery{direct: direct}).handle(t.Context())
		if (err == nil) != direct || (len(w.queued) == 1) != direct {
			t.Errorf("direct is %t: %d messages; error: %v", direct, len(w.queued), err)
		}
	}
}

func TestAFinalAttemptThatDiedIsRemembered(t *testing.T) {
	for _, final := range []bool{false, true} {
		w := newWorld(http.StatusOK)
		w.crash(t, delivery{deadLetter: final})
		c, err := w.handler(w.first, delivery{deadLetter: true}).claim(t.Context())
		if err != nil || c != (claim{finalAttemptDied: final}) {
			t.Errorf("final is %t: got %+v, %v", final, c, err)
		}
	}
}
