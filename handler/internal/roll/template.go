package roll

import (
	"context"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/plan"
)

// point makes the group launch the target. A group that follows $Latest or $Default goes on doing so.
func point(ctx context.Context, c asg.Client, g *cluster.ScalingGroup, l *cluster.Launch, t plan.ScalingTarget, token func(parts ...string) string) (err error) {
	if _, noted := read[templateChange](g, templateTag+l.ID); !noted {
		if err := write(ctx, c, g, templateTag+l.ID, templateChange{tagFormat, l.Ref, l.Version, t.TemplateVersion}); err != nil {
			return err
		}
	}
	if t.TemplateVersion != "" {
		return c.SetTemplateVersion(ctx, g, cluster.Template{ID: l.ID, Version: t.TemplateVersion})
	}
	added, err := c.Images.AddVersion(ctx, l.Template, t.Images[l.ID], token(l.ID, l.Version, t.Images[l.ID]))
	switch {
	case err != nil || l.Ref == cluster.Latest:
		return err
	case l.Ref == cluster.Default:
		return c.Images.SetDefault(ctx, cluster.Template{ID: l.ID, Version: added})
	default:
		return c.SetTemplateVersion(ctx, g, cluster.Template{ID: l.ID, Version: added})
	}
}

// putBack reverses point, unless someone has moved the group on since.
func putBack(ctx context.Context, c asg.Client, g *cluster.ScalingGroup, l *cluster.Launch) error {
	before, noted := read[templateChange](g, templateTag+l.ID)
	switch {
	case !noted || l.Version == before.Version:
		return nil
	case before.To != "" && l.Ref == before.To:
		return c.SetTemplateVersion(ctx, g, cluster.Template{ID: l.ID, Version: before.Ref})
	case l.CopiedFrom != before.Version:
		return nil
	case l.Ref == cluster.Latest:
		return c.Images.DeleteVersion(ctx, l.Template)
	case l.Ref == cluster.Default:
		return c.Images.SetDefault(ctx, cluster.Template{ID: l.ID, Version: before.Version})
	default:
		return c.SetTemplateVersion(ctx, g, cluster.Template{ID: l.ID, Version: before.Ref})
	}
}
