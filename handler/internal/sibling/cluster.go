package sibling

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// membership is whether a resource concerns the cluster. With a doubt, it may.
type membership struct {
	ours  bool
	doubt error
}

// ownerType matches AWS::EKS::Cluster, AWSQS::EKS::Cluster, CDK's Custom::AWSCDK-EKS-Cluster, and their like.
var ownerType = regexp.MustCompile(`(?i)eks\W*cluster$`)

// Where such types have their settings.
var (
	namePaths           = [][]string{{"Name"}, {"ClusterName"}, {"Config", "name"}}
	versionPaths        = [][]string{{"Version"}, {"KubernetesVersion"}, {"Config", "version"}}
	authenticationPaths = [][]string{{"AccessConfig", "AuthenticationMode"}, {"Config", "accessConfig", "authenticationMode"}}
)

// findNames finds what the template calls the cluster. With --cluster, that can differ from the real name.
// The resources that have the same ClusterName as Self then concern the cluster too.
func (r *reader) findNames() {
	r.names = []string{r.Cluster}
	declared := slices.ContainsFunc(r.Tree.Resources, func(owner *template.Resource) bool {
		return ownerType.MatchString(owner.Type) && clusterName(owner).String() == r.Cluster
	})
	if r.Self != nil && !declared {
		r.names = append(r.names, r.Self.Resolve(r.Self.Property("ClusterName")).String())
	}
}

func (r *reader) isCluster(name string) bool { return name != "" && slices.Contains(r.names, name) }

// findOwners decides which of the stack's clusters is ours.
func (r *reader) findOwners() {
	r.owners = map[*template.Resource]membership{}
	var unknown []*template.Resource
	found := false
	for _, declared := range r.Tree.Resources {
		if !ownerType.MatchString(declared.Type) {
			continue
		}
		name := clusterName(declared)
		switch {
		case name.Unresolved == nil:
			ours := r.isCluster(name.String())
			r.owners[declared] = membership{ours: ours}
			found = found || ours
		case r.Tree.Deployed(): // It does not exist yet, and ours does.
			r.owners[declared] = membership{}
		default:
			r.owners[declared] = membership{ours: true, doubt: name.Unresolved}
			unknown = append(unknown, declared)
		}
	}
	for _, declared := range unknown {
		if found {
			r.owners[declared] = membership{}
		} else if len(r.owners) == 1 {
			r.owners[declared] = membership{ours: true}
		}
	}
}

func clusterName(declared *template.Resource) template.Value {
	for _, path := range namePaths {
		if name := declared.Resolve(declared.Property(path...)); name.String() != "" {
			return name
		}
	}
	return declared.Name()
}

// member decides by a resource's ClusterName, or else by the cluster in its physical ID.
func (r *reader) member(declared *template.Resource) membership {
	name := declared.Resolve(declared.Property("ClusterName"))
	if owner, declaredHere := r.owners[name.Origin.Resource]; declaredHere {
		return owner
	}
	if name.Unresolved == nil {
		return membership{ours: r.isCluster(name.String())}
	}
	parts := strings.FieldsFunc(declared.Deployed.PhysicalID, func(c rune) bool { return c == '/' || c == '|' })
	if len(parts) > 1 {
		return membership{ours: slices.Contains(parts, r.Cluster)}
	}
	return membership{ours: true, doubt: name.Unresolved}
}

// elsewhere reports whether a resource concerns another cluster, and notes that it is not judged.
func (r *reader) elsewhere(declared *template.Resource, member membership) bool {
	if !member.ours {
		r.operation.Elsewhere = append(r.operation.Elsewhere, declared.ID)
	}
	return !member.ours
}

func (r *reader) cluster(declared *template.Resource) {
	owner, isOwner := r.owners[declared]
	if !isOwner || r.elsewhere(declared, owner) {
		return
	}
	c := Cluster{Resource: r.resource(declared, owner.doubt)}
	c.Version = r.firstSetting(c.Resource, versionPaths)
	c.AuthenticationMode = r.firstSetting(c.Resource, authenticationPaths)
	knownType := slices.Contains([]string{"AWS::EKS::Cluster", "AWSQS::EKS::Cluster"}, declared.Type)
	if !knownType && !c.Version.Given() {
		r.gap("resource "+declared.ID, fmt.Sprintf("its type %.100s may own the cluster, and has no property that is known to be a version", declared.Type),
			"check yourself that its version does not change")
	}
	r.operation.Clusters = append(r.operation.Clusters, c)
}

// firstSetting reads the first of some properties that is or was given.
func (r *reader) firstSetting(resource Resource, paths [][]string) Setting {
	for _, path := range paths[1:] {
		if resource.Property(path[0]).Given() && !resource.Property(paths[0]...).Given() {
			return r.setting(resource, path...)
		}
	}
	return r.setting(resource, paths[0]...)
}

func (r *reader) addon(declared *template.Resource) {
	member := r.member(declared)
	if r.elsewhere(declared, member) {
		return
	}
	a := Addon{Resource: r.resource(declared, member.doubt)}
	name := declared.Resolve(declared.Property("AddonName"))
	_, physical, _ := strings.Cut(declared.Deployed.PhysicalID, "|")
	a.Name = name.String()
	if a.Name == "" {
		a.Name = physical
	}
	if a.Name == "" {
		if name.Unresolved != nil && declared.Property("AddonVersion").Given() {
			r.gap("resource "+declared.ID, "its AddonName is not known: "+name.Unresolved.Error(), "give that value, or check its AddonVersion yourself")
		}
		return
	}
	if !r.Tree.Deployed() && !slices.Contains(r.Addons, a.Name) {
		a.New = true
	}
	a.Version = r.setting(a.Resource, "AddonVersion")
	a.Configuration = r.setting(a.Resource, "ConfigurationValues")
	r.operation.Addons = append(r.operation.Addons, a)
}
