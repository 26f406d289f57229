// Package custom is CloudFormation's side of the contract with a Lambda custom resource.
package custom

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/registry"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/serverless"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	// TypeName is the type that is provided.
	TypeName = "Custom::EKSUpgrade"
	// Path is where answers are put.
	Path = "/answers/"

	maxAnswer = 4096
)

// Provider sends requests, and is the bucket that takes their answers.
type Provider struct {
	Clock     *clock.Clock
	Functions *serverless.Service
	Endpoint  string
	// Outages make the PUTs that they strike fail.
	Outages []*pattern.Rule
	// Received, if set, is told of each answer that the bucket takes.
	Received func(body []byte)

	requests map[string]*request
}

// request is one that was sent. It is the subject of every invocation that comes of it.
type request struct {
	*cloudformation.Request
	action, operation, signature string
	// waiting is false once CloudFormation has its answer, or has given up.
	waiting bool
	latest  *journal.Invocation
	answer  *answer
}

type answer struct {
	Status, Reason                                            string
	PhysicalResourceID, StackID, RequestID, LogicalResourceID string
	Data                                                      template.Map
}

func (r *request) About() journal.Invocation {
	return journal.Invocation{
		Action: r.action, Resource: r.LogicalID, Operation: r.operation, Declared: r.Desired, Previous: r.Previous, Resumes: r.Retry,
		RollingBack: r.Stack.RollingBack() && (r.waiting || r.answer == nil), Abandoned: !r.waiting, Secrets: []string{r.signature},
	}
}

func (r *request) Started(i *journal.Invocation) { r.latest = i }

// Create implements [cloudformation.Provider]. A Delete follows any failure, if need be with an ID that is made up.
func (t *Provider) Create(p *clock.Process, r *cloudformation.Request) (cloudformation.Result, error) {
	result, err := t.send(p, r, journal.Create)
	result.ID = cmp.Or(result.ID, r.Stack.Name+"-"+r.LogicalID+"-MADEUP")
	return result, err
}

// Adopt implements [cloudformation.Adopter].
func (t *Provider) Adopt(p *clock.Process, r *cloudformation.Request) (cloudformation.Adoption, error) {
	created, err := t.Create(p, registry.Holding(r))
	return cloudformation.Adoption{Result: created}, err
}

// Update implements [cloudformation.Provider].
func (t *Provider) Update(p *clock.Process, r *cloudformation.Request) (cloudformation.Result, error) {
	return t.send(p, r, journal.Update)
}

// Delete implements [cloudformation.Provider].
func (t *Provider) Delete(p *clock.Process, r *cloudformation.Request) error {
	_, err := t.send(p, r, journal.Delete)
	return err
}

func (t *Provider) send(p *clock.Process, in *cloudformation.Request, action string) (result cloudformation.Result, _ error) {
	function := t.Functions.Function(in.Desired.Text("ServiceToken"))
	if function == nil {
		return result, fmt.Errorf("invalid service token %q", in.Desired.Text("ServiceToken"))
	}
	r := &request{Request: in, action: action, operation: in.Stack.Operation(), signature: rand.Text(), waiting: true}
	if t.requests == nil {
		t.requests = map[string]*request{}
	}
	t.requests[r.signature] = r
	event := template.Map{"ResourceProperties": in.Desired}
	for name, text := range map[string]string{
		"RequestType": action[:1] + strings.ToLower(action[1:]), "ResourceType": TypeName, "StackId": in.Stack.ID,
		"LogicalResourceId": in.LogicalID, "PhysicalResourceId": in.ID, "ResponseURL": t.Endpoint + Path + "?Signature=" + r.signature,
		"RequestId": "request", // They can repeat, so here all do.
	} {
		if text != "" {
			event[name] = template.Text(text)
		}
	}
	if action == journal.Update {
		event["OldResourceProperties"] = in.Previous
	}
	t.Functions.InvokeAsync(function, []byte(template.Format(event)), r)

	seconds, _ := strconv.Atoi(in.Desired.Text("ServiceTimeout"))
	p.Within(time.Duration(cmp.Or(seconds, 3600))*time.Second, func() bool { return r.answer != nil || in.Cancelled() })
	switch r.waiting = false; {
	case r.answer == nil && in.Cancelled():
		return result, cloudformation.ErrCancelled
	case r.answer == nil:
		t.Functions.Runner.Journal.Add(journal.Unanswered{Resource: in.LogicalID})
		return result, errors.New("CloudFormation did not receive a response from your Custom Resource")
	case r.answer.Status == journal.Failed:
		return cloudformation.Result{ID: r.answer.PhysicalResourceID}, errors.New(r.answer.Reason)
	}
	return cloudformation.Result{ID: r.answer.PhysicalResourceID, Attributes: r.answer.Data}, nil
}

func (t *Provider) ServeHTTP(w http.ResponseWriter, put *http.Request) {
	body, err := io.ReadAll(put.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	status := http.StatusOK
	t.Clock.Do(func() {
		r := t.requests[put.URL.Query().Get("Signature")]
		for _, outage := range t.Outages {
			if outage.Strikes("answer") {
				status = http.StatusInternalServerError
				return
			}
		}
		if r == nil || put.Header.Get("Content-Type") != "" {
			status = http.StatusForbidden
			return
		}
		if t.Received != nil {
			t.Received(body)
		}
		r.take(body)
	})
	w.WriteHeader(status)
}

var errorCode = regexp.MustCompile(`\((\w+)\)$`)

// take keeps the first answer, and journals it in a progress event's terms.
func (r *request) take(body []byte) {
	var a answer
	err := json.Unmarshal(body, &a)
	switch {
	case err != nil || len(body) > maxAnswer || a.StackID != r.Stack.ID || a.LogicalResourceID != r.LogicalID || a.RequestID != "request":
		r.latest.Crash = fmt.Errorf("CloudFormation cannot use this answer of %d bytes: %.200s", len(body), body)
		return
	case a.PhysicalResourceID == "" || r.ID != "" && a.PhysicalResourceID != r.ID:
		r.latest.Crash = fmt.Errorf("the physical ID went from %q to %q", r.ID, a.PhysicalResourceID)
	case r.answer != nil:
		return
	}
	r.answer, r.latest.Reply = &a, &journal.Reply{Status: a.Status, Message: a.Reason}
	if match := errorCode.FindStringSubmatch(a.Reason); match != nil {
		r.latest.Reply.ErrorCode = match[1]
	}
	if _, scope, _ := strings.Cut(a.PhysicalResourceID, "|"); a.Data != nil {
		r.latest.Reply.Model = template.Map{"Scope": template.Text(scope)}
		for name, value := range a.Data {
			r.latest.Reply.Model[name] = value
		}
	}
}
