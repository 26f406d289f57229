package registry

import (
	"testing"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
)

// translate reads private fields of the plugin's request, which a new plugin version could rename.
func TestPropertiesArriveAsTheyWereSent(t *testing.T) {
	cursor := engine.Cursor{Run: "abc", Retrying: 12}
	req, settings := translate(handler.NewRequest("Upgrade", map[string]any{cursorKey: cursor.Encode()}, handler.RequestContext{}, nil,
		[]byte(`{"Version": 1.30}`), []byte(`{"Vesrion": "010", "Nodes": null}`), []byte(`{"TableName": "mine"}`)))

	if req.Previous.Version() != 30 || req.Desired["Vesrion"] != "010" || len(req.Desired) != 1 {
		t.Errorf("previous %v, desired %v", req.Previous, req.Desired)
	}
	if req.Cursor != cursor || settings.TableName != "mine" {
		t.Errorf("cursor %+v, settings %+v", req.Cursor, settings)
	}
}
