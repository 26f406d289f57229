package custom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// claimTerm outlasts the function's timeout, and ends before a message is visible again.
const claimTerm = 150 * time.Second

// progress is a request's item in the table. SQS delivers at least once, and CloudFormation may
// send a request twice, so each step is claimed: otherwise every duplicate would start a chain of its own.
type progress struct {
	Step         int       `json:"step"`
	ClaimedUntil time.Time `json:"claimedUntil,omitzero"`
	Answered     bool      `json:"answered,omitempty"`
	// Final marks a claim that was to end in an answer. SQS's receive count cannot show that, since
	// a message keeps its count in the dead-letter queue.
	Final bool `json:"final,omitempty"`
}

// claim is what the table says of a message's step.
type claim struct {
	// duplicate means that the step is done, and inUse that another invocation is working on it.
	duplicate, inUse bool
	// finalAttemptDied means that an earlier invocation was to answer at this step, and did not finish.
	finalAttemptDied bool
}

// claim takes the message's step, unless it is a duplicate or in use.
func (h *messageHandler) claim(ctx context.Context) (claim, error) {
	var c claim
	take := func(p *progress) bool {
		now := h.config.Now()
		sameStep := p.Step == h.message.Step
		c = claim{
			duplicate:        p.Answered || p.Step > h.message.Step,
			inUse:            sameStep && now.Before(p.ClaimedUntil) && !h.delivery.deadLetter,
			finalAttemptDied: sameStep && p.Final,
		}
		overdue := !h.message.Received.IsZero() && now.After(h.message.workDeadline())
		*p = progress{Step: h.message.Step, ClaimedUntil: now.Add(claimTerm), Final: h.delivery.deadLetter || overdue}
		return !c.duplicate && !c.inUse
	}
	err := parallel.Guard(func() error { return h.updateProgress(ctx, take) })
	return c, err
}

// release replaces the claim with the step's result. If that fails, the claim expires.
func (h *messageHandler) release(ctx context.Context, result progress) {
	_ = h.updateProgress(ctx, func(p *progress) bool {
		stillOurs := p.Step == h.message.Step
		*p = result
		return stillOurs
	})
}

func (h *messageHandler) updateProgress(ctx context.Context, change func(*progress) bool) error {
	// A RequestId can repeat, but not all of a request.
	whole, err := json.Marshal(h.message.Request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return store.Update(ctx, h.config.Table, fmt.Sprintf("request#%x", sha256.Sum256(whole)), 24*time.Hour, change)
}
