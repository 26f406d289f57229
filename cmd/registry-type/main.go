// Command registry-type is the handler of the CloudFormation resource type Community::EKS::Upgrade.
//
// It is written by hand: the main that `cfn generate` writes fails on previous properties
// that it cannot decode, and a rollback must succeed even then.
package main

import (
	"context"
	"log"
	"os"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/eks-upgrade/eks-upgrade/handler/registry"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	cfn.Start(registry.Handler{AWS: cfg, Echo: os.Stderr})
}
