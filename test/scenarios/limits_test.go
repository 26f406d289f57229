package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/long"
)

// manyGroups is more than the 100 calls that EC2 allows an action at once.
const manyGroups = 130

const (
	refillBetweenInvocations = "{ documented: true, refillBetweenInvocations: true }"

	adopt = `
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [] }`
)

func TestManyGroupsAreUpgradedUnderTheDocumentedLimits(t *testing.T) {
	long.Only(t)
	t.Parallel()
	playLarge(t, clusterOfManyGroups("documented")+adopt+fmt.Sprintf(`
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 100 } }
    expect:
      status: Complete
      version: 1.33
      count: { launch-template: %d, instance: %[1]d }
      never: ["log *LaunchPermission*"]
      scalingGroups:
        group-000: 1.33 size 1 max 2 replaced 1 launches $Latest for 1.33
        group-129: 1.33 size 1 max 2 replaced 1 launches 2 for 1.33`, manyGroups))
}

func TestManyGroupsAreAdoptedWhenBucketsRefillOnlyBetweenInvocations(t *testing.T) {
	t.Parallel()
	playLarge(t, clusterOfManyGroups(refillBetweenInvocations)+adopt)
}

// Every group launches a version that is neither $Latest nor $Default, so each takes a call of its own.
// No invocation can make them all: the handler must keep what it has read.
func TestLaunchTemplateVersionsAreKeptBetweenInvocations(t *testing.T) {
	t.Parallel()
	templates := forEachGroup(func(int) string { return "{ ImageId: ami-custom, UserData: join shop }" })
	groups := forEachGroup(func(i int) string {
		return fmt.Sprintf(`{ size: 1, launchTemplate: %s, launchTemplateVersion: "2" }`, groupName(i))
	})
	playLarge(t, fmt.Sprintf(`
limits: %s
images: { ami-custom: 1.32 }
launchTemplates: %s
cluster: { version: 1.32, access: true }
steps:
  - outside: { launchTemplates: %[2]s }
  - outside: { launchTemplates: %[2]s, addScalingGroups: %s }
  - upgrade: { Version: "1.32" }
    expect: { status: Complete, changes: [], saw: [ec2:DescribeLaunchTemplateVersions %s] }`,
		refillBetweenInvocations, templates, groups, groupName(manyGroups-1)))
}

// clusterOfManyGroups is a scenario up to its first step. Each group has its own launch template,
// which one in five follows by $Latest and the others by number.
func clusterOfManyGroups(limits string) string {
	groups := forEachGroup(func(i int) string {
		if i%5 == 0 {
			return "{ size: 1, launchTemplateVersion: $Latest }"
		}
		return "{ size: 1 }"
	})
	return fmt.Sprintf("limits: %s\ncluster: { version: 1.32, access: true, scalingGroups: %s }\nsteps:", limits, groups)
}

func groupName(i int) string { return fmt.Sprintf("group-%03d", i) }

// forEachGroup is a YAML mapping from the name of each group to a value.
func forEachGroup(value func(i int) string) string {
	var entries []string
	for i := range manyGroups {
		entries = append(entries, groupName(i)+": "+value(i))
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}

// playLarge uses pages as long as AWS's own, because each page takes a token.
func playLarge(t *testing.T, source string) {
	t.Helper()
	s, err := scenario.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Start(scenario.Options{Config: world.Config{Handler: built.Program(t, "cmd/registry-type"), Pages: 100}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	err = p.Steps(s.Steps)
	seen := p.Journal.Entries
	t.Logf("%d invocations made %d calls to EC2; throttled: %d in all, %d of DescribeLaunchTemplateVersions, %d of RunInstances",
		seen.Count("invoke"), seen.Count("ec2:*"), seen.Count("throttled"),
		seen.Count("throttled ec2:DescribeLaunchTemplateVersions"), seen.Count("throttled ec2:RunInstances"))
	if err != nil {
		t.Error(err)
	}
}
