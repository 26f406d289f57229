// Command eks-upgrade-sim runs the built handler against a simulated AWS. See docs/simulator.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/cli"
)

// version is set by the build.
var version = "development"

func main() {
	command := cli.Command()
	command.Version = version
	err := command.Execute()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "eks-upgrade-sim:", err)
		os.Exit(1)
	}
}
