package fake

import (
	"errors"
	"slices"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func TestEachErrorIsOfOneKindToTheHandler(t *testing.T) {
	for _, tt := range []struct {
		err  error
		want []string
	}{
		{ErrRejected, []string{"refused"}},
		{ErrDenied, []string{"denied"}},
		{ErrNotFound, []string{"missing", "refused"}},
		{ErrConflict, []string{"busy"}},
		{ErrThrottled, []string{"transient"}},
		{ErrServer, []string{"transient"}},
	} {
		var got []string
		for kind, is := range map[string]func(error) bool{
			"refused": cloud.Refused, "denied": cloud.Denied, "missing": cloud.Missing, "busy": cloud.Busy, "transient": cloud.Transient,
		} {
			if is(tt.err) {
				got = append(got, kind)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, tt.want) {
			t.Errorf("%v counts as %v, want %v", tt.err, got, tt.want)
		}
	}
}

func TestAFailureHitsOnlyItsObjectUntilItIsLifted(t *testing.T) {
	aws := NewAWS()
	aws.Fail("DescribeNodegroup b", ErrThrottled)
	describe := func(name string) error {
		_, err := aws.Clients().Groups.Describe(t.Context(), name)
		return err
	}
	if err := describe("b"); !errors.Is(err, ErrThrottled) {
		t.Errorf("b: %v", err)
	}
	if err := describe("a"); err != nil {
		t.Errorf("a: %v", err)
	}
	aws.Fail("DescribeNodegroup b", nil)
	if err := describe("b"); err != nil {
		t.Errorf("b, afterwards: %v", err)
	}
	if got := aws.Calls("DescribeNodegroup"); !slices.Equal(got, []string{"a", "b", "b"}) {
		t.Errorf("calls: %v", got)
	}
}

func TestATokenStartsOneUpdate(t *testing.T) {
	aws := NewAWS()
	var ids []string
	for _, token := range []string{"first", "first", "second"} {
		id, err := aws.Clients().Groups.ScaleToZero(t.Context(), "blue", token)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, id)
	}
	if !slices.Equal(ids, []string{"update-1", "update-1", "update-2"}) {
		t.Errorf("updates: %v", ids)
	}
}

func TestACallWhoseAnswerIsLostTakesEffect(t *testing.T) {
	aws := NewAWS()
	aws.LoseAnswer("UpdateNodegroupConfig")
	if _, err := aws.Clients().Groups.ScaleToZero(t.Context(), "blue", "token"); !errors.Is(err, ErrServer) || len(aws.Updates) != 1 {
		t.Errorf("error %v, and %d updates", err, len(aws.Updates))
	}
	if _, err := aws.Clients().Groups.ScaleToZero(t.Context(), "blue", "token"); err != nil {
		t.Errorf("the next call: %v", err)
	}
}

func TestTheHandlerRecognisesTheKubernetesObjects(t *testing.T) {
	k := NewKubernetes(Node("i-1", 32, nil), Component(cluster.CoreDNS, "v1.11.4-eksbuild.2", 2), Pool("spot"))
	got := k.Read(t)
	if n := got.Nodes[0]; !n.Ready() || n.Version() != 32 || n.InstanceID() != "i-1" {
		t.Errorf("node: %+v", n)
	}
	if c := got.Components[0]; !c.Updatable() || c.Replicas != 2 {
		t.Errorf("component: %+v", c)
	}
	if p := got.Pools[0]; !p.CanBlockDrift() {
		t.Errorf("pool: %+v", p)
	}
}
