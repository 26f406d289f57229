package template

import (
	"errors"
	"strings"
	"testing"
)

// resources answers for a stack in which every attribute is opaque.
type resources struct{}

func (resources) Ref(id string) Value { return Text(strings.ToLower(id)) }

func (resources) Attribute(id, name string) (Value, error) { return Opaque(id + "-" + name), nil }

func bind(t *testing.T, source string) (*Bound, error) {
	t.Helper()
	body, err := Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	stored := map[string]string{"/minor": "1.33", "/minor:1": "1.32", "/subnets": "a, b"}
	return Bind(body, nil, Account{
		Pseudo: Map{"AWS::Region": Text("us-east-1")},
		Parameter: func(name string) (string, error) {
			if stored[name] == "" {
				return "", errors.New("ParameterNotFound")
			}
			return stored[name], nil
		},
		Export: func(name string) (string, bool) { return "vpc-1", name == "vpc" },
	})
}

const around = `
Parameters:
  Minor: { Type: "AWS::SSM::Parameter::Value<String>", Default: /minor }
  Subnets: { Type: "AWS::SSM::Parameter::Value<List<AWS::EC2::Subnet::Id>>", Default: /subnets }
  Key: { Type: "AWS::SSM::Parameter::Name", Default: /minor }
  Secret: { Type: String, NoEcho: true, Default: hush }
  Zones: { Type: CommaDelimitedList, Default: "a-1,b-1", AllowedValues: [a-1, b-1] }
Mappings: { Sizes: { hush: { Max: "3" } } }
Conditions: { Quiet: !Equals [!Ref Secret, hush] }
Resources:
  Other: { Type: AWS::EC2::VPC }
  It:
    Type: AWS::EC2::Subnet
    Properties:
      Value: `

func TestAPropertyIsEvaluatedForItsProviderAndForItsEvents(t *testing.T) {
	for _, c := range []struct {
		expression, want, shown string
		extended                bool
	}{
		{expression: `!Ref Minor`, want: "1.33"},
		{expression: `!Ref Subnets`, want: `["a","b"]`},
		{expression: `!Ref Key`, want: "/minor"},
		{expression: `!Sub "x-${Secret}"`, want: "x-hush", shown: "x-****"},
		{expression: `!If [Quiet, "yes", "no"]`, want: "yes"},
		{expression: `!FindInMap [Sizes, !Ref Secret, Max]`, want: "3", shown: "****"},
		{expression: `!ImportValue vpc`, want: "vpc-1"},
		{expression: `"v{{resolve:ssm:/minor}} {{resolve:ssm:/minor:1}}"`, want: "v1.33 1.32", shown: "v{{resolve:ssm:/minor}} {{resolve:ssm:/minor:1}}"},
		{expression: `!Cidr [10.0.0.0/22, 2, 9]`, want: `["10.0.0.0/23","10.0.2.0/23"]`},
		{expression: `!Cidr ["2001:db8::/56", 2, 64]`, want: `["2001:db8::/64","2001:db8:0:1::/64"]`},
		{expression: `!Split [",", "a, b"]`, want: `["a"," b"]`},
		{expression: `!Select [1, !GetAtt Other.Blocks]`, want: "Other-Blocks-1"},
		{expression: `!Join [",", !GetAtt Other.Blocks]`, want: "Other-Blocks"},
		{expression: `!Select [3, !Split [":", !GetAtt Other.Arn]]`, want: "Other-Arn-3"},
		{expression: `{ Fn::Length: !Ref Zones }`, want: "2", extended: true},
		{expression: `{ Fn::ToJsonString: { a: !Ref Other } }`, want: `{"a":"other"}`, extended: true},
		{expression: `!FindInMap [Sizes, none, Max, { DefaultValue: "9" }]`, want: "9", extended: true},
		{expression: `{ Fn::ForEach::Z: [Z, !Ref Zones, { "In&{Z}": [!Ref Z, !Sub "${Z}.${Minor}"] }] }`, want: `{"Ina1":["a-1","a-1.1.33"],"Inb1":["b-1","b-1.1.33"]}`, extended: true},
	} {
		t.Run(c.expression, func(t *testing.T) {
			source := around + c.expression
			if c.extended {
				source = "Transform: AWS::LanguageExtensions" + source
			}
			b, err := bind(t, source)
			if err != nil {
				t.Fatal(err)
			}
			properties := b.Resources["It"].Properties
			got, evaluateErr := b.Evaluate(properties, resources{})
			got, resolveErr := b.ResolveDynamic(got)
			shown, showErr := b.Show(properties, resources{})
			if err := errors.Join(evaluateErr, resolveErr, showErr); err != nil {
				t.Fatal(err)
			}
			if c.shown == "" {
				c.shown = c.want
			}
			if Format(got["Value"]) != c.want || Format(shown["Value"]) != c.shown {
				t.Errorf("got %s, shown as %s", Format(got["Value"]), Format(shown["Value"]))
			}
		})
	}
}

func TestATemplateThatCloudFormationRefusesNamesTheCause(t *testing.T) {
	const extended = "Transform: [AWS::LanguageExtensions]"
	for source, want := range map[string]string{
		around + `!ImportValue absent`:                                            "no export named absent",
		around + `{ Fn::Length: [a] }`:                                            "needs the transform",
		around + `!FindInMap [Sizes, none, Max, { DefaultValue: "9" }]`:           "needs the transform",
		"Resources: { Fn::ForEach::A: [A, [a], {}] }":                             "needs the transform",
		"Transform: OwnMacro" + around + "x":                                      "only the transform",
		extended + around + `{ Fn::ForEach::A: [A, [a, a], { "X${A}": x }] }`:     "duplicate key Xa",
		extended + around + `{ Fn::ForEach::A: [A, !Ref Minor, { "X${A}": x }] }`: "is not a list",
		strings.Replace(around, "/subnets", "/absent", 1) + "x":                   "parameter Subnets names /absent",
	} {
		if _, err := bind(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for %s", err, want, source)
		}
	}
}

func TestTheProcessedTemplateKeepsSecretsAndResourceReferences(t *testing.T) {
	b, err := bind(t, "Transform: AWS::LanguageExtensions"+around+`[!Ref Minor, !Ref Secret, !Ref Other, !ImportValue vpc]`)
	if err != nil {
		t.Fatal(err)
	}
	got := Format(b.Processed().Map("Resources").Map("It").Map("Properties")["Value"])
	if want := `["1.33",{"Ref":"Secret"},{"Ref":"Other"},{"Fn::ImportValue":"vpc"}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
