// Package eks simulates control planes, add-ons and managed node groups. The exported methods are
// EKS as CloudFormation's own resources and the outside world use it; api.go puts it on the wire.
package eks

import (
	"fmt"
	"net/http"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/ami"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/autoscaling"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/ec2"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/unsure"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// How long things take.
const (
	hopTime   = 10 * time.Minute
	addonTime = time.Minute
	nodeTime  = 4 * time.Minute // to replace one batch of nodes
)

// How long EKS takes to agree with itself.
const (
	statusLag  = 20 * time.Second // an object still looks ACTIVE after its update was accepted
	listLag    = 5 * time.Second  // ListUpdates does not show a new update
	flapTime   = 45 * time.Second // DescribeCluster alternates between two versions after a hop
	settleTime = 30 * time.Second // a cluster refuses updates after a hop
)

// Config is what EKS depends on.
type Config struct {
	Clock   *clock.Clock
	Journal *journal.Journal
	EC2     *ec2.Service
	Scaling *autoscaling.Service
	Images  *ami.Catalog
	// Kubernetes is where groups are drained.
	Kubernetes Kubernetes
	// Address is a cluster's endpoint, and its certificate authority in PEM.
	Address func(cluster string, private bool) (endpoint string, ca []byte)
	Unsure  unsure.Settings
	Pages   wire.PageSize
	// Addons, if set, replaces the built-in catalog.
	Addons Catalog
	// Releases, if given, replace the built-in calendar.
	Releases []Release
}

// Service is EKS in one account and region.
type Service struct {
	Config
	// DrainTime is the least time that the drain of an old node takes, even without pods. A test may replace it.
	DrainTime func(autoscaling.Node) time.Duration

	// Started, if set, is told of each update, whoever asked for it.
	Started func(*journal.Change)

	clusters map[string]*Cluster
	catalog  Catalog
	mishaps  []*Mishap
	serial   int
	updating int
	// awaitsUntil is when [Service.AwaitsKubernetes] ends, unless a roll extends it.
	awaitsUntil time.Time
}

// New returns a service without clusters.
func New(config Config) *Service {
	s := &Service{Config: config, clusters: map[string]*Cluster{}, catalog: addonCatalog()}
	s.DrainTime = func(autoscaling.Node) time.Duration { return drainTime }
	if config.Addons != nil {
		s.catalog = config.Addons.clone()
	}
	if len(s.Releases) == 0 {
		s.Releases = releases()
	}
	s.scheduleEndsOfSupport()
	return s
}

// Updating reports whether an update of anything is under way.
func (s *Service) Updating() bool { return s.updating > 0 }

func (s *Service) newID() string {
	s.serial++
	// Like real IDs, these do not sort in the order of their creation.
	return fmt.Sprintf("%08x-0000-4000-8000-%012d", uint32(s.serial)*2654435761, s.serial)
}

func invalidParameter(format string, args ...any) error {
	return wire.Refuse("InvalidParameterException", format, args...)
}

func invalidRequest(format string, args ...any) error {
	return wire.Refuse("InvalidRequestException", format, args...)
}

func notFound(format string, args ...any) error {
	return wire.Errorf(http.StatusNotFound, "ResourceNotFoundException", format, args...)
}

func inUse(format string, args ...any) error {
	return wire.Errorf(http.StatusConflict, "ResourceInUseException", format, args...)
}
