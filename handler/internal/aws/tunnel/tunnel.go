// Package tunnel carries requests to a Kubernetes API server: directly, or through a Lambda function in its VPC.
package tunnel

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
)

const format = 1

// Request is the relay's event. Host only lets the relay refuse a request meant for another cluster.
type Request struct {
	Format int         `json:"format"`
	Host   string      `json:"host"`
	Method string      `json:"method"`
	URI    string      `json:"uri"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body,omitempty"`
}

// Response is the relay's reply: the API server's, or else an Error.
type Response struct {
	Error  string      `json:"error,omitempty"`
	Status int         `json:"status,omitempty"`
	Header http.Header `json:"header,omitempty"`
	// Body is compressed with gzip.
	Body []byte `json:"body,omitempty"`
}

// API is the part of Lambda that this package calls.
type API interface {
	Invoke(context.Context, *lambda.InvokeInput, ...func(*lambda.Options)) (*lambda.InvokeOutput, error)
}

// Transport sends each request through the relay.
type Transport struct {
	API      API
	Function string
}

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := t.invoke(r)
	var body io.ReadCloser
	if err == nil {
		body, err = gzip.NewReader(bytes.NewReader(reply.Body))
	}
	if err != nil {
		return nil, fmt.Errorf("relay %s: %w", t.Function, err)
	}
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: body, ContentLength: -1, Request: r}, nil
}

func (t Transport) invoke(r *http.Request) (reply Response, err error) {
	event := Request{Format: format, Host: r.URL.Host, Method: r.Method, URI: r.URL.RequestURI(), Header: r.Header}
	if r.Body != nil {
		defer r.Body.Close()
		event.Body, err = io.ReadAll(r.Body)
		if err != nil {
			return reply, err
		}
	}
	payload, err := json.Marshal(event)
	if err != nil {
		return reply, err
	}
	out, err := t.API.Invoke(r.Context(), &lambda.InvokeInput{FunctionName: &t.Function, Payload: payload})
	if err != nil {
		return reply, err
	}
	if out.FunctionError != nil {
		return reply, fmt.Errorf("it failed, so read its log in CloudWatch Logs: %.200s", out.Payload)
	}
	err = json.Unmarshal(out.Payload, &reply)
	empty := reply.Error == "" && reply.Status == 0
	switch {
	case err != nil || empty:
		return reply, errors.New("it is not a kube-relay: set KubernetesRelay to the function of template/relay.yaml")
	case reply.Error != "":
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}
