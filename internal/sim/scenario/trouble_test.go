package scenario_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
)

func TestMissedTroubleDoesNotHideAnotherError(t *testing.T) {
	missed := fmt.Errorf("nothing matched, so %w", scenario.ErrNoTrouble)
	broken := errors.New("P4 is broken")
	for want, errs := range map[bool][]error{
		true:  {missed, fmt.Errorf("step 2: %w", errors.Join(missed, errors.Join(missed)))},
		false: {nil, broken, fmt.Errorf("step 2: %w", errors.Join(errors.Join(broken), errors.Join(missed)))},
	} {
		for _, err := range errs {
			if got := scenario.OnlyNoTrouble(err); got != want {
				t.Errorf("OnlyNoTrouble(%v) is %t", err, got)
			}
		}
	}
}

func TestLenientDropsOnlyTroubleThatNeverCame(t *testing.T) {
	const deploy = "\n  - deploy: {patch: {Resources: {Name: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: one}}}}}\n    "
	for trouble, want := range map[string]struct{ strict, lenient string }{
		"faults: [{call: eks:UpdateAddon, kind: denied}]":                        {strict: "never came"},
		"when: [{line: Name CREATE_COMPLETE, cancel: true}]":                     {strict: "the cancel was refused"},
		"when: [{line: Name CREATE_COMPLETE, outside: {scale: {missing: 1}}}]":   {strict: "missing", lenient: "missing"},
		"faults: [{call: eks:UpdateAddon, kind: denied}]\n    fails: [Name]":     {strict: "the stack is", lenient: "the stack is"},
		"when: [{line: Name CREATE_COMPLETE, outside: {publishImages: [1.33]}}]": {},
	} {
		s, err := scenario.Parse([]byte("cluster: {version: 1.32}\nsteps:" + deploy + trouble))
		if err != nil {
			t.Fatal(err)
		}
		for lenient, text := range map[bool]string{false: want.strict, true: want.lenient} {
			err := s.Play(scenario.Options{Lenient: lenient})
			if (err == nil) != (text == "") || !strings.Contains(fmt.Sprint(err), text) {
				t.Errorf("%s, lenient %t: the error is %v, and should have %q", trouble, lenient, err, text)
			}
		}
	}
}
