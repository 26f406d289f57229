package update_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/update"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
)

// updates are those of the node group "apps". It lists one on each page.
type updates []types.Update

func (all updates) ListUpdates(_ context.Context, in *eks.ListUpdatesInput, _ ...func(*eks.Options)) (*eks.ListUpdatesOutput, error) {
	if aws.ToString(in.NodegroupName) != "apps" || in.AddonName != nil {
		return nil, &types.ResourceNotFoundException{}
	}
	i := 1 + all.index(in.NextToken)
	if i == len(all) {
		return &eks.ListUpdatesOutput{}, nil
	}
	return &eks.ListUpdatesOutput{UpdateIds: []string{*all[i].Id}, NextToken: all[i].Id}, nil
}

func (all updates) DescribeUpdate(_ context.Context, in *eks.DescribeUpdateInput, _ ...func(*eks.Options)) (*eks.DescribeUpdateOutput, error) {
	i := all.index(in.UpdateId)
	switch {
	case aws.ToString(in.NodegroupName) != "apps" || in.AddonName != nil:
		return nil, &types.ResourceNotFoundException{}
	case i < 0:
		return &eks.DescribeUpdateOutput{}, nil
	default:
		return &eks.DescribeUpdateOutput{Update: &all[i]}, nil
	}
}

func (all updates) index(id *string) int {
	return slices.IndexFunc(all, func(u types.Update) bool { return *u.Id == aws.ToString(id) })
}

var apps = update.Subject{Nodegroup: "apps"}

func describe(t *testing.T, status types.UpdateStatus, details ...types.ErrorDetail) update.Update {
	t.Helper()
	client := update.Client{API: updates{{Id: new("u-1"), Status: status, Errors: details}}}
	u, err := client.Describe(t.Context(), apps, "u-1")
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// shown is what is left of a failure in a stack event, after the longest text that may come before it.
func shown(u update.Update) string { return failure.OneLine(strings.Repeat("x", 250) + u.Failure) }

func instanceIDs(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("i-%017d", i))
	}
	return ids
}

// nextSteps has words from the advice for each code.
var nextSteps = map[types.ErrorCode]string{
	"AccessDenied":                 "permissions",
	"AdmissionRequestDenied":       "admission webhook",
	"ClusterUnreachable":           "API server",
	"ConfigurationConflict":        "configuration values",
	"EniLimitReached":              "network interfaces",
	"InsufficientFreeAddresses":    "IP addresses",
	"InsufficientNumberOfReplicas": "kubectl describe pod",
	"IpNotAvailable":               "IP addresses",
	"K8sResourceNotFound":          "create",
	"NodeCreationFailure":          "user data",
	"OperationNotPermitted":        "cluster's IAM role",
	"PodEvictionFailure":           "PodDisruptionBudget",
	"SecurityGroupNotFound":        "security group",
	"SubnetNotFound":               "subnet",
	"Unknown":                      "AWS Support",
	"UnsupportedAddonModification": "Addons.Overrides",
	"VpcIdNotFound":                "new cluster",
}

func TestEveryErrorCodeOfEKSHasItsNextStep(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range types.ErrorCode("").Values() {
		detail := types.ErrorDetail{ErrorCode: code, ErrorMessage: new("It went wrong" + strings.Repeat(", é", 1000)), ResourceIds: instanceIDs(200)}
		got := shown(describe(t, types.UpdateStatusFailed, detail))
		want, known := nextSteps[code]
		if !known || !strings.Contains(got, want) || !strings.Contains(got, string(code)+": It went wrong") {
			t.Errorf("%s lacks its reason or the advice %q: %s", code, want, got)
		}
		if !strings.Contains(string(manual), "| `"+string(code)+"`") {
			t.Errorf("%s is missing from docs/troubleshooting.md", code)
		}
	}
}

func TestAFailureThatEKSDoesNotExplainHasANextStep(t *testing.T) {
	for want, u := range map[string]update.Update{
		"BrandNew: Odd; fix what EKS reports":                 describe(t, types.UpdateStatusFailed, types.ErrorDetail{ErrorCode: "BrandNew", ErrorMessage: new("Odd.")}),
		"Unknown; deploy again":                               describe(t, types.UpdateStatusFailed, types.ErrorDetail{}),
		"is Failed, and EKS gives no reason; deploy again":    describe(t, types.UpdateStatusFailed),
		"is Cancelled, and EKS gives no reason; find out who": describe(t, types.UpdateStatusCancelled),
	} {
		if !strings.Contains(u.Failure, want) {
			t.Errorf("%q lacks %q", u.Failure, want)
		}
	}
}

func TestEachNextStepComesOnceAndBeforeTheDetails(t *testing.T) {
	long := strings.Repeat("No pod left. ", 100) + "The end"
	u := describe(t, types.UpdateStatusFailed,
		types.ErrorDetail{ErrorCode: "PodEvictionFailure", ErrorMessage: &long, ResourceIds: instanceIDs(200)},
		types.ErrorDetail{ErrorCode: "PodEvictionFailure", ErrorMessage: new("Another node"), ResourceIds: []string{"node-b"}},
		types.ErrorDetail{ErrorCode: "NodeCreationFailure", ErrorMessage: &long, ResourceIds: []string{"node-c"}},
	)
	for _, advice := range []string{"Nodes.Force", "user data"} {
		if strings.Count(u.Failure, advice) != 1 || !strings.Contains(shown(u), advice) {
			t.Errorf("%q is not shown once: %s", advice, shown(u))
		}
	}
	for _, detail := range append(instanceIDs(200), long, "Another node", "node-b", "node-c") {
		if !strings.Contains(u.Failure, detail) {
			t.Errorf("the log would lack %.40q", detail)
		}
	}
}

func TestOnlyAKnownFinalStatusEndsAnUpdate(t *testing.T) {
	for status, want := range map[types.UpdateStatus]struct{ running, failed bool }{
		types.UpdateStatusInProgress: {running: true},
		"BrandNew":                   {running: true},
		types.UpdateStatusSuccessful: {},
		types.UpdateStatusFailed:     {failed: true},
		types.UpdateStatusCancelled:  {failed: true},
	} {
		u := describe(t, status)
		if u.Running != want.running || (u.Failure != "") != want.failed {
			t.Errorf("%s: %+v", status, u)
		}
	}
}

func TestAnUpdateThatCannotBeReadIsAnError(t *testing.T) {
	client := update.Client{API: updates{}}
	if u, err := client.Describe(t.Context(), apps, "u-1"); err == nil {
		t.Errorf("an empty reply is taken for %+v", u)
	}
	if _, err := client.Describe(t.Context(), update.Subject{Addon: "coredns"}, "u-1"); !cloud.Missing(err) {
		t.Errorf("the code is lost: %v", err)
	}
	if _, err := client.History(t.Context(), update.Subject{}); !errors.As(err, new(*types.ResourceNotFoundException)) {
		t.Errorf("the code is lost: %v", err)
	}
}

func TestHistoryIsNewestFirstOverAllPages(t *testing.T) {
	version := []types.UpdateParam{{Type: types.UpdateParamTypeVersion, Value: new("1.33")}, {Type: types.UpdateParamTypePlatformVersion, Value: new("eks.4")}}
	client := update.Client{API: updates{
		{Id: new("second"), CreatedAt: new(time.Unix(2, 0)), Type: types.UpdateTypeConfigUpdate},
		{Id: new("third"), CreatedAt: new(time.Unix(3, 0)), Type: types.UpdateTypeVersionRollback},
		{Id: new("first"), CreatedAt: new(time.Unix(1, 0)), Type: types.UpdateTypeVersionUpdate, Params: version},
	}}
	history, err := client.History(t.Context(), apps)
	var got []string
	for _, u := range history {
		got = append(got, fmt.Sprintf("%s/%t/%s", u.ID, u.ChangesVersion(), u.Version))
	}
	if want := []string{"third/true/", "second/false/", "first/true/1.33"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
