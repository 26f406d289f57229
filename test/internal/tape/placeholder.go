package tape

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Ports and signatures differ from one simulation to the next, so a recording has placeholders for them.

const noURL = "RESPONSE_URL"

var responseURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+/answers/\?Signature=\w+`)

// RequestKeys are the table's keys for the custom resource's requests that have led to a message, in order.
// Each is a hash of the whole request, with its response URL.
func RequestKeys(w *world.World) []string {
	var keys []string
	for _, m := range journal.All[journal.Message](w.Journal.Entries) {
		var body struct{ Request json.RawMessage }
		if json.Unmarshal([]byte(m.Body), &body) != nil || body.Request == nil {
			continue
		}
		if key := fmt.Sprintf("request#%x", sha256.Sum256(body.Request)); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// tableValues gives the value of each placeholder that a table can have.
func tableValues(w *world.World) map[string]string {
	endpoint, ca := w.Kubernetes.Address("", false)
	values := map[string]string{"KUBERNETES_SERVER/": endpoint, "KUBERNETES_CA": base64.StdEncoding.EncodeToString(ca)}
	for i, key := range RequestKeys(w) {
		values[fmt.Sprintf("request#HASH_OF_REQUEST_%03d", i+1)] = key
	}
	return values
}

func exportTable(w *world.World) ([]byte, error) {
	table, err := w.DynamoDB.Export(Table)
	for placeholder, value := range tableValues(w) {
		table = bytes.ReplaceAll(table, []byte(value), []byte(placeholder))
	}
	return append(table, '\n'), err
}

func importTable(w *world.World, table []byte) error {
	for placeholder, value := range tableValues(w) {
		table = bytes.ReplaceAll(table, []byte(placeholder), []byte(value))
	}
	return w.DynamoDB.Import(Table, table)
}
