// Package moto_test runs the built programs against moto's EC2, Auto Scaling, SQS and DynamoDB,
// which others wrote. EKS and CloudFormation are still the simulator's, so time is real here.
package moto_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	simulated "github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	machines "github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/lambda"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// get panics on an error, which fails the test with its line.
func get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startMoto(t *testing.T) aws.Config {
	t.Parallel()
	listener := get(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_ = listener.Close()
	endpoint := "http://127.0.0.1:" + port
	server := exec.CommandContext(t.Context(), lab.Tool(t, "moto_server"), "--host", "127.0.0.1", "--port", port)
	server.Env = append(lambda.Environment(endpoint, wire.Region), "PATH=/usr/bin:/bin", "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(endpoint + "/moto-api/data.json"); err == nil {
			_ = response.Body.Close()
			break
		} else if time.Since(began) > 2*time.Minute {
			t.Fatal("moto did not start: ", err)
		}
	}
	return aws.Config{Region: wire.Region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", "")}
}

// startWorld starts now, since moto's replies tell the time too. Its cluster runs the newest minor.
func startWorld(t *testing.T, options scenario.Options, cluster string) *scenario.Player {
	options.Start = time.Now().UTC()
	p := get(get(scenario.Parse([]byte(cluster))).Start(options))
	t.Cleanup(p.Close)
	p.Clock.Speed = func(bool) float64 { return 1 }
	return p
}

// every calls f until the returned function is called.
func every(f func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			f()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func TestAGroupRollsOnMotosAutoScalingAndEC2(t *testing.T) {
	cfg, ctx := startMoto(t), t.Context()
	p := startWorld(t, scenario.Options{}, "cluster: {version: 1.35}")
	compute, scaling := ec2.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg)
	kubelets := map[string]minor.Version{}
	image := func(kubelet minor.Version) *string {
		id := get(compute.RegisterImage(ctx, &ec2.RegisterImageInput{Name: aws.String(fmt.Sprint("golden-", int(kubelet)))})).ImageId
		kubelets[*id] = kubelet
		return id
	}
	template := get(compute.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: aws.String("web"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: image(34), InstanceType: "m6i.large"},
	})).LaunchTemplate
	subnet := get(compute.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})).Subnets[0]
	get(scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: aws.String("web"), MinSize: aws.Int32(2), MaxSize: aws.Int32(2), VPCZoneIdentifier: subnet.SubnetId,
		// moto says of every instance that it came from the default version.
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: template.LaunchTemplateId, Version: aws.String("$Default")},
		Tags:           []scalingtypes.Tag{{Key: aws.String("kubernetes.io/cluster/shop"), Value: aws.String("owned"), PropagateAtLaunch: aws.Bool(true)}},
	}))

	// moto's instances join the simulated cluster, and leave it.
	joined := map[string]simulated.Node{}
	mirror := func() {
		for _, r := range get(compute.DescribeInstances(ctx, &ec2.DescribeInstancesInput{})).Reservations {
			for _, i := range r.Instances {
				n, known := joined[*i.InstanceId]
				p.Clock.Do(func() {
					switch running := i.State.Name == ec2types.InstanceStateNameRunning; {
					case running && !known:
						n = simulated.Node{Instance: &machines.Instance{ID: *i.InstanceId, Hostname: *i.InstanceId}, Cluster: "shop", Kubelet: kubelets[*i.ImageId]}
						joined[n.ID] = n
						p.Kubernetes.Join(n)
					case !running && known:
						if p.Kubernetes.Open(n) {
							t.Errorf("%s was terminated undrained", n.ID)
						}
						delete(joined, n.ID)
						p.Kubernetes.Leave(n, false)
					}
				})
			}
		}
	}
	groups := fmt.Sprintf("Nodes.Groups=[{Name: web, ImageId: %s, Surge: 2}]", *image(35))
	mirror()
	stop := every(mirror)
	cli := built.NewCLI(t, p.World)
	cli.Env = append(cli.Env, "AWS_ENDPOINT_URL_EC2="+*cfg.BaseEndpoint, "AWS_ENDPOINT_URL_AUTO_SCALING="+*cfg.BaseEndpoint)
	defer func() {
		stop()
		mirror()
		g := get(scaling.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{})).AutoScalingGroups[0]
		got := fmt.Sprint(*g.DesiredCapacity, *g.MaxSize, len(g.Tags), len(g.SuspendedProcesses), *get(compute.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{})).LaunchTemplates[0].DefaultVersionNumber)
		for _, n := range joined {
			got += " " + n.Kubelet.String()
		}
		if want := "2 2 1 0 2 1.35 1.35"; got != want {
			t.Errorf("size, maximum, tags, suspended processes, template and nodes are %q, not %q", got, want)
		}
	}()
	cli.Run(0, "apply", "-y", "-c", "shop", "--version", "1.35", "--poll", "1s", "--set", groups, "--set", "Nodes.JoinTimeoutMinutes=1")
}

func TestTheCustomResourceContinuesThroughMotosSQSAndDynamoDB(t *testing.T) {
	cfg, ctx := startMoto(t), t.Context()
	p := startWorld(t, scenario.Options{Config: world.Config{Function: built.Program(t, "cmd/custom-resource")}, FrontEnd: scenario.Custom},
		"cluster: {version: 1.35, addons: {kube-proxy: {}}}")
	tables, queues := dynamodb.NewFromConfig(cfg), sqs.NewFromConfig(cfg)
	get(tables.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: aws.String("eks-upgrade"), BillingMode: tabletypes.BillingModePayPerRequest,
		KeySchema:            []tabletypes.KeySchemaElement{{AttributeName: aws.String("pk"), KeyType: tabletypes.KeyTypeHash}},
		AttributeDefinitions: []tabletypes.AttributeDefinition{{AttributeName: aws.String("pk"), AttributeType: tabletypes.ScalarAttributeTypeS}},
	}))
	queue := get(queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: aws.String("steps"), Attributes: map[string]string{"VisibilityTimeout": "600"}})).QueueUrl
	function := p.Serverless.Function(world.ProviderStack)
	function.Env = append(function.Env, "QUEUE_URL="+*queue, "AWS_ENDPOINT_URL_SQS="+*cfg.BaseEndpoint, "AWS_ENDPOINT_URL_DYNAMODB="+*cfg.BaseEndpoint)

	// This is the event source mapping, and it delivers each message twice.
	messages := 0
	p.Clock.Do(func() {
		p.Clock.Go(func(mapping *clock.Process) {
			for ; ; mapping.Sleep(300 * time.Millisecond) {
				var received *sqs.ReceiveMessageOutput
				mapping.Await(func() { received, _ = queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue}) })
				if received == nil {
					return // The test is over.
				}
				for _, m := range received.Messages {
					messages++
					event := get(json.Marshal(events.SQSEvent{Records: []events.SQSMessage{{MessageId: *m.MessageId, Body: *m.Body}}}))
					p.Serverless.Continue(mapping, function, event)
					p.Serverless.Continue(mapping, function, event)
				}
			}
		})
	})
	err := p.Steps(get(scenario.Parse([]byte(`
steps:
  - upgrade: {Version: "1.35"}
  - upgrade: {Version: "1.35", ServiceTimeout: 180, Addons: {Version: Latest}, Fleet: {Name: prod}}
    updates: [{of: addon, takes: 8s}]
    expect: {status: Complete, changes: [addon kube-proxy v1.35.0-eksbuild.10], never: ["dynamodb:*", "sqs:*"]}`))).Steps)
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for _, item := range get(tables.Scan(ctx, &dynamodb.ScanInput{TableName: aws.String("eks-upgrade")})).Items {
		kind, _, _ := strings.Cut(item["pk"].(*tabletypes.AttributeValueMemberS).Value, "#")
		kinds = append(kinds, kind)
	}
	if slices.Sort(kinds); fmt.Sprint(kinds) != "[cluster fleet history history milestones request request]" || messages < 1 || messages > 3 {
		t.Errorf("moto has the items %v, after %d messages", kinds, messages)
	}
}
