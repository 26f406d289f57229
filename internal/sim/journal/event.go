package journal

import (
	"encoding/json"
	"strings"
)

// BusEvent is an event that EventBridge accepted.
type BusEvent struct {
	By                 *Invocation // nil when the sender is not the handler
	Source, DetailType string
	Resources          []string
	Detail             map[string]json.RawMessage
}

// Text is a member of the detail, or empty if that is no string.
func (e *BusEvent) Text(member string) (text string) {
	_ = json.Unmarshal(e.Detail[member], &text) // It leaves the text empty.
	return text
}

// Line is the detail type and the detail's summary after "event".
func (e *BusEvent) Line() string {
	return strings.TrimSpace("event " + e.DetailType + " " + e.Text("summary"))
}

// Notification is a message that a rule or an alarm published to an SNS topic.
type Notification struct{ TopicARN, Message string }

// Line is the topic's name and the message after "notified".
func (n Notification) Line() string {
	return "notified " + n.TopicARN[strings.LastIndex(n.TopicARN, ":")+1:] + " " + n.Message
}
