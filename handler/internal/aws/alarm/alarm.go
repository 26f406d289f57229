// Package alarm reads the CloudWatch alarms of a health gate.
package alarm

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
)

// Client reads alarms.
type Client struct {
	API cloudwatch.DescribeAlarmsAPIClient
}

type alarm struct {
	name, reason *string
	state        types.StateValue
}

// State is what CloudWatch says of one alarm.
type State struct {
	Name   string
	Exists bool
	Firing bool
	Reason string
}

// States is the alarms of a health gate.
type States []State

// Findings has a blocker for each alarm that is firing, and for each that does not exist: it could never fire.
func (all States) Findings() finding.List {
	var found finding.List
	for _, s := range all {
		switch {
		case !s.Exists:
			found.Add(finding.Alarm, finding.Blocker, "alarm "+s.Name, "it does not exist in this account and region", "correct HealthGate.Alarms")
		case s.Firing:
			found.Add(finding.Alarm, finding.Blocker, "alarm "+s.Name, "it is firing ("+s.Reason+")", "find the cause, and deploy again once the alarm has cleared")
		}
	}
	return found
}

// Read reads the named alarms.
func (c Client) Read(ctx context.Context, names []string) (States, error) {
	if len(names) == 0 {
		return nil, nil
	}
	alarms, err := cloud.Collect(ctx, cloudwatch.NewDescribeAlarmsPaginator(c.API, &cloudwatch.DescribeAlarmsInput{
		AlarmNames: names,
		// CloudWatch leaves out each type that is not asked for.
		AlarmTypes: []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm, types.AlarmTypeLogAlarm},
	}), func(page *cloudwatch.DescribeAlarmsOutput) (alarms []alarm) {
		for _, a := range page.MetricAlarms {
			alarms = append(alarms, alarm{a.AlarmName, a.StateReason, a.StateValue})
		}
		for _, a := range page.CompositeAlarms {
			alarms = append(alarms, alarm{a.AlarmName, a.StateReason, a.StateValue})
		}
		for _, a := range page.LogAlarms {
			alarms = append(alarms, alarm{a.AlarmName, a.StateReason, a.StateValue})
		}
		return alarms
	})
	if err != nil {
		return nil, fmt.Errorf("reading the health gate's alarms: %w", err)
	}
	states := make(States, len(names))
	for i, name := range names {
		states[i].Name = name
		if at := slices.IndexFunc(alarms, func(a alarm) bool { return aws.ToString(a.name) == name }); at >= 0 {
			states[i].Exists = true
			states[i].Firing = alarms[at].state == types.StateValueAlarm
			states[i].Reason = aws.ToString(alarms[at].reason)
		}
	}
	return states, nil
}
