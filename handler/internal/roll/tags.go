package roll

import (
	"context"
	"encoding/json"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

// The tags. Each value is JSON of at most 256 characters.
const (
	rollTag     = cluster.UndoTagPrefix + "roll"
	maxTag      = cluster.UndoTagPrefix + "max-size"
	templateTag = cluster.UndoTagPrefix + "template/"
	tagFormat   = 1
)

// rollState is the value of rollTag. Auto Scaling has no conditional write, so each change of
// capacity is noted as an intention first, and settled from what the group shows afterwards.
type rollState struct {
	Format int `json:"format"`
	// Began is in seconds since 1970. Instances launched since then are the roll's.
	Began int64 `json:"began"`
	// SurgeCapacity is the desired capacity that was added and has yet to be taken off again.
	SurgeCapacity int `json:"owed,omitempty"`
	// Suspended means that we suspended AZRebalance.
	Suspended bool `json:"suspended,omitempty"`
	// Levelled counts the nodes that were added to even out the zones.
	Levelled int `json:"levelled,omitempty"`
	// Failed means that new nodes did not join.
	Failed bool `json:"failed,omitempty"`

	// Resizing is an intended change of desired capacity, from and to.
	Resizing []int `json:"resizing,omitempty"`
	// Repaying is an instance about to be terminated with its Weight taken off the capacity.
	Repaying string `json:"repaying,omitempty"`
	Weight   int    `json:"weight,omitempty"`
}

// maxSizeChange is the value of maxTag.
type maxSizeChange struct {
	Format int `json:"format"`
	Before int `json:"before"`
	// Ours are the last two maximums that we set. Any other is someone else's.
	Ours []int `json:"ours"`
}

// templateChange is the value of a templateTag.
type templateChange struct {
	Format int `json:"format"`
	// Ref and Version are how the group named the template before, and the number that this meant.
	Ref     string `json:"ref"`
	Version string `json:"version"`
	// To is the version that the user chose. Without it, ours is known by its description.
	To string `json:"to,omitempty"`
}

type note interface {
	rollState | maxSizeChange | templateChange
}

func read[T note](g *cluster.ScalingGroup, key string) (value T, found bool) {
	text, found := g.Tags[key]
	return value, found && json.Unmarshal([]byte(text), &value) == nil
}

func write[T note](ctx context.Context, c asg.Client, g *cluster.ScalingGroup, key string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.Tag(ctx, g, key, string(text))
}
