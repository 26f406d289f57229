package eks

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// A roll follows https://docs.aws.amazon.com/eks/latest/userguide/managed-node-update-behavior.html.

// The times that AWS documents.
const (
	joinLimit      = 15 * time.Minute
	evictionLimit  = 15 * time.Minute
	deregisterTime = time.Minute // between a node's drain and its termination
)

// The times that it does not. With Auto Scaling's 65 s for a new node, a batch takes nodeTime.
const (
	setupTime  = 25 * time.Second
	drainTime  = 115 * time.Second
	shrinkTime = 30 * time.Second
	retryTime  = 5 * time.Second
)

// Kubernetes is what EKS needs of a cluster to roll a group. It is called under the clock's lock,
// so no method waits for a pod. A node that does not exist is not Ready, and is empty.
type Kubernetes interface {
	Ready(autoscaling.Node) bool
	Cordon(autoscaling.Node)
	Uncordon(autoscaling.Node)
	// Evict asks once to evict each pod that a drain moves, and reports whether none was left.
	Evict(autoscaling.Node) (empty bool)
	// DeletePods deletes those pods, whatever their PodDisruptionBudgets say.
	DeletePods(autoscaling.Node)
}

// AwaitsKubernetes reports whether a roll waits for a node to be Ready or for pods to leave, or has
// only just moved some. While it does, virtual time must not outrun a real cluster.
func (s *Service) AwaitsKubernetes() bool { return s.Clock.Now().Before(s.awaitsUntil) }

func (s *Service) awaitKubernetes(d time.Duration) {
	if until := s.Clock.Now().Add(d); until.After(s.awaitsUntil) {
		s.awaitsUntil = until
	}
}

// roll replaces the nodes of a managed group.
type roll struct {
	service  *Service
	machines *autoscaling.Group
	from, to autoscaling.Image
	dice     *rand.Rand
	// parallel is how many nodes are drained at once, and surge how many are added meanwhile.
	parallel, surge int
	forced          bool

	process *clock.Process
	old     []autoscaling.Node
	// seenReady has the IDs of the new instances that have been Ready.
	seenReady map[string]bool
	// stuck is a node that a mishap keeps from being drained.
	stuck string
}

// failure is why a roll stopped. The zero value is none.
type failure struct {
	code  string
	nodes []string
}

func (c *Cluster) newRoll(name string, g *nodegroup, next nodes, forced bool) *roll {
	r := &roll{
		service: c.service, machines: g.machines, forced: forced, parallel: g.config.parallel(g.size),
		from: c.image(g.amiType, g.nodes), to: c.image(g.amiType, next), seenReady: map[string]bool{},
		dice: rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(name))), uint64(g.rolls))),
	}
	if g.config.strategy() != minimalStrategy {
		r.surge = max(2*g.machines.Zones(), r.parallel)
	}
	return r
}

// run leaves the group at its size, however it ends. Mishap is the failure to bring about, or empty.
func (r *roll) run(p *clock.Process, mishap string) failure {
	r.process = p
	if !r.wait(setupTime) {
		return failure{code: unknownFailure}
	}
	r.old = r.machines.Nodes()
	r.dice.Shuffle(len(r.old), func(i, j int) { r.old[i], r.old[j] = r.old[j], r.old[i] })
	if mishap == podEvictionFailure && len(r.old) > 0 {
		r.stuck = r.old[0].Hostname
	}
	r.to.NeverJoins = mishap == nodeCreationFailure
	r.machines.SetImage(r.to)
	r.machines.Grow(r.surge)

	failed := r.replaceNodes()
	if failed.code != "" && !r.machines.Deleted() {
		r.giveUp()
	}
	r.scaleDown(failed.code != "")
	if r.machines.Deleted() {
		return failure{code: unknownFailure}
	}
	return failed
}

// wait reports whether the group still exists afterwards.
func (r *roll) wait(d time.Duration) bool {
	r.process.Sleep(d)
	return !r.machines.Deleted()
}

// retry reports whether done came to hold within the limit.
func (r *roll) retry(limit time.Duration, done func() bool) bool {
	deadline := r.service.Clock.Now().Add(limit)
	for !done() {
		if !r.service.Clock.Now().Before(deadline) || !r.wait(retryTime) {
			return false
		}
	}
	return true
}

func (r *roll) replaceNodes() failure {
	if !r.retry(joinLimit, r.newNodesReady) {
		return failure{code: nodeCreationFailure}
	}
	for _, n := range r.old {
		r.service.Kubernetes.Cordon(n)
	}
	for batch := range slices.Chunk(r.old, r.parallel) {
		if failed := r.replaceBatch(batch); failed.code != "" {
			return failed
		}
	}
	return failure{}
}

func (r *roll) replaceBatch(batch []autoscaling.Node) failure {
	s := r.service
	var least time.Duration
	for _, n := range batch {
		least = max(least, s.DrainTime(n))
	}
	earliest := s.Clock.Now().Add(least)
	occupied := r.drain(batch)
	if len(occupied) > 0 && !r.forced {
		r.record(batch, journal.NodeKept)
		return failure{podEvictionFailure, hostnames(occupied)}
	}
	for _, n := range occupied {
		s.Kubernetes.DeletePods(n)
		s.awaitKubernetes(deregisterTime)
	}
	if !r.wait(max(earliest.Sub(s.Clock.Now()), 0) + deregisterTime) {
		return failure{code: unknownFailure}
	}
	for _, n := range batch {
		r.machines.Terminate(n)
	}
	if !r.retry(joinLimit, r.newNodesReady) {
		return failure{code: nodeCreationFailure}
	}
	return failure{}
}

// drain returns the nodes that still have pods when EKS stops trying.
func (r *roll) drain(nodes []autoscaling.Node) (occupied []autoscaling.Node) {
	r.record(nodes, journal.NodeDraining)
	occupied = slices.Clone(nodes)
	r.retry(evictionLimit, func() bool {
		occupied = slices.DeleteFunc(occupied, r.evict)
		return len(occupied) == 0
	})
	return occupied
}

func (r *roll) evict(n autoscaling.Node) (empty bool) {
	if n.Hostname == r.stuck {
		return false
	}
	if r.service.Kubernetes.Evict(n) {
		return true
	}
	// The successors of the last pods need time to start, too.
	r.service.awaitKubernetes(deregisterTime)
	return false
}

func (r *roll) record(nodes []autoscaling.Node, stage journal.NodeStage) {
	for _, n := range nodes {
		if !n.Terminated {
			r.service.Scaling.Record(n, stage)
		}
	}
}

func (r *roll) newNodesReady() bool { return !r.machines.Short() && len(r.unready()) == 0 }

// unready lists the new instances that have not been Ready yet.
func (r *roll) unready() (nodes []autoscaling.Node) {
	for _, n := range r.machines.Nodes() {
		isOld := func(old autoscaling.Node) bool { return old.ID == n.ID }
		switch {
		case r.seenReady[n.ID] || slices.ContainsFunc(r.old, isOld):
		case !r.machines.Joined(n):
			nodes = append(nodes, n)
		case r.service.Kubernetes.Ready(n):
			r.seenReady[n.ID] = true
		default:
			r.service.awaitKubernetes(retryTime)
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// giveUp has the group launch its old image again. New nodes that took the place of old ones stay.
func (r *roll) giveUp() {
	r.machines.SetImage(r.from)
	for _, n := range r.old {
		if !n.Terminated {
			r.service.Kubernetes.Uncordon(n)
		}
	}
	for _, n := range r.unready() {
		r.machines.Terminate(n)
	}
}

// scaleDown takes the surge away, one node at a time. Each is drained, but is terminated after
// 15 minutes whatever it still runs, as in any scale-in of a managed group.
func (r *roll) scaleDown(newestFirst bool) {
	for range r.surge {
		if r.machines.Deleted() {
			return
		}
		if r.machines.Short() {
			r.machines.Shrink()
			continue
		}
		n := r.surplusNode(newestFirst)
		r.service.Kubernetes.Cordon(n)
		r.drain([]autoscaling.Node{n})
		r.wait(shrinkTime)
		r.machines.Terminate(n)
		r.machines.Shrink()
	}
}

// surplusNode picks one in a zone that has more nodes than before the roll.
func (r *roll) surplusNode(newestFirst bool) autoscaling.Node {
	nodes := r.machines.Nodes()
	added := map[string]int{}
	for _, n := range nodes {
		added[n.Zone]++
	}
	for _, n := range r.old {
		added[n.Zone]--
	}
	if newestFirst {
		slices.Reverse(nodes)
	}
	return nodes[max(slices.IndexFunc(nodes, func(n autoscaling.Node) bool { return added[n.Zone] > 0 }), 0)]
}

func hostnames(nodes []autoscaling.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Hostname)
	}
	return names
}
