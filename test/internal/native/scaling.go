package native

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/test/internal/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/test/internal/clock"
	"github.com/eks-upgrade/eks-upgrade/test/internal/eks"
	"github.com/eks-upgrade/eks-upgrade/test/internal/template"
	"github.com/eks-upgrade/eks-upgrade/test/internal/unsure"
)

type scalingGroup struct{ *Types }

func (s scalingGroup) spec(r *request) (autoscaling.Spec, error) {
	ref := r.Desired.Map("LaunchTemplate")
	t, err := s.EC2.LaunchTemplate(ref.Text("LaunchTemplateId"), ref.Text("LaunchTemplateName"))
	if err != nil {
		return autoscaling.Spec{}, err
	}
	low := number(r.Desired, "MinSize", 0)
	return autoscaling.Spec{
		Size: new(number(r.Desired, "DesiredCapacity", low)), Min: low, Max: number(r.Desired, "MaxSize", 0),
		LaunchTemplate: t.Name, LaunchTemplateVersion: ref.Text("Version"), Subnets: r.Desired.Texts("VPCZoneIdentifier"),
		Tags: map[string]string{"aws:cloudformation:stack-id": r.Stack.ID},
	}, nil
}

func (s scalingGroup) Create(p *clock.Process, r *request) (result, error) {
	spec, err := s.spec(r)
	if err != nil {
		return result{}, err
	}
	for _, tag := range r.Desired.Maps("Tags") {
		if cluster, tagged := strings.CutPrefix(tag.Text("Key"), "kubernetes.io/cluster/"); tagged {
			_, err := s.Scaling.Create(cluster, name(r, "AutoScalingGroupName"), spec, false)
			p.Sleep(90 * time.Second)
			return result{ID: name(r, "AutoScalingGroupName")}, err
		}
	}
	return result{}, errors.New("the simulator models only groups with a cluster's tag")
}

// Update replaces no instance: UpdatePolicy is not simulated.
func (s scalingGroup) Update(_ *clock.Process, r *request) (result, error) {
	spec, err := s.spec(r)
	sent := !template.Equal(r.Desired["LaunchTemplate"], r.Previous["LaunchTemplate"]) || s.Unsure[unsure.NativeResendsVersion]
	if g := s.Scaling.Group(r.ID); err == nil && g != nil && sent {
		err = g.SetLaunch(spec)
	}
	return result{}, err
}

func (s scalingGroup) Delete(_ *clock.Process, r *request) error {
	if g := s.Scaling.Group(r.ID); g != nil {
		g.Delete()
	}
	return nil
}

func (t *Types) putAccessEntry(r *request) (result, error) {
	c, err := t.EKS.Cluster(r.Desired.Text("ClusterName"))
	if err != nil {
		return result{}, err
	}
	c.Access[r.Desired.Text("PrincipalArn")] = eks.AccessEntry{
		Type: r.Desired.Text("Type"), Username: r.Desired.Text("Username"), Groups: r.Desired.Texts("KubernetesGroups"),
		Admin: slices.ContainsFunc(r.Desired.Maps("AccessPolicies"), func(policy template.Map) bool {
			return strings.HasSuffix(policy.Text("PolicyArn"), "/AmazonEKSClusterAdminPolicy")
		}),
	}
	return result{ID: r.Desired.Text("PrincipalArn") + "|" + r.Desired.Text("ClusterName")}, nil
}

func (t *Types) deleteAccessEntry(id string) {
	principal, cluster, _ := strings.Cut(id, "|")
	if c, err := t.EKS.Cluster(cluster); err == nil {
		delete(c.Access, principal)
	}
}
