package eventbridge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/iam"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// PutRule takes the properties of an AWS::Events::Rule.
func (s *Service) PutRule(name string, properties template.Map) { s.rules[name] = properties }

// DeleteRule deletes a rule.
func (s *Service) DeleteRule(name string) { delete(s.rules, name) }

// route journals, for each target of each rule that matches, a notification or why there is none.
func (s *Service) route(e *journal.BusEvent) {
	for _, name := range slices.Sorted(maps.Keys(s.rules)) {
		if !matches(s.rules[name], e) {
			continue
		}
		for _, target := range s.rules[name].Maps("Targets") {
			if err := s.deliver(name, target, e); err != nil {
				s.journal.Add(journal.Note(fmt.Sprintf("undelivered %s: %v", name, err)))
			}
		}
	}
}

// matches knows patterns that list sources and detail types. Any other matches nothing.
func matches(rule template.Map, e *journal.BusEvent) bool {
	pattern := rule.Map("EventPattern")
	fields := map[string]string{"source": e.Source, "detail-type": e.DetailType}
	for field := range pattern {
		if !slices.Contains(pattern.Texts(field), fields[field]) {
			return false
		}
	}
	onDefaultBus := cmp.Or(rule.Text("EventBusName"), defaultBus) == defaultBus
	return len(pattern) > 0 && onDefaultBus && rule.Text("State") != "DISABLED"
}

// deliver sends a member of the detail as EventBridge does: still as JSON, so a string keeps its quotes and escapes.
func (s *Service) deliver(rule string, target template.Map, e *journal.BusEvent) error {
	topic := target.Text("Arn")
	member, ofDetail := strings.CutPrefix(target.Text("InputPath"), "$.detail.")
	role := s.roles[target.Text("RoleArn")]
	source := iam.Context{"aws:SourceAccount": wire.Account, "aws:SourceArn": wire.ARN("events", "rule/"+rule)}
	switch {
	case !strings.HasPrefix(topic, "arn:aws:sns:"+wire.Region+":") || !ofDetail || role == nil:
		return wire.NotSimulated("a target other than an SNS topic of this region, with a RoleArn and an InputPath into the detail")
	case !role.Trusts("events.amazonaws.com", source):
		return errors.New("EventBridge may not assume the role")
	case !role.Allows(iam.Need{Action: "sns:Publish", Resource: topic}):
		return errors.New("the role may not publish to the topic")
	case e.Detail[member] == nil:
		return errors.New("the detail has no " + member)
	}
	s.journal.Add(journal.Notification{TopicARN: topic, Message: string(e.Detail[member])})
	return nil
}
