package incluster

import (
	"context"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/test/lab"
)

// auditor copies the handler's cordons from the API server's audit log into the journal.
type auditor struct {
	lab     *lab.Lab
	journal *journal.Journal
	// surge lists the nodes that belong to a surge now.
	surge func() []string
	// unread has the invocations since the log was last read.
	unread []invocation
}

type invocation struct {
	*journal.Invocation
	began time.Time // in real time
	surge []string
}

func (a *auditor) watch(e journal.Entry) {
	if i, ok := e.(*journal.Invocation); ok {
		a.unread = append(a.unread, invocation{Invocation: i, began: time.Now(), surge: a.surge()})
	}
}

func (a *auditor) read(p *clock.Process) (err error) {
	if len(a.unread) == 0 {
		return nil
	}
	var cordons []lab.Cordon
	since := a.unread[0].began
	// A request that has no answer yet may need the clock's lock, to be authenticated.
	p.StopTime(func() { cordons, err = a.lab.Cordons(context.Background(), Handler, since) })
	for _, c := range cordons {
		by := a.latestAt(c.At)
		a.journal.Add(&journal.Cordon{By: by.Invocation, Node: c.Node, Surge: slices.Contains(by.surge, c.Node)})
	}
	a.unread = nil
	return err
}

func (a *auditor) latestAt(at time.Time) invocation {
	for _, i := range slices.Backward(a.unread) {
		if !i.began.After(at) {
			return i
		}
	}
	return a.unread[0]
}
