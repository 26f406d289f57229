package spec_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func FuzzProperties(f *testing.F) {
	f.Add(`{"ClusterName":"shop","Version":1.30}`)
	f.Add(`{"ClusterName":"a","Version":" v1.33.2","Nodes":{"Surge":"10%","Groups":[{"Name":"a/b","ImageId":null}],"BlueGreen":[{"Old":"a","New":"b"}]},"Fleet":{"Name":"x"}}`)
	f.Add(`{"Nodes":[],"Addons":{"Overrides":[null,1,{"Name":{}}]},"TimeoutMinutes":"010"}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, _ := spec.Decode([]byte(text))
		p, err := spec.Parse(doc)
		if err != nil {
			if err.Error() == "" {
				t.Error("it is refused without a reason")
			}
			return
		}
		// What is valid is stored, and must then mean the same and ask for nothing.
		var stored spec.Document
		data, err := json.Marshal(doc)
		if err != nil || json.Unmarshal(data, &stored) != nil {
			t.Fatal("it cannot be stored: ", err)
		}
		if again, err := spec.Parse(stored); err != nil || !reflect.DeepEqual(p, again) || !spec.Changes(p, again).None() {
			t.Errorf("%+v came back as %+v (%v)", p, again, err)
		}
		if p.Version != doc.Version() || p.Identifier != doc.Identifier() || p.Nodes.Surge.Of(10) < 0 {
			t.Errorf("%+v is not what %v says", p, doc)
		}
	})
}
