package stack_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/google/go-cmp/cmp"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/stack"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

type option = func(*cloudformation.Options)

// stub is CloudFormation. Each stack has the one resource Upgrade, and each page has one event.
type stub struct {
	stacks   map[string]types.Stack
	resource types.ResourceStatus
	body     string
	events   []types.StackEvent
	err      error
	calls    int
}

func reply[T any](s *stub, out *T) (*T, error) {
	s.calls++
	return out, s.err
}

func (s *stub) DescribeStacks(_ context.Context, in *cloudformation.DescribeStacksInput, _ ...option) (*cloudformation.DescribeStacksOutput, error) {
	out := &cloudformation.DescribeStacksOutput{}
	if found, ok := s.stacks[*in.StackName]; ok {
		out.Stacks = []types.Stack{found}
	}
	return reply(s, out)
}

func (s *stub) DescribeStackResource(context.Context, *cloudformation.DescribeStackResourceInput, ...option) (*cloudformation.DescribeStackResourceOutput, error) {
	return reply(s, &cloudformation.DescribeStackResourceOutput{StackResourceDetail: &types.StackResourceDetail{ResourceStatus: s.resource}})
}

func (s *stub) ListStackResources(context.Context, *cloudformation.ListStackResourcesInput, ...option) (*cloudformation.ListStackResourcesOutput, error) {
	summary := types.StackResourceSummary{LogicalResourceId: new("Upgrade"), PhysicalResourceId: new("shop|All"), ResourceStatus: s.resource}
	return reply(s, &cloudformation.ListStackResourcesOutput{StackResourceSummaries: []types.StackResourceSummary{summary}})
}

func (s *stub) GetTemplate(_ context.Context, in *cloudformation.GetTemplateInput, _ ...option) (*cloudformation.GetTemplateOutput, error) {
	if in.TemplateStage != types.TemplateStageProcessed {
		return nil, fake.ErrRejected
	}
	return reply(s, &cloudformation.GetTemplateOutput{TemplateBody: &s.body})
}

func (s *stub) ListExports(context.Context, *cloudformation.ListExportsInput, ...option) (*cloudformation.ListExportsOutput, error) {
	return reply(s, &cloudformation.ListExportsOutput{Exports: []types.Export{{Name: new("cluster"), Value: new("shop")}}})
}

func (s *stub) DescribeStackEvents(_ context.Context, in *cloudformation.DescribeStackEventsInput, _ ...option) (*cloudformation.DescribeStackEventsOutput, error) {
	at, _ := strconv.Atoi(aws.ToString(in.NextToken))
	out := &cloudformation.DescribeStackEventsOutput{StackEvents: s.events[at : at+1]}
	if at+1 < len(s.events) {
		out.NextToken = new(strconv.Itoa(at + 1))
	}
	return reply(s, out)
}

// parameters is SSM. Every parameter has the same value.
type parameters map[string]ssmtypes.ParameterType

func (p parameters) GetParameter(_ context.Context, in *ssm.GetParameterInput, _ ...func(*ssm.Options)) (*ssm.GetParameterOutput, error) {
	if p[*in.Name] == "" {
		return nil, &ssmtypes.ParameterNotFound{}
	}
	return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Type: p[*in.Name], Value: new("stored")}}, nil
}

func second(n int64) time.Time { return time.Unix(n, 0).UTC() }

func TestOnlyACreateOrAnUpdateInProgressIsForward(t *testing.T) {
	for _, status := range types.StackStatus("").Values() {
		client := stack.Client{API: &stub{stacks: map[string]types.Stack{"app": {StackStatus: status, CreationTime: new(second(1))}}}}
		got, err := client.State(t.Context(), "app")
		want := stack.State{Forward: status == "CREATE_IN_PROGRESS" || status == "UPDATE_IN_PROGRESS", Since: second(1), RootSince: second(1)}
		if err != nil || got != want {
			t.Errorf("%s: got %+v, %v", status, got, err)
		}
	}
}

func TestANestedStackFollowsItsRoot(t *testing.T) {
	api := &stub{stacks: map[string]types.Stack{
		"app": {StackStatus: "UPDATE_IN_PROGRESS", RootId: new("root"), CreationTime: new(second(1)), LastUpdatedTime: new(second(9))},
	}}
	if got, err := (stack.Client{API: api}).State(t.Context(), "app"); err == nil {
		t.Errorf("without its root it is %+v", got)
	}
	for status, forward := range map[types.StackStatus]bool{
		"CREATE_IN_PROGRESS": true, "UPDATE_IN_PROGRESS": true, "ROLLBACK_IN_PROGRESS": false, "UPDATE_ROLLBACK_IN_PROGRESS": false, "DELETE_IN_PROGRESS": false,
	} {
		api.stacks["root"] = types.Stack{
			StackStatus:      status,
			LastUpdatedTime:  new(second(8)),
			DeploymentConfig: &types.DeploymentConfig{Mode: types.DeploymentConfigModeExpress},
		}
		got, err := stack.Client{API: api}.State(t.Context(), "app")
		if want := (stack.State{Forward: forward, Since: second(9), RootSince: second(8), Express: true}); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", status, got, err)
		}
	}
}

func TestAStackHasAResourceUntilItIsDeletedOrRetained(t *testing.T) {
	for name, c := range map[string]struct {
		api        stub
		has, fails bool
	}{
		"updated":           {api: stub{resource: "UPDATE_COMPLETE"}, has: true},
		"its Delete failed": {api: stub{resource: "DELETE_FAILED"}, has: true},
		"deleted":           {api: stub{resource: "DELETE_COMPLETE"}},
		"retained":          {api: stub{resource: "DELETE_SKIPPED"}},
		"no such stack":     {api: stub{err: fake.Error{Status: http.StatusBadRequest, Code: "ValidationError"}}},
		"denied":            {api: stub{err: fake.ErrDenied}, fails: true},
	} {
		has, err := stack.Client{API: &c.api}.HasResource(t.Context(), "app", "Upgrade")
		if has != c.has || (err != nil) != c.fails {
			t.Errorf("%s: got %t, %v", name, has, err)
		}
	}
}

func TestAnAccountReadsEachThingOnce(t *testing.T) {
	api := &stub{resource: "CREATE_COMPLETE", body: "Description: mine", stacks: map[string]types.Stack{"app": {
		StackId: new("id"), StackName: new("app"), CreationTime: new(second(1)),
		Parameters: []types.Parameter{{ParameterKey: new("Image"), ParameterValue: new("/images/latest"), ResolvedValue: new("ami-1")}},
	}}}
	want := &template.Deployed{
		ID: "id", Name: "app", RootID: "id", Since: second(1),
		Parameters: map[string]template.DeployedParameter{"Image": {Value: "/images/latest", Resolved: new("ami-1")}},
		Resources:  map[string]template.DeployedResource{"Upgrade": {PhysicalID: "shop|All", Status: "CREATE_COMPLETE"}},
	}
	account := stack.NewTestAccount(t.Context(), api, nil)
	for range 2 {
		if got, err := account.Stack("app"); err != nil || !cmp.Equal(want, got) {
			t.Errorf("the stack is %+v, %v", got, err)
		}
		if got, err := account.Template("app"); err != nil || got.At("Description").String() != "mine" {
			t.Errorf("the template is %+v, %v", got, err)
		}
		if got, err := account.Export("cluster"); err != nil || got != "shop" {
			t.Errorf("the export is %q, %v", got, err)
		}
		if got, err := account.Export("typo"); err == nil {
			t.Errorf("a missing export is %q", got)
		}
	}
	if api.calls != 4 {
		t.Errorf("%d calls", api.calls)
	}
}

func TestAnAccountRemembersATransientError(t *testing.T) {
	api := &stub{err: fake.ErrDenied}
	account := stack.NewTestAccount(t.Context(), api, nil)
	if _, err := account.Stack("app"); !cloud.Denied(err) || account.Transient != nil {
		t.Errorf("got %v; Transient is %v", err, account.Transient)
	}
	api.err = fake.ErrThrottled
	if _, err := account.Export("cluster"); !cloud.Transient(err) || account.Transient == nil {
		t.Errorf("got %v; Transient is %v", err, account.Transient)
	}
}

func TestOnlyAPersonReadsParametersAndNeverASecret(t *testing.T) {
	account := stack.NewTestAccount(t.Context(), &stub{}, nil)
	if got, err := account.Parameter("/plain"); got != "" || err == nil {
		t.Errorf("the handler reads %q, %v", got, err)
	}
	account = stack.NewTestAccount(t.Context(), &stub{}, parameters{"/plain": ssmtypes.ParameterTypeString, "/secret": ssmtypes.ParameterTypeSecureString})
	for name, want := range map[string]string{"/plain": "stored<nil>", "/secret": "SSM parameter /secret is a secret", "/typo": "SSM has no parameter /typo"} {
		if got, err := account.Parameter(name); got+fmt.Sprint(err) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func event(at int64, logicalID string, status types.ResourceStatus, properties string) types.StackEvent {
	return types.StackEvent{Timestamp: new(second(at)), LogicalResourceId: &logicalID, ResourceStatus: status, ResourceProperties: &properties}
}

// versionBefore is the Version that a resource had before the operation, or the error.
func versionBefore(h *stack.History, logicalID string) string {
	properties, err := h.Properties(&template.Resource{StackID: "app", LogicalID: logicalID})
	if err != nil {
		return err.Error()
	}
	return properties.At("Version").String()
}

func TestHistoryGivesTheLastSuccessBeforeTheOperation(t *testing.T) {
	api := &stub{events: []types.StackEvent{
		event(9, "Group", "UPDATE_COMPLETE", "Version: this operation"),
		event(7, "Group", "DELETE_COMPLETE", "Version: a replaced one"),
		event(6, "Group", "UPDATE_FAILED", "Version: failed"),
		event(5, "Group", "UPDATE_COMPLETE", "Version: last"),
		event(4, "Group", "CREATE_COMPLETE", "Version: first"),
		event(3, "Cluster", "IMPORT_COMPLETE", "Version: imported"),
		event(2, "Addon", "CREATE_COMPLETE", ""),
	}}
	history := stack.NewTestAccount(t.Context(), api, nil).Before(second(8))
	for _, c := range []struct {
		logicalID, want string
		pages           int
	}{
		{"Group", "last", 4},
		{"Cluster", "imported", 6},
		{"Group", "last", 6},
		{"Addon", "does not have them", 7},
		{"New", "last 7 events", 7},
	} {
		if got := versionBefore(history, c.logicalID); !strings.HasSuffix(got, c.want) || api.calls != c.pages {
			t.Errorf("%+v: got %q after %d pages", c, got, api.calls)
		}
	}
}

func TestHistoryStopsAtItsLimitOrAtAnError(t *testing.T) {
	api := &stub{events: make([]types.StackEvent, 2*stack.MaxEvents)}
	account := stack.NewTestAccount(t.Context(), api, nil)
	if got := versionBefore(account.Before(second(8)), "Group"); api.calls != stack.MaxEvents {
		t.Errorf("got %q after %d pages", got, api.calls)
	}
	api.err = fake.ErrThrottled
	if got := versionBefore(account.Before(second(8)), "Group"); api.calls != stack.MaxEvents+1 || account.Transient == nil {
		t.Errorf("got %q after %d pages; Transient is %v", got, api.calls, account.Transient)
	}
}
