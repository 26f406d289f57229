package stackcopy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// assign gives a property a value as a person would: through the parameter that it refers to, so that
// whatever else uses that parameter gets the value too.
func (in *instance) assign(id string, path []string, value string) {
	resource := in.stack.resource(id)
	expression := at(resource, append([]string{"Properties"}, path...))
	name := refName(expression)
	parameter := in.stack.parameter(name)
	if parameter == nil {
		// What the expression named must still come first.
		dependOn(in.stack, resource, append(resource.Texts("DependsOn"), in.bound.Resources[id].Needs...))
		put(resource, template.Text(value), append([]string{"Properties"}, path...)...)
		return
	}
	if readsSSM(parameter) {
		put(in.stack.Template, plainDeclaration(parameter), "Parameters", name)
		delete(in.stack.Resolved, name)
	}
	if in.parent == nil {
		in.stack.Parameters[name] = value
		return
	}
	in.parent.assign(in.id, []string{"Parameters", name}, value)
}

// setVersion assigns a resource's version. If a function or a dynamic reference gave it, the other
// resources of its stack that have the same expression get it too.
func (r *placed) setVersion(version string) {
	expression := r.versionExpression()
	_, err := minor.Parse(template.Format(expression))
	shared := expression != nil && err != nil && refName(expression) == "" && !isDropped(template.Format(expression))
	for _, other := range r.in.resources {
		if other == r || (shared && template.Equal(other.versionExpression(), expression)) {
			path, _ := other.find(versionPaths)
			r.in.assign(other.id, path, version)
		}
	}
}

func (r *placed) versionExpression() template.Value {
	path, _ := r.find(versionPaths)
	return at(r.declared().Map("Properties"), path)
}

// followsUpgrade reports whether a resource takes its version from an upgrade resource.
func (r *placed) followsUpgrade() bool {
	return slices.ContainsFunc(allNames(r.versionExpression()), func(name string) bool { return strings.HasSuffix(name, ".CurrentVersion") })
}

func (p *preparation) ofCluster(resources []*placed) (ours []*placed) {
	for _, r := range resources {
		if r.cluster() == p.change.Cluster {
			ours = append(ours, r)
		}
	}
	return ours
}

// movers are the resources whose version moves the cluster: its upgrade resources, or else its owner.
func (p *preparation) movers(tree *instance) []*placed {
	if upgrades := p.ofCluster(tree.upgrades()); len(upgrades) > 0 {
		return upgrades
	}
	return p.ofCluster(tree.owners())
}

// matchCluster puts the cluster's name where the template's is not known. As with `plan --cluster`,
// it also overrides the name in a template of one cluster, if no stack was captured.
func (p *preparation) matchCluster() error {
	for _, s := range []*Stack{p.deployed, p.next} {
		if s == nil {
			continue
		}
		if err := p.matchOwner(s); err != nil {
			return err
		}
		if err := p.matchMembers(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *preparation) matchOwner(s *Stack) error {
	tree, err := p.evaluate(s)
	if err != nil {
		return err
	}
	owners := tree.owners()
	if p.captured != nil || len(owners) != 1 {
		return nil
	}
	owner := owners[0]
	path, name := owner.find(namePaths)
	if name != p.change.Cluster && len(p.ofCluster(tree.upgrades())) > 0 && name != "" {
		return nil // It owns another cluster.
	}
	owner.in.stack.Resources[owner.id] = p.change.Cluster
	if name != "" && name != p.change.Cluster {
		owner.in.assign(owner.id, path, p.change.Cluster)
	}
	return nil
}

func (p *preparation) matchMembers(s *Stack) error {
	tree, err := p.evaluate(s)
	if err != nil {
		return err
	}
	var names []string
	for _, r := range tree.upgrades() {
		names = append(names, r.cluster())
	}
	slices.Sort(names)
	names = slices.Compact(names)
	renames := len(names) == 1 && names[0] != p.change.Cluster && (p.captured == nil || isDropped(names[0]))
	for _, r := range tree.all {
		if renames && !clusterType.MatchString(r.typeName) && r.cluster() == names[0] && (names[0] != "" || isUpgrade(r.typeName)) {
			r.in.assign(r.id, []string{"ClusterName"}, p.change.Cluster)
		}
	}
	return nil
}

func (p *preparation) raiseVersion() error {
	tree, err := p.evaluate(p.next)
	if err != nil {
		return err
	}
	movers := p.movers(tree)
	if len(movers) == 0 {
		return fmt.Errorf("stack %s neither upgrades nor owns cluster %s: add an upgrade resource with --file, or capture without --stack", p.next.Name, p.change.Cluster)
	}
	for _, r := range movers {
		switch {
		case r.followsUpgrade():
		case p.change.Version != "":
			r.setVersion(p.change.Version)
		case isUpgrade(r.typeName) && (r.version() == "" || isDropped(r.version())):
			return fmt.Errorf("the Version of resource %s is not known: give --version", r.path())
		}
	}
	return nil
}

// settleStart makes sure that restoring the deployed stack upgrades nothing. A template without a
// captured stack is its own deployed one, with no version above the running one.
func (p *preparation) settleStart() error {
	derived := p.deployed == nil
	if derived {
		p.deployed = p.next.clone()
		// The template need not allow the running version.
		p.deployed.each("", func(_ string, s *Stack) { s.Template = unconstrained(s.Template) })
	}
	tree, err := p.evaluate(p.deployed)
	if err != nil {
		return err
	}
	for _, r := range p.ofCluster(tree.all) {
		version, err := minor.Parse(r.version())
		ahead := version > p.running
		var lower bool
		switch {
		case r.followsUpgrade():
		case isUpgrade(r.typeName):
			lower = ahead || err != nil || derived
		case r.typeName == nodegroupType || clusterType.MatchString(r.typeName):
			lower = ahead && derived
		}
		if lower {
			r.setVersion(p.running.String())
		}
	}
	return nil
}
