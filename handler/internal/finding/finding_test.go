package finding_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/schema"
)

func TestEveryCodeIsDocumentedAndCanBeWaived(t *testing.T) {
	source, err := os.ReadFile("finding.go")
	page, pageErr := os.ReadFile("../../../docs/checks.md")
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if err != nil || pageErr != nil || len(codes) == 0 {
		t.Fatal(err, pageErr)
	}
	for _, code := range codes {
		if !strings.Contains(string(page), "| `"+code[1]+"` |") || !strings.Contains(schema.Resource, `"`+code[1]+`"`) {
			t.Errorf("%s is missing from docs/checks.md or from Preflight.Waive in the schema", code[1])
		}
	}
}
