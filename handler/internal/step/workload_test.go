package step

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/failure"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
)

// withWorkload has a CoreDNS that is not an EKS add-on.
func withWorkload(t *testing.T) *fixture {
	f := newFixture(t, fake.Component(cluster.CoreDNS, oldDNS, 2))
	f.aws.Catalogs[cluster.CoreDNS] = dnsCatalog()
	return f
}

// component is the cluster's only one.
func (f *fixture) component() cluster.Component { return f.kube.Read(f.t).Components[0] }

func TestAWorkloadGetsTheNewImage(t *testing.T) {
	f := withWorkload(t)
	f.expect(run.ForNodes)
	f.same("tag", []string{f.component().Tag}, newDNS)
	f.expectNoSteps()
}

func TestAWorkloadWhosePodsDoNotStartGetsItsImageBack(t *testing.T) {
	f := withWorkload(t)
	f.expect(run.ForNodes)
	f.crash()
	stuck := fake.Component(cluster.CoreDNS, newDNS, 2)
	stuck.Status = appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 1, UnavailableReplicas: 1}
	f.kube = fake.NewKubernetes(stuck)

	f.clock.Advance(rolloutLimit)
	f.expect(run.ForNodes)
	f.clock.Advance(time.Second)
	_ = f.expectFailure(failure.NotStabilized)
	f.same("tag", []string{f.component().Tag}, oldDNS)
}
