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
	offset atomic.Int64
}

// Now is accurate to about a second.
func (c *Clock) Now() time.Time {
	return time.Now().Add(time.Duration(c.offset.Load())).UTC().Truncate(time.Millisecond)
}

func (c *Clock) listen(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("SetClock",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if response, ok := out.RawResponse.(*smithyhttp.Response); ok && response.Response != nil {
				if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
					c.offset.Store(int64(time.Until(date)))
				}
			}
			return out, metadata, err
		}), middleware.After)
}
