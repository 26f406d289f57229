package cloudformation

import (
	"time"

	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// Protocol implements [wire.Service].
func (*Service) Protocol() wire.Protocol { return wire.Query }

// Prepare implements [wire.Service].
func (c *Service) Prepare(r *wire.Request) (*wire.Operation, error) {
	run := map[string]func(*Stack, *wire.Request) (any, error){
		"DescribeStacks": (*Stack).describe, "DescribeStackResource": (*Stack).describeResource,
	}[r.Action]
	name := r.Values.Get("StackName")
	if run == nil || name == "" {
		return nil, wire.NotSimulated("this cloudformation:" + r.Action)
	}
	op := &wire.Operation{Action: r.Action, Resource: wire.ARN("cloudformation", "stack/"+name+"/*"), Target: name}
	if s := c.Stack(name); s != nil {
		op.Resource, op.Target = s.ID, s.Name
	}
	op.Run = func() (any, error) {
		s := c.Stack(name)
		if s == nil {
			return nil, wire.Refuse("ValidationError", "Stack with id %s does not exist", name)
		}
		return run(s, r)
	}
	return op, nil
}

func (s *Stack) describe(*wire.Request) (any, error) {
	type stackXML struct {
		StackID         string `xml:"StackId"`
		StackName       string
		StackStatus     string
		CreationTime    time.Time
		LastUpdatedTime *time.Time
		ParentID        string `xml:"ParentId,omitempty"`
		RootID          string `xml:"RootId,omitempty"`
	}
	out := stackXML{StackID: s.ID, StackName: s.Name, StackStatus: s.Status, CreationTime: s.created}
	if !s.updated.IsZero() {
		out.LastUpdatedTime = new(s.updated)
	}
	if s.parent != nil {
		out.ParentID, out.RootID = s.parent.ID, s.root().ID
	}
	return struct {
		Stack stackXML `xml:"Stacks>member"`
	}{out}, nil
}

type resourceXML struct {
	LogicalID            string `xml:"LogicalResourceId"`
	PhysicalID           string `xml:"PhysicalResourceId,omitempty"`
	ResourceType         string
	ResourceStatus       string
	LastUpdatedTimestamp time.Time
}

func (r *resource) describe() resourceXML {
	return resourceXML{r.logicalID, r.ID, r.declared.Type, r.status, r.changed}
}

func (s *Stack) describeResource(r *wire.Request) (any, error) {
	id := r.Values.Get("LogicalResourceId")
	if s.resources[id] == nil {
		return nil, wire.Refuse("ValidationError", "Resource %s does not exist for stack %s", id, s.ID)
	}
	return struct{ StackResourceDetail resourceXML }{s.resources[id].describe()}, nil
}
