package lab

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const (
	testAccessKey = "AKIDUPGRADE"
	testSecret    = "dummy-secret"
	testUser      = "upgrader"
	testGroup     = "upgraders"
)

func testIdentities(accessKeyID string) (Identity, bool) {
	return Identity{User: testUser, Groups: []string{testGroup}, SecretAccessKey: testSecret}, accessKeyID == testAccessKey
}

// signing is the input of the SDK's signer, which is independent of our verifier.
type signing struct {
	url, region, cluster string
	credentials          aws.Credentials
	at                   time.Time
}

func validSigning(cluster string) signing {
	return signing{
		url:    "https://sts.us-west-2.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60",
		region: "us-west-2", cluster: cluster, at: time.Now(),
		credentials: aws.Credentials{AccessKeyID: testAccessKey, SecretAccessKey: testSecret, SessionToken: "a+b/c= d"},
	}
}

// token signs the request, which is never sent.
func (s signing) token(t *testing.T) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if s.cluster != "" {
		request.Header.Set("x-k8s-aws-id", s.cluster)
	}
	signed, _, err := v4.NewSigner().PresignHTTP(t.Context(), s.credentials, request, hexSHA256(""), "sts", s.region, s.at)
	if err != nil {
		t.Fatal(err)
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(signed))
}

func TestTokenRules(t *testing.T) {
	t.Parallel()
	editURL := func(from, to string) func(*signing) {
		return func(s *signing) { s.url = strings.Replace(s.url, from, to, 1) }
	}
	for name, c := range map[string]struct {
		edit    func(*signing)
		refusal string
	}{
		"valid":              {func(*signing) {}, ""},
		"past X-Amz-Expires": {func(s *signing) { s.at = s.at.Add(-14 * time.Minute) }, ""},
		"global endpoint":    {func(s *signing) { editURL("us-west-2.", "")(s); s.region = "us-east-1" }, ""},
		"China": {func(s *signing) {
			editURL("us-west-2.amazonaws.com", "cn-north-1.amazonaws.com.cn")(s)
			s.region = "cn-north-1"
		}, ""},
		"other cluster":       {func(s *signing) { s.cluster = "staging" }, "signature"},
		"cluster not signed":  {func(s *signing) { s.cluster = "" }, "X-Amz-SignedHeaders"},
		"wrong secret":        {func(s *signing) { s.credentials.SecretAccessKey = "other" }, "signature"},
		"unknown key":         {func(s *signing) { s.credentials.AccessKeyID = "AKIDOTHER" }, "no access"},
		"expired":             {func(s *signing) { s.at = s.at.Add(-16 * time.Minute) }, "signed at"},
		"other region":        {func(s *signing) { s.region = "eu-west-1" }, "scoped"},
		"no expiry":           {editURL("&X-Amz-Expires=60", ""), "X-Amz-Expires is missing"},
		"long expiry":         {editURL("=60", "=901"), "not 0 to 900"},
		"other action":        {editURL("GetCallerIdentity", "GetSessionToken"), "Action"},
		"extra parameter":     {editURL("?", "?Extra=1&"), "not allowed"},
		"repeated parameter":  {editURL("?", "?Version=2011-06-15&"), "repeated"},
		"overridden endpoint": {editURL("sts.us-west-2.amazonaws.com", "127.0.0.1"), "not an STS endpoint"},
		"plain HTTP":          {editURL("https", "http"), "not an STS endpoint"},
		"oversized":           {func(s *signing) { s.credentials.SessionToken = strings.Repeat("x", 4096) }, "longer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := validSigning("prod")
			c.edit(&s)
			identity, err := authenticate(s.token(t), "prod", testIdentities, time.Now())
			if c.refusal == "" && (err != nil || identity.User != testUser) {
				t.Errorf("got %+v, %v; want %s", identity, err, testUser)
			}
			if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
				t.Errorf("got %v; want a refusal that says %q", err, c.refusal)
			}
		})
	}
}

func TestTokenEncoding(t *testing.T) {
	t.Parallel()
	valid := validSigning("prod").token(t)
	for name, token := range map[string]string{"padded": valid + "=", "unprefixed": strings.TrimPrefix(valid, tokenPrefix)} {
		if _, err := authenticate(token, "prod", testIdentities, time.Now()); err == nil {
			t.Errorf("the %s token was accepted", name)
		}
	}
}
