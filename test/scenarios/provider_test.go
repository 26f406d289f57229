package scenarios_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/gateway"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

func TestTheProviderStackInstallsEitherFrontEndOrBothAndKeepsItsTable(t *testing.T) {
	w, err := world.New(world.Config{Handler: "unused", Function: "unused"})
	must(t, err)
	defer w.Close()
	from := len(w.Journal.Entries)
	for _, config := range []world.Config{{Handler: "unused"}, {Function: "unused"}, {Handler: "unused", Function: "unused"}} {
		must(t, w.Install(config))
		if got := w.Outputs.Text("ServiceToken") != ""; got != (config.Function != "") {
			t.Errorf("%+v has the outputs %v", config, w.Outputs)
		}
	}
	if seen := w.Journal.Entries[from:]; seen.Count("Table") > 0 || seen.Count("TypeVersion DELETE_COMPLETE") != 1 {
		t.Errorf("the table had %d events, and the type was removed %d times", seen.Count("Table"), seen.Count("TypeVersion DELETE_COMPLETE"))
	}
}

func TestOnlyTheFunctionMayWriteToItsQueue(t *testing.T) {
	w, err := world.New(world.Config{Handler: "unused", Function: "unused"})
	must(t, err)
	defer w.Close()
	for name, role := range map[string]*iam.Role{"an administrator": iam.Administrator(), "the registry type": w.Registry.Role} {
		session := &iam.Session{Credentials: iam.NewCredentials(), Role: role}
		w.Clock.Do(func() { w.Gateway.Admit(&gateway.Caller{Session: session}) })
		client := sqs.New(sqs.Options{
			Region: wire.Region, BaseEndpoint: &w.Endpoint,
			Credentials: credentials.NewStaticCredentialsProvider(session.AccessKeyID, session.SecretAccessKey, session.SessionToken),
		})
		_, err := client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: aws.String(w.Endpoint + "/" + world.ProviderStack + "-Queue"), MessageBody: aws.String("{}")})
		if err == nil || !strings.Contains(err.Error(), "AccessDenied") {
			t.Errorf("%s got %v", name, err)
		}
	}
}

// deployProvider deploys the provider stack with the function, and returns it with the status that it reached.
func deployProvider(t *testing.T, w *world.World, name string, parameters map[string]string) *cloudformation.Stack {
	t.Helper()
	body, err := world.Shipped("provider.yaml")
	must(t, err)
	parameters["FunctionBucket"] = "simulated"
	var stack *cloudformation.Stack
	must(t, w.Run(func(p *clock.Process) (err error) {
		stack, err = w.Stacks.Deploy(p, name, cloudformation.Input{Template: body, Parameters: parameters})
		return err
	}))
	return stack
}

func deleteStack(t *testing.T, w *world.World, stack *cloudformation.Stack) {
	t.Helper()
	must(t, w.Run(func(p *clock.Process) error {
		stack.Delete(p)
		return nil
	}))
}

func TestTheFunctionIsNamedAfterItsStackUnlessItIsGivenAName(t *testing.T) {
	w, err := world.New(world.Config{Function: "unused"})
	must(t, err)
	defer w.Close()
	if got := w.Outputs.Text("ServiceToken"); got != wire.ARN("lambda", "function:"+world.ProviderStack) {
		t.Errorf("the ServiceToken that users' stacks hold has become %s", got)
	}

	const ofStackSet = "StackSet-eks-upgrade-provider-00000000-0000-4000-8000-000000000000"
	parameters := map[string]string{"TableName": "second", "LogGroupName": "second"}
	if stack := deployProvider(t, w, ofStackSet+"0", parameters); stack.Status != "ROLLBACK_COMPLETE" {
		t.Errorf("without a name the stack is %s", stack.Status)
	}
	parameters = map[string]string{"TableName": "third", "LogGroupName": "third", "FunctionName": "upgrader"}
	stack := deployProvider(t, w, ofStackSet, parameters)
	if got := stack.Outputs.Text("ServiceToken"); got != wire.ARN("lambda", "function:upgrader") {
		t.Errorf("with a name the stack is %s, and its ServiceToken is %q", stack.Status, got)
	}
}

func TestAReinstallUsesTheTableAndTheLogGroupThatWereRetained(t *testing.T) {
	t.Parallel()
	s, err := scenario.Parse([]byte(`
cluster: { version: 1.32 }
steps:
  - upgrade: { Version: "1.33" }
    expect: { status: Complete, changes: [control-plane 1.33], saw: ["log *planned*"] }`))
	must(t, err)
	p, err := s.Start(scenario.Options{Config: bothFrontEnds(t), FrontEnd: scenario.Custom})
	must(t, err)
	defer p.Close()

	installed := deployProvider(t, p.World, world.ProviderStack, map[string]string{"ImageParameterPrefix": "/amis"})
	deleteStack(t, p.World, installed)
	collided := deployProvider(t, p.World, world.ProviderStack, map[string]string{})
	if collided.Status != "ROLLBACK_COMPLETE" || !p.DynamoDB.HasTable("eks-upgrade") {
		t.Fatalf("a stack that creates the table again is %s, and must leave the table", collided.Status)
	}
	deleteStack(t, p.World, collided)

	stack := deployProvider(t, p.World, world.ProviderStack, map[string]string{
		"UseExistingTable": "true", "UseExistingLogGroup": "true", "FunctionName": "upgrader",
	})
	if stack.Status != "CREATE_COMPLETE" {
		t.Fatalf("the stack is %s", stack.Status)
	}
	p.Outputs = stack.Outputs
	must(t, p.Steps(s.Steps))
}

var topics = map[string]string{"EventTopicArn": wire.ARN("sns", "events"), "AlarmTopicArn": wire.ARN("sns", "alarms")}

func TestTheTopicsHearOfTheImportantEventsAndOfAFailure(t *testing.T) {
	t.Parallel()
	s, err := scenario.Parse([]byte(`
cluster: { version: 1.32, nodegroups: { a: {} } }
steps:
  - upgrade: { Version: "1.33" }
    updates: [{ of: control-plane, takes: 1m }, { of: nodegroup a, fail: PodEvictionFailure, takes: 1m }]
    expect:
      stack: ROLLBACK_COMPLETE
      saw: [notified events *shop*1.33*, notified events *shop*PodEvictionFailure*]
      count: { notified alarms: 1 }
      never: [undelivered]
  - delete: true
  - upgrade: { Version: "1.33", Approvals: [Nodes], NodeRefresh: first }
  - upgrade: { Version: "1.33", Approvals: [Nodes], NodeRefresh: second }
    updates: [{ of: nodegroup a, takes: 1m }]
    when: [{ line: notified events *approve*, outside: { approve: true } }]
    expect: { count: { notified events *shop*: 3, notified: 3 }, saw: [event Upgrade Step Started] }`))
	must(t, err)
	p, err := s.Start(scenario.Options{Config: bothFrontEnds(t), FrontEnd: scenario.Custom})
	must(t, err)
	defer p.Close()
	deployProvider(t, p.World, world.ProviderStack, maps.Clone(topics))
	must(t, p.Steps(s.Steps))
}

func TestASummaryReachesTheTopicWhateverItContains(t *testing.T) {
	w, err := world.New(world.Config{Function: "unused"})
	must(t, err)
	defer w.Close()
	deployProvider(t, w, world.ProviderStack, maps.Clone(topics))
	const summary = "shop: pod \"cart\" of C:\\shop\ncannot be evicted <yet>"
	detail, err := json.Marshal(map[string]string{"summary": summary})
	must(t, err)

	for _, c := range []struct {
		source, detailType string
		forwarded          bool
	}{
		{"eks-upgrade", "Upgrade Started", true},
		{"eks-upgrade", "Upgrade Approval Needed", true},
		{"eks-upgrade", "Upgrade Failed", true},
		{"eks-upgrade", "Upgrade Stopped", true},
		{"eks-upgrade", "Upgrade Finished", true},
		{"eks-upgrade", "Upgrade Step Finished", false},
		{"eks-upgrade", "Upgrade Waiting", false},
		{"another-tool", "Upgrade Failed", false},
	} {
		from := len(w.Journal.Entries)
		body, err := json.Marshal(wire.Object{"Entries": []wire.Object{{"Source": c.source, "DetailType": c.detailType, "Detail": string(detail)}}})
		must(t, err)
		put, err := w.Events.Prepare(&wire.Request{Action: "PutEvents", Body: body})
		must(t, err)
		_, err = put.Run()
		must(t, err)

		var got string
		for _, n := range journal.All[journal.Notification](w.Journal.Entries[from:]) {
			must(t, json.Unmarshal([]byte(n.Message), &got))
		}
		if (got == summary) != c.forwarded {
			t.Errorf("%+v: the topic got %q", c, got)
		}
	}
}

func TestTheTopicsComeAndGoWithoutTouchingAnyOtherResource(t *testing.T) {
	w, err := world.New(world.Config{Function: "unused"})
	must(t, err)
	defer w.Close()
	from := len(w.Journal.Entries)
	deployProvider(t, w, world.ProviderStack, maps.Clone(topics))
	deployProvider(t, w, world.ProviderStack, map[string]string{"EventTopicArn": "", "AlarmTopicArn": ""})
	touched := map[string]bool{}
	for _, event := range journal.All[journal.Event](w.Journal.Entries[from:]) {
		touched[event.Subject()] = true
	}
	want := []string{"DeadLetterAlarm", "EventRole", "EventRule", "FailedAlarm", "stack"}
	if got := slices.Sorted(maps.Keys(touched)); !slices.Equal(got, want) || w.Journal.Entries.Count("EventRule DELETE_COMPLETE") != 1 {
		t.Errorf("%v had events, and the rule must be deleted again", got)
	}
}

func TestCloudFormationMayAssumeTheLogRoleWithoutNamingItsSource(t *testing.T) {
	w, err := world.New(world.Config{Handler: "unused"})
	must(t, err)
	defer w.Close()
	const service = "resources.cloudformation.amazonaws.com"
	logRole := w.Roles["arn:aws:iam::"+wire.Account+":role/"+world.ProviderStack+"-PluginRole"]
	if !logRole.Trusts(service, nil) || logRole.Trusts("lambda.amazonaws.com", nil) {
		t.Error("the log role must trust CloudFormation alone, with no condition")
	}
	ofType := iam.Context{"aws:SourceAccount": wire.Account, "aws:SourceArn": wire.ARN("cloudformation", "type/resource/Community-EKS-Upgrade/00000001")}
	if w.Registry.Role.Trusts(service, nil) || !w.Registry.Role.Trusts(service, ofType) {
		t.Error("the execution role must trust CloudFormation only for this account's type")
	}
}
