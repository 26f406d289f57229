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

// Check has a blocker for each alarm that is firing, and for each that does not exist: it could never fire.
func (c Client) Check(ctx context.Context, names []string) (found finding.List, _ error) {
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
	for _, name := range names {
		switch i := slices.IndexFunc(alarms, func(a alarm) bool { return aws.ToString(a.name) == name }); {
		case i < 0:
			found.Add(finding.Alarm, finding.Blocker, "alarm "+name, "it does not exist in this account and region", "correct HealthGate.Alarms")
		case alarms[i].state == types.StateValueAlarm:
			found.Add(finding.Alarm, finding.Blocker, "alarm "+name, "it is firing ("+aws.ToString(alarms[i].reason)+")", "deploy again once it is quiet")
		}
	}
	return found, nil
}
