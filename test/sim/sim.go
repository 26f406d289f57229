// Package sim lets another program embed the simulator's command line.
package sim

import (
	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/cli"
)

// Command returns eks-upgrade-sim with its subcommands.
func Command() *cobra.Command { return cli.Command() }
