package preflight_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

var (
	errThrottled = &smithy.GenericAPIError{Code: "RequestLimitExceeded"}
	errDenied    = &smithy.GenericAPIError{Code: "UnauthorizedOperation"}
)

// ami is the ID of EKS's image for a minor.
func ami(v minor.Version) string { return fmt.Sprintf("ami-000000%d", int(v)) }

// account answers the AWS calls of the checks. It offers 1.31 to 1.37.
type account struct {
	// freeAddresses is by subnet. Each subnet is in a zone of its own.
	freeAddresses map[string]int32
	insights      []types.Insight
	// upgraded is when the control plane reached 1.32, or zero.
	upgraded time.Time
	alarms   map[string]cwtypes.StateValue
	// refreshes are those of every Auto Scaling group.
	refreshes []astypes.InstanceRefresh
	// schema is that of every add-on's configuration.
	schema string
	// userData is that of every launch template.
	userData string
	// noParameters empties SSM. Otherwise every parameter has the AMI for 1.33.
	noParameters bool
	// closedPorts leaves the nodes' security group without rules.
	closedPorts bool
	// fail has the error of an operation. It starts to apply after failAfter calls of it.
	fail      map[string]error
	failAfter int

	mu    sync.Mutex
	calls map[string]int
}

func (a *account) answer(operation string, input any) (any, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls[operation]++
	if err := a.fail[operation]; err != nil && a.calls[operation] > a.failAfter {
		return nil, err
	}
	switch in := input.(type) {
	case *eks.DescribeClusterVersionsInput:
		out := &eks.DescribeClusterVersionsOutput{}
		for v := minor.Version(31); v <= 37; v++ {
			status := types.VersionStatusStandardSupport
			if v == 31 {
				status = types.VersionStatusExtendedSupport
			}
			out.ClusterVersions = append(out.ClusterVersions, types.ClusterVersionInformation{ClusterVersion: new(v.String()), VersionStatus: status})
		}
		return out, nil
	case *eks.ListInsightsInput:
		out := &eks.ListInsightsOutput{}
		for i := range a.insights {
			out.Insights = append(out.Insights, types.InsightSummary{Id: new(strconv.Itoa(i))})
		}
		return out, nil
	case *eks.DescribeInsightInput:
		i, err := strconv.Atoi(*in.Id)
		return &eks.DescribeInsightOutput{Insight: &a.insights[i]}, err
	case *eks.ListUpdatesInput:
		if a.upgraded.IsZero() {
			return &eks.ListUpdatesOutput{}, nil
		}
		return &eks.ListUpdatesOutput{UpdateIds: []string{"upgrade"}}, nil
	case *eks.DescribeUpdateInput:
		return &eks.DescribeUpdateOutput{Update: &types.Update{
			Id: in.UpdateId, Type: types.UpdateTypeVersionUpdate, Status: types.UpdateStatusSuccessful, CreatedAt: &a.upgraded,
			Params: []types.UpdateParam{{Type: types.UpdateParamTypeVersion, Value: new("1.32")}},
		}}, nil
	case *eks.UntagResourceInput:
		return &eks.UntagResourceOutput{}, nil
	case *eks.DescribeAddonVersionsInput:
		return &eks.DescribeAddonVersionsOutput{}, nil
	case *eks.DescribeAddonConfigurationInput:
		return &eks.DescribeAddonConfigurationOutput{ConfigurationSchema: &a.schema}, nil
	case *cloudwatch.DescribeAlarmsInput:
		out := &cloudwatch.DescribeAlarmsOutput{}
		for name, state := range a.alarms {
			out.MetricAlarms = append(out.MetricAlarms, cwtypes.MetricAlarm{AlarmName: &name, StateValue: state})
		}
		return out, nil
	case *autoscaling.DescribeInstanceRefreshesInput:
		return &autoscaling.DescribeInstanceRefreshesOutput{InstanceRefreshes: a.refreshes}, nil
	case *ssm.GetParameterInput:
		if a.noParameters {
			return nil, &smithy.GenericAPIError{Code: "ParameterNotFound"}
		}
		return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Value: new(ami(33))}}, nil
	default:
		return a.answerEC2(input)
	}
}

func (a *account) answerEC2(input any) (any, error) {
	switch in := input.(type) {
	case *ec2.DescribeSubnetsInput:
		out := &ec2.DescribeSubnetsOutput{}
		for id, free := range a.freeAddresses {
			out.Subnets = append(out.Subnets, ec2types.Subnet{SubnetId: &id, AvailabilityZone: &id, AvailableIpAddressCount: &free})
		}
		return out, nil
	case *ec2.DescribeLaunchTemplateVersionsInput:
		data := &ec2types.ResponseLaunchTemplateData{
			ImageId: new(ami(32)), InstanceType: "m5.large", UserData: new(base64.StdEncoding.EncodeToString([]byte(a.userData))),
		}
		return &ec2.DescribeLaunchTemplateVersionsOutput{LaunchTemplateVersions: []ec2types.LaunchTemplateVersion{{VersionNumber: new(int64(1)), LaunchTemplateData: data}}}, nil
	case *ec2.DescribeImagesInput:
		out := &ec2.DescribeImagesOutput{}
		for _, id := range in.Filters[0].Values {
			name := "my-own-image"
			if number, fromEKS := strings.CutPrefix(id, "ami-000000"); fromEKS {
				name = "amazon-eks-node-al2023-x86_64-standard-1." + number + "-v20260101"
			}
			out.Images = append(out.Images, ec2types.Image{ImageId: &id, Name: &name, ImageOwnerAlias: new("amazon")})
		}
		return out, nil
	case *ec2.RunInstancesInput:
		return nil, &smithy.GenericAPIError{Code: "DryRunOperation"}
	case *ec2.DescribeInstancesInput:
		var reservation ec2types.Reservation
		for _, id := range in.Filters[0].Values {
			reservation.Instances = append(reservation.Instances, ec2types.Instance{InstanceId: &id, SecurityGroups: []ec2types.GroupIdentifier{{GroupId: new("sg")}}})
		}
		return &ec2.DescribeInstancesOutput{Reservations: []ec2types.Reservation{reservation}}, nil
	case *ec2.DescribeSecurityGroupsInput:
		group := ec2types.SecurityGroup{GroupId: new("sg")}
		if !a.closedPorts {
			group.IpPermissions = []ec2types.IpPermission{{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: new("sg")}}}}
			group.IpPermissionsEgress = group.IpPermissions
		}
		return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: []ec2types.SecurityGroup{group}}, nil
	default:
		return nil, fmt.Errorf("the fake has no %T", input)
	}
}

// apiServer answers Kubernetes requests in memory. It ignores namespaces and selectors,
// except that it has the endpoint slices of a service under their selector.
type apiServer struct {
	// objects has the YAML of each object, by resource.
	objects map[string][]string
	metrics string
	// readOnly denies every access review.
	readOnly bool
	// status, if set, is that of every reply.
	status int
	// denied lists the resources that may not be read.
	denied []string
	// encoded has whole replies, by resource, where YAML would be too slow.
	encoded map[string][]byte

	mu       sync.Mutex
	requests map[string]int
}

func (s *apiServer) add(resource string, objects ...string) {
	s.objects[resource] = append(s.objects[resource], objects...)
}

func (s *apiServer) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	resource := path.Base(r.URL.Path)
	s.mu.Lock()
	s.requests[resource]++
	s.mu.Unlock()
	items := "items: [" + strings.Join(s.objects[resource], ", ") + "]"
	var body string
	switch {
	case s.status != 0:
		reply.WriteHeader(s.status)
	case slices.Contains(s.denied, resource):
		reply.WriteHeader(http.StatusForbidden)
	case s.encoded[resource] != nil:
		_, err := reply.Write(s.encoded[resource])
		return reply.Result(), err
	case resource == "endpointslices" && s.objects[r.URL.Query().Get("labelSelector")] != nil:
		body = "items: [" + strings.Join(s.objects[r.URL.Query().Get("labelSelector")], ", ") + "]"
	case resource == "metrics":
		_, err := io.WriteString(reply, s.metrics)
		return reply.Result(), err
	case resource == "selfsubjectaccessreviews":
		body = fmt.Sprintf("status: {allowed: %t}", !s.readOnly)
	case strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadataList"):
		body = "{apiVersion: meta.k8s.io/v1, kind: PartialObjectMetadataList, " + items + "}"
	case resource == "ec2nodeclasses":
		body = "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClassList, " + items + "}"
	default:
		body = items
	}
	data, err := yaml.YAMLToJSON([]byte(body))
	reply.Body.Write(data)
	return reply.Result(), err
}

func (s *apiServer) client(t *testing.T) *kube.Client {
	t.Helper()
	config := &rest.Config{Host: "https://prod.invalid", Transport: s, QPS: -1}
	return &kube.Client{
		Interface: kubernetes.NewForConfigOrDie(config),
		Dynamic:   dynamic.NewForConfigOrDie(config),
		Metadata:  metadata.NewForConfigOrDie(config),
	}
}
