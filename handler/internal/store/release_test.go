package store_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

func TestWhatEveryReleaseStoredOpensWithNoFieldLost(t *testing.T) {
	paths, err := filepath.Glob("../../../test/scenarios/testdata/releases/*/*-table.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no releases: %v", err)
	}
	for _, path := range paths {
		var items map[string]struct{ State struct{ S string } }
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &items) != nil {
			t.Fatal(path, err)
		}
		for key, item := range items {
			decoder := json.NewDecoder(strings.NewReader(item.State.S))
			decoder.DisallowUnknownFields()
			switch kind, _, _ := strings.Cut(key, "#"); kind {
			case "cluster":
				err = decoder.Decode(run.NewState())
			case "fleet":
				err = decoder.Decode(&fleet.State{})
			}
			if err != nil {
				t.Errorf("%s, %s: %v", path, key, err)
			}
		}
	}
}
