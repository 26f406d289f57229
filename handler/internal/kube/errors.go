package kube

import (
	"errors"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Transient reports whether the API server may give another answer to the same request later.
func Transient(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code == http.StatusConflict || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// Denied reports whether the API server does not know the caller, or does not allow the request.
func Denied(err error) bool { return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) }

// Unreachable reports whether a request got no answer at all.
func Unreachable(err error) bool { return errors.As(err, new(*url.Error)) }

// IgnoreNotFound is nil for an object that no longer exists, and otherwise err.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
