package template_test

import (
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

const body = `
Parameters: {Env: {Default: prod}, Groups: {Type: CommaDelimitedList, Default: "a, b"}, Open: {}}
Mappings: {Versions: {prod: {Minor: "1.30"}}}
Conditions: {Prod: !Equals [!Ref Env, prod], Test: !Not [!Condition Prod], Loop: !Or [!Condition Loop]}
Resources:
  Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: !Sub "shop-${Env}-${!x}"}}
  Self: {Type: AWS::EKS::Cluster, Properties: {Name: !Ref Self}}
Value: `

func TestEvaluate(t *testing.T) {
	for expression, want := range map[string]string{
		"!Ref Cluster":                           "shop-prod-${x}",
		"!FindInMap [Versions, !Ref Env, Minor]": "1.30",
		"1.30":                                   "1.3",
		"2.00":                                   "2.0",
		"'{{resolve:ssm:x}}'":                    "the value of a dynamic reference is known only to CloudFormation",
		"!If [Test, a, !Select [1, !Ref Groups]]":      "b",
		`{"Fn::Join": ["+", !Split ["/", "a/b"]]}`:     "a+b",
		`!Sub ["${A}${Env}", {A: x}]`:                  "xprod",
		"!Ref Open":                                    "parameter Open has no value",
		"!GetAtt Cluster.Arn":                          "the value of Cluster.Arn is known only to its stack",
		"!ImportValue x":                               "the value of Fn::ImportValue is known only to CloudFormation",
		"!Ref Self":                                    "the value of Self is known only to its stack",
		"!If [Loop, a, b]":                             "conditions are nested deeper than the limit of 10",
		strings.Repeat(`!Join ["", [a, `, 2) + "b]]]]": "aab",
	} {
		parsed, err := template.Parse([]byte(body + expression))
		if err != nil {
			t.Fatal(expression, err)
		}
		v, err := template.Stack{Body: parsed}.Evaluate(parsed.At("Value"))
		got := v.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, not %q", expression, got, want)
		}
	}
}

func TestADeployedTemplateMayRepeatAKey(t *testing.T) {
	if v, err := template.ParseDeployed([]byte("a: 1\na: 2")); err != nil || v.At("a").String() != "2" {
		t.Errorf("%v, %v", v.Wire(), err)
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{body + "!Ref Cluster", "{\t\"a\": \"\\/\\ud83d\\ude00\"}", "a: &a {b: 1}\nc: {<<: *a}", "Parameters: {A: {Default: !Ref A}}\nV: !Ref A"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := template.Parse(data)
		if (err == nil) != parsed.Given() {
			t.Fatalf("%v, with the error %v", parsed, err)
		}
		stack := template.Stack{Body: parsed}
		stack.Resources("AWS::EKS::Cluster")
		for _, member := range parsed.Members {
			if v, err := stack.Evaluate(member); err != nil && v.Given() {
				t.Errorf("%v, with the error %v", v, err)
			}
		}
	})
}
