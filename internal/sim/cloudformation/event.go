package cloudformation

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const eventsPerPage = 20

type eventXML struct {
	EventID              string `xml:"EventId"`
	StackID              string `xml:"StackId"`
	StackName            string
	Timestamp            time.Time
	LogicalID            string `xml:"LogicalResourceId"`
	PhysicalID           string `xml:"PhysicalResourceId"`
	ResourceType         string
	ResourceStatus       string
	ResourceStatusReason string `xml:",omitempty"`
	ResourceProperties   string `xml:",omitempty"`
}

func (s *Stack) setStatus(status, reason string) {
	s.Status = status
	s.record(eventXML{LogicalID: s.Name, PhysicalID: s.ID, ResourceType: nestedType, ResourceStatus: status, ResourceStatusReason: reason})
	s.service.Journal.Add(journal.Event{Stack: s.Name, Nested: s.parent != nil, Status: status, Reason: reason})
}

func (s *Stack) announce(r *resource, status, reason string) {
	r.status = status
	r.changed = s.service.Clock.Now()
	event := eventXML{LogicalID: r.logicalID, PhysicalID: r.ID, ResourceType: r.declared.Type, ResourceStatus: status, ResourceStatusReason: reason}
	if len(r.shown) > 0 && !s.service.Unsure[unsure.EventsLackProperties] {
		event.ResourceProperties = template.Format(r.shown)
	}
	s.record(event)
	s.service.Journal.Add(journal.Event{Stack: s.Name, Nested: s.parent != nil, Resource: r.logicalID, Status: status, Reason: reason})
}

func (s *Stack) record(event eventXML) {
	event.EventID = fmt.Sprintf("%s-%s-%d", event.LogicalID, event.ResourceStatus, len(s.events))
	event.StackID = s.ID
	event.StackName = s.Name
	event.Timestamp = s.service.Clock.Now()
	s.events = append(s.events, event)
}

// describeEvents counts its token from the oldest event, so that new events do not shift later pages.
func (s *Stack) describeEvents(r *wire.Request) (any, error) {
	end := len(s.events)
	if token := r.Values.Get("NextToken"); token != "" {
		n, err := strconv.Atoi(token)
		if err != nil || n < 0 || n > end {
			return nil, wire.Refuse("ValidationError", "Invalid NextToken")
		}
		end = n
	}
	start := max(0, end-eventsPerPage)
	var out struct {
		Events    []eventXML `xml:"StackEvents>member"`
		NextToken string     `xml:",omitempty"`
	}
	out.Events = slices.Clone(s.events[start:end])
	slices.Reverse(out.Events)
	if start > 0 {
		out.NextToken = strconv.Itoa(start)
	}
	return out, nil
}
