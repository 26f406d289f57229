// Package world puts the simulated services together as one AWS account on loopback, and installs
// the handler in it from the shipped provider template.
package world

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	shipped "github.com/eks-upgrade/eks-upgrade/template"
	"github.com/eks-upgrade/eks-upgrade/test/internal/ami"
	"github.com/eks-upgrade/eks-upgrade/test/internal/clock"
	"github.com/eks-upgrade/eks-upgrade/test/internal/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/test/internal/dynamodb"
	"github.com/eks-upgrade/eks-upgrade/test/internal/ec2"
	"github.com/eks-upgrade/eks-upgrade/test/internal/eks"
	"github.com/eks-upgrade/eks-upgrade/test/internal/gateway"
	"github.com/eks-upgrade/eks-upgrade/test/internal/iam"
	"github.com/eks-upgrade/eks-upgrade/test/internal/invoke"
	"github.com/eks-upgrade/eks-upgrade/test/internal/journal"
	"github.com/eks-upgrade/eks-upgrade/test/internal/lambda"
	"github.com/eks-upgrade/eks-upgrade/test/internal/logs"
	"github.com/eks-upgrade/eks-upgrade/test/internal/native"
	"github.com/eks-upgrade/eks-upgrade/test/internal/registry"
	"github.com/eks-upgrade/eks-upgrade/test/internal/ssm"
	"github.com/eks-upgrade/eks-upgrade/test/internal/sts"
	"github.com/eks-upgrade/eks-upgrade/test/internal/template"
	"github.com/eks-upgrade/eks-upgrade/test/internal/unsure"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
)

// pages is small, so that a caller which reads only the first page is found out.
const pages wire.PageSize = 4

// Config says what runs in a world.
type Config struct {
	// Handler is the path of the registry type's binary.
	Handler string
	Unsure  unsure.Settings
}

// World is one account and region.
type World struct {
	*native.Types
	Clock    *clock.Clock
	Journal  *journal.Journal
	Gateway  *gateway.Gateway
	Images   *ami.Catalog
	Stacks   *cloudformation.Service
	Runner   *invoke.Runner
	Registry *registry.Provider
	// Endpoint is the URL of every service.
	Endpoint string

	server *httptest.Server
}

// New starts a world. Its clock stands on a fixed day, on which EKS offers 1.30 to 1.35.
func New(config Config) (*World, error) {
	c, j := clock.New(time.Date(2026, time.June, 1, 9, 0, 0, 0, time.UTC)), &journal.Journal{}
	w := &World{Clock: c, Journal: j, Gateway: gateway.New(c, j), Images: ami.NewCatalog()}
	w.Types = &native.Types{
		EC2: ec2.New(c, j, pages), SSM: ssm.New(w.Images), DynamoDB: dynamodb.New(c, pages), Logs: logs.New(c, j),
		Unsure: config.Unsure, Roles: map[string]*iam.Role{},
		Register: func(_ string, role *iam.Role) { w.Registry.Role = role },
	}
	w.EKS = eks.New(eks.Config{Clock: c, Journal: j, EC2: w.EC2, Images: w.Images, Unsure: config.Unsure, Pages: pages})
	w.Stacks = &cloudformation.Service{Clock: c, Journal: j, Unsure: config.Unsure, Provider: w.provider, Templates: map[string]template.Map{}}
	w.Runner = &invoke.Runner{Clock: c, Journal: j, Gateway: w.Gateway, Snapshot: w.Snapshot}

	mux := http.NewServeMux()
	mux.Handle("/", w.Gateway)
	mux.HandleFunc("POST /2015-03-31/functions/TypeFunction/invocations", w.typeFunction)
	w.server = httptest.NewServer(mux)
	w.Endpoint = w.server.URL
	w.Registry = &registry.Provider{
		Runner: w.Runner, Unsure: config.Unsure,
		Function: &lambda.Function{Path: config.Handler, Env: lambda.Environment(w.Endpoint, wire.Region)},
	}
	if err := w.install(); err != nil {
		w.Close()
		return nil, fmt.Errorf("installing template/provider.yaml: %w", err)
	}
	for name, service := range map[string]wire.Service{
		"eks": w.EKS, "ec2": w.EC2, "ssm": w.SSM, "dynamodb": w.DynamoDB, "logs": w.Logs, "cloudformation": w.Stacks,
		"sts":    &sts.Service{Clock: c, Gateway: w.Gateway, Role: w.Registry.Role},
		"lambda": functions{},
	} {
		w.Gateway.Route(name, service)
	}
	return w, nil
}

// Shipped reads one of the project's templates, such as "examples/cluster.yaml".
func Shipped(name string) (template.Map, error) {
	source, err := shipped.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return template.Parse(source)
}

func (w *World) install() error {
	body, err := Shipped("provider.yaml")
	if err != nil {
		return err
	}
	return w.Run(func(p *clock.Process) error {
		stack, err := w.Stacks.Deploy(p, "eks-upgrade-provider", cloudformation.Input{
			Template: body, Parameters: map[string]string{"HandlerPackage": "s3://simulated/handler.zip"},
		})
		if err == nil && stack.Status != "CREATE_COMPLETE" {
			return fmt.Errorf("the stack is %s: %v", stack.Status, journal.All[journal.Event](w.Journal.Entries))
		}
		return err
	})
}

// Run moves time until body returns.
func (w *World) Run(body func(*clock.Process) error) (err error) {
	stuck := w.Clock.Run(func(p *clock.Process) { err = body(p) })
	return errors.Join(err, stuck)
}

func (w *World) provider(resourceType string) cloudformation.Provider {
	if resourceType == registry.TypeName && w.Registry.Role != nil {
		return w.Registry
	}
	return w.Provider(resourceType)
}

// Snapshot is the truth about a cluster, or nil if there is none of that name.
func (w *World) Snapshot(name string) *journal.Cluster {
	c, err := w.EKS.Cluster(name)
	if err != nil {
		return nil
	}
	return c.Snapshot()
}

// User admits an administrator, and returns an environment in which a program acts as that one.
func (w *World) User() []string {
	session := iam.Administrator().Assume(time.Time{})
	w.Clock.Do(func() { w.Gateway.Admit(&gateway.Caller{Session: session}) })
	return append(lambda.Environment(w.Endpoint, wire.Region), session.Environment()...)
}

// Close stops the handler and the endpoint.
func (w *World) Close() {
	w.Registry.Function.Close()
	w.server.Close()
}
