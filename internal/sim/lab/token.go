package lab

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tokenPrefix      = "k8s-aws-v1."
	maxTokenLength   = 4096
	tokenLifetime    = 15 * time.Minute
	clusterHeader    = "x-k8s-aws-id"
	signingAlgorithm = "AWS4-HMAC-SHA256"
)

var stsHost = regexp.MustCompile(`^sts(?:-fips)?(?:\.([a-z]+(?:-[a-z]+)+-\d+))?\.(?:amazonaws\.com(?:\.cn)?|api\.aws)$`)

// presignedRequest is the STS GetCallerIdentity request inside an EKS token.
type presignedRequest struct {
	host        string
	query       url.Values
	accessKeyID string
	// scope is the credential's date, region, service and terminator.
	scope []string
}

// parseToken checks all that can be checked without the secret key.
func parseToken(token string, now time.Time) (presignedRequest, error) {
	address, err := decodeToken(token)
	if err != nil {
		return presignedRequest{}, err
	}
	host := stsHost.FindStringSubmatch(address.Host)
	if address.Scheme != "https" || host == nil || address.Path != "/" {
		return presignedRequest{}, fmt.Errorf("%s://%s%s is not an STS endpoint", address.Scheme, address.Host, address.Path)
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return presignedRequest{}, fmt.Errorf("parsing the token's query: %w", err)
	}
	if err := errors.Join(checkParameters(query), checkAge(query, now)); err != nil {
		return presignedRequest{}, err
	}

	region := host[1]
	if region == "" {
		region = "us-east-1"
	}
	day, _, _ := strings.Cut(query.Get("X-Amz-Date"), "T")
	scope := []string{day, region, "sts", "aws4_request"}
	accessKeyID, given, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	if want := strings.Join(scope, "/"); given != want {
		return presignedRequest{}, fmt.Errorf("X-Amz-Credential is scoped to %q, not %q", given, want)
	}
	return presignedRequest{host: address.Host, query: query, accessKeyID: accessKeyID, scope: scope}, nil
}

func decodeToken(token string) (*url.URL, error) {
	if len(token) > maxTokenLength {
		return nil, fmt.Errorf("the token is longer than %d bytes", maxTokenLength)
	}
	encoded, ok := strings.CutPrefix(token, tokenPrefix)
	if !ok {
		return nil, fmt.Errorf("the token lacks the prefix %q", tokenPrefix)
	}
	address, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("the token is not unpadded URL-safe base64: %w", err)
	}
	return url.Parse(string(address))
}

func checkParameters(query url.Values) error {
	required := []string{
		"Action", "Version", "X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date",
		"X-Amz-Expires", "X-Amz-Signature", "X-Amz-SignedHeaders",
	}
	optional := []string{"X-Amz-Security-Token", "X-Amz-User-Agent"}
	for name, values := range query {
		if !slices.Contains(required, name) && !slices.Contains(optional, name) {
			return fmt.Errorf("parameter %s is not allowed", name)
		}
		if len(values) > 1 {
			return fmt.Errorf("parameter %s is repeated", name)
		}
	}
	for _, name := range required {
		if query.Get(name) == "" {
			return fmt.Errorf("parameter %s is missing", name)
		}
	}
	for name, want := range map[string]string{
		"Action":          "GetCallerIdentity",
		"Version":         "2011-06-15",
		"X-Amz-Algorithm": signingAlgorithm,
		// The authenticator sends STS no other header that a client could have signed.
		"X-Amz-SignedHeaders": "host;" + clusterHeader,
	} {
		if got := query.Get(name); got != want {
			return fmt.Errorf("parameter %s is %q, not %q", name, got, want)
		}
	}
	return nil
}

// checkAge follows EKS, where X-Amz-Expires must be in range but a token lasts
// 15 minutes whatever it says.
func checkAge(query url.Values, now time.Time) error {
	expires, err := strconv.Atoi(query.Get("X-Amz-Expires"))
	if err != nil || expires < 0 || expires > int(tokenLifetime.Seconds()) {
		return fmt.Errorf("X-Amz-Expires is %q, not 0 to 900", query.Get("X-Amz-Expires"))
	}
	signed, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil {
		return fmt.Errorf("parsing X-Amz-Date: %w", err)
	}
	if now.Sub(signed).Abs() > tokenLifetime {
		return fmt.Errorf("the token was signed at %s, more than %s from now", signed, tokenLifetime)
	}
	return nil
}

// signedFor verifies the Signature Version 4 as STS would, once the
// authenticator has added its own cluster's name as a header.
func (r presignedRequest) signedFor(cluster, secretAccessKey string) bool {
	unsigned := maps.Clone(r.query)
	unsigned.Del("X-Amz-Signature")
	canonicalRequest := strings.Join([]string{
		"GET", "/", strings.ReplaceAll(unsigned.Encode(), "+", "%20"),
		"host:" + r.host, clusterHeader + ":" + cluster, "",
		r.query.Get("X-Amz-SignedHeaders"), hexSHA256(""),
	}, "\n")
	stringToSign := strings.Join([]string{
		signingAlgorithm, r.query.Get("X-Amz-Date"), strings.Join(r.scope, "/"), hexSHA256(canonicalRequest),
	}, "\n")

	key := []byte("AWS4" + secretAccessKey)
	for _, part := range r.scope {
		key = hmacSHA256(key, part)
	}
	return hex.EncodeToString(hmacSHA256(key, stringToSign)) == r.query.Get("X-Amz-Signature")
}

func hexSHA256(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func hmacSHA256(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
