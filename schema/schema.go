// Package schema holds the one definition of the resource's properties.
package schema

import _ "embed"

// Resource is the CloudFormation resource schema of Community::EKS::Upgrade.
//
//go:embed community-eks-upgrade.json
var Resource string
