package asg

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// The tags. Each value is JSON of at most 256 characters.
const (
	tagPrefix   = "eks-upgrade/"
	rollTag     = tagPrefix + "roll"
	maxTag      = tagPrefix + "max-size"
	templateTag = tagPrefix + "template/"
	tagFormat   = 1
)

// ledger is the value of rollTag. Auto Scaling has no conditional write, so each change of
// capacity is noted as an intention first, and settled from what the group shows afterwards.
type ledger struct {
	Format int `json:"format"`
	// Began is in seconds since 1970. Instances launched since then are the roll's.
	Began int64 `json:"began"`
	// Owed is the desired capacity that was added and has yet to be taken off again.
	Owed int `json:"owed,omitempty"`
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

// ceiling is the value of maxTag.
type ceiling struct {
	Format int `json:"format"`
	Before int `json:"before"`
	// Ours are the last two maximums that we set. Any other is someone else's.
	Ours []int `json:"ours"`
}

// repointing is the value of a templateTag.
type repointing struct {
	Format int `json:"format"`
	// Ref and Version are how the group named the template before, and the number that this meant.
	Ref     string `json:"ref"`
	Version string `json:"version"`
	// To is the version that the user chose. Without it, ours is known by its description.
	To string `json:"to,omitempty"`
}

type note interface{ ledger | ceiling | repointing }

func read[T note](g *Group, key string) (value T, found bool) {
	text, found := g.tags[key]
	return value, found && json.Unmarshal([]byte(text), &value) == nil
}

func write[T note](ctx context.Context, c Client, g *Group, key string, value T) error {
	text, err := json.Marshal(value)
	if err != nil || g.tags[key] == string(text) {
		return err
	}
	t := g.tag(key)
	t.Value, t.PropagateAtLaunch = aws.String(string(text)), aws.Bool(false)
	if _, err := c.API.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []types.Tag{t}}); err != nil {
		return fmt.Errorf("tagging Auto Scaling group %s: %w", g.Name, err)
	}
	g.tags[key] = string(text)
	return nil
}

func (c Client) untag(ctx context.Context, g *Group, key string) error {
	if _, found := g.tags[key]; !found {
		return nil
	}
	if _, err := c.API.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: []types.Tag{g.tag(key)}}); err != nil {
		return fmt.Errorf("removing a tag from Auto Scaling group %s: %w", g.Name, err)
	}
	delete(g.tags, key)
	return nil
}

func (g *Group) tag(key string) types.Tag {
	return types.Tag{ResourceId: &g.Name, ResourceType: aws.String("auto-scaling-group"), Key: &key}
}
