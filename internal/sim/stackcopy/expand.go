package stackcopy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const (
	languageExtensions = "AWS::LanguageExtensions"
	serverless         = "AWS::Serverless-2016-10-31"
	loopPrefix         = "Fn::ForEach::"
	ssmType            = "AWS::SSM::Parameter::"
)

// needsCloudFormation names a macro or a module in a template, or is empty.
func needsCloudFormation(body template.Map) string {
	if len(body.Maps("Transform")) > 0 || body.Map("Resources")["Fn::Transform"] != nil {
		return "a macro"
	}
	for _, name := range body.Texts("Transform") {
		if name != languageExtensions && name != serverless {
			return fmt.Sprintf("the macro %.100q", name)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(body.Map("Resources"))) {
		if name := body.Map("Resources").Map(id).Text("Type"); strings.HasSuffix(name, "::MODULE") {
			return fmt.Sprintf("the module %.100q", name)
		}
	}
	return ""
}

// pseudo gives the pseudo parameters that the stack's ID determines.
func (s *Stack) pseudo() template.Map {
	id, _ := arn.Parse(s.ID) // Validate has checked it.
	return template.Map{
		"AWS::AccountId": template.Text(id.AccountID), "AWS::Region": template.Text(id.Region), "AWS::Partition": template.Text(id.Partition),
		"AWS::StackName": template.Text(s.Name), "AWS::StackId": template.Text(s.ID),
	}
}

// static evaluates what needs only the stack's parameters.
func (s *Stack) static() *template.Bound {
	values := cloned(s.Parameters)
	maps.Copy(values, s.Resolved)
	return template.Assume(s.Template, values, s.pseudo())
}

// expand unrolls the loops of a template that was just read, and simplifies it.
func (s *Stack) expand() error {
	for _, name := range loopNames(s.Template.Map("Resources")) {
		if s.parameter(name) != nil && !slices.Contains(s.Looped, name) {
			s.Looped = append(s.Looped, name)
		}
	}
	body, err := s.static().Unroll()
	if err != nil {
		return fmt.Errorf("a loop cannot be unrolled: %w", withoutValues(err))
	}
	s.Template, _ = simplify(body, s.pseudo()).(template.Map)
	return checkTemplate(s.Template)
}

// withoutValues cuts an error of Unroll down to the loop's name, since the rest may quote what a copy drops.
func withoutValues(err error) error {
	loop, _, _ := strings.Cut(err.Error(), ": ")
	return fmt.Errorf("%.100s", loop)
}

// loopNames lists what the collections of the loops over resources refer to.
func loopNames(resources template.Map) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(resources)) {
		if loop, _ := resources[key].(template.List); strings.HasPrefix(key, loopPrefix) && len(loop) == 3 {
			fragment, _ := loop[2].(template.Map)
			names = slices.Concat(names, allNames(loop[1]), loopNames(fragment))
		}
	}
	return names
}
