package stack

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// maxEvents is how far back a stack's events are read.
const maxEvents = 3000

// History finds the properties that resources had before an operation, which its rollback would
// restore. CloudFormation shows those only in a stack's events.
type History struct {
	account *Account
	before  time.Time
	stacks  map[string]*events
}

// events is the part of one stack's events that has been read, newest first.
type events struct {
	pages *cloudformation.DescribeStackEventsPaginator
	read  int
	err   error
	// lastSuccess has each resource's last successful event from before the operation.
	lastSuccess map[string]types.StackEvent
}

// Before is the history up to the operation that began at a time.
func (a *Account) Before(operation time.Time) *History {
	return &History{account: a, before: operation, stacks: map[string]*events{}}
}

// Properties are those of the resource's last successful creation, import or update.
func (h *History) Properties(r *template.Resource) (template.Value, error) {
	e := h.stacks[r.StackID]
	if e == nil {
		e = &events{
			pages:       cloudformation.NewDescribeStackEventsPaginator(h.account.api, &cloudformation.DescribeStackEventsInput{StackName: &r.StackID}),
			lastSuccess: map[string]types.StackEvent{},
		}
		h.stacks[r.StackID] = e
	}
	for {
		event, found := e.lastSuccess[r.LogicalID]
		switch {
		case found && aws.ToString(event.ResourceProperties) == "":
			return template.Value{}, errors.New("its last stack event does not have them")
		case found:
			return template.Parse([]byte(*event.ResourceProperties))
		case e.err != nil:
			return template.Value{}, e.err
		case !e.pages.HasMorePages() || e.read >= maxEvents:
			return template.Value{}, fmt.Errorf("they are not in the stack's last %d events", e.read)
		}
		h.readPage(e)
	}
}

func (h *History) readPage(e *events) {
	page, err := e.pages.NextPage(h.account.ctx)
	if err != nil {
		e.err = h.account.explained(fmt.Errorf("reading the stack's events: %w", err))
		return
	}
	for _, event := range page.StackEvents {
		e.read++
		id := aws.ToString(event.LogicalResourceId)
		status := string(event.ResourceStatus)
		succeeded := strings.HasSuffix(status, "_COMPLETE") && !strings.HasPrefix(status, "DELETE")
		_, later := e.lastSuccess[id]
		if succeeded && !later && aws.ToTime(event.Timestamp).Before(h.before) {
			e.lastSuccess[id] = event
		}
	}
}
