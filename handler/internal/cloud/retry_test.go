package cloud_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
)

// endpoint answers every request itself, with one status.
type endpoint struct{ status, requests int }

func (e *endpoint) Do(*http.Request) (*http.Response, error) {
	e.requests++
	header := http.Header{}
	if e.status == http.StatusTooManyRequests {
		header.Set("X-Amzn-Errortype", "ThrottlingException")
	}
	return &http.Response{StatusCode: e.status, Header: header, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestAnInjectedHTTPClientIsKept(t *testing.T) {
	api := &endpoint{}
	cfg, release := cloud.Configure(aws.Config{HTTPClient: api}, &cloud.Clock{})
	defer release()
	if cfg.HTTPClient != api {
		t.Errorf("it was replaced by a %T, which would use the network", cfg.HTTPClient)
	}
}

func TestOnlyThrottlingAfterABurstGetsMoreThanThreeAttempts(t *testing.T) {
	for name, c := range map[string]struct{ successes, status, attempts int }{
		"rejected":                     {20, http.StatusBadRequest, 1},
		"a server error after a burst": {20, http.StatusServiceUnavailable, 3},
		"throttled by other callers":   {19, http.StatusTooManyRequests, 3},
		"throttled after a burst":      {20, http.StatusTooManyRequests, 9},
	} {
		synctest.Test(t, func(t *testing.T) {
			cfg, release := cloud.Configure(aws.Config{Region: "us-east-1"}, &cloud.Clock{})
			defer release()
			api := &endpoint{status: http.StatusOK}
			cfg.HTTPClient = api
			client := eks.NewFromConfig(cfg)
			for range c.successes {
				if _, err := client.ListClusters(t.Context(), nil); err != nil {
					t.Fatal(err)
				}
			}
			*api = endpoint{status: c.status}
			_, err := client.ListClusters(t.Context(), nil)
			if api.requests != c.attempts || cloud.Transient(err) != (c.attempts > 1) {
				t.Errorf("%s: %d attempts; error: %v", name, api.requests, err)
			}
		})
	}
}
