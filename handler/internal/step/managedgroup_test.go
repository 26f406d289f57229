package step

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestACustomAMIGetsOneLaunchTemplateVersion(t *testing.T) {
	f := newFixture(t).withManagedGroup()
	f.editGroup("web", func(g *cluster.ManagedGroup) {
		g.AMIType = types.AMITypesCustom
		g.Template = cluster.Template{ID: "lt-1", Version: "1"}
	})
	f.properties.Nodes.Groups = []spec.NodeGroup{{Name: "web", Source: spec.Source{ImageID: newImage}}}
	f.properties.Nodes.Force = true

	f.aws.LoseAnswer("CreateLaunchTemplateVersion")
	if _, err := f.reconcile(); !cloud.Transient(err) || len(f.aws.Updates) > 0 {
		t.Fatalf("error %v, updates %v", err, f.aws.Updates)
	}
	f.aws.Fail("UpdateNodegroupVersion", fake.ErrConflict)
	f.expect(run.ForEKS)
	f.crash()
	f.aws.Fail("UpdateNodegroupVersion", nil)
	f.expect("")

	f.same("the template's AMIs", f.aws.Templates["lt-1"], oldImage, newImage)
	if calls := f.aws.Calls("CreateLaunchTemplateVersion"); len(calls) != 2 {
		t.Errorf("%d calls to add a version, want the lost one and its repeat", len(calls))
	}
	if u := f.aws.Updates[0]; u.TemplateVersion != "2" || u.Version != "" || u.Release != "" || !u.Force {
		t.Errorf("update %+v", u)
	}
}

func TestARejectedRollNamesTheWayAround(t *testing.T) {
	for want, given := range map[string]func(*fixture){
		"Nodes.Exclude": func(*fixture) {},
		"Nodes.BlueGreen": func(f *fixture) {
			f.editGroup("web", func(g *cluster.ManagedGroup) { g.Version = 32 })
			f.properties.Version = 31
			f.record.Run.Work = spec.Work{Downgrade: true}
		},
	} {
		f := newFixture(t).withManagedGroup()
		given(f)
		if _, err := f.expectRejection("UpdateNodegroupVersion", fake.ErrRejected); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %s", err, want)
		}
	}
}
