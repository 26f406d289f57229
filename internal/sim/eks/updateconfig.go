package eks

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

const (
	configTime = 30 * time.Second
	// mostUnavailable is EKS's quota of nodes that it replaces in parallel.
	mostUnavailable = 100
)

// The update strategies.
const (
	defaultStrategy = "DEFAULT"
	minimalStrategy = "MINIMAL"
)

// UpdateConfig says how a group is rolled. It has either a number of nodes or a percentage.
type UpdateConfig struct {
	MaxUnavailable           *int   `json:"maxUnavailable,omitempty"`
	MaxUnavailablePercentage *int   `json:"maxUnavailablePercentage,omitempty"`
	UpdateStrategy           string `json:"updateStrategy,omitempty"`
}

func (spec NodegroupSpec) updateConfig() UpdateConfig {
	config := UpdateConfig{UpdateStrategy: spec.UpdateStrategy}
	if spec.MaxUnavailablePercentage != 0 {
		config.MaxUnavailablePercentage = &spec.MaxUnavailablePercentage
	}
	if spec.MaxUnavailable != 0 || spec.MaxUnavailablePercentage == 0 {
		config.MaxUnavailable = new(max(spec.MaxUnavailable, 1))
	}
	return config
}

func (config UpdateConfig) check(maxSize int) error {
	number, percentage := config.MaxUnavailable, config.MaxUnavailablePercentage
	switch strategy := config.strategy(); {
	case (number == nil) == (percentage == nil):
		return invalidParameter("updateConfig takes exactly one of maxUnavailable and maxUnavailablePercentage")
	case number != nil && *number > mostUnavailable:
		return invalidParameter("maxUnavailable must be at most %d", mostUnavailable)
	case number != nil && (*number < 1 || *number > maxSize):
		return invalidParameter("max-unavailable must be within the range 1 and max size of the node group")
	case percentage != nil && (*percentage < 1 || *percentage > 100):
		return invalidParameter("maxUnavailablePercentage must be between 1 and 100")
	case strategy != defaultStrategy && strategy != minimalStrategy:
		return invalidParameter("updateStrategy must be %s or %s, not %q", defaultStrategy, minimalStrategy, strategy)
	}
	return nil
}

func (config UpdateConfig) strategy() string { return cmp.Or(config.UpdateStrategy, defaultStrategy) }

// limit is, for example, "3" or "25%".
func (config UpdateConfig) limit() string {
	if config.MaxUnavailable != nil {
		return strconv.Itoa(*config.MaxUnavailable)
	}
	return strconv.Itoa(*config.MaxUnavailablePercentage) + "%"
}

// line is the same for two configurations that roll alike, for example "max-unavailable 25% DEFAULT".
func (config UpdateConfig) line() string {
	return "max-unavailable " + config.limit() + " " + config.strategy()
}

// parallel is how many nodes of a group are replaced at once. AWS does not say how it rounds a
// percentage. Down is the reading that never exceeds it.
func (config UpdateConfig) parallel(size int) int {
	if config.MaxUnavailable != nil {
		return *config.MaxUnavailable
	}
	return min(max(size**config.MaxUnavailablePercentage/100, 1), mostUnavailable)
}

func (config UpdateConfig) params() []param {
	params := []param{{"MaxUnavailable", config.limit()}}
	if percentage := config.MaxUnavailablePercentage; percentage != nil {
		params = []param{{"MaxUnavailablePercentage", strconv.Itoa(*percentage)}}
	}
	if config.UpdateStrategy != "" {
		params = append(params, param{"UpdateStrategy", config.UpdateStrategy})
	}
	return params
}

// idleNodegroup finds a group that takes an update now.
func (c *Cluster) idleNodegroup(name string) (*nodegroup, error) {
	g, err := c.nodegroup(name)
	if err != nil {
		return nil, err
	}
	if err := c.accepting(); err != nil {
		return nil, err
	}
	if g.busy(c.service.Clock.Now()) || g.stuck != "" {
		return nil, inUse("Nodegroup %s cannot be updated as it is currently not in Active State", name)
	}
	return g, nil
}

// ConfigureNodegroup starts an update that replaces a group's updateConfig.
func (c *Cluster) ConfigureNodegroup(name string, config UpdateConfig, by *journal.Invocation) (*Update, error) {
	g, err := c.idleNodegroup(name)
	if err != nil {
		return nil, err
	}
	if err := config.check(g.maxSize()); err != nil {
		return nil, err
	}
	change := &journal.Change{By: by, Kind: journal.NodegroupConfig, Name: name, To: config.line(), Undoes: config.line() == g.theirConfig.line()}
	return c.start(&g.lifecycle, &Update{kind: "ConfigUpdate", params: config.params(), takes: configTime, change: change, apply: func() {
		g.config = config
		if by == nil {
			g.theirConfig = config
		}
	}}), nil
}

type scalingConfig struct{ MinSize, MaxSize, DesiredSize *int }

func (c *Cluster) resizeNodegroup(name string, to scalingConfig, by *journal.Invocation) (*Update, error) {
	g, err := c.idleNodegroup(name)
	switch {
	case err != nil:
		return nil, err
	case to.DesiredSize == nil:
		return nil, wire.NotSimulated("a scalingConfig that leaves the size")
	case to.MaxSize != nil && *to.MaxSize < max(*to.DesiredSize, 1):
		return nil, invalidParameter("maxSize must be at least 1, and not below desiredSize")
	}
	size := *to.DesiredSize
	change := &journal.Change{By: by, Kind: journal.Nodegroup, Name: name, To: fmt.Sprint("size ", size), Undrained: g.machines.Open()}
	return c.start(&g.lifecycle, &Update{kind: "ConfigUpdate", takes: configTime, change: change, apply: func() {
		g.size = size
		g.machines.SetSize(size)
	}}), nil
}

func (call *clusterCall) updateNodegroupConfig() (*wire.Operation, error) {
	var in struct {
		ScalingConfig      *scalingConfig
		UpdateConfig       *UpdateConfig
		ClientRequestToken string
	}
	err := call.request.Decode(&in)
	call.group = call.member
	return call.idempotent("UpdateNodegroupConfig", in.ClientRequestToken, func(c *Cluster) (*Update, error) {
		switch {
		case (in.ScalingConfig == nil) == (in.UpdateConfig == nil):
			return nil, wire.NotSimulated("an update of a node group with both or neither of scalingConfig and updateConfig")
		case in.UpdateConfig != nil:
			return c.ConfigureNodegroup(call.group, *in.UpdateConfig, call.request.By)
		default:
			return c.resizeNodegroup(call.group, *in.ScalingConfig, call.request.By)
		}
	}), err
}
