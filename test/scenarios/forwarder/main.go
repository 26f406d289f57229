// Command forwarder is the obvious handler: it hands Version to EKS and waits. Tests run it to
// show that the simulator has the deadlock.
package main

import (
	"context"
	"log"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

type request struct {
	Action          string
	CallbackContext struct{ Update string }
	RequestData     struct {
		CallerCredentials  struct{ AccessKeyID, SecretAccessKey, SessionToken string }
		ResourceProperties model
	}
}

type model struct{ ClusterName, Scope, Version, CurrentVersion, Status, Message string }

type reply struct {
	Status, ErrorCode, Message string
	ResourceModel              model
	CallbackContext            struct{ Update string }
	CallbackDelaySeconds       int
}

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(func(ctx context.Context, r request) (reply, error) {
		keys := r.RequestData.CallerCredentials
		cfg.Credentials = credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
		out, err := forward(ctx, eks.NewFromConfig(cfg), r)
		if err != nil {
			out = reply{Status: "FAILED", ErrorCode: "GeneralServiceException", Message: err.Error()}
		}
		return out, nil
	})
}

func forward(ctx context.Context, client *eks.Client, r request) (reply, error) {
	m := r.RequestData.ResourceProperties
	m.Scope, m.CurrentVersion, m.Status, m.Message = "All", "unknown", "Unknown", "Forwarded."
	out := reply{Status: "IN_PROGRESS", ResourceModel: m, CallbackContext: r.CallbackContext, CallbackDelaySeconds: 120}
	switch {
	case r.Action != "UPDATE":
		out.Status = "SUCCESS"
	case r.CallbackContext.Update == "":
		started, err := client.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: &m.ClusterName, Version: &m.Version})
		if err != nil {
			return out, err
		}
		out.CallbackContext.Update = *started.Update.Id
	default:
		seen, err := client.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &m.ClusterName, UpdateId: &r.CallbackContext.Update})
		if err != nil {
			return out, err
		}
		if seen.Update.Status == types.UpdateStatusSuccessful {
			out.Status = "SUCCESS"
		}
	}
	return out, nil
}
