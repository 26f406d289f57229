package template

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
)

var dynamicReference = regexp.MustCompile(`\{\{resolve:(ssm|ssm-secure|secretsmanager):([^{}]+)\}\}`)

// ResolveDynamic replaces the dynamic references in evaluated properties. A binding reads each
// parameter once, so a rollback brings back the values that its deployment had.
func (b *Bound) ResolveDynamic(properties Map) (Map, error) {
	var failure error
	resolve := func(reference string) string {
		parts := dynamicReference.FindStringSubmatch(reference)
		service, key := parts[1], parts[2]
		if service != "ssm" {
			return fmt.Sprintf("secret-%.8x", sha256.Sum256([]byte(reference)))
		}
		if value, ok := b.dynamic[key]; ok {
			return value
		}
		value, err := b.account.Parameter(key)
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("resolving %s: %w", reference, err))
			return reference
		}
		b.dynamic[key] = value
		return value
	}
	resolved := mapScalars(properties, func(text string) string { return dynamicReference.ReplaceAllStringFunc(text, resolve) })
	return resolved.(Map), failure
}
