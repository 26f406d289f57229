// Command eks-upgrade-sim runs the built handler against a simulated AWS. See docs/rehearsal.md and docs/simulator.md.
package main

import (
	"os"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/cli"
)

// version is set by the build.
var version = "development"

func main() {
	command := cli.Command()
	command.Version = version
	os.Exit(cli.Exit(command.Execute(), os.Stderr))
}
