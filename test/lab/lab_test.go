package lab

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/bearer"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func kubectl(t *testing.T, l *Lab, args ...string) string {
	t.Helper()
	output, err := l.Kubectl(t.Context(), args...)
	must(t, err)
	return output
}

func podsIn(t testing.TB, l *Lab, namespace string) []corev1.Pod {
	t.Helper()
	pods, err := l.Admin.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	return pods.Items
}

const (
	testAccessKey = "AKIDUPGRADE"
	testSecret    = "dummy-secret"
	testUser      = "upgrader"
	testGroup     = "upgraders"
)

func testIdentities(accessKeyID string) (Identity, bool) {
	return Identity{User: testUser, Groups: []string{testGroup}, SecretAccessKey: testSecret}, accessKeyID == testAccessKey
}

func TestAPIServer(t *testing.T) {
	t.Parallel()
	l := Start(t, WithClusterName("prod"), WithIdentities(testIdentities),
		WithEmulatedVersion("1.31"), WithAPIServerFlags("--runtime-config=flowcontrol.apiserver.k8s.io/v1beta3=true"))

	t.Run("EKS tokens", func(t *testing.T) {
		listNodes := func(cluster string) error {
			keys := credentials.NewStaticCredentialsProvider(testAccessKey, testSecret, "")
			token, err := bearer.Token(t.Context(), aws.Config{Region: "us-west-2", Credentials: keys}, cluster)
			must(t, err)
			client, err := kubernetes.NewForConfig(&rest.Config{Host: l.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: l.CA}, BearerToken: token})
			must(t, err)
			_, err = client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
			return err
		}
		watcher := l.Watch(t, testUser)
		if err := listNodes("staging"); !apierrors.IsUnauthorized(err) {
			t.Errorf("another cluster's token: got %v, want 401", err)
		}
		if err := listNodes("prod"); !apierrors.IsForbidden(err) {
			t.Errorf("a user with no role: got %v, want 403", err)
		}
		report := watcher.Report(t)
		equal(t, "requests", report.Requests, map[Request]int{{"list", "nodes"}: 1})
		equal(t, "violations", report.Violations(), []string{"list /api/v1/nodes was forbidden"})

		kubectl(t, l, "create", "clusterrole", "nodes", "--verb=list", "--resource=nodes")
		kubectl(t, l, "create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--group="+testGroup)
		l.Eventually(t, func(context.Context) error { return listNodes("prod") })
	})

	t.Run("removed API", func(t *testing.T) {
		_, err := l.Admin.Discovery().ServerResourcesForGroupVersion("flowcontrol.apiserver.k8s.io/v1beta3")
		must(t, err)
	})

	t.Run("Karpenter", func(t *testing.T) {
		l.InstallKarpenter(t)
		l.Apply(t, "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {template: {}}}")
		equal(t, "default budget", kubectl(t, l, "get", "nodepool/general", "-o=jsonpath={.spec.disruption.budgets[*].nodes}"), "10%")
		_, err := l.Kubectl(t.Context(), "patch", "nodepool/general", "--type=merge", `-p={"spec":{"disruption":{"budgets":[{"nodes":0}]}}}`)
		if err == nil || !strings.Contains(err.Error(), "must be of type string") {
			t.Errorf("a budget that is a number: got %v, want it refused", err)
		}
	})
}

// verdict stands in for a test, to learn how requireTools would end it.
type verdict struct {
	testing.TB
	outcome string
}

func (v *verdict) Skip(...any)           { v.outcome = "skipped" }
func (v *verdict) Fatalf(string, ...any) { v.outcome = "failed" }

func TestMissingTools(t *testing.T) {
	t.Setenv("TOOLS_DIR", t.TempDir())
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		var notice strings.Builder
		requireTools(v, &notice, "etcd")
		equal(t, "notice", strings.Contains(notice.String(), "scripts/tools.sh lab"), want == "skipped")
		equal(t, "with CI="+ci, v.outcome, want)
	}
}

func BenchmarkThirtyNodesAndThreeHundredPods(b *testing.B) {
	var starting, filling time.Duration
	for b.Loop() {
		began := time.Now()
		l := Start(b)
		starting += time.Since(began)

		began = time.Now()
		for i := range 30 {
			must(b, l.AddNode(b.Context(), Node{Name: fmt.Sprint("node-", i), Zone: fmt.Sprintf("us-west-2%c", 'a'+i%3)}))
		}
		l.Settle(b)
		var workloads []Workload
		for i := range 30 {
			workloads = append(workloads, Deployment{Name: fmt.Sprint("app-", i), Replicas: 10, Budget: Budget{MaxUnavailable: "1"}})
		}
		l.Deploy(b, workloads...)
		l.Settle(b)
		filling += time.Since(began)
		if pods := podsIn(b, l, ""); len(pods) != 300 {
			b.Fatalf("got %d pods, want 300", len(pods))
		}
	}
	b.ReportMetric(starting.Seconds()/float64(b.N), "start-s")
	b.ReportMetric(filling.Seconds()/float64(b.N), "ready-s")
}
