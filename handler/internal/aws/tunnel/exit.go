package tunnel

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxBody leaves room, under Lambda's 6 MB, for base64.
const maxBody = 4 << 20

// Exit is the relay's end. Whatever an event says, it talks to its one endpoint only.
type Exit struct {
	Endpoint  *url.URL
	Transport http.RoundTripper
}

// Serve makes one request. It follows no redirect, and adds no credentials of its own.
func (e Exit) Serve(ctx context.Context, in Request) Response {
	out, err := e.serve(ctx, in)
	if err != nil {
		return Response{Error: err.Error()}
	}
	return out
}

func (e Exit) serve(ctx context.Context, in Request) (Response, error) {
	target, err := url.ParseRequestURI(in.URI)
	switch {
	case in.Format != format:
		return Response{}, fmt.Errorf("it does not know request format %d: deploy the relay of this release", in.Format)
	case !strings.EqualFold(in.Host, e.Endpoint.Host):
		return Response{}, fmt.Errorf("it serves %s, not %.200q: set KubernetesRelay to the relay of that cluster", e.Endpoint.Host, in.Host)
	case err != nil || !strings.HasPrefix(in.URI, "/"):
		return Response{}, fmt.Errorf("%.200q is not a path", in.URI)
	}
	target.Scheme = "https"
	target.Host = e.Endpoint.Host
	request, err := http.NewRequestWithContext(ctx, in.Method, target.String(), bytes.NewReader(in.Body))
	if err != nil {
		return Response{}, err
	}
	copyHeaders(request.Header, in.Header, "Authorization", "Accept", "Content-Type", "User-Agent")
	response, err := e.Transport.RoundTrip(request)
	if err != nil {
		return Response{}, fmt.Errorf("it cannot reach the cluster, so check the security groups: %w", err)
	}
	defer response.Body.Close()

	out := Response{Status: response.StatusCode, Header: http.Header{}}
	copyHeaders(out.Header, response.Header, "Content-Type", "Retry-After")
	out.Body, err = compress(response.Body)
	if len(out.Body) > maxBody {
		// The caller asks again for a smaller page.
		out = Response{Status: http.StatusRequestEntityTooLarge, Header: http.Header{"Content-Type": {"text/plain"}}}
		out.Body, err = compress(strings.NewReader("the reply is too large for Lambda"))
	}
	return out, err
}

func copyHeaders(to, from http.Header, names ...string) {
	for _, name := range names {
		if value := from.Get(name); value != "" {
			to.Set(name, value)
		}
	}
}

// compress stops once it is past maxBody.
func compress(r io.Reader) ([]byte, error) {
	var buffer bytes.Buffer
	w, err := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	for err == nil && buffer.Len() <= maxBody {
		_, err = io.CopyN(w, r, 1<<20)
	}
	if err == io.EOF { //nolint:errorlint // CopyN returns it bare, and a wrapped one is a broken reply.
		err = w.Close()
	}
	return buffer.Bytes(), err
}
