package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

func TestDecodeTakesWhatToolsAccept(t *testing.T) {
	const want = `{"a":{"Ref":"b"},"c":["1.30"],"d":{"e":"1","f":"2"}}`
	for _, source := range []string{
		"{\n\t\"a\": {\"Ref\": \"b\"}, \"c\": [1.30, null], \"d\": {\"e\": 1, \"f\": 2, \"g\": null}}",
		"a: x\na: !Ref b\nc: [1.30]\nd: {f: 2, <<: {e: 1, f: 0}, g: }\n---\n",
		"a: {Ref: b}\nc: [1.30]\nd: {e: &one 0, e: 1, f: 2}",
	} {
		if v, err := template.Decode([]byte(source)); err != nil || template.Format(v) != want {
			t.Errorf("%q gives %s, %v", source, template.Format(v), err)
		}
	}
}

func TestDecodeRefusesWhatIsPastALimit(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for source, want := range map[string]string{
		aliases:           "200000 values",
		"a: &a [*a]":      "64 levels",
		"a: 1\n---\nb: 2": "second document",
		strings.Repeat("[", 100) + strings.Repeat("]", 100): "64 levels",
	} {
		if _, err := template.Decode([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, not %q", source, err, want)
		}
	}
}

func TestFunctionsCannotBuildATextWithoutBound(t *testing.T) {
	for name, wrap := range map[string]string{
		"Fn::Sub":    `{"Fn::Sub": ["${a}${a}${a}${a}${a}${a}${a}${a}", {"a": %s}]}`,
		"Fn::Join":   `{"Fn::Join": [%s, ["", "", "", "", "", "", "", "", ""]]}`,
		"Fn::Base64": `{"Fn::Base64": {"Fn::Base64": {"Fn::Base64": {"Fn::Base64": %s}}}}`,
	} {
		expression := `"text"`
		for range 14 {
			expression = fmt.Sprintf(wrap, expression)
		}
		properties, err := template.Parse([]byte(`{"P": ` + expression + `}`))
		if err == nil {
			_, err = template.Assume(nil, nil, nil).Evaluate(properties, nil)
		}
		if err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
