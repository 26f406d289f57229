package stack

import "context"

// MaxEvents is for the tests.
const MaxEvents = maxEvents

// NewTestAccount has fakes in place of the SDK's clients. Without parameters it is the handler's.
func NewTestAccount(ctx context.Context, api API, parameters parameterReader) *Account {
	a := newAccount(ctx, api)
	a.ssm = parameters
	return a
}
