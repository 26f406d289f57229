package stackcopy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	// maxFileSize is CloudFormation's limit on a template.
	maxFileSize = 1 << 20
	// gitSyncKey is how a deployment file of CloudFormation's Git sync names its template.
	gitSyncKey = "template-file-path"
)

// input is what the files of a change hold.
type input struct {
	// body is a template or the upgrade resource's properties, from the file at path. It may be nil.
	body       template.Map
	path       string
	parameters map[string]string
}

func (in input) isTemplate() bool { return in.body["Resources"] != nil }

// readInput takes a Git sync deployment file for either file. That gives the template too, unless File does.
func readInput(change Change) (in input, err error) {
	var parameters template.Value
	parametersPath := change.ParametersFile
	if parametersPath != "" {
		if parameters, err = readFile(parametersPath); err != nil {
			return in, err
		}
	}
	in.path = change.File
	if in.path != "" {
		if in.body, err = readObject(in.path); err != nil {
			return in, err
		}
	}
	if in.body[gitSyncKey] != nil {
		if parameters != nil {
			return in, fmt.Errorf("%s has parameters of its own: give it without --parameters", in.path)
		}
		parameters = in.body
		parametersPath = in.path
		in.body = nil
	}
	if deployment, _ := parameters.(template.Map); in.body == nil && deployment[gitSyncKey] != nil {
		in.path = findUpward(parametersPath, deployment.Text(gitSyncKey))
		if in.body, err = readObject(in.path); err != nil {
			return in, err
		}
	}
	if in.parameters, err = parameterValues(parameters); err != nil {
		return in, fmt.Errorf("%s: %w", parametersPath, err)
	}
	return in, nil
}

// readFile takes UTF-8, or UTF-16 with a byte order mark.
func readFile(path string) (template.Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(source) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	}
	source, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	v, err := template.Decode(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

func readObject(path string) (template.Map, error) {
	v, err := readFile(path)
	object, ok := v.(template.Map)
	if err == nil && !ok {
		return nil, fmt.Errorf("%s is neither a template nor a mapping of properties", path)
	}
	return object, err
}

// findUpward looks for a path from the root of a repository in each folder above a file, up to that root.
func findUpward(from, path string) string {
	folder, err := filepath.Abs(filepath.Dir(from))
	if err != nil {
		return path
	}
	for !exists(filepath.Join(folder, path)) {
		if exists(filepath.Join(folder, ".git")) || folder == filepath.Dir(folder) {
			return path
		}
		folder = filepath.Dir(folder)
	}
	return filepath.Join(folder, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// parameterValues reads the formats of the AWS CLI, CodePipeline and Git sync. No error quotes a value.
func parameterValues(file template.Value) (map[string]string, error) {
	if object, ok := file.(template.Map); ok && object["Parameters"] != nil {
		file = object["Parameters"]
	} else if object[gitSyncKey] != nil || object.Map("parameters") != nil {
		file = object["parameters"]
	}
	values := map[string]string{}
	switch file := file.(type) {
	case template.Text:
		return nil, errors.New("it is neither a list nor a mapping of parameters")
	case template.Map:
		for name, value := range file {
			values[name] = listed(value)
		}
	case template.List:
		for i, item := range file {
			entry, _ := item.(template.Map)
			name, value, assigns := strings.Cut(listed(item), "=")
			switch {
			case assigns:
				values[name] = value
			case entry.Text("ParameterKey") == "":
				return nil, fmt.Errorf("entry %d is not of the form Name=value, and has no ParameterKey", i+1)
			case !strings.EqualFold(entry.Text("UsePreviousValue"), "true"):
				values[entry.Text("ParameterKey")] = listed(entry["ParameterValue"])
			}
		}
	}
	return values, nil
}

// loader makes a tree of stacks from a template and the files that it names.
type loader struct {
	count int
	notes *notes
}

// load gives a template the identity of the deployed stack that it is to update. Its values are those that are known.
func (l *loader) load(body template.Map, path string, deployed *Stack, values map[string]string, depth int) (*Stack, error) {
	l.count++
	if depth > maxDepth || l.count > maxStacks {
		return nil, fmt.Errorf("%s: a rehearsal takes at most %d stacks, nested %d deep: does a template include itself?", path, maxStacks, maxDepth)
	}
	if what := needsCloudFormation(body); what != "" {
		return nil, fmt.Errorf("%s uses %s, which only CloudFormation can expand: rehearse the captured stack without --file", path, what)
	}
	s := deployed.clone()
	s.Template = body
	s.Looped = nil
	s.Nested = map[string]*Stack{}
	s.setParameters(values)
	if err := s.expand(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, id := range slices.Sorted(maps.Keys(s.Template.Map("Resources"))) {
		if s.resource(id).Text("Type") != nestedType {
			continue
		}
		if err := l.loadNested(s, id, path, deployed.Nested[id], depth); err != nil {
			return nil, fmt.Errorf("nested stack %s: %w", id, err)
		}
	}
	return s, nil
}

func (l *loader) loadNested(s *Stack, id, parentPath string, deployed *Stack, depth int) error {
	path := nestedPath(s.resource(id), parentPath)
	if path == "" {
		if deployed != nil {
			s.Nested[id] = deployed.clone()
			l.notes.add("Nested stack %s has no local template, so the captured one is rehearsed.", id)
		}
		return nil
	}
	body, err := readObject(path)
	if err != nil {
		return err
	}
	if deployed == nil {
		deployed = &Stack{Name: s.Name + "-" + id, ID: s.ID + "-" + id}
	}
	values := map[string]string{}
	static := s.static()
	for name, argument := range s.resource(id).Map("Properties").Map("Parameters") {
		values[name] = dropped
		if evaluated, err := static.Evaluate(template.Map{name: argument}, nil); err == nil {
			values[name] = listed(evaluated[name])
		}
	}
	s.Nested[id], err = l.load(body, path, deployed, values, depth+1)
	return err
}

// nestedPath is the file that `aws cloudformation package` or the CDK would upload, or empty.
func nestedPath(resource template.Map, parentPath string) string {
	location := resource.Map("Properties").Text("TemplateURL")
	if strings.Contains(location, "://") {
		location = ""
	}
	location = cmp.Or(location, resource.Map("Metadata").Text("aws:asset:path"))
	if location == "" || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(filepath.Dir(parentPath), location)
}

// setParameters gives each parameter the value that is given, or else the one that it has, or else its default.
// One that has none of these is dropped.
func (s *Stack) setParameters(given map[string]string) {
	before := s.Parameters
	s.Parameters = map[string]string{}
	for name := range s.Template.Map("Parameters") {
		value, isGiven := given[name]
		previous, had := before[name]
		switch fallback := s.parameter(name)["Default"]; {
		case isGiven:
		case had:
			value = previous
		case fallback != nil:
			value = listed(fallback)
		default:
			value = dropped
		}
		s.Parameters[name] = value
	}
	maps.DeleteFunc(s.Resolved, func(name, _ string) bool { return !readsSSM(s.parameter(name)) })
}
