// Package cloudwatch simulates alarms.
package cloudwatch

import (
	"path"

	"github.com/fxamacker/cbor/v2"

	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// Alarms gives each alarm's state by its name.
type Alarms map[string]string

// Protocol implements [wire.Service].
func (Alarms) Protocol() wire.Protocol { return wire.CBOR }

// Prepare implements [wire.Service].
func (a Alarms) Prepare(r *wire.Request) (*wire.Operation, error) {
	var in struct{ AlarmNames []string }
	if action := path.Base(r.Path); action != "DescribeAlarms" || cbor.Unmarshal(r.Body, &in) != nil {
		return nil, wire.NotSimulated("this cloudwatch:" + action)
	}
	return &wire.Operation{Action: "DescribeAlarms", Resource: "*", Run: func() (any, error) {
		found := []wire.Object{}
		for _, name := range in.AlarmNames {
			if state := a[name]; state != "" {
				found = append(found, wire.Object{"AlarmName": name, "StateValue": state, "StateReason": "Threshold Crossed"})
			}
		}
		return wire.Object{"MetricAlarms": found}, nil
	}}, nil
}
