package fake

import (
	"errors"
	"net/http"

	"github.com/aws/smithy-go"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
)

// Error is an answer of AWS, with its HTTP status.
type Error struct {
	Status int
	Code   string
}

func (e Error) Error() string { return e.Code }

// HTTPStatusCode is how the SDK's errors give their status.
func (e Error) HTTPStatusCode() int { return e.Status }

// Unwrap is how they give their code.
func (e Error) Unwrap() error { return &smithy.GenericAPIError{Code: e.Code} }

// The errors that the handler tells apart.
var (
	ErrRejected  error = Error{http.StatusBadRequest, "InvalidParameterException"}
	ErrDenied    error = Error{http.StatusForbidden, "AccessDeniedException"}
	ErrNotFound  error = Error{http.StatusNotFound, "ResourceNotFoundException"}
	ErrConflict  error = Error{http.StatusConflict, "ResourceInUseException"}
	ErrThrottled error = Error{http.StatusTooManyRequests, "ThrottlingException"}
	ErrServer    error = Error{http.StatusInternalServerError, "ServerException"}
)

// FailureCode is the code with which an error ends a request. It is empty for nil, and "other" for an error without one.
func FailureCode(err error) failure.Code {
	if err == nil {
		return ""
	}
	if f, ok := errors.AsType[*failure.Error](err); ok {
		return f.Code
	}
	return "other"
}
