package step

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/run"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

func TestAHopIsForcedOnlyByTheWaiverOfItsOwnInsights(t *testing.T) {
	for _, tt := range []struct {
		to     minor.Version
		waived string
		want   bool
	}{
		{33, "UpgradeInsights", true},
		{33, "RollbackInsights", false},
		{31, "UpgradeInsights", false},
		{31, "RollbackInsights", true},
	} {
		f := newFixture(t)
		f.properties.Version = tt.to
		f.properties.Preflight.Waive = []string{tt.waived}
		f.record.Run.Work = spec.Work{Upgrade: tt.to == 33, Downgrade: tt.to == 31}
		f.expect("")
		if u := f.aws.Updates[0]; u.Force != tt.want || u.Version != tt.to.String() {
			t.Errorf("to %s with %s waived: %+v", tt.to, tt.waived, u)
		}
	}
}

func TestAHopAdoptsSomeoneElsesUpdateToTheSameVersion(t *testing.T) {
	f := newFixture(t).withHop()
	theirs := f.aws.Start(fake.Update{Type: types.UpdateTypeVersionUpdate, Version: "1.33"})
	f.aws.Fail("UpdateClusterVersion", fake.ErrRejected)
	f.expect("")
	if f.op.UpdateID != theirs.ID {
		t.Errorf("update %q", f.op.UpdateID)
	}
}

func TestARejectedHopBringsLaggingNodesUpFirst(t *testing.T) {
	f := newFixture(t).withHop().withManagedGroup()
	result, err := f.expectRejection("UpdateClusterVersion", fake.ErrRejected)
	if err != nil || !result.Waits.Only(run.ForNextStep) {
		t.Fatalf("waits %v, error %v", result.Waits, err)
	}
	f.expect("")
	if u := f.aws.Updates[0]; u.Subject.Nodegroup != "web" || u.Version != "1.32" {
		t.Errorf("the next update is %+v", u)
	}
}

func TestARejectedHopSaysWhatToChange(t *testing.T) {
	for _, tt := range []struct {
		name      string
		rejection error
		exclude   []string
		want      string
	}{
		{"the insights", fake.Error{Status: 400, Code: "InvalidStateException"}, nil, "UpgradeInsights"},
		{"a group that the run may not roll", fake.ErrRejected, []string{"web"}, "node group web"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t).withHop().withManagedGroup()
			f.properties.Nodes.Exclude = tt.exclude
			_, err := f.expectRejection("UpdateClusterVersion", tt.rejection)
			if err == nil || !strings.Contains(err.Error(), tt.want) || f.record.Run.LevelAt != 0 {
				t.Errorf("error %v, LevelAt %s", err, f.record.Run.LevelAt)
			}
		})
	}
}
