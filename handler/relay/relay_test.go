package relay_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	runtime "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/tunnel"
	"github.com/eks-upgrade/eks-upgrade/handler/relay"
)

// function is Lambda, with the relay as its code.
type function struct{ handler runtime.Handler }

func (f function) Invoke(ctx context.Context, in *lambda.InvokeInput, _ ...func(*lambda.Options)) (*lambda.InvokeOutput, error) {
	payload, err := f.handler.Invoke(ctx, in.Payload)
	return &lambda.InvokeOutput{Payload: payload}, err
}

// newCluster starts an API server that repeats each request, and returns its certificate authority as EKS gives it.
func newCluster(t *testing.T) (server *httptest.Server, authority string) {
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", string(body))
	}))
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server, base64.StdEncoding.EncodeToString(certificate)
}

// evict sends one request through a new relay, and returns the status and the body of the reply.
func evict(t *testing.T, endpoint, authority string) (string, error) {
	t.Helper()
	handler, err := relay.New(endpoint, authority)
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, endpoint+"/eviction?dryRun=All", strings.NewReader("pod"))
	request.Header.Set("Authorization", "Bearer dummy")
	response, err := tunnel.Transport{API: function{handler}, Function: "kube-relay-shop"}.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

func TestARequestAndItsReplyPassUnchanged(t *testing.T) {
	server, authority := newCluster(t)
	if got, err := evict(t, server.URL, authority); err != nil || got != "201 POST /eviction?dryRun=All Bearer dummy pod" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABrokenConnectionNamesTheRelayAndWhatToCheck(t *testing.T) {
	_, authority := newCluster(t)
	broken := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	_, err := evict(t, broken.URL, authority)
	for _, want := range []string{"relay kube-relay-shop", "security groups"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}

func TestBadSettingsAreRejectedAtTheStart(t *testing.T) {
	server, authority := newCluster(t)
	host := server.Listener.Addr().String()
	for _, c := range []struct{ endpoint, authority, want string }{
		{"", authority, "https URL"},
		{host, authority, "https URL"},
		{"http://" + host, authority, "https URL"},
		{"https://", authority, "https URL"},
		{server.URL, "", "certificate authority"},
		{server.URL, "not base64", "certificate authority"},
		{server.URL, base64.StdEncoding.EncodeToString([]byte("not PEM")), "certificate authority"},
	} {
		if _, err := relay.New(c.endpoint, c.authority); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with %.20q gives %v", c.endpoint, c.authority, err)
		}
	}
}
