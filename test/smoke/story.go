package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	complete   = "UPDATE_COMPLETE"
	rolledBack = "UPDATE_ROLLBACK_COMPLETE"
	wedged     = "UPDATE_ROLLBACK_FAILED"
)

// step is one deploy.
type step struct {
	title  string
	change values
	cancel bool
	// ends lists the statuses that it may end in.
	ends []string
	// settles names the simulator's switch that is on if the deploy does not succeed, or with inverted if it does.
	settles  string
	inverted bool
}

func story(ctx context.Context, s *stack, first int) error {
	v := func(hops int) string { return fmt.Sprint("1.", first+hops) }
	ok, either := []string{complete}, []string{complete, rolledBack}
	for _, step := range []step{
		{title: "Create a stack that pins its version", change: values{"ClusterVersion": v(0), "GroupVersion": v(0)}, ends: []string{"CREATE_COMPLETE"}},
		// Since EKS can go back within seven days, the rollback may also complete, as a downgrade.
		{title: "Raise the pins, with a sibling that fails", change: values{"ClusterVersion": v(1), "GroupVersion": v(1), "Sibling": "fails"}, ends: []string{wedged, rolledBack}},
		{title: "Adopt the resource, with the pins frozen", change: values{"Version": v(1)}, ends: ok},
		{title: "Upgrade, with a sibling that fails", change: values{"Version": v(2), "Sibling": "fails"}, ends: []string{rolledBack}},
		{title: "Name the version that runs", change: values{"Version": v(2)}, ends: ok},
		{title: "Downgrade on purpose", change: values{"Version": v(1), "OnLowerVersion": "Downgrade"}, ends: either, settles: "nodegroupsRollBack", inverted: true},
		{title: "Cancel an upgrade", change: values{"Version": v(3), "OnLowerVersion": "Hold", "Exclude": "workers"}, cancel: true, ends: []string{rolledBack}},
		{title: "Upgrade without the group", change: values{"Version": v(3), "OnLowerVersion": "Hold", "Exclude": "workers"}, ends: either, settles: "laggingNodesBlock"},
		{title: "Upgrade the rest", change: values{"Version": v(3), "OnLowerVersion": "Hold", "Exclude": ""}, ends: ok},
		{title: "Edit the cluster, whose pin is stale", change: values{"Tag": "edited"}, ends: append(either, wedged), settles: "nativeResendsVersion"},
		{title: "Remove the cluster's pin", change: values{"ClusterVersion": ""}, ends: append(either, wedged), settles: "removingVersionActs"},
	} {
		fmt.Printf("\n%s\n", step.title)
		status, reasons, err := s.deploy(ctx, step.change, step.cancel)
		if err != nil {
			return err
		}
		fmt.Printf("  %s %q\n", status, reasons)
		if !slices.Contains(step.ends, status) {
			return fmt.Errorf("that should have ended in %s", strings.Join(step.ends, " or "))
		}
		if step.settles != "" {
			fmt.Printf("  seen: %s=%t\n", step.settles, (status == complete) == step.inverted)
		}
		if status == wedged {
			if err := s.unwedge(ctx); err != nil {
				return err
			}
		}
	}
	fmt.Println("\nEvery step ended as the manual says.")
	return nil
}
