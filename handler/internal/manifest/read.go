package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

const (
	stdinPath = "-"
	pipeHere  = "and pipe its output to --manifests -"
)

// Read reads files, folders with all below them, glob patterns, and "-" for stdin.
// Its only error is a path that does not exist: whatever else it cannot read is a Gap.
func Read(paths []string, stdin io.Reader) (Set, error) {
	var roots []string
	for _, path := range paths {
		matches, err := expand(path)
		if err != nil {
			return Set{}, err
		}
		roots = append(roots, matches...)
	}
	w := walker{stdin: stdin, gaveObjects: map[string]bool{}}
	for _, root := range roots {
		gaps := len(w.set.Gaps)
		gaveObjects := w.visit(entry{path: root, named: true})
		if !gaveObjects && len(w.set.Gaps) == gaps {
			w.gap(displayName(root), "no Kubernetes object was read from it",
				"name files of YAML or JSON, or folders with .yaml, .yml or .json files; render templates first")
		}
	}
	return w.set, nil
}

// expand treats a path as a pattern only if nothing has that very name, as kubectl does.
func expand(path string) ([]string, error) {
	_, err := os.Stat(path)
	if err == nil || path == stdinPath {
		return []string{path}, nil
	}
	if strings.Contains(path, "://") {
		return nil, fmt.Errorf("%s is a URL: download it, %s", path, pipeHere)
	}
	matches, _ := filepath.Glob(path) // A malformed pattern is just a name that does not exist.
	if len(matches) > 0 && matches[0] != path {
		return matches, nil
	}
	return nil, err
}

// entry is a file or a folder to visit.
type entry struct {
	path string
	// named entries come from the command line, and are read whatever their name or type.
	named bool
	// inChart entries lie in a Helm chart, whose one Gap stands for all of its templates.
	inChart bool
}

type walker struct {
	stdin io.Reader
	set   Set
	// gaveObjects has an entry for all that was visited, by real path, so that links neither loop nor repeat.
	gaveObjects map[string]bool
}

func (w *walker) gap(subject, problem, fix string) {
	w.set.Gaps = append(w.set.Gaps, Gap{Subject: subject, Problem: problem, Fix: fix})
}

// visit reports whether the entry gave any object.
func (w *walker) visit(e entry) bool {
	if e.path == stdinPath && e.named {
		return w.once(stdinPath, e, w.readFile)
	}
	info, err := os.Stat(e.path)
	switch {
	case err != nil:
		w.unreadable("file "+e.path, err)
	case info.IsDir():
		return w.once(realPath(e.path), e, w.readFolder)
	case e.named, info.Mode().IsRegular() && hasManifestName(e.path):
		return w.once(realPath(e.path), e, w.readFile)
	}
	w.set.Skipped = append(w.set.Skipped, e.path)
	return false
}

func (w *walker) once(key string, e entry, read func(entry) bool) bool {
	if _, visited := w.gaveObjects[key]; !visited {
		w.gaveObjects[key] = false
		w.gaveObjects[key] = read(e)
	}
	return w.gaveObjects[key]
}

func (w *walker) readFolder(e entry) bool {
	children, err := os.ReadDir(e.path)
	if err != nil {
		w.unreadable("folder "+e.path, err)
	}
	isChart := slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == "Chart.yaml" })
	if isChart && !e.inChart {
		w.gap("chart "+e.path, "it is a Helm chart that has not been rendered", fmt.Sprintf("run `helm template --include-crds %s` with your values, %s", e.path, pipeHere))
	}
	gave := false
	for _, child := range children {
		if child.Name() == ".git" {
			continue
		}
		// filepath.Join would drop "link/..", which need not be the folder that contains the link.
		path := strings.TrimSuffix(e.path, string(filepath.Separator)) + string(filepath.Separator) + child.Name()
		if w.visit(entry{path: path, inChart: e.inChart || isChart}) {
			gave = true
		}
	}
	return gave
}

func (w *walker) readFile(e entry) bool {
	objects := w.objectsOf(e)
	if len(objects) == 0 {
		w.set.Skipped = append(w.set.Skipped, displayName(e.path))
		return false
	}
	w.set.Files = append(w.set.Files, File{e.path, objects})
	return true
}

func (w *walker) objectsOf(e entry) []Object {
	subject := "file " + e.path
	text, err := template.ReadFile(e.path, w.stdin, maxSize)
	if err != nil {
		w.unreadable(subject, err)
		return nil
	}
	objects, err := Decode(text)
	if isKustomization(e.path, objects) {
		w.gap(subject, "it is a kustomization, whose resources and patches are not followed", fmt.Sprintf("run `kubectl kustomize %s`, %s", filepath.Dir(e.path), pipeHere))
		return slices.DeleteFunc(objects, configuresKustomize)
	}
	switch {
	case err == nil || e.inChart:
	case errors.Is(err, errUnrendered):
		w.gap(subject, err.Error(), "render it, as with `helm template CHART`, "+pipeHere)
	case errors.Is(err, errOverLimit):
		w.gap(subject, err.Error(), "split it into smaller files")
	default:
		w.gap(subject, err.Error(), "fix it if it is a manifest; `kubectl apply --dry-run=client -f FILE` shows the details")
	}
	return objects
}

func (w *walker) unreadable(subject string, err error) {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	w.gap(subject, "it cannot be read: "+err.Error(), "fix that, or check it yourself")
}

func hasManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || hasKustomizationName(path)
}

func hasKustomizationName(path string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(path))
}

// isKustomization knows that one may leave out its type, and that Flux has an ordinary object of the same kind.
func isKustomization(path string, objects []Object) bool {
	if len(objects) == 0 {
		return hasKustomizationName(path)
	}
	return slices.ContainsFunc(objects, configuresKustomize)
}

func configuresKustomize(o Object) bool {
	return strings.HasPrefix(o.APIVersion, "kustomize.config.k8s.io/")
}

// realPath is the path itself for what has no other, such as the pipe behind /dev/fd/63.
func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	absolute, err := filepath.Abs(resolved)
	if err != nil {
		return resolved
	}
	return absolute
}

func displayName(path string) string {
	if path == stdinPath {
		return "stdin"
	}
	return path
}
