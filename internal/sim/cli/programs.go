package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/live"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

var errNoLab = errors.New("the lab's programs were not found; this gets them: " + live.Install)

// find returns the given program, or the first of those beside this one. Without either it is empty.
func find(given string, beside ...string) (string, error) {
	if given != "" {
		if _, err := os.Stat(given); err != nil {
			return "", err
		}
		return filepath.Abs(given)
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, relative := range beside {
		path := filepath.Join(filepath.Dir(self), relative)
		if file, err := os.Stat(path); err == nil && !file.IsDir() {
			return path, nil
		}
	}
	return "", nil
}

// findHandler looks where a release archive has it.
func findHandler(given string) (string, error) {
	const fix = "give --handler the binary that `make build` puts at bin/bootstrap"
	path, err := find(given, "registry-type")
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %s", err, fix)
	case path == "":
		return "", errors.New("there is no registry-type beside this program: " + fix)
	}
	return path, nil
}

// findCLI returns no path if none was given and none is found, since most scenarios need none.
func findCLI(given string) (string, error) {
	// The first is the layout of a release archive, and the second that of `make build`.
	path, err := find(given, "eks-upgrade", "../eks-upgrade/eks-upgrade")
	if err != nil {
		return "", fmt.Errorf("--cli: %w", err)
	}
	return path, nil
}

// withLab calls play with a real control plane if the scenario holds manifests.
func (g *globalFlags) withLab(ctx context.Context, s *scenario.Scenario, options scenario.Options, play func(scenario.Options) error) error {
	if !s.HoldsManifests() {
		return play(options)
	}
	bin, err := live.FindPrograms(g.lab)
	if err != nil {
		return fmt.Errorf("--lab: %w", err)
	}
	if bin == "" {
		return fmt.Errorf("the scenario holds manifests, and %w", errNoLab)
	}
	kubernetes, err := live.Start(ctx, live.Config{Bin: bin, Cluster: s.ClusterName()})
	if err != nil {
		return err
	}
	defer kubernetes.Close()
	options.Kubernetes = kubernetes
	err = play(options)
	return errors.Join(err, kubernetes.Failure())
}
