package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/promise"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/report"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// result is one play.
type result struct {
	report.Play
	// breach is a promise that the handler broke, or nil.
	breach error
	// assumed lists the images that were only assumed to exist.
	assumed []string
	// movedFirst says that the deployed stack changed the cluster, before the change was deployed.
	movedFirst bool
}

func (r *result) succeeded() bool {
	return strings.HasSuffix(r.StackStatus, "_COMPLETE") && !strings.Contains(r.StackStatus, "ROLLBACK")
}

// copied is a running copy of the cluster. Kubernetes is nil if only its AWS side runs.
type copied struct {
	*scenario.Player
	kubernetes *live.Cluster
}

func (c *copied) close() {
	if c.Player != nil {
		c.Close()
	}
	if c.kubernetes != nil {
		c.kubernetes.Close()
	}
}

func (s *stage) startCopy(ctx context.Context, kubernetes minor.Version) (*copied, error) {
	start, err := s.start(kubernetes != 0)
	if err != nil {
		return nil, err
	}
	c := &copied{}
	// Pages are as long as AWS's own.
	options := scenario.Options{Config: world.Config{Handler: s.programs.Handler, Pages: 100}, Lenient: true}
	if kubernetes != 0 {
		c.kubernetes, err = live.Start(ctx, live.Config{Bin: s.programs.Lab, Cluster: start.Name, Version: kubernetes.String()})
		if err != nil {
			return nil, err
		}
		options.Kubernetes = c.kubernetes
	}
	if c.Player, err = start.Start(options); err != nil {
		defer c.close()
		return nil, cmp.Or[error](c.failure(), BadInputError{fmt.Errorf("no copy can be made of this capture: %w", err)})
	}
	return c, nil
}

// play makes a fresh copy and plays the steps, of which the last is the deploy. With kubernetes zero it has no workloads.
func (s *stage) play(ctx context.Context, what string, kubernetes minor.Version, steps ...scenario.Step) (*result, error) {
	s.progress("Making a copy of the cluster for " + what)
	c, err := s.startCopy(ctx, kubernetes)
	if err != nil {
		return nil, err
	}
	defer c.close()
	out := &result{movedFirst: len(journal.All[*journal.Change](c.Journal.Entries)) > 0}
	if s.plan == nil {
		s.plan = s.makePlan(ctx, c)
	}
	if c.kubernetes != nil {
		if err := c.kubernetes.DeleteBudgets(s.openedBudgets()); err != nil {
			return nil, err
		}
	}
	deploy := steps[len(steps)-1]
	if err := c.Steps(steps[:len(steps)-1]); err != nil {
		return nil, err
	}

	s.progress("Playing " + what)
	var watch *watcher
	c.Clock.Do(func() { watch = newWatcher(c, s.capture.Cluster.Name, s.progress) })
	deploy.Expect = scenario.Expect{Stack: "*"}
	err = c.Step(deploy)
	if breach, broken := errors.AsType[promise.Breach](err); broken {
		out.breach = breach
	} else if err != nil {
		return nil, cmp.Or[error](c.failure(), BadInputError{fmt.Errorf("the change cannot be deployed: %w", err)})
	}
	err = c.Run(func(p *clock.Process) error {
		ended := c.Clock.Now()
		if err := c.comeToRest(p); err != nil {
			return err
		}
		out.Play = watch.play(c.Stacks.Latest(deploy.Stack).Status, ended)
		out.assumed = c.Images.Assumptions()
		return nil
	})
	return out, errors.Join(err, c.failure())
}

// comeToRest lets EKS finish what the stack no longer waits for, and the last pods start.
func (c *copied) comeToRest(p *clock.Process) error {
	p.Until(func() bool { return !c.EKS.Updating() })
	if c.kubernetes == nil {
		return nil
	}
	p.Sleep(time.Minute)
	return c.kubernetes.AwaitPods(p)
}

func (c *copied) failure() error {
	if c.kubernetes == nil {
		return nil
	}
	return c.kubernetes.Failure()
}
