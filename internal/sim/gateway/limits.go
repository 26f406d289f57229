package gateway

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
)

// Limits are the rate limits and latencies of the account. The zero value has none.
type Limits struct {
	// Documented adds the buckets that AWS documents, after Buckets.
	Documented bool `yaml:"documented"`
	// Buckets are tried in order. The first that matches a call is the only one that limits it.
	Buckets []Bucket `yaml:"buckets"`
	// RefillBetweenInvocations is harsher than AWS: to wait inside an invocation gains no token.
	RefillBetweenInvocations bool `yaml:"refillBetweenInvocations"`
	// Latency is tried in order too.
	Latency []Latency `yaml:"latency"`
}

// Bucket is a token bucket. It starts full, and each call takes one token.
type Bucket struct {
	Call      pattern.Words `yaml:"call"`
	Burst     int           `yaml:"burst"`
	PerSecond float64       `yaml:"perSecond"`
	// Shared gives all matching actions one bucket. Otherwise each action has its own.
	Shared bool `yaml:"shared"`
}

// Latency is the real time that a call takes to reach its service.
type Latency struct {
	Call  pattern.Words `yaml:"call"`
	Takes time.Duration `yaml:"takes"`
}

// documentedBuckets are AWS's default quotas. EKS and Auto Scaling publish no figures.
//
// EC2 has one bucket for each action: https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html.
// Its smaller bucket for unfiltered calls is left out, because the simulator refuses those calls.
// For the other services AWS gives only a rate, so their burst is the calls of one second.
func documentedBuckets() []Bucket {
	return []Bucket{
		{Call: "ec2:Describe*", Burst: 100, PerSecond: 20},
		{Call: "ec2:RunInstances", Burst: 5, PerSecond: 2},
		{Call: "ec2:CreateLaunchTemplateVersion", Burst: 100, PerSecond: 5},
		{Call: "ec2:ModifyLaunchTemplate", Burst: 100, PerSecond: 5},
		{Call: "ec2:TerminateInstances", Burst: 100, PerSecond: 5},
		{Call: "ec2:*", Burst: 50, PerSecond: 5},
		{Call: "ssm:GetParameter*", Burst: 40, PerSecond: 40, Shared: true},
		{Call: "cloudwatch:DescribeAlarms", Burst: 9, PerSecond: 9},
	}
}

func (l *Limits) allBuckets() []Bucket {
	if l.Documented {
		return slices.Concat(l.Buckets, documentedBuckets())
	}
	return l.Buckets
}

// UnmarshalYAML reads the word "documented", or a mapping. It has the older signature, with which
// the decoder still refuses unknown keys.
func (l *Limits) UnmarshalYAML(decode func(any) error) error {
	var word string
	if decode(&word) == nil {
		if word != "documented" {
			return fmt.Errorf("limits cannot be %q; give the word documented, or a mapping", word)
		}
		l.Documented = true
		return nil
	}
	type limits Limits // without this method
	if err := decode((*limits)(l)); err != nil {
		return err
	}
	return l.validate()
}

// The bounds keep the time that a bucket takes to fill within a [time.Duration].
const (
	maxTokens    = 1_000_000
	minPerSecond = 0.001
)

func (l *Limits) validate() error {
	var errs []error
	for i, b := range l.Buckets {
		burstFits := b.Burst >= 1 && b.Burst <= maxTokens
		rateFits := b.PerSecond >= minPerSecond && b.PerSecond <= maxTokens
		if b.Call == "" || !burstFits || !rateFits {
			errs = append(errs, fmt.Errorf("bucket %d needs a call, a burst from 1 to %d, and perSecond from %g to %[2]d", i+1, maxTokens, minPerSecond))
		}
	}
	for i, latency := range l.Latency {
		if latency.Call == "" || latency.Takes < 0 {
			errs = append(errs, fmt.Errorf("latency %d needs a call, and takes cannot be negative", i+1))
		}
	}
	return errors.Join(errs...)
}
