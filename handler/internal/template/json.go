package template

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML mends the few things that are JSON but not YAML: tabs between values, and some escapes.
func jsonAsYAML(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	data = jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil {
			return quoted
		}
		return strconv.AppendQuoteToASCII(nil, text)
	})
	return bytes.ReplaceAll(data, []byte("\t"), []byte(" "))
}
