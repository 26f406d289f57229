package cli_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the plan in README.md")

const stack = `Parameters:
  Name: {Type: String, Default: shop}
  KubernetesVersion: {Type: String}
Conditions:
  Fast: !Equals [!Ref Name, shop]
Resources:
  Cluster:
    Type: AWS::EKS::Cluster
    Properties: {Name: !Sub "${Name}"}
  Upgrade:
    Type: Custom::EKSUpgrade
    Properties:
      ServiceToken: !ImportValue token
      ClusterName: !Ref Cluster
      Version: !Ref KubernetesVersion
      Nodes:
        Surge: !If [Fast, 3, !Ref AWS::NoValue]
`

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func asUTF16(text string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// handlerAccess is the finding that only a template's plan has, since the handler would carry that out.
var handlerAccess = regexp.MustCompile(`\{"code":"KubernetesAccess","severity":"not-checked",[^}]*\},`)

func TestFilesAsPeopleSaveThemGiveTheSamePlan(t *testing.T) {
	a := start(t, shop)
	want := a.run(0, "plan -o json -c shop --version 1.33 --set Nodes.Surge=3").Stdout
	const (
		yaml = "ClusterName: shop\nVersion: 1.33\nNodes:\n  Surge: 3\n"
		json = "{\n\t\"ClusterName\": \"shop\",\n\t\"Version\": \"v1.33\",\n\t\"NodeRefresh\": null,\n\t\"Nodes\": {\"Surge\": \"3\", \"MaxParallelGroups\": \"1\"}\n}"
	)
	template := "-f " + save(t, stack)
	for name, args := range map[string]string{
		"YAML":                       "-f " + save(t, yaml),
		"CRLF and a BOM":             "-f " + save(t, "\ufeff"+strings.ReplaceAll(yaml, "\n", "\r\n")),
		"UTF-16":                     "-f " + save(t, asUTF16(json)),
		"JSON with tabs and quotes":  "-f " + save(t, json),
		"a whole resource":           "-f " + save(t, "---\nType: Community::EKS::Upgrade\nProperties: "+strings.ReplaceAll(json, "\t", " ")+"\n---\n"),
		"a template":                 template + " -p KubernetesVersion=1.33",
		"the AWS CLI's parameters":   template + " --parameters " + save(t, `[{"ParameterKey": "KubernetesVersion", "ParameterValue": "1.33"}]`),
		"CodePipeline's parameters":  template + " --parameters " + save(t, `{"Parameters": {"KubernetesVersion": 1.33}}`),
		"a flag in place of a value": template + " --version 1.33",
	} {
		got := a.run(0, "plan -o json "+args).Stdout
		if strings.HasPrefix(args, template) {
			got = handlerAccess.ReplaceAllString(got, "")
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestBadInputIsRefusedByNameBeforeAnyCall(t *testing.T) {
	a := start(t, shop)
	from := len(a.Journal.Entries)
	for args, want := range map[string]string{
		"-f " + save(t, "ClusterName: shop\nVersion: '1.33'\nNodes: {Surg: 3}"):      "Surge",
		"-f " + save(t, "Version: 1\nVersion: 2"):                                    `line 2: "Version"`,
		"-f " + save(t, "# "+strings.Repeat("x", 1<<20)):                             "1 MiB",
		"-f " + save(t, "a: "+strings.Repeat("[", 200_000)):                          "64 levels",
		"-f " + save(t, "a: &a [*a]"):                                                "64 levels",
		"-f " + save(t, "Nodes:\n\tSurge: 3"):                                        "line 2* tab",
		"-f " + save(t, ""):                                                          " empty",
		"-f " + save(t, stack):                                                       "parameter KubernetesVersion",
		"-f " + save(t, stack) + " -p KubernetesVersoin=1.33":                        "KubernetesVersoin*KubernetesVersion",
		"-f " + save(t, strings.Replace(stack, "!Ref KubernetesVersion", "1.30", 1)): `quote*"1.30"`,
		"-f /no/such/file":                                                           "no such file",
		"-c shop":                                                                    "--version*--file",
		"-c shop --version 1.33 --waive Nothing":                                     `Preflight.Waive[0]*"Nothing"`,
		"-c shop --version 1.33 -o yaml":                                             "text, json, markdown",
		"-c shop --version 1.33 --no-such-flag":                                      "unknown flag",
	} {
		contains(t, a.run(2, "plan "+args).Stderr, want)
	}
	if calls := a.Journal.Entries[from:]; len(calls) > 0 {
		t.Errorf("it called %s", calls[0].Line())
	}
	contains(t, a.run(2, "plan -c other --version 1.33 -o json").Stdout, `{"error":"*cluster other*ClusterName`)
	contains(t, a.run(0, "completion bash").Stdout, "bash completion")
}

func TestAClustersTextStaysText(t *testing.T) {
	a := start(t, `cluster: {version: 1.32, insights: [{name: "a|b <img src=x> [c](d) @all \e[2J\nnext"}]}`)
	contains(t, a.run(0, "plan -c shop --version 1.33").Stdout, "insight a|b <img src=x> [c](d) @all  [2J next")
	contains(t, a.run(0, "plan -c shop --version 1.33 -o markdown").Stdout, `| insight a\|b \<img src=x\> \[c\](d) @&#8203;all  \[2J next |`)
}

func TestTheReadmeShowsARealPlan(t *testing.T) {
	const (
		path    = "../../README.md"
		command = "plan --cluster shop --version 1.37"
		opening = "$ eks-upgrade " + command + "\n"
	)
	source, err := os.ReadFile("../sim/shop.yaml")
	must(t, err)
	output := start(t, string(source)).run(0, command).Stdout
	readme, err := os.ReadFile(path)
	must(t, err)
	before, rest, _ := strings.Cut(string(readme), opening)
	shown, after, _ := strings.Cut(rest, "```")
	if *update {
		must(t, os.WriteFile(path, []byte(before+opening+output+"```"+after), 0o644))
	} else if diff := cmp.Diff(output, shown); diff != "" {
		t.Errorf("README.md is stale; run `make docs`:\n%s", diff)
	}
}
