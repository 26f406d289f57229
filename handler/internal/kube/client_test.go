package kube

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Signing sends nothing. The only request goes to the test's own API server.
func TestATokenIsSignedForTheClusterAndTheSTSOfItsPartition(t *testing.T) {
	tokens := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer k8s-aws-v1.")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()

	for region, host := range map[string]string{"cn-north-1": "sts.cn-north-1.amazonaws.com.cn", "us-gov-west-1": "sts.us-gov-west-1.amazonaws.com"} {
		cfg := aws.Config{Region: region, BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", "")}
		client, err := Connect(t.Context(), cfg, "shop", server.URL, server.Client().Transport)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Nodes(t.Context()); !Denied(err) {
			t.Fatalf("the error is %v", err)
		}
		client.Close()

		text, _ := base64.RawURLEncoding.DecodeString(<-tokens)
		signed, err := url.Parse(string(text))
		if err != nil || signed.Host != host || !strings.Contains(signed.Query().Get("X-Amz-SignedHeaders"), "x-k8s-aws-id") {
			t.Errorf("in %s the token is %s: %v", region, text, err)
		}
	}
}
