package cloud_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
)

func TestErrorsAreClassifiedByCodeAndStatus(t *testing.T) {
	classes := map[string]func(error) bool{
		"busy": cloud.Busy, "denied": cloud.Denied, "missing": cloud.Missing, "refused": cloud.Refused, "transient": cloud.Transient,
	}
	status400 := func(code string) error { return fake.Error{Status: http.StatusBadRequest, Code: code} }
	for err, want := range map[error]string{
		fake.ErrRejected:                      "refused",
		fake.ErrNotFound:                      "missing refused",
		fake.ErrDenied:                        "denied",
		fake.ErrConflict:                      "busy",
		fake.ErrThrottled:                     "transient",
		fake.ErrServer:                        "transient",
		status400("Throttling"):               "transient",
		status400("ExpiredTokenException"):    "transient",
		status400("AccessDeniedException"):    "denied",
		cloud.MarkTransient(fake.ErrRejected): "transient",
		context.DeadlineExceeded:              "transient",
		context.Canceled:                      "",
		errors.New("Throttling AccessDenied"): "",
	} {
		var got []string
		for name, is := range classes {
			if is(fmt.Errorf("wrapped: %w", err)) {
				got = append(got, name)
			}
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%v is %v, want %q", err, got, want)
		}
	}
}

func TestAnErrorIsExplainedByItsIAMAction(t *testing.T) {
	answer := func(code string) error { return &smithy.GenericAPIError{Code: code, Message: "No."} }
	for _, c := range []struct {
		service string
		cause   error
		want    string
	}{
		{"EKS", answer("InvalidParameterException"), "reading: eks:Get: InvalidParameterException: No."},
		{"Auto Scaling", answer("AccessDenied"), "reading: autoscaling:Get is denied, so check the handler's role (No.)"},
		{"CloudWatch Logs", context.DeadlineExceeded, "reading: logs:Get: context deadline exceeded"},
		{"CloudWatch", context.Canceled, "reading: cloudwatch:Get: context canceled"},
	} {
		err := fmt.Errorf("reading: %w", &smithy.OperationError{ServiceID: c.service, OperationName: "Get", Err: c.cause})
		if got := cloud.Explain(err); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
