package live

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/lab"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// Install is the command that gets the lab's programs.
const Install = "micromamba create --yes --prefix ~/.eks-upgrade/lab --override-channels --channel conda-forge kubernetes-server=1.34.3 etcd=3.4.16"

// FindPrograms returns the directory that has all of the lab's programs, or the empty string.
// A directory that is given must have them.
func FindPrograms(given string) (string, error) {
	if given != "" {
		if missing := lab.Missing(given, lab.Programs()...); len(missing) > 0 {
			return "", fmt.Errorf("%s lacks %s", given, strings.Join(missing, ", "))
		}
		return filepath.Abs(given)
	}
	var candidates []string
	if tools := os.Getenv("TOOLS_DIR"); tools != "" {
		candidates = append(candidates, filepath.Join(tools, "bin"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		candidates = append(candidates, filepath.Join(home, ".eks-upgrade", "lab", "bin"))
	}
	for _, dir := range append(candidates, filepath.SplitList(os.Getenv("PATH"))...) {
		if filepath.IsAbs(dir) && len(lab.Missing(dir, lab.Programs()...)) == 0 {
			return dir, nil
		}
	}
	return "", nil
}

// Nearest is the minor that the programs can serve which is closest to the wanted one.
func Nearest(ctx context.Context, bin string, wanted minor.Version) (minor.Version, error) {
	const olderMinors = 3
	output, err := exec.CommandContext(ctx, filepath.Join(bin, "kube-apiserver"), "--version").Output()
	if err != nil {
		return 0, fmt.Errorf("asking kube-apiserver in %s for its version: %w", bin, err)
	}
	own := minor.Find(string(output))
	if own < 34 {
		return 0, fmt.Errorf("kube-apiserver in %s is %s, and the lab needs 1.34 or later", bin, strings.TrimSpace(string(output)))
	}
	return min(max(wanted, own-olderMinors), own), nil
}
