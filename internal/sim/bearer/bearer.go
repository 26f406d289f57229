// Package bearer signs the tokens with which the Kubernetes API of an EKS cluster is called.
package bearer

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Token is good for one cluster and 15 minutes. It is a request to STS that only EKS sends.
func Token(ctx context.Context, config aws.Config, cluster string) (string, error) {
	presigner := sts.NewPresignClient(sts.New(sts.Options{Region: config.Region, Credentials: config.Credentials}))
	request, err := presigner.PresignGetCallerIdentity(ctx, nil, sts.WithPresignClientFromClientOptions(sts.WithAPIOptions(
		smithyhttp.AddHeaderValue("x-k8s-aws-id", cluster),
		smithyhttp.AddHeaderValue("X-Amz-Expires", "900"),
	)))
	if err != nil {
		return "", fmt.Errorf("signing a token for the Kubernetes API: %w", err)
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)), nil
}
