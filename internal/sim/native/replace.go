package native

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// differ reports whether any of the properties changed. A dot leads to a member.
func differ(previous, desired template.Map, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		outer, inner, nested := strings.Cut(path, ".")
		if nested {
			return differ(previous.Map(outer), desired.Map(outer), inner)
		}
		return !template.Equal(previous[outer], desired[outer])
	})
}

// checkReplacement refuses a replacement that would get the ID of the resource that it replaces.
func checkReplacement(r *request, id string) error {
	if r.Replacing == id {
		return fmt.Errorf("CloudFormation cannot update a stack when a custom-named resource requires replacing. Rename %s and update the stack again", id)
	}
	return nil
}
