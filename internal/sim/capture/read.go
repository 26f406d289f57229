package capture

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/stackcopy"
)

// Options say what to capture.
type Options struct {
	Cluster string
	// Stack may be empty.
	Stack string
	// Progress is told what is read next.
	Progress func(string)
}

// reader fills a capture, with calls that only read.
type reader struct {
	options Options
	config  aws.Config
	eks     *eks.Client
	ec2     *ec2.Client
	scaling *autoscaling.Client
	ssm     *ssm.Client

	capture *Capture
	cluster *ekstypes.Cluster
}

// Read captures a cluster. It fails if the cluster, its groups or its add-ons cannot be read,
// since a copy without them would upgrade too easily. Whatever else is denied goes into Unread.
func Read(ctx context.Context, config aws.Config, options Options) (*Capture, error) {
	r := &reader{
		options: options,
		config:  config,
		eks:     eks.NewFromConfig(config),
		ec2:     ec2.NewFromConfig(config),
		scaling: autoscaling.NewFromConfig(config),
		ssm:     ssm.NewFromConfig(config),
		capture: &Capture{Header: Header{Kind: kind, Format: format}},
	}
	if err := r.readStack(ctx); err != nil {
		return nil, err
	}
	for _, part := range []struct {
		what     string
		read     func(context.Context) error
		optional bool
	}{
		{what: "the cluster", read: r.readCluster},
		{what: "the versions that EKS offers", read: r.readVersions, optional: true},
		{what: "the upgrade insights", read: r.readInsights, optional: true},
		{what: "the add-ons and their catalog", read: r.readAddons},
		{what: "the managed node groups", read: r.readNodegroups},
		{what: "the Auto Scaling groups", read: r.readScalingGroups},
		{what: "the instances", read: r.readInstances},
		{what: "the launch templates", read: r.readLaunchTemplates},
		{what: "the AMIs behind SSM parameters", read: r.readAliases, optional: true},
		{what: "the AMIs", read: r.readImages},
		{what: "the names of private AMIs", read: r.readPrivateImages, optional: true},
		{what: "EKS's newest AMIs", read: r.readReleases, optional: true},
		{what: "the subnets", read: r.readSubnets},
	} {
		options.Progress(part.what)
		err := part.read(ctx)
		if part.optional && denied(err) {
			r.unread(part.what, err)
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", part.what, err)
		}
	}
	r.capture.addMissingImages()
	if err := r.readKubernetes(ctx); err != nil {
		return nil, err
	}
	r.capture.keepMeaningfulLabels()
	return r.capture, nil
}

func (r *reader) readStack(ctx context.Context) error {
	if r.options.Stack == "" {
		return nil
	}
	r.options.Progress("the stack")
	stack, unread, err := stackcopy.Read(ctx, r.config, r.options.Stack)
	r.capture.Stack = stack
	r.capture.Unread = append(r.capture.Unread, unread...)
	return err
}

// unread keeps the kind of an error only. Its text can hold an address or a person's name.
func (r *reader) unread(what string, err error) {
	why := "the API server gave no answer"
	if denied(err) {
		why = "access was denied"
	}
	r.capture.Unread = append(r.capture.Unread, fmt.Sprintf("The capture lacks %s: %s.", what, why))
}

func (r *reader) inFlux(object string, status string) {
	r.capture.Unread = append(r.capture.Unread, fmt.Sprintf("When it was captured, %s was %s. The copy has it at rest.", object, status))
}

func denied(err error) bool {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return true
	}
	response, ok := errors.AsType[interface {
		error
		HTTPStatusCode() int
	}](err)
	return hasCode(err, "AccessDeniedException") || (ok && response.HTTPStatusCode() == http.StatusForbidden)
}

func hasCode(err error, code string) bool {
	known, ok := errors.AsType[smithy.APIError](err)
	return ok && known.ErrorCode() == code
}

// serverTime is AWS's own, so that a capture's dates agree with each other.
func serverTime(out *eks.DescribeClusterOutput) time.Time {
	if at, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok {
		return at.UTC()
	}
	return time.Now().UTC().Truncate(time.Second)
}

// paginator is any of the SDK's.
type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

func eachPage[Page, Options any](ctx context.Context, pages paginator[Page, Options], use func(*Page)) error {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		use(page)
	}
	return nil
}
