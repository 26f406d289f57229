// Package failure is the error that ends a request, in the terms that CloudFormation knows.
package failure

import "fmt"

// Code is one of CloudFormation's handler error codes. A failed run stores it.
type Code string

// The codes in use.
const (
	InvalidRequest          Code = "InvalidRequest"
	AccessDenied            Code = "AccessDenied"
	AlreadyExists           Code = "AlreadyExists"
	NotFound                Code = "NotFound"
	ResourceConflict        Code = "ResourceConflict"
	NotStabilized           Code = "NotStabilized"
	GeneralServiceException Code = "GeneralServiceException"
	InternalFailure         Code = "InternalFailure"
)

// Error says what happened, to which object, and what to do next.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// New formats an error with a code.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
