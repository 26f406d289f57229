package cli_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
)

// A self-managed group cannot be rolled without the Kubernetes API.
const (
	handlerWithAccess = "cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 1}}}\nsteps: [upgrade: {Version: '1.32'}]"
	handlerLockedOut  = "cluster: {version: 1.32, scalingGroups: {web: {size: 1}}}\nsteps: [upgrade: {Version: '1.32'}]"
)

// expectAccess runs a command, which must exit with the code and have KubernetesAccess findings of these severities.
func (a account) expectAccess(t *testing.T, code int, args string, severities ...string) (text string) {
	t.Helper()
	var output struct {
		Findings []struct{ Severity, Code, Problem, Fix string }
	}
	must(t, json.NewDecoder(strings.NewReader(a.run(code, args+" -o json").Stdout)).Decode(&output))
	var got []string
	for _, f := range output.Findings {
		if f.Code == "KubernetesAccess" {
			got = append(got, f.Severity)
			text += f.Problem + "; " + f.Fix + "\n"
		}
	}
	if !slices.Equal(got, severities) {
		t.Errorf("%s finds %q, not %q:\n%s", args, got, severities, text)
	}
	return text
}

// answerFirst lets a function answer requests to the Kubernetes API. With status 0 it leaves one to the simulator.
func (a account) answerFirst(first kubernetes.Handler) {
	server := a.Kubernetes.(*kubernetes.Server)
	a.Clock.Do(func() {
		usual := server.Handler
		server.Handler = func(r kubernetes.Request) (int, any) {
			if status, result := first(r); status != 0 {
				return status, result
			}
			return usual(r)
		}
	})
}

func TestAReadOnlyCallerCanPlanAStackButNotApply(t *testing.T) {
	a := start(t, handlerWithAccess)
	a.answerFirst(func(r kubernetes.Request) (int, any) {
		if strings.HasSuffix(r.Path, "/selfsubjectaccessreviews") {
			return http.StatusOK, json.RawMessage(`{"status":{"allowed":false}}`)
		}
		return 0, nil
	})
	contains(t, a.expectAccess(t, 0, "plan --strict --stack shop --version 1.33", "info"), "handler")
	a.expectAccess(t, 3, "plan -c shop --version 1.33", "blocker")
	a.expectAccess(t, 3, "apply -y --stack shop --version 1.33", "blocker")
}

func TestACallerWithoutAccessCanPlanAStack(t *testing.T) {
	a := start(t, handlerWithAccess)
	a.answerFirst(func(kubernetes.Request) (int, any) { return http.StatusForbidden, nil })
	const plan = "plan --stack shop --version 1.33"
	contains(t, a.expectAccess(t, 0, plan, "not-checked", "info"), "your credentials")
	a.run(0, plan+" --exclude a-karpenter-pool") // Only Kubernetes lists the pools.
	a.run(3, plan+" --strict")
	a.expectAccess(t, 3, "plan -c shop --version 1.33", "blocker")
}

func TestALockedOutHandlerBlocksThePlanOfItsStack(t *testing.T) {
	a := start(t, handlerLockedOut)
	const plan = "plan --stack shop --version 1.33"
	contains(t, a.expectAccess(t, 3, plan, "blocker"), "handler", "Auto Scaling group web", "template/access.yaml", "--waive KubernetesAccess")
	a.expectAccess(t, 0, plan+" --waive KubernetesAccess", "waived")
	a.expectAccess(t, 0, plan+" --exclude web", "warning")
	a.expectAccess(t, 0, "plan -c shop --version 1.33")

	withEntry := save(t, `Resources:
  Entry: {Type: AWS::EKS::AccessEntry, Properties: {ClusterName: shop, PrincipalArn: "arn:aws:iam::111122223333:role/handler"}}
  Upgrade: {Type: Community::EKS::Upgrade, DependsOn: Entry, Properties: {ClusterName: shop, Version: "1.33"}}`)
	contains(t, a.expectAccess(t, 0, "plan --stack shop -f "+withEntry, "not-checked"), "resource Entry")
}
