package stackcopy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// minorsAhead is for how many later minors a copy holds the SSM parameters that are named after one.
const minorsAhead = 4

// readNeeds evaluates a reduced stack, and adds to it the exports and SSM values that this reads.
func (r *reader) readNeeds(ctx context.Context, s *Stack) error {
	exports := sync.OnceValues(func() (map[string]string, error) { return r.exports(ctx) })
	tried := map[string]error{}
	read := func(name string) error {
		if _, done := tried[name]; !done {
			tried[name] = r.parameter(ctx, name, s.SSM)
		}
		return tried[name]
	}
	tree, err := evaluate(s, outside{
		parameter: func(name string) string {
			if isDropped(name) {
				return droppedList
			}
			if err := read(name); err != nil {
				r.unread.add("SSM parameter %s could not be read: %v.", name, err)
				if last, ok := r.resolved[name]; ok {
					s.SSM[name] = last
				}
			}
			return lookUp(s.SSM, name, func() {})
		},
		export: func(name string) string {
			all, err := exports()
			if err != nil {
				r.unread.add("The exports of other stacks could not be read: %v.", err)
			}
			value, ok := all[name]
			if !ok {
				return droppedList
			}
			s.Exports[name] = withoutSecret(value)
			return s.Exports[name]
		},
	})
	if err != nil {
		return err
	}
	for _, name := range laterNames(tree, slices.Sorted(maps.Keys(s.SSM))) {
		err := read(name)
		if _, absent := errors.AsType[*types.ParameterNotFound](err); err != nil && !absent {
			r.unread.add("SSM parameter %s could not be read: %v.", name, err)
		}
	}
	return nil
}

// laterNames lists the SSM parameters that an upgrade may read, given those that the stack reads now.
func laterNames(tree *instance, now []string) (names []string) {
	for _, r := range slices.Concat(tree.upgrades(), tree.owners()) {
		current, err := minor.Parse(r.version())
		if err != nil {
			continue
		}
		patterns := r.imageParameters()
		for _, name := range now {
			patterns = append(patterns, strings.ReplaceAll(name, current.String(), "{version}"))
		}
		for _, pattern := range patterns {
			for v := current; v <= current+minorsAhead && !isDropped(pattern); v++ {
				names = append(names, strings.ReplaceAll(pattern, "{version}", v.String()))
			}
		}
	}
	return names
}

func (r *reader) parameter(ctx context.Context, name string, into map[string]string) error {
	out, err := r.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return err
	}
	if out.Parameter == nil || out.Parameter.Type == types.ParameterTypeSecureString {
		return errors.New("it is a SecureString")
	}
	into[name] = aws.ToString(out.Parameter.Value)
	return nil
}

func (r *reader) exports(ctx context.Context) (map[string]string, error) {
	exports := map[string]string{}
	pages := cloudformation.NewListExportsPaginator(r.stacks, &cloudformation.ListExportsInput{})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, export := range page.Exports {
			exports[aws.ToString(export.Name)] = aws.ToString(export.Value)
		}
	}
	return exports, nil
}
