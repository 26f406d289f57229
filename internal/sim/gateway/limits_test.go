package gateway

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

func parseLimits(source string) (Limits, error) {
	var limits Limits
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	err := decoder.Decode(&limits)
	return limits, err
}

func TestLimitsAreRead(t *testing.T) {
	for source, want := range map[string]Limits{
		"documented": {Documented: true},
		"{}":         {},
		"{documented: true, refillBetweenInvocations: true}":               {Documented: true, RefillBetweenInvocations: true},
		"buckets: [{call: eks:*, burst: 3, perSecond: 0.5, shared: true}]": {Buckets: []Bucket{{Call: "eks:*", Burst: 3, PerSecond: 0.5, Shared: true}}},
		"latency: [{call: ec2:*, takes: 50ms}]":                            {Latency: []Latency{{Call: "ec2:*", Takes: 50 * time.Millisecond}}},
	} {
		got, err := parseLimits(source)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", source, got, err, want)
		}
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"strict":     `limits cannot be "strict"`,
		"bucket: []": "field bucket not found",
		"buckets: [{call: a, burst: 1, rate: 1}]":         "field rate not found",
		"buckets: [{burst: 1, perSecond: 1}]":             "bucket 1 needs",
		"buckets: [{call: a, perSecond: 1}]":              "bucket 1 needs",
		"buckets: [{call: a, burst: 1}]":                  "bucket 1 needs",
		"buckets: [{call: a, burst: 1, perSecond: .nan}]": "bucket 1 needs",
		"latency: [{takes: 1s}]":                          "latency 1 needs",
		"latency: [{call: a, takes: -1s}]":                "latency 1 needs",
	} {
		if _, err := parseLimits(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
