package stackcopy

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ssm"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// Change is what is to be rehearsed, in the terms of `eks-upgrade plan`.
type Change struct {
	// Cluster is the name of the captured cluster.
	Cluster string
	// Region is the cluster's. A template sees it as AWS::Region if no stack was captured.
	Region  string
	Version string
	// File holds the upgrade resource's properties, or a whole template.
	File           string
	ParametersFile string
	// Parameters override those of ParametersFile.
	Parameters map[string]string
}

// Rehearsal is the part of a scenario that concerns the stack. Play Deploy and Failing each from the start.
type Rehearsal struct {
	// Stacks, Exports, Parameters and ImageParameterPrefix go into the scenario's fields of those names.
	Stacks               []scenario.ExistingStack
	Exports, Parameters  map[string]string
	ImageParameterPrefix string
	// Deploy deploys the change, and expects success.
	Deploy scenario.Step
	// Failing deploys it with one more resource, FailingID, which comes last and fails. It expects a complete rollback.
	Failing scenario.Step
	// Version is the minor that the change asks for, or empty if that is not known.
	Version string
	// Custom means that the template uses Custom::EKSUpgrade. The rehearsal has the registry type in its place.
	Custom bool
	// Native means that no upgrade resource has the cluster, so that CloudFormation's own types do all the work.
	Native bool
	// NotShown has a sentence for each thing that the rehearsal leaves out or assumes.
	NotShown []string

	cluster string
}

// preparation works out two trees of reduced stacks: the one that is deployed, and the one that the change asks for.
type preparation struct {
	change  Change
	input   input
	running minor.Version
	// captured is nil if no stack was captured.
	captured       *Stack
	deployed, next *Stack
	// public is the simulator's own Parameter Store.
	public *ssm.Service
	notes  notes
}

// Prepare makes the rehearsal of a change to a stack, which may be nil. Running is the cluster's minor.
func Prepare(s *Stack, running string, change Change) (*Rehearsal, error) {
	p := &preparation{change: change, captured: s, public: ssm.New(ami.NewCatalog())}
	if err := p.check(running); err != nil {
		return nil, err
	}
	for _, step := range []func() error{p.readFiles, p.makeTrees, p.matchCluster, p.raiseVersion, p.settleStart} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p.rehearsal()
}

func (p *preparation) check(running string) (err error) {
	if p.change.Cluster == "" {
		return errors.New("the change names no cluster")
	}
	if p.running, err = minor.Parse(running); err != nil {
		return fmt.Errorf("the cluster's version: %w", err)
	}
	if _, err := minor.Parse(p.change.Version); err != nil && p.change.Version != "" {
		return fmt.Errorf("--version: %w", err)
	}
	if p.captured != nil {
		return p.captured.Validate()
	}
	return nil
}

func (p *preparation) readFiles() (err error) {
	p.input, err = readInput(p.change)
	return err
}

// blank is the identity of a stack that was not captured. It is named after the cluster, as many templates expect.
func (p *preparation) blank() *Stack {
	id := arn.ARN{
		Partition: "aws", Service: "cloudformation", Region: cmp.Or(p.change.Region, wire.Region), AccountID: wire.Account,
		Resource: "stack/" + p.change.Cluster + "/rehearsal",
	}
	return (&Stack{Name: p.change.Cluster, ID: id.String()}).clone()
}

// evaluate reads what the capture holds, and what the simulator has by itself.
func (p *preparation) evaluate(s *Stack) (*instance, error) {
	return p.evaluateWith(s, func(string, string) {})
}

// evaluateWith reports the exports and SSM parameters that neither has.
func (p *preparation) evaluateWith(s *Stack, missing func(kind, name string)) (*instance, error) {
	tree, err := evaluate(s, outside{
		parameter: func(name string) string {
			if value, err := p.public.Get(name); err == nil {
				return value
			}
			return lookUp(s.SSM, name, func() { missing(ssmKind, name) })
		},
		export: func(name string) string { return lookUp(s.Exports, name, func() { missing(exportKind, name) }) },
	})
	if err != nil {
		return nil, fmt.Errorf("the template cannot be deployed: %w", err)
	}
	return tree, nil
}

const (
	ssmKind    = "SSM parameter"
	exportKind = "export"
)

func lookUp(values map[string]string, name string, missing func()) string {
	value, ok := values[name]
	if !ok {
		missing()
		return droppedList
	}
	return value
}
