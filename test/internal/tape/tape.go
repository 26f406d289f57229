// Package tape records what a build writes to the simulator, and writes it again without that build.
// The simulator is deterministic, so a replay leaves the account exactly as the build left it.
// Another build can then take over.
package tape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/kubernetes"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/serverless"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Table is the name of the state table.
const Table = "eks-upgrade"

// Tape is what a build did, in order. It leaves out reads, failed calls and writes to the table.
type Tape []Entry

// Entry has a time and one of the other fields.
type Entry struct {
	At time.Time `json:"at"`
	// Invoke starts an invocation, and End ends it.
	Invoke string `json:"invoke,omitempty"`
	End    *End   `json:"end,omitempty"`
	Call   *Call  `json:"call,omitempty"`
	// Moment names a place at which the table was saved. If an invocation is under way, it dies there.
	Moment string `json:"moment,omitempty"`
	// Step goes with Moment. It is the index of the scenario's step.
	Step int `json:"step,omitempty"`
}

// End is an invocation's response, unless it was killed or failed.
type End struct {
	Response json.RawMessage `json:"response,omitempty"`
	Killed   bool            `json:"killed,omitempty"`
	Failed   bool            `json:"failed,omitempty"`
}

// Call is a request that changed something.
type Call struct {
	// Line is as in the journal. Its service is "kubernetes" or "answer" for those outside the gateway.
	Line        string     `json:"line"`
	Cluster     string     `json:"cluster,omitempty"`
	Method      string     `json:"method,omitempty"`
	Path        string     `json:"path,omitempty"`
	ContentType string     `json:"contentType,omitempty"`
	Action      string     `json:"action,omitempty"`
	Values      url.Values `json:"values,omitempty"`
	// Body is left out unless it is JSON.
	Body json.RawMessage `json:"body,omitempty"`
}

// Token is the call's idempotency token, or empty.
func (c *Call) Token() string {
	var body struct{ ClientRequestToken string }
	if json.Unmarshal(c.Body, &body) == nil && body.ClientRequestToken != "" {
		return body.ClientRequestToken
	}
	return c.Values.Get("ClientToken")
}

// From is the part of the tape that starts with a moment, or nil.
func (t Tape) From(moment string) Tape {
	for i, e := range t {
		if e.Moment == moment {
			return t[i:]
		}
	}
	return nil
}

// Encode writes one entry on each line.
func (t Tape) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, entry := range t {
		if err := encoder.Encode(entry); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// Decode reads what Encode wrote.
func Decode(data []byte) (Tape, error) {
	var t Tape
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	for {
		var entry Entry
		err := decoder.Decode(&entry)
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the tape: %w", len(t)+1, err)
		}
		t = append(t, entry)
	}
}

// services are those that the product writes to, apart from its log.
func services(w *world.World) map[string]wire.Service {
	return map[string]wire.Service{
		"eks": w.EKS, "ec2": w.EC2, "autoscaling": w.Scaling, "dynamodb": w.DynamoDB, "sqs": serverless.SQS{Service: w.Serverless},
	}
}

// server is the simulator's own API server. A world with another cannot be recorded.
func server(w *world.World) *kubernetes.Server { return w.Kubernetes.(*kubernetes.Server) }
