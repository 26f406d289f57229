package preflight

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
)

func TestEachWithdrawnRefusalNamesItsCausesOnce(t *testing.T) {
	var found finding.List
	for _, object := range []string{"resource C", "resource D"} {
		found.Add(finding.StackChangesVersion, finding.Blocker, object, "it moves", "")
	}
	c := siblingCheck{found: &found, irreversible: []string{"B", "A", "B"}}
	c.withdrawRefusals()
	for _, f := range found {
		if f.Severity != finding.Warning || !strings.HasSuffix(f.Problem, "because of A, B") {
			t.Errorf("%s: %s", f.Severity, f.Problem)
		}
	}
}
