// Command kube-relay carries Kubernetes requests to one cluster's private endpoint. template/relay.yaml sets its environment.
package main

import (
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eks-upgrade/eks-upgrade/handler/relay"
)

func main() {
	handler, err := relay.New(os.Getenv("CLUSTER_ENDPOINT"), os.Getenv("CLUSTER_CA"))
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(handler)
}
