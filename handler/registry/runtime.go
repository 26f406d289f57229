package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Invocations reads what the plugin drops from an invocation: the event's rollback flag, and the
// deadline. The plugin has no hook for that, so its calls to the Lambda Runtime API go through
// a proxy on loopback, which changes nothing. Lambda gives a process one invocation at a time.
type Invocations struct {
	latest atomic.Pointer[invocation]
}

type invocation struct {
	rollback bool
	// deadline is zero if it is not known.
	deadline time.Time
}

// Proxy forwards to the Runtime API at an address until ctx ends, and returns the address to use instead.
func (i *Invocations) Proxy(ctx context.Context, address string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("starting the Runtime API proxy: %w", err)
	}
	server := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: address}) },
		Transport:      &http.Transport{DisableCompression: true}, // It ignores HTTP_PROXY.
		ModifyResponse: i.observe,
	}}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // If it stops, the plugin's next call fails and the process exits.
	return listener.Addr().String(), nil
}

func (i *Invocations) observe(response *http.Response) error {
	if !strings.HasSuffix(response.Request.URL.Path, "/invocation/next") {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))

	var event struct {
		Rollback bool `json:"rollback"`
	}
	_ = json.Unmarshal(body, &event) // Without the flag, the stack's status decides.
	next := &invocation{rollback: event.Rollback}
	if ms, err := strconv.ParseInt(response.Header.Get("Lambda-Runtime-Deadline-Ms"), 10, 64); err == nil {
		next.deadline = time.UnixMilli(ms)
	}
	i.latest.Store(next)
	return nil
}

// current is the invocation being served. Without a proxy nothing is known of it.
func (i *Invocations) current() invocation {
	if i == nil {
		return invocation{}
	}
	if latest := i.latest.Load(); latest != nil {
		return *latest
	}
	return invocation{}
}

// within ends a context early enough to reserve some of the invocation's time, or half if it has little.
func (i invocation) within(ctx context.Context, reserve time.Duration) (context.Context, context.CancelFunc) {
	if i.deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, i.deadline.Add(-min(reserve, time.Until(i.deadline)/2)))
}
