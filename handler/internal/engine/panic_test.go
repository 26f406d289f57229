package engine

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// panicking answers DescribeStacks with its status, and panics on every other call.
type panicking struct{ status string }

func (p panicking) Do(r *http.Request) (*http.Response, error) {
	if p.status == "" || !strings.HasPrefix(r.URL.Host, "cloudformation") {
		panic("a fault in the handler")
	}
	body := "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><StackStatus>" + p.status +
		"</StackStatus></member></Stacks></DescribeStacksResult></DescribeStacksResponse>"
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestAPanicFailsOnlyAnUpdateThatGoesForward(t *testing.T) {
	config := func(status string) Config {
		return NewConfig(aws.Config{Region: "us-east-1", HTTPClient: panicking{status}}, "state", time.Now, slog.New(slog.DiscardHandler))
	}
	request := func(from, to string) Request {
		doc := spec.Document{"ClusterName": "shop"}
		return Request{StackID: "stack", LogicalID: "Upgrade", Previous: doc.With("Version", from), Desired: doc.With("Version", to)}
	}
	upgrade, rollback := request("1.32", "1.33"), request("1.33", "1.32")

	for _, status := range []string{"UPDATE_IN_PROGRESS", ""} {
		if o := Apply(t.Context(), config(status), upgrade); o.Failure == nil || o.Failure.Code != failure.InternalFailure {
			t.Errorf("upgrade in state %q: %+v", status, o)
		}
	}
	_, read := Read(t.Context(), config(""), rollback)
	for name, o := range map[string]Outcome{
		"rollback":                        Apply(t.Context(), config("UPDATE_ROLLBACK_IN_PROGRESS"), rollback),
		"rollback of an unreadable stack": Apply(t.Context(), config(""), rollback),
		"read":                            read,
	} {
		if o.Failure != nil || o.Again != nil || o.Report.Status != Unknown || !strings.Contains(o.Report.Message, "a fault in the handler") {
			t.Errorf("%s: %+v", name, o)
		}
	}
	if o := Delete(t.Context(), config(""), rollback); o.Failure != nil || o.Again != nil {
		t.Errorf("delete: %+v", o)
	}
}
