// Package cloudwatch simulates alarms.
package cloudwatch

import (
	"path"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Alarms gives each alarm's state by its name. The state of an alarm that is not a metric alarm
// follows its type, as in "LogAlarm OK" or "CompositeAlarm ALARM".
type Alarms map[string]string

// Protocol implements [wire.Service].
func (Alarms) Protocol() wire.Protocol { return wire.CBOR }

// Prepare implements [wire.Service].
func (a Alarms) Prepare(r *wire.Request) (*wire.Operation, error) {
	var in struct{ AlarmNames, AlarmTypes []string }
	if action := path.Base(r.Path); action != "DescribeAlarms" || cbor.Unmarshal(r.Body, &in) != nil {
		return nil, wire.NotSimulated("this cloudwatch:" + action)
	}
	if len(in.AlarmTypes) == 0 {
		in.AlarmTypes = []string{metricAlarm}
	}
	return &wire.Operation{Action: "DescribeAlarms", Resource: "*", Run: func() (any, error) {
		found := map[string][]wire.Object{}
		for _, name := range in.AlarmNames {
			alarmType, state := a.lookUp(name)
			if state != "" && slices.Contains(in.AlarmTypes, alarmType) {
				list := alarmType + "s"
				found[list] = append(found[list], wire.Object{"AlarmName": name, "StateValue": state, "StateReason": "Threshold Crossed"})
			}
		}
		return found, nil
	}}, nil
}

const metricAlarm = "MetricAlarm"

func (a Alarms) lookUp(name string) (alarmType, state string) {
	if alarmType, state, typed := strings.Cut(a[name], " "); typed {
		return alarmType, state
	}
	return metricAlarm, a[name]
}
