package stackcopy

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

type values = map[string]string

// captured is what Read makes of a template that is deployed in eu-west-1.
func captured(t *testing.T, source string, parameters, ids values) *Stack {
	t.Helper()
	v, err := template.Decode([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	s := (&Stack{Name: "platform", ID: "arn:aws:cloudformation:eu-west-1:999988887777:stack/platform/1", Template: v.(template.Map), Resources: ids}).clone()
	s.setParameters(parameters)
	if err := s.expand(); err != nil {
		t.Fatal(err)
	}
	return reduce(s)
}

// shown has the lines "Path=value" of a template and its parameters. A nested template is under its URL's path.
func shown(inline scenario.Inline, parameters values) string {
	var lines []string
	var add func(path string, v template.Value)
	add = func(path string, v template.Value) {
		object, isObject := v.(template.Map)
		if nested := inline.NestedBodies[template.Format(v)]; nested != nil {
			add(path, nested["Resources"])
			return
		}
		if !isObject || object.IsIntrinsic() {
			lines = append(lines, path+"="+template.Format(v))
			return
		}
		for key, member := range object {
			add(path+"."+key, member)
		}
	}
	add("", inline.Body)
	for name, value := range parameters {
		lines = append(lines, name+"="+value)
	}
	slices.Sort(lines)
	return strings.NewReplacer(".Resources.", "", ".Properties", "", ".TemplateURL.", "/").Replace(strings.Join(lines, "\n") + "\n")
}

const platform = `
Parameters:
  Minor: { Type: String, Default: "1.30", AllowedValues: ["1.30", "1.31"] }
  Script: { Type: String, Default: echo }
Resources:
  Upgrade:
    Type: Community::EKS::Upgrade
    Properties: { ClusterName: prod, Version: !Ref Minor }
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties: { LaunchTemplateData: { UserData: !Base64 { Ref: Script } } }
`

const literal = `
Resources:
  Upgrade: { Type: "Community::EKS::Upgrade", Properties: { ClusterName: prod, Version: "1.30" } }
`

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestPrepare(t *testing.T) {
	for name, c := range map[string]struct {
		// stack is the captured template, if there is one. The files "file" and "parameters" go into the change.
		stack      string
		deployed   values
		files      values
		version    string
		parameters values
		// start, deploy and notes list texts that are there or, after a minus, are not.
		start, deploy, notes []string
		refused              string
	}{
		"a version alone": {version: "1.31", start: []string{"Upgrade.Version=1.30\n"}, deploy: []string{"Upgrade.Version=1.31", "Upgrade.ClusterName=prod"}},
		"properties": {
			files: values{"file": "Version: 1.31\nNodes: { Surge: 3 }\nScope: ControlPlane"},
			start: []string{"Upgrade.Scope=ControlPlane", "-Surge"}, deploy: []string{"Upgrade.Version=1.31", "Upgrade.Nodes.Surge=3"},
		},
		"properties in UTF-16 with CRLF": {files: values{"file": utf16("Version: 1.31\r\nNodeRefresh: a\r\n")}, deploy: []string{"NodeRefresh=a\n"}},
		"JSON with a byte order mark":    {files: values{"file": "\ufeff{\n\t\"Version\": 1.40, \"Nodes\": null}"}, deploy: []string{"Version=1.40", "-Nodes"}},
		"the flag over the file":         {files: values{"file": "{Version: 1.31, ClusterName: other}"}, version: "1.32", deploy: []string{"Version=1.32", "ClusterName=prod"}},
		"what a copy cannot have": {
			files: values{"file": `{Version: 1.31, Schedule: {TimeZone: UTC}, Approvals: [Nodes], Fleet: {Name: a}, KubernetesRelay: r,
				HealthGate: {BakeMinutes: 5, Alarms: [a]}, Preflight: {HelmReleases: true, Waive: [X]}}`},
			deploy: []string{"BakeMinutes=5", "Waive", "-Schedule", "-Approvals", "-Fleet", "-Relay", "-Alarms", "-Helm"},
			notes:  []string{"Schedule", "Approvals", "Fleet", "KubernetesRelay", "HealthGate.Alarms", "Preflight.HelmReleases"},
		},
		"a misspelt property stays, for the handler to refuse": {files: values{"file": "{Version: 1.31, Node: x}"}, deploy: []string{"Upgrade.Node="}},

		"a version's parameter": {stack: platform, version: "1.31", start: []string{"Minor=1.30"}, deploy: []string{"Minor=1.31", "Script=(dropped)\n"}},
		"a version's literal":   {stack: literal, version: "1.31", start: []string{"Version=1.30"}, deploy: []string{"Version=1.31"}},
		"a version from SSM": {
			stack:   strings.Replace(platform, `Type: String, Default: "1.30", AllowedValues: ["1.30", "1.31"]`, `Type: "AWS::SSM::Parameter::Value<String>", Default: /minor`, 1),
			version: "1.31", start: []string{"Minor=1.30"}, deploy: []string{"Minor=1.31", "Minor.Type=String"},
		},
		"a version that is NoEcho": {
			stack: strings.Replace(platform, "AllowedValues", "NoEcho: true, AllowedValues", 1), version: "1.31",
			start: []string{"Upgrade.Version=1.30"}, deploy: []string{"Upgrade.Version=1.31", "Minor=(dropped)"}, notes: []string{"NoEcho parameter Minor"},
		},
		"a version from a mapping moves what shares it": {
			stack: `
Mappings: { Regions: { eu-west-1: { Minor: "1.30" }, us-east-1: { Minor: "1.29" } } }
Resources:
  Upgrade: { Type: "Community::EKS::Upgrade", Properties: { ClusterName: prod, Version: !FindInMap [Regions, !Ref "AWS::Region", Minor] } }
  Nodes: { Type: "AWS::EKS::Nodegroup", Properties: { ClusterName: prod, Version: !FindInMap [Regions, !Ref "AWS::Region", Minor] } }`,
			version: "1.31", start: []string{"eu-west-1.Minor=1.30", "-1.29"}, deploy: []string{"Upgrade.Version=1.31", "Nodes.Version=1.31"},
		},
		"a dropped parameter changes": {stack: platform, parameters: values{"Script": "other"}, deploy: []string{"Script=(dropped) changed"}, notes: []string{"Script is not copied"}},
		"a dropped parameter in a file stays": {
			stack: platform, files: values{"parameters": `[{"ParameterKey": "Script", "ParameterValue": "x"}, {"ParameterKey": "Minor", "ParameterValue": "1.31"}]`},
			deploy: []string{"Script=(dropped)\n", "Minor=1.31"}, notes: []string{"taken to stay"},
		},
		"CodePipeline's parameters": {stack: platform, files: values{"parameters": `{"Parameters": {"Minor": "1.31"}}`}, deploy: []string{"Minor=1.31"}},
		"assignments":               {stack: platform, files: values{"parameters": `["Minor=1.31"]`}, deploy: []string{"Minor=1.31"}},
		"a previous value": {
			stack: platform, files: values{"parameters": `[{ParameterKey: Minor, UsePreviousValue: true}]`}, parameters: values{"Script": "x"}, deploy: []string{"Minor=1.30"},
		},
		"Git sync": {files: values{"file": "{template-file-path: t.yaml, parameters: {Minor: 1.31}}", "t.yaml": platform}, start: []string{"Minor=1.30"}, deploy: []string{"Minor=1.31"}},
		"properties for a captured stack": {
			stack: platform, files: values{"file": "{Version: 1.31, Nodes: {Force: true}}"}, deploy: []string{"Minor=1.31", "Upgrade.Nodes.Force=true"},
		},
		"properties for a stack that has no upgrade resource": {
			stack: `Resources: { Cluster: { Type: "AWS::EKS::Cluster", Properties: { Name: prod, Version: "1.30" } } }`, files: values{"file": "Version: 1.31"},
			start: []string{"-Upgrade"}, deploy: []string{"Upgrade.Version=1.31", `Upgrade.DependsOn=["Cluster"]`, "Cluster.Version=1.30"},
		},
		"an edit keeps the deployed values": {
			stack: platform, deployed: values{"Minor": "1.30"}, files: values{"file": strings.NewReplacer(`Default: "1.30"`, `Default: "1.31"`, "prod,", "prod, NodeRefresh: a,").Replace(platform)},
			deploy: []string{"Minor=1.30", "NodeRefresh=a"}, notes: []string{"is not seen"},
		},
		"a switch turns on a resource": {
			stack: literal + `  Spot: { Type: "AWS::EKS::Nodegroup", Condition: Wanted, Properties: { ClusterName: prod } }
Parameters: { Mode: { Type: String, Default: plain } }
Conditions: { Wanted: !Equals [!Ref Mode, spot] }`,
			parameters: values{"Mode": "spot"}, start: []string{"Mode=(dropped)"}, deploy: []string{"Mode=spot"},
		},
		"ARNs move to the simulator's account, and names stay": {
			stack: literal + `  Nodes:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: prod
      NodegroupName: !Sub workers-${AWS::Region}
      NodeRole: !Join ["", ["arn:", !Ref "AWS::Partition", ":iam::", !Ref "AWS::AccountId", ":role/node"]]
  Addon:
    Type: AWS::EKS::Addon
    Properties: { ClusterName: prod, AddonName: a, ServiceAccountRoleArn: "arn:aws-cn:iam::999988887777:role/a" }`,
			version: "1.31", deploy: []string{"workers-eu-west-1", "NodeRole=arn:aws:iam::123456789012:role/node", "Arn=arn:aws:iam::123456789012:role/a", "-9999"},
		},
		"another cluster's upgrade resource": {
			stack: literal + `  Other: { Type: "Custom::EKSUpgrade", Properties: { ClusterName: test, Version: "1.33" } }`, version: "1.31",
			deploy: []string{"Other.Version=1.33", "Other.Type=" + inertType, "Upgrade.Version=1.31"}, notes: []string{"Other upgrades another cluster", "-one hour"},
		},
		"a template of another name": {
			files: values{"file": strings.Replace(literal, "prod", "staging", 1)}, version: "1.31", start: []string{"ClusterName=prod", "Version=1.30"}, deploy: []string{"ClusterName=prod"},
		},
		"a nested upgrade resource": {
			files: values{
				"file":           `{Parameters: {V: {Type: String}}, Resources: {Child: {Type: "AWS::CloudFormation::Stack", Properties: {TemplateURL: sub/child.yaml, Parameters: {Minor: !Ref V}}}}}`,
				"sub/child.yaml": platform,
			},
			version: "1.31", start: []string{"V=1.30"}, deploy: []string{"V=1.31", "Child/Upgrade.ClusterName=prod"},
		},
		"imports that the capture lacks": {
			files:   values{"file": literal + `  Nodes: { Type: "AWS::EKS::Nodegroup", Properties: { ClusterName: prod, Subnets: [!Select [2, !Split [",", !ImportValue subnets]]] } }`},
			version: "1.31", notes: []string{"export subnets"},
		},

		"no change":                  {stack: platform, refused: "give --version"},
		"the same version":           {stack: platform, version: "1.30", refused: "nothing to rehearse"},
		"no minor":                   {version: "1.31.2", refused: `--version: "1.31.2" is not`},
		"a version that is refused":  {stack: platform, version: "1.32", refused: "Minor of stack platform must be one of"},
		"an unknown parameter":       {stack: platform, parameters: values{"Minr": "1.31"}, refused: `no parameter "Minr": it has Minor, Script`},
		"a parameter and no stack":   {version: "1.31", parameters: values{"Minor": "1.31"}, refused: "parameters need a captured stack"},
		"a new parameter":            {stack: literal, files: values{"file": literal + "Parameters: {New: {Type: String}}"}, refused: "parameter New has no value"},
		"a value that was dropped":   {stack: platform, files: values{"file": strings.Replace(platform, "prod,", "prod, NodeRefresh: !Ref Script,", 1)}, refused: "does not hold the value of parameter Script"},
		"another cluster's stack":    {stack: strings.Replace(literal, "prod", "test", 1), version: "1.31", refused: "neither upgrades nor owns cluster prod"},
		"a change of type":           {stack: strings.Replace(literal, "Community::EKS::Upgrade", "Custom::EKSUpgrade", 1), files: values{"file": literal}, version: "1.31", refused: "changes its type"},
		"a macro":                    {files: values{"file": literal + "Transform: Mine"}, refused: `the macro "Mine"`},
		"a list for a file":          {files: values{"file": "[a]"}, refused: "neither a template nor"},
		"an empty file":              {files: values{"file": "# nothing"}, refused: "it is empty"},
		"a large file":               {files: values{"file": strings.Repeat("#", maxFileSize+1)}, refused: "limit of 1 MiB"},
		"parameters without a key":   {stack: platform, files: values{"parameters": "[{ParameterValue: a}]"}, refused: "entry 1"},
		"a template that has itself": {files: values{"file": `Resources: {A: {Type: "AWS::CloudFormation::Stack", Properties: {TemplateURL: file}}}`}, refused: "include itself"},
		"a loop's parameter": {
			stack: literal + `  Fn::ForEach::Topics: [Name, !Ref Names, { "Topic${Name}": { Type: "AWS::SNS::Topic" } }]
Transform: AWS::LanguageExtensions
Parameters: { Names: { Type: CommaDelimitedList, Default: "A,B" } }`,
			parameters: values{"Names": "A"}, refused: "give the template with --file",
		},
	} {
		t.Run(name, func(t *testing.T) {
			change := Change{Cluster: "prod", Version: c.version, Parameters: c.parameters}
			paths := writeFiles(t, c.files)
			change.File = paths["file"]
			change.ParametersFile = paths["parameters"]
			var s *Stack
			if c.stack != "" {
				s = captured(t, c.stack, c.deployed, nil)
			}
			r, err := Prepare(s, "1.30", change)
			if err != nil || c.refused != "" {
				if err == nil || c.refused == "" || !strings.Contains(err.Error(), c.refused) {
					t.Fatalf("the error is %v, and should have %q", err, c.refused)
				}
				return
			}
			check(t, "the start", shown(r.Stacks[0].Inline, r.Stacks[0].Parameters), c.start)
			check(t, "the deploy", shown(r.Deploy.Deploy.Inline, r.Deploy.Deploy.Parameters), c.deploy)
			check(t, "NotShown", strings.Join(r.NotShown, "\n"), c.notes)
			if want := cmp.Or(c.version, r.Version); r.Version != want || want == "" {
				t.Errorf("Version is %q", r.Version)
			}
		})
	}
}

func writeFiles(t *testing.T, files values) (paths values) {
	t.Helper()
	dir := t.TempDir()
	paths = values{}
	for name, text := range files {
		paths[name] = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(paths[name]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(paths[name], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func check(t *testing.T, what, got string, texts []string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "-"); strings.Contains(got, text) == absent {
			t.Errorf("whether %s has %q is %t:\n%s", what, text, absent, got)
		}
	}
}

func TestTheFailureComesAfterEveryResourceThatExists(t *testing.T) {
	s := captured(t, platform+`  Off: { Type: "AWS::SNS::Topic", Condition: Never }
Conditions: { Never: !Equals [a, b] }`, nil, nil)
	r, err := Prepare(s, "1.30", Change{Cluster: "prod", Version: "1.31"})
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Failing.Deploy.Patch.Map("Resources").Map(FailingID).Texts("DependsOn"); !slices.Equal(got, []string{"Launch", "Upgrade"}) {
		t.Errorf("it depends on %v", got)
	}
}

func TestOnlyTheIDsThatAnUpgradeMeetsAreKept(t *testing.T) {
	s := captured(t, platform+`  Key: { Type: "AWS::IAM::AccessKey" }
  Password: { Type: "Custom::Random" }`, nil, values{"Launch": "lt-1", "Key": "AKIA1", "Password": "hunter2"})
	if want := (values{"Launch": "lt-1", "Key": "Key", "Password": "Password"}); !maps.Equal(s.Resources, want) {
		t.Errorf("the IDs are %v", s.Resources)
	}
}

func TestImagesListsThoseThatAKeptValueCanReach(t *testing.T) {
	s := captured(t, literal+`  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties: { LaunchTemplateData: { ImageId: !FindInMap [Images, !Ref "AWS::Region", !Ref Minor] } }
Parameters: { Minor: { Type: String, Default: v130 } }
Mappings: { Images: { eu-west-1: { v130: ami-30, v131: ami-31 }, us-east-1: { v130: ami-99 } } }`, nil, nil)
	if got := s.Images(); !slices.Equal(got, []string{"ami-30", "ami-31"}) {
		t.Errorf("the images are %v", got)
	}
}

func TestADamagedCopyIsRefused(t *testing.T) {
	var deep template.Value = template.Text("")
	for range 100 {
		deep = template.List{deep}
	}
	for want, damage := range map[string]func(*Stack){
		"has no name":      func(s *Stack) { s.Name = "" },
		"not an ARN":       func(s *Stack) { s.ID = "platform" },
		"has no Resources": func(s *Stack) { s.Template = nil },
		"has no Type":      func(s *Stack) { s.Template.Map("Resources")["Upgrade"] = nil },
		"64 levels":        func(s *Stack) { s.Template["Mappings"] = deep },
		"no nested stack":  func(s *Stack) { s.Nested["Launch"] = s.clone() },
	} {
		s := captured(t, platform, nil, nil)
		damage(s)
		if _, err := Prepare(s, "1.30", Change{Cluster: "prod", Version: "1.31"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should have %q", err, want)
		}
	}
}

// A capture may come from anyone, and a function in it could name a program of the simulator.
func TestACopyThatWasEditedGoesThroughTheAllowListAgain(t *testing.T) {
	s := captured(t, platform, nil, nil)
	code := template.Map{"Code": template.Map{"S3Key": template.Text("custom-resource.zip")}}
	put(s.Template, template.Map{"Type": template.Text("AWS::Lambda::Function"), "Properties": code}, "Resources", "Function")
	r, err := Prepare(s, "1.30", Change{Cluster: "prod", Version: "1.31"})
	if err != nil {
		t.Fatal(err)
	}
	check(t, "the start", shown(r.Stacks[0].Inline, nil), []string{"Function.Type", "-S3Key"})
}

func FuzzPrepare(f *testing.F) {
	f.Add(platform)
	f.Add(literal + "  A: { Type: X::Y::Z, Condition: C, Properties: { P: !If [C, !Sub '${Upgrade}', !FindInMap [a, b, c]] } }\nConditions: { C: !Not [!Condition C] }")
	f.Fuzz(func(t *testing.T, source string) {
		r, err := Prepare(nil, "1.30", Change{Cluster: "prod", Version: "1.31", File: writeFiles(t, values{"file": source})["file"]})
		if err == nil && len(r.Stacks) != 1 {
			t.Errorf("there are %d stacks", len(r.Stacks))
		}
	})
}
