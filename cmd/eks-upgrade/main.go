// Command eks-upgrade plans, runs and watches upgrades from a terminal. See docs/cli.md.
package main

import (
	"os"

	"github.com/eks-upgrade/eks-upgrade/handler/cli"
)

// version is set by the build.
var version = "development"

func main() { os.Exit(cli.Run(version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
