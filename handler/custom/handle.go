package custom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

const (
	// claimTerm outlasts the function's timeout, and ends before a message is visible again.
	claimTerm = 150 * time.Second
	// answerBudget is kept back from an invocation's time for answering.
	answerBudget = 20 * time.Second
	answerRetry  = 10 * time.Second
)

// messageHandler is the work on one message.
type messageHandler struct {
	message
	delivery
	config engine.Config
	queue  queue
	web    *http.Client
	// died means that the last try at a final answer did, so it may be the work that kills the function.
	died bool
}

// progress is a request's item in the table. SQS delivers at least once, and CloudFormation may
// send a request twice, so each step is claimed: otherwise every duplicate would start a chain of its own.
type progress struct {
	Step         int       `json:"step"`
	ClaimedUntil time.Time `json:"claimedUntil,omitzero"`
	Answered     bool      `json:"answered,omitempty"`
	// Final marks a claim that was to end in an answer. SQS's count cannot tell: it carries over to the dead letter.
	Final bool `json:"final,omitempty"`
}

func (t *messageHandler) record(ctx context.Context, change func(*progress) bool) error {
	// A RequestId can repeat, but not all of a request.
	whole, err := json.Marshal(t.Request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return store.Update(ctx, t.config.Table, fmt.Sprintf("request#%x", sha256.Sum256(whole)), 24*time.Hour, change)
}

// take claims the message, works on it, and passes the turn on.
func (t *messageHandler) take(ctx context.Context) error {
	var duplicate, taken bool
	unclaimed := parallel.Guard(func() error {
		return t.record(ctx, func(p *progress) bool {
			now := t.config.Now()
			duplicate, taken = p.Answered || p.Step > t.Step, p.Step == t.Step && now.Before(p.ClaimedUntil) && !t.dead
			t.died = p.Step == t.Step && p.Final
			deadline, _ := t.limit()
			*p = progress{Step: t.Step, ClaimedUntil: now.Add(claimTerm), Final: t.dead || !t.Received.IsZero() && now.After(deadline)}
			return !duplicate && !taken
		})
	})
	switch {
	case duplicate:
		return nil
	case taken || errors.Is(unclaimed, store.ErrLeased):
		return store.ErrLeased // If this copy were deleted and its twin died, nobody would answer.
	case t.Received.IsZero():
		t.Received = t.config.Now()
	}

	if unclaimed != nil {
		t.died = t.count > 1
	}
	answered, err := t.work(ctx, unclaimed != nil)
	if unclaimed == nil {
		_ = t.record(ctx, func(p *progress) bool { // A claim that is not released expires.
			own := p.Step == t.Step
			if *p = (progress{Step: t.Step, Answered: answered}); err == nil {
				p.Step++
			}
			return own
		})
	}
	return err
}

// work ends with an answer, the next message, or an error that brings this message back.
func (t *messageHandler) work(ctx context.Context, unclaimed bool) (answered bool, _ error) {
	if t.Answer == nil {
		req := t.engineRequest()
		if t.dead {
			req.Abort = "the function kept failing on its message (see its log)"
		}
		if t.count > 1 && !t.Due.IsZero() {
			req.Cursor = req.Cursor.Delayed(t.config.Now().Sub(t.Due))
		}
		o := t.run(ctx, req)
		if o.Again != nil {
			// Without the table nothing stops a duplicate, so the message is not passed on but comes again.
			if unclaimed && !t.direct {
				return false, errors.New("waiting for " + o.Again.Waiting)
			}
			t.Cursor, req.Cursor = o.Again.Cursor.Encode(), o.Again.Cursor
			err := t.passOn(ctx, o.Again.Delay)
			if err == nil || !t.direct {
				return false, err
			}
			req.Abort = cloud.Explain(err)
			o = t.run(ctx, req)
		}
		t.Answer = newAnswer(t.message, o)
	}

	err := t.Answer.deliver(ctx, t.web, t.Request.ResponseURL)
	if _, limit := t.limit(); err == nil || errors.Is(err, errRefused) || t.config.Now().After(limit) {
		if err != nil {
			t.config.Log.Error("the answer was not delivered", "error", err)
		}
		return true, nil
	}
	if unclaimed && !t.direct {
		return false, err
	}
	return false, t.passOn(ctx, answerRetry)
}

func (t *messageHandler) passOn(ctx context.Context, delay time.Duration) error {
	next := t.message
	next.Step, next.Due = t.Step+1, t.config.Now().Add(delay)
	return parallel.Guard(func() error { return t.queue.send(ctx, next, delay) })
}

// run calls the engine. With time up, or the request aborted, the outcome is final.
func (t *messageHandler) run(ctx context.Context, req engine.Request) (o engine.Outcome) {
	deleting := t.Request.RequestType == cfn.RequestDelete
	final := req.Abort != "" || t.config.Now().After(req.Deadline)
	err := errors.New("the function died while it was stopping")
	if !final || !t.died {
		work := ctx
		if end, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			work, cancel = context.WithDeadline(ctx, end.Add(-answerBudget))
			defer cancel()
		}
		err = parallel.Guard(func() error {
			if deleting {
				o = engine.Delete(work, t.config, req)
			} else {
				o = engine.Apply(work, t.config, req)
			}
			return nil
		})
	}
	switch {
	case err == nil && (o.Again == nil || !final):
		return o
	case deleting:
		return engine.Outcome{}
	case err == nil:
		err = errors.New("time ran out")
	}
	return engine.AnswerAfterCrash(ctx, t.config, req, err)
}
