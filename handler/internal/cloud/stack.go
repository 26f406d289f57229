package cloud

import "strings"

// StackName is the stack's name within its ID.
func StackName(id string) string {
	if parts := strings.Split(id, "/"); len(parts) == 3 {
		return parts[1]
	}
	return id
}
