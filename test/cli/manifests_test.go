package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlanJudgesTheManifestsThatItCanReadAndNamesTheOthers(t *testing.T) {
	a := start(t, "cluster: {version: 1.32}")
	const removed = `{"apiVersion": "flowcontrol.apiserver.k8s.io/v1beta3", "kind": "FlowSchema", "metadata": {"name": "flow-%d"}}`
	folder := t.TempDir()
	for name, content := range map[string]string{
		"flow.json":     fmt.Sprintf(removed, 0),
		"greeting.yaml": "{{- if .Values.greet }}\npassword: hunter2\n{{- end }}\n",
		"README.md":     "",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
	plan := func(code int, path string) string {
		r := a.Run(code, "plan", "-c", "shop", "--version", "1.33", "--manifests", path)
		return r.Stdout + r.Stderr
	}

	out := plan(3, folder)
	contains(t, out, "flow.json*FlowSchema flow-0 *[RemovedAPI]", "not-checked  file "+filepath.Join(folder, "greeting.yaml"),
		"helm template", "read: 1*objects: 1*skipped: 2")
	if strings.Contains(out, "hunter2") {
		t.Errorf("a file is quoted in:\n%s", out)
	}

	for i := range 2000 {
		a.Stdin += fmt.Sprintf(removed, i)
	}
	contains(t, plan(3, "-"), "FlowSchema flow-19 ", "1980 more*FlowSchema", "objects: 2000")
	contains(t, plan(0, "-"), "not-checked  stdin*no Kubernetes object")
	contains(t, plan(2, filepath.Join(folder, "missing")), "--manifests", "no such file")
	if out := a.run(0, "plan -c shop --version 1.33").Stdout; strings.Contains(out, "[Manifests]") {
		t.Errorf("no manifests were asked for in:\n%s", out)
	}
}
