package custom

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-lambda-go/cfn"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
)

// maxAnswer is the most that CloudFormation reads.
const maxAnswer = 4096

// errRefused is an answer that no retry will deliver: its URL has expired, or was never good.
var errRefused = errors.New("the response URL refused it")

// answer is the reply to CloudFormation.
type answer struct {
	Status     cfn.StatusType    `json:"Status"`
	Reason     string            `json:"Reason,omitempty"`
	PhysicalID string            `json:"PhysicalResourceId"`
	StackID    string            `json:"StackId"`
	RequestID  string            `json:"RequestId"`
	LogicalID  string            `json:"LogicalResourceId"`
	Data       map[string]string `json:"Data,omitempty"`
}

func newAnswer(m message, o engine.Outcome) *answer {
	a := &answer{
		Status:     cfn.StatusSuccess,
		PhysicalID: m.physicalID(),
		StackID:    m.Request.StackID,
		RequestID:  m.Request.RequestID,
		LogicalID:  m.Request.LogicalResourceID,
	}
	switch {
	case o.Failure != nil:
		a.Status = cfn.StatusFailed
		a.Reason = fmt.Sprintf("%s (%s)", o.Failure.Message, o.Failure.Code)
	case m.Request.RequestType != cfn.RequestDelete:
		a.Data = map[string]string{"CurrentVersion": o.Report.CurrentVersion.String(), "Status": string(o.Report.Status), "Message": o.Report.Message}
	}
	return a
}

// encode shortens the free text until the answer fits. Escapes can make it six times as long.
func (a answer) encode() ([]byte, error) {
	halve := func(text string) string { return strings.ToValidUTF8(text[:len(text)/2], "") }
	for {
		body, err := json.Marshal(a)
		if err != nil || len(body) <= maxAnswer || len(a.Reason)+len(a.Data["Message"]) < 2 {
			return body, err
		}
		a.Reason = halve(a.Reason)
		if a.Data != nil {
			a.Data["Message"] = halve(a.Data["Message"])
		}
	}
}

func (a answer) deliver(ctx context.Context, web *http.Client, address string) error {
	const attempts = 3
	body, err := a.encode()
	if err != nil {
		return err
	}
	for range attempts {
		err = put(ctx, web, address, body)
		if err == nil || errors.Is(err, errRefused) {
			break
		}
	}
	return err
}

// put keeps the URL out of its errors, since whoever has it can answer in our place.
func put(ctx context.Context, web *http.Client, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, address, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("%w: it is not a URL", errRefused)
	}
	response, err := web.Do(request) // The URL is signed for a request without Content-Type.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("answering CloudFormation: %w", err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusForbidden || status == http.StatusNotFound:
		return fmt.Errorf("%w with status %d", errRefused, status)
	default:
		return fmt.Errorf("answering CloudFormation: status %d", status)
	}
}
