package engine

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/store"
)

// Cursor is what one invocation hands to the next. Losing it costs only time.
//
// It counts waits by adding up the delays that were asked for, not by a clock,
// so that its bounds also hold in an outage that leaves no clock to trust.
type Cursor struct {
	// Run is the run under way.
	Run string `json:"run,omitempty"`
	// StackOperation is the one that the request belongs to.
	StackOperation string `json:"stackOperation,omitempty"`
	// Polling means that nothing more can start until a running update ends.
	Polling bool `json:"polling,omitempty"`
	// Trouble is the seconds spent on retries since an invocation last went through.
	Trouble int `json:"trouble,omitempty"`
	// Stopping is the seconds spent so far on stopping; above zero, the request never goes forward again.
	Stopping int `json:"stopping,omitempty"`
	// Blind is why the stack's state could not be read, when that is the reason for stopping.
	Blind string `json:"blind,omitempty"`
}

const cursorFormat = 1

type versionedCursor struct {
	Format int `json:"format"`
	Cursor
}

// Encode writes the cursor as one JSON value.
func (c Cursor) Encode() string {
	data, _ := json.Marshal(versionedCursor{cursorFormat, c}) //nolint:errchkjson // Strings and numbers always encode.
	return string(data)
}

// DecodeCursor reads what Encode wrote. Anything else counts as a lost cursor.
func DecodeCursor(text string) Cursor {
	var v versionedCursor
	if json.Unmarshal([]byte(text), &v) != nil || v.Format != cursorFormat || v.Trouble < 0 || v.Stopping < 0 {
		return Cursor{}
	}
	return v.Cursor
}

// Delayed is the cursor of an invocation that is a retry, so long after it was first due.
func (c Cursor) Delayed(by time.Duration) Cursor {
	c.Trouble += int(max(by, 0).Seconds())
	return c
}

// How long unbroken trouble is retried.
const (
	workPatience  = 15 * time.Minute
	stackPatience = 5 * time.Minute
	stopPatience  = 3 * time.Minute
)

// retryable reports whether err may pass, and there is patience left to wait for that.
func (in *invocation) retryable(err error, patience time.Duration) bool {
	return Transient(err) && seconds(in.Cursor.Trouble) < patience && !in.overdue()
}

// Transient reports whether trying again may help.
func Transient(err error) bool {
	return cloud.Transient(err) || kube.Transient(err) || kube.Unreachable(err) || errors.Is(err, store.ErrLeased)
}

// overdue reports whether the front end needs its final answer now.
func (in *invocation) overdue() bool {
	return in.Abort != "" || !in.Deadline.IsZero() && in.Now().After(in.Deadline)
}

// retry waits longer the longer the trouble has lasted.
func (in *invocation) retry(err error) Outcome {
	in.Cursor.Polling = false
	o := in.again(min(max(seconds(in.Cursor.Trouble), 4*time.Second), time.Minute), "a retry: "+cloud.Explain(err))
	o.Again.Cursor.Trouble += int(o.Again.Delay.Seconds())
	return o
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
