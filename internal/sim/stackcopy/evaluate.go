package stackcopy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// outside is what a template reads from its account. A value that is not there is dropped.
type outside struct {
	parameter, export func(name string) string
}

// instance is a stack with its parameters bound. It evaluates properties as far as that is possible without deploying.
type instance struct {
	stack *Stack
	// parent is nil for the root, and id is the stack's logical ID there.
	parent *instance
	id     string

	outside   outside
	bound     *template.Bound
	resources map[string]*placed
	// all has the resources of the whole tree, in the root.
	all []*placed
}

// placed is a resource whose condition holds.
type placed struct {
	in           *instance
	id, typeName string
	properties   template.Map
	// child and outputs are those of a nested stack.
	child   *instance
	outputs template.Map
	err     error
}

// evaluate lists the resources of a tree, or says why CloudFormation would refuse it.
// It leaves the constraints on parameters to checkConstraints, since a value may be about to change.
func evaluate(s *Stack, account outside) (*instance, error) {
	root := &instance{stack: s, outside: account}
	return root, root.bind(s.Parameters)
}

func (in *instance) bind(parameters map[string]string) (err error) {
	pseudo := in.stack.pseudo()
	pseudo["AWS::URLSuffix"] = template.Text("amazonaws.com")
	pseudo["AWS::NotificationARNs"] = template.List{}
	in.bound, err = template.Bind(unconstrained(in.stack.Template), parameters, template.Account{
		Pseudo:    pseudo,
		Parameter: func(name string) (string, error) { return in.outside.parameter(name), nil },
		Export:    func(name string) (string, bool) { return in.outside.export(name), true },
	})
	if err != nil {
		return err
	}
	in.resources = map[string]*placed{}
	for _, id := range slices.Sorted(maps.Keys(in.bound.Resources)) {
		if err := in.resource(id).err; err != nil {
			return fmt.Errorf("resource %s: %w", id, err)
		}
	}
	return nil
}

// unconstrained is a template whose parameters take any value.
func unconstrained(body template.Map) template.Map {
	parameters := template.Map{}
	for name := range body.Map("Parameters") {
		declaration := cloned(body.Map("Parameters").Map(name))
		delete(declaration, "AllowedValues")
		delete(declaration, "AllowedPattern")
		parameters[name] = template.Map(declaration)
	}
	body = maps.Clone(body)
	if len(parameters) > 0 {
		body["Parameters"] = parameters
	}
	return body
}

// checkConstraints refuses a value that a parameter does not allow. A parameter whose value is not
// known loses its constraints instead.
func (in *instance) checkConstraints() error {
	for _, parameter := range in.bound.Parameters {
		declaration := in.stack.parameter(parameter.Name)
		if isDropped(parameter.Value) {
			delete(declaration, "AllowedValues")
			delete(declaration, "AllowedPattern")
		}
		if err := template.CheckParameter(parameter.Value, declaration); err != nil {
			return fmt.Errorf("parameter %s of stack %s %w", parameter.Name, in.stack.Name, err)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(in.resources)) {
		if child := in.resources[id].child; child != nil {
			if err := child.checkConstraints(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *instance) root() *instance {
	if in.parent == nil {
		return in
	}
	return in.parent.root()
}

// resource evaluates one when it is first needed. Bind has refused a cycle.
func (in *instance) resource(id string) *placed {
	if r := in.resources[id]; r != nil {
		return r
	}
	declared := in.bound.Resources[id]
	r := &placed{in: in, id: id, typeName: declared.Type}
	in.resources[id] = r
	r.properties, r.err = in.bound.Evaluate(declared.Properties, in)
	if r.err == nil {
		r.properties, r.err = in.bound.ResolveDynamic(r.properties)
	}
	if child := in.stack.Nested[id]; r.err == nil && child != nil {
		r.outputs, r.err = r.nest(child)
	}
	in.root().all = append(in.root().all, r)
	return r
}

func (r *placed) nest(s *Stack) (template.Map, error) {
	parameters := map[string]string{}
	for name, value := range r.properties.Map("Parameters") {
		parameters[name] = listed(value)
	}
	r.child = &instance{stack: s, parent: r.in, id: r.id, outside: r.in.outside}
	if err := r.child.bind(parameters); err != nil {
		return nil, err
	}
	outputs, err := r.child.bound.Outputs(r.child)
	return outputs.Values, err
}

// Ref implements [template.Resolver].
func (in *instance) Ref(id string) template.Value {
	r := in.resource(id)
	if clusterType.MatchString(r.typeName) {
		return template.Text(r.cluster())
	}
	if name := cmp.Or(in.stack.Resources[id], r.properties.Text("Name")); name != "" {
		return template.Text(name)
	}
	return template.Opaque(dropped)
}

// Attribute implements [template.Resolver].
func (in *instance) Attribute(id, name string) (template.Value, error) {
	r := in.resource(id)
	var v template.Value
	switch output, isOutput := strings.CutPrefix(name, "Outputs."); {
	case isOutput:
		v = r.outputs[output]
	case isUpgrade(r.typeName) && name == "CurrentVersion":
		v = r.properties["Version"]
	case clusterType.MatchString(r.typeName) && name == "Name":
		v = in.Ref(id)
	default:
		v = r.properties[name]
	}
	if v == nil {
		return template.Opaque(dropped), nil
	}
	return v, nil
}

// Where the types that own a cluster have its name and version. Other types use ClusterName and Version.
var (
	namePaths    = [][]string{{"Name"}, {"ClusterName"}, {"Config", "name"}}
	versionPaths = [][]string{{"Version"}, {"KubernetesVersion"}, {"Config", "version"}}
)

// find gives the first of some properties that the resource has, or else the first path.
func (r *placed) find(paths [][]string) (path []string, value string) {
	for _, path := range paths {
		if text, ok := at(r.properties, path).(template.Text); ok {
			return path, string(text)
		}
	}
	return paths[0], ""
}

func at(object template.Map, path []string) template.Value {
	for _, key := range path[:len(path)-1] {
		object = object.Map(key)
	}
	return object[path[len(path)-1]]
}

// cluster names the cluster that a resource owns or belongs to.
func (r *placed) cluster() string {
	if !clusterType.MatchString(r.typeName) {
		return r.properties.Text("ClusterName")
	}
	_, declared := r.find(namePaths)
	return cmp.Or(r.in.stack.Resources[r.id], declared, dropped)
}

func (r *placed) version() string {
	_, version := r.find(versionPaths)
	return version
}

// path is the logical ID, after those of the stacks that it is nested in.
func (r *placed) path() string {
	path := r.id
	for in := r.in; in.parent != nil; in = in.parent {
		path = in.id + "/" + path
	}
	return path
}

// declared is the resource in its template, where it can be edited.
func (r *placed) declared() template.Map { return r.in.stack.resource(r.id) }

func (in *instance) filter(keep func(*placed) bool) (kept []*placed) {
	for _, r := range in.all {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (in *instance) upgrades() []*placed {
	return in.filter(func(r *placed) bool { return isUpgrade(r.typeName) })
}

func (in *instance) owners() []*placed {
	return in.filter(func(r *placed) bool { return clusterType.MatchString(r.typeName) })
}

// imageParameters lists the SSM parameters that an upgrade resource names, with {version} still in them.
func (r *placed) imageParameters() (names []string) {
	for _, group := range r.properties.Map("Nodes").Maps("Groups") {
		if name := group.Text("ImageParameter"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
