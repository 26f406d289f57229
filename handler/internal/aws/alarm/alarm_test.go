package alarm_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/alarm"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
)

// everyType has alarms of each type, on two pages. Like CloudWatch, it leaves out a type that is not asked for.
type everyType struct{}

func (everyType) DescribeAlarms(_ context.Context, in *cloudwatch.DescribeAlarmsInput, _ ...func(*cloudwatch.Options)) (*cloudwatch.DescribeAlarmsOutput, error) {
	if in.NextToken == nil {
		return &cloudwatch.DescribeAlarmsOutput{NextToken: new("more"), MetricAlarms: []types.MetricAlarm{
			{AlarmName: new("quiet"), StateValue: types.StateValueOk},
			{AlarmName: new("no-data"), StateValue: types.StateValueInsufficientData},
		}}, nil
	}
	out := &cloudwatch.DescribeAlarmsOutput{}
	if slices.Contains(in.AlarmTypes, types.AlarmTypeCompositeAlarm) {
		out.CompositeAlarms = []types.CompositeAlarm{{AlarmName: new("composite"), StateValue: types.StateValueAlarm, StateReason: new("a child fired")}}
	}
	if slices.Contains(in.AlarmTypes, types.AlarmTypeLogAlarm) {
		out.LogAlarms = []types.LogAlarm{{AlarmName: new("log"), StateValue: types.StateValueAlarm}}
	}
	return out, nil
}

func TestAlarmsOfEveryTypeAreReadInTheOrderGiven(t *testing.T) {
	got, err := alarm.Client{API: everyType{}}.Read(t.Context(), []string{"log", "typo", "quiet", "composite", "no-data"})
	want := alarm.States{
		{Name: "log", Exists: true, Firing: true},
		{Name: "typo"},
		{Name: "quiet", Exists: true},
		{Name: "composite", Exists: true, Firing: true, Reason: "a child fired"},
		{Name: "no-data", Exists: true},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFiringOrMissingAlarmIsABlocker(t *testing.T) {
	found := alarm.States{
		{Name: "quiet", Exists: true},
		{Name: "errors", Exists: true, Firing: true, Reason: "7 > 5"},
		{Name: "typo"},
	}.Findings()
	var objects []string
	for _, f := range found {
		objects = append(objects, f.Object)
		if f.Code != finding.Alarm || f.Severity != finding.Blocker || f.Fix == "" {
			t.Errorf("got %+v", f)
		}
	}
	if !slices.Equal(objects, []string{"alarm errors", "alarm typo"}) || !strings.Contains(found[0].Problem, "7 > 5") {
		t.Errorf("got %+v", found)
	}
}

// With no names, CloudWatch would list every alarm of the account.
func TestWithoutAlarmsNothingIsAsked(t *testing.T) {
	account := fake.NewAWS()
	account.Fail("DescribeAlarms", fake.ErrDenied)
	client := account.Clients().Alarms
	if states, err := client.Read(t.Context(), nil); states != nil || err != nil {
		t.Errorf("got %v, %v", states, err)
	}
	if _, err := client.Read(t.Context(), []string{"errors"}); !cloud.Denied(err) {
		t.Errorf("the error is %v", err)
	}
}
