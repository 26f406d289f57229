package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/eks"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/pattern"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
)

// smallCatalog has the kinds of add-on that AWS's catalog has. Each line is an add-on, a version,
// the first and last minor that it runs on, and those for which it is the default.
const smallCatalog = `
vpc-cni                         v1.19.5-eksbuild.1   33 34
vpc-cni                         v1.20.4-eksbuild.2   33 36
vpc-cni                         v1.21.1-eksbuild.1   33 36
vpc-cni                         v1.22.4-eksbuild.3   33 36  33 34 35 36
kube-proxy                      v1.33.10-eksbuild.18 33 35  33
kube-proxy                      v1.34.6-eksbuild.18  34 36  34
kube-proxy                      v1.35.3-eksbuild.18  35 36  35
kube-proxy                      v1.36.0-eksbuild.14  36 36  36
coredns                         v1.12.4-eksbuild.18  33 35  33 34
coredns                         v1.13.2-eksbuild.11  34 36  35
coredns                         v1.14.3-eksbuild.3   35 36  36
aws-ebs-csi-driver              v1.48.0-eksbuild.1   33 33
aws-ebs-csi-driver              v1.48.0-eksbuild.2   33 36
aws-ebs-csi-driver              v1.64.0-eksbuild.1   33 36  33 34 35 36
aws-efs-csi-driver              v2.1.8-eksbuild.1    33 33
aws-efs-csi-driver              v2.1.11-eksbuild.1   33 34
aws-efs-csi-driver              v2.2.0-eksbuild.1    33 35
aws-efs-csi-driver              v3.4.1-eksbuild.1    33 36  33 34 35 36
aws-mountpoint-s3-csi-driver    v1.15.0-eksbuild.1   33 36
aws-mountpoint-s3-csi-driver    v2.7.0-eksbuild.1    33 36  33 34 35 36
amazon-cloudwatch-observability v4.7.0-eksbuild.1    33 34
amazon-cloudwatch-observability v4.8.0-eksbuild.1    33 35
amazon-cloudwatch-observability v6.5.0-eksbuild.1    33 36  33 34 35 36
cert-manager                    v1.17.4-eksbuild.1   33 35
cert-manager                    v1.21.1-eksbuild.1   33 36  33 34 35 36
vendor_agent                    v2.0.0-eksbuild.1    33 34  33 34
`

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// writeSmallCatalog lays it out as a recording. Only the EFS driver has schemas, and its v3 drops a key.
func writeSmallCatalog(t *testing.T) string {
	dir := t.TempDir()
	versions := map[string][]string{}
	for line := range strings.Lines(strings.TrimSpace(smallCatalog)) {
		fields := strings.Fields(line)
		name, version := fields[0], fields[1]
		var compatibilities []string
		for _, v := range []string{"33", "34", "35", "36"} {
			if fields[2] <= v && v <= fields[3] {
				compatibilities = append(compatibilities, fmt.Sprintf(`{"clusterVersion": "1.%s", "defaultVersion": %t}`, v, slices.Contains(fields[4:], v)))
			}
		}
		versions[name] = append(versions[name], fmt.Sprintf(`{"addonVersion": %q, "compatibilities": [%s]}`, version, strings.Join(compatibilities, ",")))
		if name == "aws-efs-csi-driver" {
			schema := fmt.Sprintf(`{"properties": {"node": {"additionalProperties": %t}}}`, strings.HasPrefix(version, "v2"))
			writeFile(t, filepath.Join(dir, name, "configurations", version+".json"), schema)
		}
	}
	for name, list := range versions {
		writeFile(t, filepath.Join(dir, name, "addon.json"), fmt.Sprintf(`{"addonName": %q, "addonVersions": [%s]}`, name, strings.Join(list, ",")))
	}
	return dir
}

func forEachCatalog(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	t.Run("small", func(t *testing.T) { test(t, writeSmallCatalog(t)) })
	t.Run("recorded", func(t *testing.T) {
		dir := os.Getenv("ADDON_CATALOG")
		if dir == "" {
			t.Skip("set ADDON_CATALOG to the absolute path of a recorded catalog, as docs/addons.md describes")
		}
		test(t, dir)
	})
}

// simulate runs the built simulator, and returns what it printed.
func simulate(t *testing.T, args ...string) (string, error) {
	args = append([]string{"--handler", built.Program(t, "cmd/registry-type")}, args...)
	output, err := exec.CommandContext(t.Context(), built.Program(t, "cmd/eks-upgrade-sim"), args...).CombinedOutput()
	return string(output), err
}

func TestAnOrdinaryClusterCrossesNoMajorAndItsRollbackCompletes(t *testing.T) {
	forEachCatalog(t, func(t *testing.T, dir string) {
		output, err := simulate(t, "--catalog", dir, "run", "-v", "testdata/ordinary-cluster.yaml")
		if err != nil || strings.Contains(output, "hunter2") {
			t.Errorf("it failed, or showed a value: %v\n%s", err, output)
		}
	})
}

func TestTheDemoRunsOnARecordedCatalog(t *testing.T) {
	forEachCatalog(t, func(t *testing.T, dir string) {
		output, err := simulate(t, "--catalog", dir, "demo")
		if err != nil || !strings.Contains(output, "kube-proxy v1.36.0-eksbuild.14") {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

func TestTheSimulatorRefusesABadCatalog(t *testing.T) {
	t.Parallel()
	const valid = `{"addonName": "a", "addonVersions": [{"addonVersion": "v1.0.0", "compatibilities": [{"clusterVersion": "1.33"}]}]}`
	for want, files := range map[string]map[string]string{
		"has no add-ons":                     {"addon.json": valid},
		"a/addon.json: no such file":         {"a/other.json": valid},
		"a/addon.json: unexpected end":       {"a/addon.json": "{"},
		`addonName is "", not "a"`:           {"a/addon.json": `{"addons": []}`},
		`"33" is not a Kubernetes minor`:     {"a/addon.json": strings.Replace(valid, "1.33", "33", 1)},
		`"../v1" is not an addonVersion`:     {"a/addon.json": strings.Replace(valid, "v1.0.0", "../v1", 1)},
		"v1.0.0.json: invalid character 'x'": {"a/addon.json": "\ufeff" + valid, "a/configurations/v1.0.0.json": "x"},
	} {
		dir := t.TempDir()
		for name, content := range files {
			writeFile(t, filepath.Join(dir, name), content)
		}
		if _, err := eks.LoadCatalog(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, command := range []string{"demo", "run ../sim/shop.yaml", "serve ../sim/shop.yaml -- true"} {
		output, err := simulate(t, append([]string{"--catalog", "missing"}, strings.Fields(command)...)...)
		if err == nil || !strings.Contains(output, "--catalog: open missing") {
			t.Errorf("%s: %v: %s", command, err, output)
		}
	}
}

var versionNumber = regexp.MustCompile(`\d+`)

func numbersOf(version string) (numbers []int) {
	for _, text := range versionNumber.FindAllString(version, -1) {
		n, _ := strconv.Atoi(text)
		numbers = append(numbers, n)
	}
	return numbers
}

func majorOf(version string) int { return numbersOf(version)[0] }

// versionsFor lists an add-on's versions that run on a minor, oldest first.
func versionsFor(releases []eks.AddonRelease, v minor.Version) (versions []string) {
	for _, r := range releases {
		if r.From <= v && v <= r.To {
			versions = append(versions, r.Version)
		}
	}
	slices.SortFunc(versions, func(a, b string) int { return slices.Compare(numbersOf(a), numbersOf(b)) })
	return slices.Compact(versions)
}

// lowestAt136 is the oldest version that an add-on can have on 1.36 without ever going back, or empty.
func lowestAt136(releases []eks.AddonRelease, version string) string {
	for v := minor.Version(34); v <= 36; v++ {
		offered := versionsFor(releases, v)
		i := slices.IndexFunc(offered, func(o string) bool { return slices.Compare(numbersOf(o), numbersOf(version)) >= 0 })
		if i < 0 {
			return ""
		}
		version = offered[i]
	}
	return version
}

type sweepCounts struct{ addons, starts, planned, refused, majors int }

// Round n has every add-on at its n-th version for 1.33. The CLI plans it; the handler must refuse
// the same add-ons, and once those are removed take the others exactly where the plan said.
func TestEveryAddonVersionReaches136OrIsRefusedByName(t *testing.T) {
	forEachCatalog(t, func(t *testing.T, dir string) {
		catalog, err := eks.LoadCatalog(dir)
		must(t, err)
		var (
			counts sweepCounts
			rounds []map[string]eks.AddonSpec
		)
		for name, releases := range catalog {
			versions := versionsFor(releases, 33)
			counts.addons += min(len(versions), 1)
			for n, version := range versions {
				if n == len(rounds) {
					rounds = append(rounds, map[string]eks.AddonSpec{})
				}
				rounds[n][name] = eks.AddonSpec{Version: version}
			}
		}
		config := world.Config{Handler: built.Program(t, "cmd/registry-type"), Addons: catalog, Pages: 100}
		for n, installed := range rounds {
			t.Run(strconv.Itoa(n), func(t *testing.T) { sweepRound(t, config, installed, &counts) })
		}
		t.Logf("%d add-ons in the catalog: %+v", len(catalog), counts)
		if counts.planned == 0 || counts.refused == 0 || counts.majors == 0 {
			t.Error("the catalog lacks a kind of outcome")
		}
	})
}

func sweepRound(t *testing.T, config world.Config, installed map[string]eks.AddonSpec, counts *sweepCounts) {
	s := scenario.Scenario{Outside: scenario.Outside{Cluster: &eks.ClusterSpec{Version: 33, Addons: installed}}}
	p, err := s.Start(scenario.Options{Config: config})
	must(t, err)
	defer p.Close()
	play := func(source string) {
		t.Helper()
		step, err := scenario.ParseStep(source)
		must(t, err)
		must(t, p.Step(step))
	}

	var refused []string
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		if lowestAt136(config.Addons[name], installed[name].Version) == "" {
			refused = append(refused, name)
		}
	}
	var planned struct {
		Findings []struct{ Severity, Code, Object string }
		Steps    []step
	}
	exit := 3 * min(len(refused), 1)
	output := built.NewCLI(t, p.World).Run(exit, "plan", "-c", "shop", "--version", "1.36", "-o", "json").Stdout
	must(t, json.NewDecoder(strings.NewReader(output)).Decode(&planned))
	named := map[string][]string{}
	for _, f := range planned.Findings {
		named[f.Code] = append(named[f.Code], strings.TrimPrefix(f.Object, "add-on "))
	}
	if got := slices.Sorted(slices.Values(named["AddonVersion"])); !slices.Equal(got, refused) {
		t.Fatalf("refused: got %v, want %v", got, refused)
	}

	play(`upgrade: {Version: "1.33"}`)
	if len(refused) > 0 {
		from := len(p.Journal.Entries)
		play(`{upgrade: {Version: "1.36"}, expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [AddonVersion], changes: []}}`)
		for _, name := range refused {
			if p.Journal.Entries[from:].Count(pattern.Words("log *add-on "+name+": *AddonVersion*")) == 0 {
				t.Errorf("the handler did not name %s", name)
			}
		}
		play(`outside: {deleteAddons: [` + strings.Join(refused, ", ") + `]}`)
	}
	play(`{upgrade: {Version: "1.36"}, expect: {status: Complete, version: 1.36}}`)

	counts.starts += len(installed)
	counts.refused += len(refused)
	for name, reached := range p.Snapshot("shop").Addons {
		began, want := installed[name].Version, installed[name].Version
		for _, step := range planned.Steps {
			if step.Name == name {
				want = step.To
			}
		}
		lowest := lowestAt136(config.Addons[name], began)
		crossed := majorOf(reached.Version) != majorOf(began)
		if reached.Version != want || majorOf(want) != majorOf(lowest) || crossed != slices.Contains(named["AddonMajorVersion"], name) {
			t.Errorf("%s went from %s to %s; planned: %s; possible: %s; warned of: %v", name, began, reached.Version, want, lowest, named["AddonMajorVersion"])
		}
		counts.planned++
		if crossed {
			counts.majors++
			t.Logf("%s has to cross a major: %s to %s", name, began, reached.Version)
		}
	}
}
