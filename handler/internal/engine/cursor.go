package engine

import (
	"encoding/json"
	"time"
)

// Cursor is what one invocation hands to the next. Losing it costs only time.
//
// It counts waits by adding up the delays that were asked for, not by a clock,
// so that its bounds also hold in an outage that leaves no clock to trust.
type Cursor struct {
	// Run is the ID of the run under way.
	Run string `json:"run,omitempty"`
	// StackOperation is the one that the request belongs to.
	StackOperation string `json:"stackOperation,omitempty"`
	// Polling means that nothing more can start until a running update ends.
	Polling bool `json:"polling,omitempty"`
	// Cached means that this request has stored what it has read.
	Cached bool `json:"cached,omitempty"`
	// Attempt counts the invocations that have gone through since then. The cache dates its reads by it.
	Attempt int `json:"attempt,omitempty"`
	// Retrying is the seconds spent on retries since an invocation last went through.
	Retrying int `json:"trouble,omitempty"`
	// Restoring is the seconds spent in a row on waiting for EKS to restore the maxUnavailable of managed groups.
	Restoring int `json:"restoring,omitempty"`
	// Stopping is the seconds spent so far on stopping. Above zero, the request never goes forward again.
	Stopping int `json:"stopping,omitempty"`
	// StackStateUnknown is why the stack's status could not be read, when that is the reason for stopping.
	StackStateUnknown string `json:"blind,omitempty"`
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
	if json.Unmarshal([]byte(text), &v) != nil || v.Format != cursorFormat || v.Retrying < 0 || v.Restoring < 0 || v.Stopping < 0 {
		return Cursor{}
	}
	return v.Cursor
}

// Delayed is the cursor of an invocation that is a retry, so long after it was first due.
func (c Cursor) Delayed(by time.Duration) Cursor {
	c.Retrying += int(max(by, 0).Seconds())
	return c
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
