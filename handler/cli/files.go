package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

// read parses one of the user's files. Only a template may give a key twice, since CloudFormation lets it.
func (s *source) read(path string) (template.Value, error) {
	data, err := template.ReadFile(path, s.stdin, template.MaxSize)
	if err != nil {
		return template.Value{}, exitError{exitBadInput, err}
	}
	v, err := template.Parse(data)
	if err == nil && !isTemplate(v) {
		err = v.RepeatedKey()
	}
	if err != nil {
		return v, badInput("%s: %w", path, err)
	}
	return v, nil
}

func isTemplate(v template.Value) bool { return v.At("Resources").Given() }

// gitSyncPath is the key by which a deployment file of CloudFormation's Git sync names its template.
const gitSyncPath = "template-file-path"

func isGitSync(v template.Value) bool { return v.At(gitSyncPath).Given() }

// files is what --file and --parameters contain.
type files struct {
	// body is a template or a resource's properties, from the file at path.
	body template.Value
	path string
	// parameters is as the file at parametersPath has them.
	parameters     template.Value
	parametersPath string
}

// readFiles takes a Git sync file for either flag. It gives the template too, unless --file does.
func (s *source) readFiles() (f files, err error) {
	if s.parameterFile != "" {
		f.parametersPath = s.parameterFile
		if f.parameters, err = s.read(s.parameterFile); err != nil {
			return f, err
		}
	}
	if s.file != "" {
		f.path = s.file
		if f.body, err = s.read(s.file); err != nil {
			return f, err
		}
		if f.body.Members == nil {
			return f, badInput("%s is neither a template nor a mapping of properties", s.file)
		}
	}
	if isGitSync(f.body) {
		if f.parameters.Given() {
			return f, badInput("%s has parameters of its own: give it without --parameters", s.file)
		}
		f = files{parameters: f.body, parametersPath: f.path}
	}
	if f.body.Given() || !isGitSync(f.parameters) {
		return f, nil
	}
	f.path = syncedTemplate(f.parametersPath, f.parameters.At(gitSyncPath).String())
	f.body, err = s.read(f.path)
	return f, err
}

// syncedTemplate finds a path that is relative to the root of a repository: in the nearest folder
// above the deployment file that has it, or else in the working directory.
func syncedTemplate(deploymentFile, path string) string {
	folder, err := filepath.Abs(filepath.Dir(deploymentFile))
	for err == nil {
		candidate := filepath.Join(folder, path)
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
		_, gitErr := os.Stat(filepath.Join(folder, ".git"))
		if gitErr == nil || folder == filepath.Dir(folder) {
			break
		}
		folder = filepath.Dir(folder)
	}
	return path
}

// assignments lists the parameters of the files that the AWS CLI, CodePipeline and Git sync take, as Name=value.
func (f files) assignments() (assignments []string, _ error) {
	file := f.parameters
	switch {
	case file.At("Parameters").Given():
		file = file.At("Parameters")
	case isGitSync(file), file.At("parameters").Members != nil:
		file = file.At("parameters")
	}
	if file.Scalar != nil {
		return nil, badInput("%s is neither a list nor a mapping of parameters", f.parametersPath)
	}
	for _, name := range file.Names() {
		assignments = append(assignments, name+"="+listed(file.Members[name]))
	}
	for i, item := range file.Items {
		key := item.At("ParameterKey").String()
		switch {
		case item.Scalar != nil:
			assignments = append(assignments, item.String())
		case key == "":
			return nil, badInput("%s: entry %d has no ParameterKey", f.parametersPath, i+1)
		case !strings.EqualFold(item.At("UsePreviousValue").String(), "true"):
			assignments = append(assignments, key+"="+listed(item.At("ParameterValue")))
		}
	}
	return assignments, nil
}

// listed gives a list as CloudFormation takes it in a parameter, with commas.
func listed(v template.Value) string {
	if len(v.Items) == 0 {
		return v.String()
	}
	texts := make([]string, len(v.Items))
	for i, item := range v.Items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ",")
}
