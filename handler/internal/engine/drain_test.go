package engine

import (
	"errors"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
)

func TestAManualDrainGivesUpOnlyAfterErrorsInARow(t *testing.T) {
	var d Drain
	throttled := cloud.MarkTransient(errors.New("throttled"))
	blocked := drain.Progress{Waiting: drain.NodeWaits{{Node: &cluster.Node{}}}}
	for round := range 2 {
		if got, err := d.interpret(blocked, nil); err != nil || got.Again == nil || got.Again.Delay != drainPoll {
			t.Fatalf("a blocked drain gives %+v and %v", got, err)
		}
		for i := range drainRetries {
			if got, err := d.interpret(drain.Progress{}, throttled); err != nil || got.Again == nil {
				t.Fatalf("error %d of round %d gives %+v and %v", i, round, got, err)
			}
		}
	}
	if _, err := d.interpret(drain.Progress{}, throttled); err == nil {
		t.Error("it retries without end")
	}
	if _, err := new(Drain).interpret(drain.Progress{}, errors.New("denied")); err == nil {
		t.Error("it retries an error that will not pass")
	}
}
