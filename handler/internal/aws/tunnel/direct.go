package tunnel

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"time"
)

// dialTimeout is how long to wait for an endpoint that drops packets.
const dialTimeout = 3 * time.Second

// Direct is a transport that dials the API server, and trusts only its certificate authority, given in base64.
func Direct(authority string) (*http.Transport, error) {
	pem, err := base64.StdEncoding.DecodeString(authority)
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("the cluster's certificate authority is not PEM in base64")
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
	}, nil
}
