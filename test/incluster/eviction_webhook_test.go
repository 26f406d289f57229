package incluster_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// brokerOperator plays an operator that learns of a drain from the eviction request, and moves the
// pod itself soon after. With a code, it also denies the request.
func brokerOperator(t *testing.T, c *incluster.Cluster, code int32) *atomic.Int32 {
	var (
		asked  atomic.Int32
		moving sync.Map
	)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			return
		}
		asked.Add(1)
		name := review.Request.Name
		if _, begun := moving.LoadOrStore(name, true); !begun {
			time.AfterFunc(time.Second, func() { _ = c.Admin.CoreV1().Pods("shop").Delete(context.Background(), name, metav1.DeleteOptions{}) })
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: code == 0}
		if code != 0 {
			review.Response.Result = &metav1.Status{Code: code, Message: "the operator is moving this pod"}
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	c.Apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: brokers}
webhooks:
  - name: brokers.example.com
    failurePolicy: Ignore
    clientConfig: {url: %q, caBundle: %s}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods/eviction]}]
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]`,
		server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	return &asked
}

// The budget is zero by design: the refused eviction is what tells the operator to move the pod.
func TestAnOperatorBehindAZeroBudgetHearsOfTheEviction(t *testing.T) {
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, service("broker", 1, "0"))
	c.Settle(t)
	brokerOperator(t, c, 0)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete}}`)
}

// A webhook's refusal means "not yet", also with the status that RBAC uses. Package drain tests the other ones.
func TestAnEvictionThatAWebhookDeniesIsTriedAgain(t *testing.T) {
	long.Only(t)
	c := start(t, "scalingGroups: {web: {size: 1}}")
	c.Deploy(t, service("broker", 1, ""))
	c.Settle(t)
	asked := brokerOperator(t, c, http.StatusForbidden)
	c.Play(`{upgrade: {Version: "1.33"}, expect: {status: Complete}}`)
	if asked.Load() == 0 {
		t.Error("the webhook saw no eviction")
	}
}
