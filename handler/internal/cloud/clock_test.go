package cloud

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
)

// dated answers every request itself, with its own time.
type dated time.Time

func (d dated) Do(*http.Request) (*http.Response, error) {
	header := http.Header{"Date": {time.Time(d).Format(http.TimeFormat)}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestTheClockGoesOnFromTheLastReplyInWholeSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clock Clock
		check := func(after time.Duration, want time.Time) {
			t.Helper()
			time.Sleep(after)
			if !clock.Now().Equal(want) {
				t.Errorf("it is %s, want %s", clock.Now(), want)
			}
		}
		check(700*time.Millisecond, time.Now())

		date := time.Date(2031, time.March, 1, 9, 0, 0, 0, time.UTC)
		cfg, release := Configure(aws.Config{Region: "us-east-1"}, &clock)
		defer release()
		cfg.HTTPClient = dated(date)
		if _, err := eks.NewFromConfig(cfg).ListClusters(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		check(0, date)
		check(999*time.Millisecond, date)
		check(time.Millisecond, date.Add(time.Second))
	})
}
