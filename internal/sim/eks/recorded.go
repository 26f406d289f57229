package eks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// Catalog holds the releases of each add-on. A version can have several entries, for different minors.
type Catalog map[string][]AddonRelease

func (c Catalog) clone() Catalog {
	out := Catalog{}
	for name, releases := range c {
		out[name] = slices.Clone(releases)
	}
	return out
}

// Covers reports whether any add-on runs on a minor.
func (c Catalog) Covers(v minor.Version) bool {
	for _, releases := range c {
		if slices.ContainsFunc(releases, func(r AddonRelease) bool { return r.runsOn(v) }) {
			return true
		}
	}
	return false
}

// recordedAddon is one entry of DescribeAddonVersions.
type recordedAddon struct {
	AddonName     string
	AddonVersions []struct {
		AddonVersion    string
		Compatibilities []struct {
			ClusterVersion string
			DefaultVersion bool
		}
	}
}

// LoadCatalog reads a recorded catalog. NAME/addon.json is an entry of DescribeAddonVersions, and
// NAME/configurations/VERSION.json, if there is one, a schema from DescribeAddonConfiguration.
func LoadCatalog(dir string) (Catalog, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	catalog := Catalog{}
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		info, err := os.Stat(folder) // Unlike the entry, it follows a link.
		if err != nil {
			return nil, err
		}
		if !info.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		catalog[entry.Name()], err = loadAddon(folder)
		if err != nil {
			return nil, err
		}
	}
	if len(catalog) == 0 {
		return nil, fmt.Errorf("%s has no add-ons: give the folder that holds NAME/addon.json for each", dir)
	}
	return catalog, nil
}

func loadAddon(folder string) ([]AddonRelease, error) {
	path := filepath.Join(folder, "addon.json")
	var recorded recordedAddon
	if err := readJSON(path, &recorded); err != nil {
		return nil, err
	}
	if name := filepath.Base(folder); recorded.AddonName != name {
		return nil, fmt.Errorf("%s: addonName is %q, not %q: the file must hold one entry of DescribeAddonVersions", path, recorded.AddonName, name)
	}
	var releases []AddonRelease
	for _, version := range recorded.AddonVersions {
		if version.AddonVersion == "" || strings.ContainsAny(version.AddonVersion, `/\`) {
			return nil, fmt.Errorf("%s: %q is not an addonVersion", path, version.AddonVersion)
		}
		schema, err := loadSchema(filepath.Join(folder, "configurations", version.AddonVersion+".json"))
		if err != nil {
			return nil, err
		}
		for _, compatibility := range version.Compatibilities {
			v, err := minor.Parse(compatibility.ClusterVersion)
			if err != nil {
				return nil, fmt.Errorf("%s: version %s: %w", path, version.AddonVersion, err)
			}
			release := AddonRelease{Version: version.AddonVersion, From: v, To: v, Schema: &schema}
			if compatibility.DefaultVersion {
				release.DefaultFor = []minor.Version{v}
			}
			releases = append(releases, release)
		}
	}
	return releases, nil
}

// loadSchema is empty for a version whose schema was not recorded.
func loadSchema(path string) (string, error) {
	var schema json.RawMessage
	err := readJSON(path, &schema)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(schema), err
}

func readJSON[T recordedAddon | json.RawMessage](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
