package sibling

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// Request is an upgrade resource's properties as far as they are known before CloudFormation calls it.
type Request struct {
	Document spec.Document
	// Omitted has what is unresolved, and so left out of Document.
	Omitted []Omission
}

// Omission is a property, or an entry of a list, that is unresolved.
type Omission struct {
	// Path is as Nodes.Groups[1].ImageId.
	Path  string
	Value template.Value
	// Group is set if the property is the image source of that entry of Nodes.Groups.
	Group string
}

func (o Omission) Error() string { return o.Path + ": " + o.Value.Unresolved.Error() }

// Required reports whether nothing can be planned without the property.
func (o Omission) Required() bool {
	return slices.Contains([]string{"Properties", "ClusterName", "Version", "Scope"}, o.Path)
}

// AwaitsCreation reports whether the property only names a resource that the stack has yet to create.
func (o Omission) AwaitsCreation() bool {
	named := o.Value.Origin.Resource
	return o.Group == "" && named != nil && named.StackID != "" && named.Deployed.PhysicalID == ""
}

// NewRequest leaves out of evaluated properties what is unresolved.
func NewRequest(properties template.Value) Request {
	r := Request{Document: spec.Document{}}
	if properties.Unresolved != nil {
		r.Omitted = []Omission{{Path: "Properties", Value: properties}}
	}
	for _, name := range properties.Names() {
		known := r.known(properties.Members[name], name, "")
		if known.Given() {
			r.Document[name] = known.Wire()
		}
	}
	return r
}

// known is a value without its unresolved parts, which it adds to Omitted.
func (r *Request) known(v template.Value, path, group string) template.Value {
	switch {
	case v.Unresolved != nil:
		r.Omitted = append(r.Omitted, Omission{Path: path, Value: v, Group: group})
		return template.Value{}
	case v.Items != nil:
		list := template.Value{Items: []template.Value{}}
		for i, item := range v.Items {
			entry := r.entry(item, path, i)
			if entry.Given() {
				list.Items = append(list.Items, entry)
			}
		}
		return list
	case v.Members != nil:
		mapping := template.Value{Members: map[string]template.Value{}}
		for _, name := range v.Names() {
			member := r.known(v.Members[name], path+"."+name, sourceOf(group, name))
			if member.Given() {
				mapping.Members[name] = member
			}
		}
		return mapping
	default:
		return v
	}
}

// entry leaves out the whole of a list's entry if any of it is unresolved. Only a group's entry
// means something with its name alone.
func (r *Request) entry(v template.Value, list string, index int) template.Value {
	path := fmt.Sprintf("%s[%d]", list, index)
	if name := v.At("Name").String(); list == "Nodes.Groups" && name != "" {
		return r.known(v, path, name)
	}
	known := r.known(v, path, "")
	if v.Err() != nil {
		return template.Value{}
	}
	return known
}

// sourceOf is the group if the property chooses its image, and otherwise empty.
func sourceOf(group, property string) string {
	switch property {
	case "LaunchTemplateVersion", "ImageId", "ImageParameter":
		return group
	default:
		return ""
	}
}
