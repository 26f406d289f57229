package stackcopy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/custom"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/native"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/registry"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	// FailingID is the logical ID of the resource that fails in [Rehearsal.Failing].
	FailingID = "FailureAfterTheUpgrade"
	// inertType does nothing, and has any attribute.
	inertType = "AWS::CloudFormation::WaitConditionHandle"
)

// rehearsal turns the two trees into what the simulator can play.
func (p *preparation) rehearsal() (*Rehearsal, error) {
	r := &Rehearsal{cluster: p.change.Cluster, Exports: map[string]string{}, Parameters: map[string]string{}}
	p.keepStaleValues()
	p.deployed.mapTexts(inSimulatedAccount)
	p.next.mapTexts(inSimulatedAccount)
	before, err := p.evaluateWith(p.deployed, p.makeUp(r))
	if err != nil {
		return nil, err
	}
	after, err := p.evaluateWith(p.next, p.makeUp(r))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(before.checkConstraints(), after.checkConstraints()); err != nil {
		return nil, err
	}
	if p.same(before, after) {
		return nil, errors.New("the change leaves the stack as it is, as far as its copy shows: there is nothing to rehearse")
	}
	if err := checkTypes(before, after); err != nil {
		return nil, err
	}
	p.describe(r, after)
	p.adapt(before)
	p.adapt(after)

	maps.Copy(r.Exports, p.deployed.Exports)
	for name, value := range p.deployed.SSM {
		if _, err := p.public.Get(name); err != nil {
			r.Parameters[name] = value
		}
	}
	r.Stacks = []scenario.ExistingStack{p.deployed.existing()}
	r.Deploy = p.step()
	r.Failing = p.step()
	failing := template.Map{"Type": template.Text(inertType)}
	dependOn(p.next, failing, slices.Collect(maps.Keys(after.resources)))
	r.Failing.Deploy.Patch = template.Map{"Resources": template.Map{FailingID: failing}}
	r.Failing.Fails = []pattern.Words{FailingID}
	r.Failing.Expect.Stack = "UPDATE_ROLLBACK_COMPLETE"
	r.NotShown = p.notes
	return r, nil
}

// keepStaleValues leaves in Resolved only the values that SSM has replaced since the last deploy.
// The next deploy changes those parameters, whatever else it does.
func (p *preparation) keepStaleValues() {
	current := slices.Collect(maps.Values(p.deployed.SSM))
	p.deployed.each("", func(_ string, s *Stack) {
		maps.DeleteFunc(s.Resolved, func(_, value string) bool { return slices.Contains(current, value) })
	})
}

// same reports whether CloudFormation would find nothing to update.
func (p *preparation) same(before, after *instance) bool {
	stale := false
	p.deployed.each("", func(_ string, s *Stack) { stale = stale || len(s.Resolved) > 0 })
	state := func(tree *instance) map[string]template.Map {
		properties := map[string]template.Map{}
		for _, r := range tree.all {
			properties[r.path()] = r.properties
		}
		return properties
	}
	return !stale && reflect.DeepEqual(state(before), state(after))
}

// checkTypes refuses what CloudFormation would, before adapt makes two types one.
func checkTypes(before, after *instance) error {
	types := map[string]string{}
	for _, r := range before.all {
		types[r.path()] = r.typeName
	}
	for _, r := range after.all {
		if old := types[r.path()]; old != "" && old != r.typeName {
			return fmt.Errorf("resource %s changes its type from %s to %s, which CloudFormation refuses: give it another logical ID", r.path(), old, r.typeName)
		}
	}
	return nil
}

// makeUp gives the scenario a value for an export or SSM parameter that the capture lacks.
func (p *preparation) makeUp(r *Rehearsal) func(kind, name string) {
	return func(kind, name string) {
		values := r.Parameters
		if kind == exportKind {
			values = r.Exports
		}
		values[name] = droppedList
		p.notes.add("The capture does not hold the %s %s, so what uses it gets a made-up value.", kind, name)
	}
}

// describe says what the change asks for.
func (p *preparation) describe(r *Rehearsal, after *instance) {
	movers := p.movers(after)
	var highest minor.Version
	var imageParameters []string
	for _, mover := range movers {
		if version, err := minor.Parse(mover.version()); err == nil && version > highest {
			highest = version
			r.Version = version.String()
		}
		r.Custom = r.Custom || mover.typeName == custom.TypeName
		r.Native = !isUpgrade(mover.typeName)
		imageParameters = append(imageParameters, mover.imageParameters()...)
	}
	if r.Custom {
		p.notes.add("The registry type stands in for %s, so the limit of one hour on each custom resource is not rehearsed.", custom.TypeName)
	}
	if r.Native {
		p.notes.add("No upgrade resource has the cluster, so a rollback asks EKS for the previous minor, " +
			"which the simulator grants unless a node group or an add-on has moved on. Do not count on that.")
	}
	r.ImageParameterPrefix = commonFolder(imageParameters)
	if r.ImageParameterPrefix != "" {
		p.notes.add("The handler is taken to be allowed to read the SSM parameters under %s.", r.ImageParameterPrefix)
	}
	for _, owner := range p.ofCluster(after.owners()) {
		if !slices.Contains(native.ClusterTypes(), owner.typeName) {
			p.notes.add("Resource %s is of the type %s, which is not simulated: a change of it does nothing to the cluster.", owner.path(), owner.typeName)
		}
	}
}

// commonFolder is the longest path above all of the account's own parameters, or empty.
func commonFolder(names []string) (folder string) {
	for _, name := range names {
		if strings.HasPrefix(name, "/aws/service/") || !strings.HasPrefix(name, "/") {
			continue
		}
		if folder == "" {
			fixed, _, _ := strings.Cut(name, "{version}")
			folder = path.Dir(fixed)
		}
		for folder != "/" && !strings.HasPrefix(name, folder+"/") {
			folder = path.Dir(folder)
		}
	}
	return strings.TrimSuffix(folder, "/")
}

// adapt gives each resource a form that the simulator runs.
func (p *preparation) adapt(tree *instance) {
	for _, r := range tree.upgrades() {
		if r.cluster() != p.change.Cluster {
			r.declared()["Type"] = template.Text(inertType)
			put(r.declared(), template.Text(r.version()), "Properties", "CurrentVersion")
			p.notes.add("Resource %s upgrades another cluster, and is not rehearsed.", r.path())
		}
	}
	tree.stack.each("", func(_ string, s *Stack) {
		for id := range s.Template.Map("Resources") {
			s.adaptResource(id)
		}
	})
}

func (s *Stack) adaptResource(id string) {
	resource := s.resource(id)
	switch resourceType := resource.Text("Type"); {
	case isUpgrade(resourceType):
		resource["Type"] = template.Text(registry.TypeName)
	case s.Nested[id] != nil:
	case resourceType == nestedType || new(native.Types).Provider(resourceType) == nil:
		resource["Type"] = template.Text(inertType)
	case resourceType == accessEntryType && resource.Map("Properties")["PrincipalArn"] == nil:
		// It must not be the handler's, whose access does not come from the stack.
		put(resource, template.Text("arn:aws:iam::"+wire.Account+":role/principal-of-"+id), "Properties", "PrincipalArn")
	}
}

// arnStart matches an ARN up to its resource. In Fn::Sub, a field may have variables.
var arnStart = regexp.MustCompile(strings.ReplaceAll(`arn:FIELD:([a-z0-9-]+):(FIELD):(FIELD):`, "FIELD", `(?:\$\{[^}]*\}|[a-z0-9-])*`))

// inSimulatedAccount moves the ARNs in a text to the simulator's partition, region and account. A name
// that has the region or the account in it stays, since what it names keeps that name in a copy.
func inSimulatedAccount(text string) string {
	return arnStart.ReplaceAllStringFunc(text, func(start string) string {
		fields := arnStart.FindStringSubmatch(start)
		service, region, account := fields[1], fields[2], fields[3]
		if region != "" {
			region = wire.Region
		}
		if account != "" && account != "aws" {
			account = wire.Account
		}
		return fmt.Sprintf("arn:aws:%s:%s:%s:", service, region, account)
	})
}

func (s *Stack) existing() scenario.ExistingStack {
	out := scenario.ExistingStack{Name: s.Name, Inline: s.inline(), Parameters: orNil(s.Parameters)}
	resources := map[string]string{}
	resolved := map[string]string{}
	s.each("", func(prefix string, s *Stack) {
		for id, physical := range s.Resources {
			resources[prefix+id] = physical
		}
		for id, child := range s.Nested {
			resources[prefix+id] = child.Name
		}
		for name, value := range s.Resolved {
			resolved[prefix+name] = value
		}
	})
	out.Resources = orNil(resources)
	out.Resolved = orNil(resolved)
	return out
}

func (p *preparation) step() scenario.Step {
	return scenario.Step{Stack: p.next.Name, Deploy: &scenario.Deployment{Inline: p.next.inline(), Parameters: orNil(p.next.Parameters)}}
}

// inline names each nested template by its content, so that a TemplateURL changes only if that does.
func (s *Stack) inline() scenario.Inline {
	nested := map[string]template.Map{}
	body := s.clone().withURLs(nested)
	return scenario.Inline{Body: body, NestedBodies: orNil(nested)}
}

func (s *Stack) withURLs(nested map[string]template.Map) template.Map {
	for id, child := range s.Nested {
		body := child.withURLs(nested)
		url := fmt.Sprintf("nested-%.8x.json", sha256.Sum256([]byte(template.Format(body))))
		nested[url] = body
		put(s.resource(id), template.Text(url), "Properties", "TemplateURL")
	}
	return s.Template
}

// orNil gives an empty map as it comes back from a file.
func orNil[V any](values map[string]V) map[string]V {
	if len(values) == 0 {
		return nil
	}
	return cloned(values)
}
