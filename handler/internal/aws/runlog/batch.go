package runlog

import (
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
)

// The limits of PutLogEvents.
const (
	// eventOverhead is added to the size of each event.
	eventOverhead  = 26
	maxBatchBytes  = 1 << 20
	maxBatchEvents = 10_000
	maxBatchSpan   = 24 * time.Hour
	// maxMessage takes the documented "1 MB" for one event in its smaller meaning.
	maxMessage = 1_000_000 - eventOverhead
)

// messages splits a line, between characters, into parts that each fit an event. An empty line has none.
func messages(line string) []string {
	var parts []string
	for len(line) > maxMessage {
		end := maxMessage
		for end > maxMessage-utf8.UTFMax && !utf8.RuneStart(line[end]) {
			end--
		}
		parts = append(parts, line[:end])
		line = line[end:]
	}
	if line != "" {
		parts = append(parts, line)
	}
	return parts
}

// batches splits events, in order, into batches that are within the limits.
func batches(events []types.InputLogEvent) [][]types.InputLogEvent {
	var all [][]types.InputLogEvent
	for len(events) > 0 {
		n := batchLength(events)
		all = append(all, events[:n])
		events = events[n:]
	}
	return all
}

// batchLength is how many of the events go into the first batch. One always does.
func batchLength(events []types.InputLogEvent) int {
	size := 0
	for i, event := range events {
		size += len(*event.Message) + eventOverhead
		span := time.Duration(*event.Timestamp-*events[0].Timestamp) * time.Millisecond
		if i == maxBatchEvents || size > maxBatchBytes || span > maxBatchSpan {
			return i
		}
	}
	return len(events)
}
