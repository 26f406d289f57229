package cloud

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Clock tells AWS's time, from the Date header of its replies. Leases and deadlines pass
// between machines, and this is the one clock that they all share. Until the first reply
// it tells local time. The zero value is ready for use.
type Clock struct {
	last atomic.Pointer[reading]
}

// reading is AWS's time, and the local time at which it came.
type reading struct{ date, came time.Time }

// Now is in whole seconds, as the header is. A fraction would only say how busy this machine has
// been since the last reply, and nothing should be decided by that.
func (c *Clock) Now() time.Time {
	now := time.Now()
	if r := c.last.Load(); r != nil {
		now = r.date.Add(time.Since(r.came))
	}
	return now.UTC().Truncate(time.Second)
}

func (c *Clock) listen(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("SetClock",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if response, ok := out.RawResponse.(*smithyhttp.Response); ok && response.Response != nil {
				if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
					c.last.Store(&reading{date, time.Now()})
				}
			}
			return out, metadata, err
		}), middleware.After)
}
