package runlog

import (
	"log/slog"
	"time"
)

// Flags returns log attributes that CloudWatch turns into metrics of value 0 or 1, in the
// embedded metric format. Each is published per resource, and also without dimensions so
// that one alarm covers all. The logger must supply the attributes ClusterName and Scope.
func Flags(now time.Time, flags ...Flag) []slog.Attr {
	type metric struct{ Name string }
	type directive struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []metric
	}
	d := directive{Namespace: "EKSUpgrade", Dimensions: [][]string{{"ClusterName", "Scope"}, {}}}
	var attrs []slog.Attr
	for _, flag := range flags {
		value := 0
		if flag.Raised {
			value = 1
		}
		d.Metrics = append(d.Metrics, metric{flag.Name})
		attrs = append(attrs, slog.Int(flag.Name, value))
	}
	return append(attrs, slog.Group("_aws", "Timestamp", now.UnixMilli(), "CloudWatchMetrics", []directive{d}))
}

// Flag is a condition to alarm on.
type Flag struct {
	Name   string
	Raised bool
}
