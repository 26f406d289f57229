package tunnel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
)

func newExit(t *testing.T, serve http.HandlerFunc) Exit {
	server := httptest.NewTLSServer(serve)
	t.Cleanup(server.Close)
	endpoint, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return Exit{endpoint, server.Client().Transport}
}

// function is Lambda, with its limit.
type function struct{ Exit }

func (f function) Invoke(ctx context.Context, in *lambda.InvokeInput, _ ...func(*lambda.Options)) (*lambda.InvokeOutput, error) {
	var r Request
	if err := json.Unmarshal(in.Payload, &r); err != nil {
		return nil, err
	}
	payload, err := json.Marshal(f.Serve(ctx, r))
	if len(payload) > 6<<20 {
		return &lambda.InvokeOutput{FunctionError: aws.String("Unhandled")}, nil
	}
	return &lambda.InvokeOutput{Payload: payload}, err
}

func TestAListTooLargeForLambdaComesInSmallerPages(t *testing.T) {
	const total = 600
	exit := newExit(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.FormValue("continue"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		list := corev1.PodList{Items: make([]corev1.Pod, min(limit, total-from))}
		for i := range list.Items {
			noise := make([]byte, 10<<10)
			_, _ = rand.Read(noise)
			list.Items[i].Name, list.Items[i].Annotations = strconv.Itoa(from+i), map[string]string{"noise": fmt.Sprintf("%x", noise)}
		}
		if from+limit < total {
			list.Continue = strconv.Itoa(from + limit)
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(list); err != nil {
			t.Log(err) // The relay stops reading what is too large.
		}
	})
	cfg := aws.Config{Region: "cn-north-1", Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", "")}
	client, err := kube.Connect(t.Context(), cfg, "shop", exit.Endpoint.String(), Transport{API: function{exit}})
	if err != nil {
		t.Fatal(err)
	}
	if pods, err := client.Pods(t.Context(), ""); err != nil || len(pods) != total || pods[total-1].Name != "599" {
		t.Errorf("got %d pods, and %v", len(pods), err)
	}
}

func TestTheRelayTalksToItsEndpointOnly(t *testing.T) {
	other := newExit(t, func(http.ResponseWriter, *http.Request) { t.Error("a request reached the other server") })
	exit := newExit(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Impersonate-User") != "" {
			t.Error("a header was passed on")
		}
		http.Redirect(w, r, other.Endpoint.String(), http.StatusFound)
	})
	own, elsewhere := exit.Endpoint.Host, other.Endpoint.Host
	for _, c := range []struct{ host, uri, refusal string }{
		{own, "/api", ""},
		{own, "//" + elsewhere + "/api", ""},
		{elsewhere, "/api", "it serves " + own},
		{own, "https://" + elsewhere + "/api", "is not a path"},
		{own, "@" + elsewhere, "is not a path"},
	} {
		got := exit.Serve(t.Context(), Request{Format: format, Host: c.host, Method: http.MethodGet, URI: c.uri, Header: http.Header{"Impersonate-User": {"x"}}})
		if !strings.Contains(got.Error, c.refusal) || (c.refusal == "") != (got.Status == http.StatusFound) {
			t.Errorf("%s %s: %d %q", c.host, c.uri, got.Status, got.Error)
		}
	}
}
