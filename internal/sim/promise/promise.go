// Package promise judges a journal against the promises of docs/how-it-works.md. It runs after
// every step of every scenario, whatever that scenario is about.
package promise

import (
	"fmt"
	"slices"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// Breach is one broken promise.
type Breach struct {
	// Promise is "P1" to "P9", "P11", "gate" for the health gate, or "contract" for what any handler owes CloudFormation and its user.
	Promise string
	Detail  string
}

func (b Breach) Error() string { return b.Promise + " is broken: " + b.Detail }

// Stretch is a part of a journal, and what the scenario did to the handler meanwhile.
type Stretch struct {
	journal.Entries
	// Earlier is the journal before the stretch. A pause or an EKS update can reach from there.
	Earlier journal.Entries
	// RealKubernetes means that the journal lacks the handler's changes to workloads and NodePools.
	RealKubernetes bool
	// Faulted has the calls that were made to fail.
	Faulted map[*journal.Call]bool
	// OthersChanged means that others changed the account while the handler was at work.
	OthersChanged bool
	// Final is the cluster, and Marks the temporary changes in Kubernetes, if the stretch ends with a stack at rest.
	Final *journal.Cluster
	Marks []string
}

func (s Stretch) disturbed() bool { return len(s.Faulted) > 0 || s.OthersChanged }

type judge struct {
	Stretch
	invocations []*journal.Invocation
	changes     []*journal.Change
	permits     map[*journal.Invocation]permit
	promise     string
	breaches    []Breach
}

// Check returns each breach once.
func Check(s Stretch) []Breach {
	j := &judge{Stretch: s, invocations: journal.All[*journal.Invocation](s.Entries)}
	// What a person does through the CLI is asked for by definition.
	j.changes = slices.DeleteFunc(journal.All[*journal.Change](s.Entries), func(c *journal.Change) bool { return c.By == nil })
	j.permits = permits(slices.Concat(s.Earlier, s.Entries))
	for _, rule := range []struct {
		promise string
		check   func()
	}{
		{"P1", j.runningVersionSucceeds},
		{"P2", j.rollbackSucceeds},
		{"P3", j.nothingRollsUnasked},
		{"P4", j.noChangeTwice},
		{"P5", j.budgetsHold},
		{"P6", j.nothingIsLeft},
		{"P7", j.deleteIsHarmless},
		{"P8", j.refusalsComeFirst},
		{"P9", j.successIsTrue},
		{"P11", j.nothingStartsUnpermitted},
		{"P11", j.onlyWorkWaits},
		{"contract", j.repliesAreWellFormed},
		{"contract", j.callsAreAllowed},
		{"contract", j.changesAreSafe},
		{"contract", j.logsHoldNoSecret},
	} {
		j.promise = rule.promise
		rule.check()
	}
	return j.breaches
}

func (j *judge) breach(format string, args ...any) {
	if b := (Breach{j.promise, fmt.Sprintf(format, args...)}); !slices.Contains(j.breaches, b) {
		j.breaches = append(j.breaches, b)
	}
}

// answered lists the invocations whose reply has the status, and that CloudFormation listened to.
func (j *judge) answered(status string) []*journal.Invocation {
	return slices.DeleteFunc(slices.Clone(j.invocations), func(i *journal.Invocation) bool {
		return i.Reply == nil || i.Reply.Status != status || i.Abandoned
	})
}
