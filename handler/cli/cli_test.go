package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// test/cli has the commands that reach AWS, with the simulator.
func TestCommandsThatEndBeforeAnyCall(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("it called %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL":            server.URL,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_ACCESS_KEY_ID":           "test",
		"AWS_SECRET_ACCESS_KEY":       "test",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_PROFILE":                 "",
		"AWS_REGION":                  "",
		"AWS_DEFAULT_REGION":          "",
	} {
		t.Setenv(name, value)
	}

	const region = " --region us-east-1"
	for args, want := range map[string]struct {
		code int
		text string
	}{
		"--version":                            {0, "v9"},
		"cleanup --help":                       {0, "expires"},
		"plna":                                 {exitBadInput, "plan"},
		"status":                               {exitBadInput, "--region"},
		"status --profile missing":             {exitBadInput, "--profile"},
		"status -o markdown" + region:          {exitBadInput, "text, json"},
		"resume" + region:                      {exitBadInput, "fleet"},
		"cleanup" + region:                     {exitBadInput, "--cluster"},
		"drain -c shop" + region:               {exitBadInput, "--group"},
		"drain -c shop --group web a" + region: {exitBadInput, "--group"},
		"apply -c shop" + region:               {exitBadInput, "--version"},
		"plan -c shop -o json" + region:        {exitBadInput, `{"error":`},
	} {
		var output strings.Builder
		code := Run("v9", strings.Fields(args), strings.NewReader(""), &output, &output)
		if code != want.code || !strings.Contains(output.String(), want.text) {
			t.Errorf("%s exits with %d, and prints:\n%s", args, code, &output)
		}
	}
}
