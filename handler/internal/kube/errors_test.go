package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestKindsOfError(t *testing.T) {
	type kind struct{ transient, denied, unreachable bool }
	status := func(code int) error {
		return apierrors.NewGenericServerResponse(code, "get", nodesResource.GroupResource(), "a", "", 0, false)
	}
	for cause, want := range map[error]kind{
		status(http.StatusBadRequest):          {},
		status(http.StatusNotFound):            {},
		status(http.StatusUnauthorized):        {denied: true},
		status(http.StatusForbidden):           {denied: true},
		status(http.StatusConflict):            {transient: true},
		status(http.StatusTooManyRequests):     {transient: true},
		status(http.StatusServiceUnavailable):  {transient: true},
		&url.Error{Err: errors.New("refused")}: {unreachable: true},
		errors.New("something else"):           {},
	} {
		err := fmt.Errorf("reading: %w", cause)
		if got := (kind{Transient(err), Denied(err), Unreachable(err)}); got != want {
			t.Errorf("%v is %+v, want %+v", err, got, want)
		}
	}
}
