package cloudwatch

import (
	"maps"
	"slices"
	"strconv"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Declared holds the properties of the alarms that stacks have created, by name.
type Declared map[string]template.Map

// Watch has each logged value above an alarm's threshold notify its topics. It knows no periods,
// and only alarms on a metric without dimensions.
func (d Declared) Watch(j *journal.Journal) {
	j.Watch(func(e journal.Entry) {
		line, isLog := e.(journal.Log)
		if !isLog || len(line.Totals) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(d)) {
			if !breaches(d[name], line.Totals) {
				continue
			}
			for _, topic := range d[name].Texts("AlarmActions") {
				j.Add(journal.Notification{TopicARN: topic, Message: "ALARM " + name})
			}
		}
	})
}

func breaches(alarm template.Map, totals map[string]float64) bool {
	threshold, err := strconv.ParseFloat(alarm.Text("Threshold"), 64)
	modelled := err == nil && alarm["Dimensions"] == nil && alarm.Text("ComparisonOperator") == "GreaterThanThreshold"
	value, logged := totals[alarm.Text("Namespace")+"/"+alarm.Text("MetricName")]
	return modelled && logged && value > threshold
}
