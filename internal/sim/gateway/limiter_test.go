package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// account is a gateway whose services accept every action. Its tests run under synctest, which
// replaces real time.
type account struct {
	*Gateway
	t       *testing.T
	session *iam.Session
	// served counts the calls that reached a service.
	served int
}

type anyAction struct {
	protocol wire.Protocol
	served   *int
}

func (s anyAction) Protocol() wire.Protocol { return s.protocol }

func (s anyAction) Prepare(r *wire.Request) (*wire.Operation, error) {
	return &wire.Operation{Action: r.Action, Resource: "*", Run: func() (any, error) {
		*s.served++
		return struct{}{}, nil
	}}, nil
}

func withAccount(t *testing.T, limits Limits, test func(*account)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := &account{Gateway: New(clock.New(time.Unix(0, 0)), &journal.Journal{}), t: t}
		protocols := map[string]wire.Protocol{"ec2": wire.EC2Query, "autoscaling": wire.Query, "eks": wire.RESTJSON, "ssm": wire.JSON11, "monitoring": wire.CBOR}
		for name, protocol := range protocols {
			a.Route(name, anyAction{protocol, &a.served})
		}
		a.Limit(limits)
		a.nextInvocation()
		test(a)
	})
}

func (a *account) nextInvocation() {
	a.session = iam.Administrator().Assume(time.Time{})
	a.Admit(&Caller{Session: a.session, Invocation: &journal.Invocation{}})
}

func (a *account) passVirtual(d time.Duration) {
	if err := a.clock.Run(func(p *clock.Process) { p.Sleep(d) }); err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) call(call string) *httptest.ResponseRecorder {
	service, action, _ := strings.Cut(call, ":")
	request := httptest.NewRequestWithContext(a.t.Context(), http.MethodPost, "/", strings.NewReader("Action="+action))
	request.Header.Set("Authorization", "Credential="+a.session.AccessKeyID+"/date/"+wire.Region+"/"+service+"/aws4_request")
	request.Header.Set("X-Amz-Security-Token", a.session.SessionToken)
	request.Header.Set("X-Amz-Target", "Service."+action)
	response := httptest.NewRecorder()
	a.ServeHTTP(response, request)
	return response
}

// attempts is more than any bucket of these tests holds.
const attempts = 150

// wantTokens empties the bucket of a call, and checks how many calls got through.
func (a *account) wantTokens(call string, want int) {
	a.t.Helper()
	before := a.served
	for range attempts {
		a.call(call)
	}
	if got := a.served - before; got != want {
		a.t.Errorf("%d calls of %s got through, want %d", got, call, want)
	}
}

func TestDocumentedBuckets(t *testing.T) {
	for _, tt := range []struct {
		call             string
		burst, perSecond int
	}{
		{"ec2:DescribeLaunchTemplateVersions", 100, 20},
		{"ec2:RunInstances", 5, 2},
		{"ec2:CreateLaunchTemplateVersion", 100, 5},
		{"ec2:DeleteLaunchTemplateVersions", 50, 5},
		{"ssm:GetParameter", 40, 40},
		{"monitoring:DescribeAlarms", 9, 9},
		{"eks:DescribeNodegroup", attempts, attempts},
	} {
		withAccount(t, Limits{Documented: true}, func(a *account) {
			a.wantTokens(tt.call, tt.burst)
			time.Sleep(time.Second)
			a.wantTokens(tt.call, tt.perSecond)
			a.passVirtual(time.Hour)
			a.wantTokens(tt.call, tt.burst)
		})
	}
}

func TestNothingIsLimitedByDefault(t *testing.T) {
	withAccount(t, Limits{}, func(a *account) {
		began := time.Now()
		a.wantTokens("ec2:RunInstances", attempts)
		if took := time.Since(began); took != 0 {
			a.t.Errorf("the calls took %s", took)
		}
	})
}

func TestWhichBucketACallUses(t *testing.T) {
	own := []Bucket{{Call: "ec2:DescribeImages", Burst: 120, PerSecond: 1}}
	withAccount(t, Limits{Documented: true, Buckets: own}, func(a *account) {
		a.wantTokens("ec2:DescribeImages", 120)
		a.wantTokens("ec2:DescribeInstances", 100)
		a.wantTokens("ec2:DescribeSubnets", 100)
		a.wantTokens("ssm:GetParameter", 40)
		a.wantTokens("ssm:GetParameters", 0)
		a.nextInvocation()
		a.wantTokens("ec2:DescribeSubnets", 0)
	})
}

func TestABucketRefillsByTheClockThatMovedFurther(t *testing.T) {
	const call = "ec2:DescribeImages"
	withAccount(t, Limits{Documented: true}, func(a *account) {
		a.wantTokens(call, 100)
		time.Sleep(49 * time.Millisecond)
		a.wantTokens(call, 0)
		time.Sleep(time.Millisecond)
		a.wantTokens(call, 1)

		time.Sleep(time.Second)
		a.passVirtual(2 * time.Second)
		a.wantTokens(call, 40)
		time.Sleep(3 * time.Second)
		a.passVirtual(time.Second)
		a.wantTokens(call, 60)
	})
}

func TestRefillBetweenInvocations(t *testing.T) {
	const call = "ec2:DescribeImages"
	withAccount(t, Limits{Documented: true, RefillBetweenInvocations: true}, func(a *account) {
		a.wantTokens(call, 100)
		time.Sleep(time.Minute)
		a.wantTokens(call, 0)
		a.nextInvocation()
		a.wantTokens(call, 0)

		a.passVirtual(2 * time.Second) // As it does in the lab.
		a.wantTokens(call, 0)
		a.nextInvocation()
		a.wantTokens(call, 40)
	})
}

func TestAThrottledCallGetsTheErrorOfItsService(t *testing.T) {
	for _, tt := range []struct {
		call, code string
		status     int
	}{
		{"ec2:DescribeImages", "RequestLimitExceeded", http.StatusServiceUnavailable},
		{"autoscaling:DescribeAutoScalingGroups", "Throttling", http.StatusBadRequest},
		{"eks:DescribeCluster", "TooManyRequestsException", http.StatusTooManyRequests},
		{"ssm:GetParameter", "ThrottlingException", http.StatusBadRequest},
	} {
		withAccount(t, Limits{Buckets: []Bucket{{Call: "*", Burst: 1, PerSecond: 1}}}, func(a *account) {
			a.call(tt.call)
			response := a.call(tt.call)
			sent := response.Header().Get("X-Amzn-Errortype") + response.Body.String()
			if response.Code != tt.status || !strings.Contains(sent, tt.code) {
				a.t.Errorf("%s got %d %s, want %d %s", tt.call, response.Code, sent, tt.status, tt.code)
			}
			if n := a.journal.Entries.Count("throttled"); n != 1 {
				a.t.Errorf("the journal has %d throttled calls of %s, want 1", n, tt.call)
			}
		})
	}
}

func TestLatency(t *testing.T) {
	limits := Limits{Latency: []Latency{{Call: "ec2:RunInstances", Takes: time.Second}, {Call: "ec2:*", Takes: 50 * time.Millisecond}}}
	for call, want := range map[string]time.Duration{"ec2:RunInstances": time.Second, "ec2:DescribeImages": 50 * time.Millisecond, "ssm:GetParameter": 0} {
		withAccount(t, limits, func(a *account) {
			began := time.Now()
			var calls sync.WaitGroup
			for range 10 {
				calls.Go(func() { a.call(call) })
			}
			calls.Wait()
			if took := time.Since(began); took != want || a.served != 10 {
				a.t.Errorf("%d parallel calls of %s took %s, want 10 in %s", a.served, call, took, want)
			}
		})
	}
}

func TestABucketRefillsWhileCallsAreOnTheirWay(t *testing.T) {
	limits := Limits{Documented: true, Latency: []Latency{{Call: "*", Takes: 500 * time.Millisecond}}}
	withAccount(t, limits, func(a *account) { a.wantTokens("ec2:RunInstances", attempts) })
}
