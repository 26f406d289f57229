package cluster

import (
	"path"
	"strings"
)

// SameRole compares IAM roles by name, which is unique in an account. aws-auth leaves out a role's path.
func SameRole(a, b string) bool { return a != "" && strings.EqualFold(path.Base(a), path.Base(b)) }
