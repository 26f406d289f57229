package fake

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

type alarmAPI struct{ aws *AWS }

func (f alarmAPI) DescribeAlarms(_ context.Context, in *cloudwatch.DescribeAlarmsInput, _ ...func(*cloudwatch.Options)) (*cloudwatch.DescribeAlarmsOutput, error) {
	return serve(f.aws, "DescribeAlarms", "", func() (*cloudwatch.DescribeAlarmsOutput, error) {
		out := &cloudwatch.DescribeAlarmsOutput{}
		for _, name := range in.AlarmNames {
			firing, found := f.aws.Alarms[name]
			if !found {
				continue
			}
			described := types.MetricAlarm{AlarmName: &name, StateValue: types.StateValueOk}
			if firing {
				described.StateValue = types.StateValueAlarm
			}
			out.MetricAlarms = append(out.MetricAlarms, described)
		}
		return out, nil
	})
}
