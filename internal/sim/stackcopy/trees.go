package stackcopy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/registry"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	upgradeID = "Upgrade"
	// changed is the value of a dropped parameter that the change sets.
	changed = dropped + " changed"
)

// makeTrees sets next, and deployed unless that is to be derived from a template.
// A captured stack is reduced again, since its file may come from anyone.
func (p *preparation) makeTrees() error {
	switch {
	case p.captured != nil:
		p.deployed = reduce(p.captured)
	case !p.input.isTemplate():
		p.deployed = p.loneUpgrade()
	}
	given := cloned(p.input.parameters)
	maps.Copy(given, p.change.Parameters)
	if p.input.body == nil && len(given) == 0 && p.change.Version == "" {
		return errors.New("there is no change to rehearse: give --version, --file or --parameter")
	}

	raw, err := p.rawNext(given)
	if err != nil {
		return err
	}
	if err := checkNames(raw, given); err != nil {
		return err
	}
	var needs map[string]need
	p.next, needs = reduceWithNeeds(raw)
	if p.captured != nil && !p.input.isTemplate() {
		p.notes = append(p.notes, p.captured.NotShown...)
	}
	for _, sentence := range p.next.NotShown {
		p.notes.add("%s", sentence)
	}
	return p.alignParameters(raw, needs)
}

// loneUpgrade is a stack of one upgrade resource, at the running version.
func (p *preparation) loneUpgrade() *Stack {
	properties := template.Map{"ClusterName": template.Text(p.change.Cluster), "Version": template.Text(p.running.String())}
	if scope := p.input.body["Scope"]; scope != nil {
		properties["Scope"] = scope
	}
	s := p.blank()
	put(s.Template, template.Map{"Type": template.Text(registry.TypeName), "Properties": properties}, "Resources", upgradeID)
	return reduce(s)
}

// rawNext is the tree that the change asks for, with all that its files hold.
func (p *preparation) rawNext(given map[string]string) (*Stack, error) {
	if p.input.isTemplate() {
		return p.loadTemplate(given)
	}
	next := p.deployed.clone()
	for _, name := range next.Looped {
		if value, ok := given[name]; ok && value != next.Parameters[name] {
			return nil, fmt.Errorf("Fn::ForEach makes resources from parameter %s: to change it, give the template with --file", name)
		}
	}
	next.setParameters(given)
	if p.input.body == nil {
		return next, nil
	}
	return next, p.setProperties(next)
}

func (p *preparation) loadTemplate(given map[string]string) (*Stack, error) {
	deployed := p.blank()
	if p.captured != nil {
		deployed = p.captured
		p.notes.add("An edit in %s to a value that is not copied, such as user data, a tag or a policy, is not seen.", p.input.path)
	} else {
		p.notes.add("No stack was captured, so the template is taken as deployed at %s: of its edits only those of Version are seen, "+
			"and a group that it does not name is not matched with one that runs.", p.running)
	}
	return (&loader{notes: &p.notes}).load(p.input.body, p.input.path, deployed, given, 1)
}

// setProperties gives the stack's upgrade resource the properties of the file, or adds one that has them.
func (p *preparation) setProperties(s *Stack) error {
	tree, err := p.evaluate(s)
	if err != nil {
		return err
	}
	properties := cloned(p.input.body)
	properties["ClusterName"] = template.Text(p.change.Cluster)
	upgrades := p.ofCluster(tree.upgrades())
	if len(upgrades) == 0 {
		if s.resource(upgradeID) != nil {
			return fmt.Errorf("the stack has a resource %s that does not upgrade cluster %s: give the whole template with --file", upgradeID, p.change.Cluster)
		}
		added := template.Map{"Type": template.Text(registry.TypeName), "Properties": template.Map(properties)}
		dependOn(s, added, slices.Collect(maps.Keys(tree.resources)))
		put(s.Template, added, "Resources", upgradeID)
		return nil
	}
	// Version is set as --version sets it, so that what shares its parameter moves too.
	if p.change.Version == "" {
		p.change.Version = p.input.body.Text("Version")
	}
	for _, r := range upgrades {
		if r.properties.Text("Scope") != upgrades[0].properties.Text("Scope") {
			return fmt.Errorf("the stack has an upgrade resource for each Scope, and %s has the properties of one: give the whole template", p.input.path)
		}
		own := cloned(properties)
		for _, name := range []string{"ClusterName", "Version", "Continues"} {
			delete(own, name)
			if value := r.declared().Map("Properties")[name]; value != nil {
				own[name] = value
			}
		}
		r.declared()["Properties"] = template.Map(own)
	}
	return nil
}

func checkNames(s *Stack, given map[string]string) error {
	declared := slices.Sorted(maps.Keys(s.Template.Map("Parameters")))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case slices.Contains(declared, name):
		case len(declared) == 0:
			return fmt.Errorf("there is no parameter %.100q: parameters need a captured stack, or a template in --file, that declares them", name)
		default:
			return fmt.Errorf("the template has no parameter %.100q: it has %.500s", name, strings.Join(declared, ", "))
		}
	}
	return nil
}

// alignParameters makes a parameter differ between the two trees if the change sets it, and not
// because only one of them keeps its value.
func (p *preparation) alignParameters(raw *Stack, needs map[string]need) error {
	if p.deployed == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.next.Parameters)) {
		before, had := p.deployed.Parameters[name]
		after := p.next.Parameters[name]
		_, inFlag := p.change.Parameters[name]
		_, inFile := p.input.parameters[name]
		switch {
		case !had && raw.Parameters[name] == dropped:
			return fmt.Errorf("parameter %s has no value: give it with --parameter", name)
		case !had:
		case !isDropped(before) && raw.Parameters[name] == before && !isNoEcho(raw.parameter(name)):
			p.next.Parameters[name] = before
		case !isDropped(before):
		case inFlag && isDropped(after):
			p.next.Parameters[name] = changed
			p.notes.add("The value of parameter %s is not copied, so it is taken to change.", name)
		case inFile && !inFlag && (isDropped(after) || needs[name] == kept):
			p.deployed.Parameters[name] = after
			p.notes.add("The values of some parameters in the file are not copied, so they are taken to stay: give one that changes with --parameter.")
		case raw.Parameters[name] == dropped && needs[name] == kept:
			return fmt.Errorf("the capture does not hold the value of parameter %s, which this template needs: give it with --parameters", name)
		}
	}
	return nil
}
