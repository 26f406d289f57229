package release_test

import (
	"fmt"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/cloudformation"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/scenario"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
	"github.com/eks-upgrade/eks-upgrade/test/internal/tape"
)

// story is a scenario that a release has played, and the moments at which the current build takes over.
// Its cluster and its steps must stay as they are once it is recorded. Only its expectations may change.
type story struct {
	name      string
	frontEnds []scenario.FrontEnd
	source    string
	// objects names what the cluster has besides nodes: see addObjects.
	objects []string
	// prepare, if set, runs before the first step.
	prepare func(*scenario.Player) error
	// commands are run with the CLI after the steps. The current CLI finishes with the last one, and undoes with `cleanup`.
	commands []string
	moments  []moment
	// slow has the current build play the whole story alone only with -long.
	slow bool
}

type moment struct {
	tape.Moment
	// undo is how the run is turned back. By default the update is cancelled at the moment.
	// Otherwise it is a step that follows the moment's own step, or rollsBackAnyway.
	undo string
	// breaks lists the promises that only a fault excuses in the moment's step. A replay makes no call that fails.
	breaks []string
	// everyFrontEnd plays the moment through each front end. Without -long the others take only the story's first.
	everyFrontEnd bool
}

// rollsBackAnyway is for a moment after which the story itself rolls back, or has nothing to undo.
const rollsBackAnyway = "-"

var (
	registry = []scenario.FrontEnd{scenario.Registry}
	custom   = []scenario.FrontEnd{scenario.Custom}
	both     = []scenario.FrontEnd{scenario.Registry, scenario.Custom}
)

var stories = []story{
	{
		name: "managed", frontEnds: both,
		source: `
alarms: {errors: OK}
images: {ami-00000032: 1.32, ami-00000033: 1.33}
launchTemplates: {own: {ImageId: ami-00000032}}
cluster: {version: 1.32, addons: {kube-proxy: {}}, nodegroups: {custom: {size: 1, launchTemplate: own}, plain: {size: 1}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade:
      Version: "1.33"
      NodeRefresh: one
      Fleet: {Name: prod}
      HealthGate: {Alarms: [errors]}
      Nodes: {MaxParallelGroups: 2, Groups: [{Name: custom, ImageId: ami-00000033}]}
    updates: [{of: "*", takes: 30s}]
    expect:
      status: Complete
      count: {control-plane: 1, addon: 1, launch-template: 1, nodegroup: 2}
      nodegroups: {custom: 1.33 rolled 1, plain: 1.33 rolled 1}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "hop-asked", Before: "eks:UpdateClusterVersion"}, everyFrontEnd: true},
			{Moment: tape.Moment{Name: "hop-accepted", After: "eks:UpdateClusterVersion"}},
			{Moment: tape.Moment{Name: "addon-asked", Before: "eks:UpdateAddon"}},
			{Moment: tape.Moment{Name: "template-asked", Before: "ec2:CreateLaunchTemplateVersion"}},
			{Moment: tape.Moment{Name: "template-made", After: "ec2:CreateLaunchTemplateVersion"}},
			{Moment: tape.Moment{Name: "roll-asked", Before: "eks:UpdateNodegroupVersion custom"}},
			{Moment: tape.Moment{Name: "rolling", Has: "eks:UpdateNodegroupVersion custom"}, everyFrontEnd: true},
		},
	},
	{
		name: "self-managed", frontEnds: both, objects: []string{"coredns", "cluster-autoscaler", "pod"},
		source: `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 2, max: 2, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now}
    expect: {status: Complete, count: {launch-template: 1, instance web 1.32: 2}, scalingGroups: {web: 1.33 size 2 max 2}}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "template-asked", Before: "ec2:CreateLaunchTemplateVersion"}},
			{Moment: tape.Moment{Name: "resized", After: "autoscaling:UpdateAutoScalingGroup", Has: `"resizing"`}},
			{Moment: tape.Moment{Name: "draining", Before: "kubernetes:POST */eviction"}},
			{Moment: tape.Moment{Name: "rolling", Has: "autoscaling:TerminateInstanceInAutoScalingGroup"}},
			{Moment: tape.Moment{Name: "repaid", After: "autoscaling:TerminateInstanceInAutoScalingGroup", Has: `"repaying"`}, everyFrontEnd: true},
		},
	},
	{
		name: "workloads", frontEnds: registry, objects: []string{"kube-proxy", "cluster-autoscaler", "karpenter"},
		source: `
cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 1, launchTemplateVersion: $Latest}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", Nodes: {Autoscaler: Shield}}
    updates: [{of: "*", takes: 30s}]
    expect: {status: Complete, scalingGroups: {web: 1.33 size 1 max 2}}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "pool-held", Has: `"driftHeld"`}},
			{Moment: tape.Moment{Name: "image-set", Has: `"tag":`}},
			{Moment: tape.Moment{Name: "shielded", Has: `"draining"`}},
		},
	},
	{
		name: "sources", frontEnds: registry,
		source: `
images: {ami-00000032: 1.32, ami-00000033: 1.33}
parameters: {/images/next: ami-00000033}
launchTemplates: {one: {ImageId: ami-00000032}, two: {ImageId: ami-00000032}}
cluster:
  version: 1.33
  access: true
  addons: {kube-proxy: {}, coredns: {}}
  scalingGroups: {by-version: {size: 1, launchTemplate: one}, by-parameter: {size: 1, launchTemplate: two}}
steps:
  - upgrade: {Version: "1.33"}
  - outside: {launchTemplates: {one: {ImageId: ami-00000033}}}
  - upgrade:
      Version: "1.33"
      Addons: {Version: Latest, Overrides: [{Name: coredns, Version: Latest}]}
      Nodes:
        Fargate: Evict
        MaxParallelGroups: 2
        Groups: [{Name: by-version, LaunchTemplateVersion: 2}, {Name: by-parameter, ImageParameter: /images/next}]
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, scalingGroups: {by-version: 1.33 size 1 * launches 2, by-parameter: 1.33 size 1}}
  - outside:
      parameters: {/images/next: ami-00000032}
      publishAddons: {coredns: {version: v1.14.0-eksbuild.1, from: 1.33, to: 1.35, defaultFor: [1.33]}}
  - deploy: {patch: {Resources: {Upgrade: {Properties: {TimeoutMinutes: 90}}}}}
    expect: {status: Complete, changes: []}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "rolling", Has: `"owed"`}},
			{Moment: tape.Moment{Name: "settled", Has: `"status":"succeeded"`}, undo: rollsBackAnyway},
		},
	},
	{
		name: "zones", frontEnds: registry, slow: true,
		source: `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 6, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now, Nodes: {Surge: 5}}
    expect: {status: Complete, never: [rebalanced], scalingGroups: {web: 1.33 size 6 max 12}}`,
		moments: []moment{{Moment: tape.Moment{Name: "levelling", Has: `"levelled"`}}},
	},
	{
		name: "surplus", frontEnds: registry, objects: []string{"pod"},
		source: `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 1, max: 1, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now}
    when: [{line: evicted, cancel: true}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, scalingGroups: {web: 1.32+1.33 size 2 max 2}}
  - upgrade: {Version: "1.33", NodeRefresh: now}
    expect: {status: Complete, scalingGroups: {web: 1.33 size 1 max 1}}`,
		moments: []moment{{Moment: tape.Moment{Name: "left", Has: `"surplus"`}, undo: rollsBackAnyway}},
	},
	{
		name: "failed", frontEnds: both, slow: true,
		source: `
cluster: {version: 1.32, access: true, scalingGroups: {web: {size: 1, max: 1, launchTemplateVersion: $Default}}}
brokenImages: 1.33
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 3}}
    disableRollback: true
    updates: [{of: "*", takes: 10s}]
    expect: {stack: UPDATE_FAILED, scalingGroups: {web: 1.32 size 1 max 1 * launches $Default for 1.32}}
  - outside: {mended: true}
  - upgrade: {Version: "1.33", Nodes: {JoinTimeoutMinutes: 4}}
    disableRollback: true
    expect: {status: Complete, scalingGroups: {web: 1.33 size 1 max 1}}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "not-joined", After: "autoscaling:CreateOrUpdateTags", Has: `"failed":true`}},
			{Moment: tape.Moment{Name: "ended", Has: `"status":"failed"`}, undo: "{rollBack: {}, expect: {stack: UPDATE_ROLLBACK_COMPLETE, changes: []}}"},
		},
	},
	{
		name: "not-undone", frontEnds: registry, slow: true,
		source: `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 1, max: 1, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now}
    when: [{line: launched web, faults: [{call: "autoscaling:*", kind: denied}]}]
    disableRollback: true
    expect: {stack: UPDATE_FAILED}
  - upgrade: {Version: "1.33", NodeRefresh: now, TimeoutMinutes: 90}
    expect: {status: Complete, scalingGroups: {web: 1.33 size 1 max 1}}`,
		moments: []moment{{
			Moment: tape.Moment{Name: "ended", Has: `"notUndone"`},
			undo:   "{rollBack: {}, expect: {stack: UPDATE_ROLLBACK_COMPLETE}}",
			breaks: []string{"P6"},
		}},
	},
	{
		name: "refused", frontEnds: registry,
		source: `
assume: [laggingNodesBlock]
cluster: {version: 1.32, nodegroups: {workers: {size: 1, version: 1.31}}}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33"}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, changes: [nodegroup workers 1.32, control-plane 1.33, nodegroup workers 1.33]}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "twice", Has: `"refusals":2`}},
			{Moment: tape.Moment{Name: "asked-again", Before: "eks:UpdateClusterVersion", Has: `"levelAt"`}},
		},
	},
	{
		name: "queue", frontEnds: both, prepare: upgradeCanaryLater,
		source: `
cluster: {version: 1.32}
steps:
  - outside: {cluster: {name: canary, version: 1.32}}
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", Fleet: {Name: prod, Canary: canary}}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, version: 1.33, atOnce: {control-plane: 1}, saw: [Canary CREATE_IN_PROGRESS, control-plane, control-plane]}`,
		moments: []moment{{Moment: tape.Moment{Name: "queued", Has: `"behind":true`}, everyFrontEnd: true}},
	},
	{
		name: "halt", frontEnds: registry, slow: true,
		source: `
cluster: {version: 1.32}
steps:
  - outside: {cluster: {name: other, version: 1.32}}
  - upgrade: {Version: "1.32"}
  - {stack: other, upgrade: {ClusterName: other, Version: "1.32"}}
  - stack: other
    upgrade: {ClusterName: other, Version: "1.33", Fleet: {Name: prod}}
    updates: [{of: control-plane, fail: Unknown, takes: 10s}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE}
  - upgrade: {Version: "1.33", Fleet: {Name: prod}}
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [prod, other], changes: []}
  - stack: other
    upgrade: {ClusterName: other, Version: "1.33", Fleet: {Name: prod}}
    updates: [{of: "*", takes: 10s}]
  - upgrade: {Version: "1.33", Fleet: {Name: prod}}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, version: 1.33}`,
		moments: []moment{{Moment: tape.Moment{Name: "halted", Has: `"halt"`}, undo: rollsBackAnyway}},
	},
	{
		name: "chain", frontEnds: custom,
		source: `
cluster: {version: 1.32, nodegroups: {workers: {size: 1}}}
steps:
  - deploy:
      parameters: {Version: "1.32"}
      patch:
        Parameters: {ServiceToken: {Type: String}, Version: {Type: String}}
        Resources:
          First:
            Type: Custom::EKSUpgrade
            Properties: {ServiceToken: !Ref ServiceToken, ServiceTimeout: 120, ClusterName: shop, Version: !Ref Version, Continues: true}
          Upgrade:
            Type: Custom::EKSUpgrade
            DependsOn: First
            Properties: {ServiceToken: !Ref ServiceToken, ClusterName: shop, Version: !Ref Version}
  - deploy: {parameters: {Version: "1.33"}}
    updates: [{of: control-plane, takes: 90s}, {of: nodegroup, takes: 10s}]
    expect: {status: Complete, changes: [control-plane 1.33, nodegroup workers 1.33]}`,
		moments: []moment{{Moment: tape.Moment{Name: "handed-over", Has: `"status":"handed over"`}}},
	},
	{
		name: "deadline", frontEnds: custom,
		source: `
cluster: {version: 1.32}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33", ServiceTimeout: 900}
    updates: [{of: control-plane, takes: 9m}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, changes: [control-plane 1.33]}`,
		moments: []moment{{Moment: tape.Moment{Name: "last-turn", After: "dynamodb:PutItem", Has: `"final":true`}, undo: rollsBackAnyway}},
	},
	{
		name: "answers", frontEnds: custom,
		source: `
cluster: {version: 1.32}
steps:
  - upgrade: {Version: "1.32"}
    faults: [{call: answer, kind: internal, for: 5s}]
    expect: {status: Complete}
  - upgrade: {Version: soon}
    faults: [{call: answer, kind: internal, for: 5s}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, reason: [soon]}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "success-undelivered", Has: `"answer":{"Status":"SUCCESS"`}, undo: rollsBackAnyway},
			{Moment: tape.Moment{Name: "failure-undelivered", Has: `"answer":{"Status":"FAILED"`}, undo: rollsBackAnyway},
		},
	},
	{
		name: "downgrade", frontEnds: registry,
		source: `
assume: [nodegroupsRollBack]
cluster: {version: 1.32}
upgraded: 1.33
addAddons: {kube-proxy: {}}
addNodegroups: {workers: {size: 1}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.32", OnLowerVersion: Downgrade}
    updates: [{of: "*", takes: 10s}]
    expect: {status: Complete, version: 1.32, count: {control-plane: 1, nodegroup: 1}}
  - upgrade: {Version: "1.32", OnLowerVersion: Downgrade, TimeoutMinutes: 90}
    expect: {status: Complete, changes: []}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "nodes", Has: "eks:UpdateNodegroupVersion"}},
			{Moment: tape.Moment{Name: "hop-asked", Before: "eks:UpdateClusterVersion"}},
			{Moment: tape.Moment{Name: "ended", Has: `"before":`}, undo: rollsBackAnyway},
		},
	},
	{
		name: "blue-green", frontEnds: registry,
		source: `
cluster: {version: 1.33, access: true, nodegroups: {a: {size: 2}, new: {size: 2}}, scalingGroups: {b: {size: 1}, spare: {size: 0, profile: blue}}}
nodeRoles: ["arn:aws:iam::123456789012:role/blue"]
steps:
  - upgrade: {Version: "1.33"}
  - upgrade:
      Version: "1.33"
      Nodes: {BlueGreen: [{Old: a, New: new}, {Old: b, New: new}, {Old: gone, New: new, RemoveRole: "arn:aws:iam::123456789012:role/blue"}]}
    expect: {status: Complete, message: [spare], count: {nodegroup a: 1, access-entry: 0}, scalingGroups: {b: none size 0 max 0}}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "draining", Has: `"draining"`}},
			{Moment: tape.Moment{Name: "empty-asked", Before: "eks:UpdateNodegroupConfig"}},
			{Moment: tape.Moment{Name: "role-kept", Has: `"notes"`}},
		},
	},
	{
		name: "stopping", frontEnds: both,
		source: `
cluster: {version: 1.32}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33"}
    updates: [{of: control-plane, takes: 3m}]
    when:
      - {line: control-plane, faults: [{call: eks:DescribeUpdate, kind: internal, for: 30s}]}
      - {line: control-plane, after: 1m, cancel: true}
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, saw: [finished control-plane, stack UPDATE_ROLLBACK_COMPLETE], changes: [control-plane 1.33]}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "retrying", Has: `"trouble":`}, undo: rollsBackAnyway},
			{Moment: tape.Moment{Name: "waiting", Has: `"stopping":`}, everyFrontEnd: true, undo: rollsBackAnyway},
		},
	},
	{
		name: "unreadable-stack", frontEnds: registry,
		source: `
cluster: {version: 1.32}
steps:
  - upgrade: {Version: "1.32"}
  - upgrade: {Version: "1.33"}
    updates: [{of: control-plane, takes: 3m}]
    when: [{line: control-plane, faults: [{call: cloudformation:DescribeStacks, kind: denied}]}]
    expect: {stack: UPDATE_ROLLBACK_COMPLETE, status: Unknown, changes: [control-plane 1.33]}`,
		moments: []moment{{Moment: tape.Moment{Name: "stopping", Has: `"blind":`}, undo: rollsBackAnyway}},
	},
	{
		name: "catch-up", frontEnds: registry,
		source: `
cluster: {version: 1.33, nodegroups: {workers: {size: 1, version: 1.32}}}
steps:
  - deploy:
      parameters: {Version: "1.32"}
      patch:
        Parameters: {Version: {Type: String}}
        Resources:
          Network: {Type: AWS::EKS::Addon, Properties: {ClusterName: shop, AddonName: vpc-cni, AddonVersion: v1.19.2-eksbuild.1}}
          Upgrade: {Type: Community::EKS::Upgrade, DependsOn: Network, Properties: {ClusterName: shop, Version: !Ref Version, OnLowerVersion: Hold}}
  - deploy: {parameters: {Version: "1.33"}}
    updates: [{of: "*", takes: 30s}]
    expect: {status: Complete, changes: [nodegroup workers 1.33]}
  - outside: {publishImages: [1.33]}
  - deploy: {parameters: {Version: "1.33"}, patch: {Resources: {Upgrade: {Properties: {TimeoutMinutes: 90}}}}}
    expect: {status: Complete, changes: []}`,
		moments: []moment{
			{Moment: tape.Moment{Name: "catching-up", Has: "eks:UpdateNodegroupVersion"}},
			{Moment: tape.Moment{Name: "settled", Has: `"status":"succeeded"`}, undo: rollsBackAnyway},
		},
	},
	{
		name: "relay", frontEnds: registry, slow: true, prepare: deployRelay,
		source: `
cluster: {version: 1.33, access: true, scalingGroups: {web: {size: 1, version: 1.32}}}
steps:
  - upgrade: {Version: "1.33"}
  - upgrade: {Version: "1.33", NodeRefresh: now, KubernetesRelay: kube-relay-shop}
    expect: {status: Complete, scalingGroups: {web: 1.33 size 1 max 2}}`,
		moments: []moment{{Moment: tape.Moment{Name: "draining", Has: `"draining"`}}},
	},
	{
		name: "cli-apply", frontEnds: registry,
		source:   `cluster: {version: 1.33, scalingGroups: {web: {size: 2, max: 2, version: 1.32}}}`,
		commands: []string{"apply --yes --poll 50ms --cluster shop --version 1.33"},
		moments:  []moment{{Moment: tape.Moment{Name: "draining", After: "kubernetes:PATCH", Has: `"draining"`}}},
	},
	{
		name: "cli-drain", frontEnds: registry,
		source:   `cluster: {version: 1.33, scalingGroups: {web: {size: 1}}}`,
		commands: []string{"drain --yes --cluster shop --group web"},
		moments:  []moment{{Moment: tape.Moment{Name: "draining", After: "kubernetes:PATCH", Has: `"manual":true`}}},
	},
}

// upgradeCanaryLater deploys the canary's stack two minutes into the update of the story's own.
func upgradeCanaryLater(p *scenario.Player) error {
	body, err := template.Parse([]byte(`
Resources: {Canary: {Type: Community::EKS::Upgrade, Properties: {ClusterName: canary, Version: "1.33", Fleet: {Name: prod, Canary: canary}}}}`))
	started := false
	p.Journal.Watch(func(e journal.Entry) {
		if started || e.Line() != "Upgrade UPDATE_IN_PROGRESS" {
			return
		}
		started = true
		p.Clock.Go(func(process *clock.Process) {
			process.Sleep(2 * time.Minute)
			// If this fails, the story's cluster stays in the queue, and its expectations fail.
			_, _ = p.Stacks.Deploy(process, "canary", cloudformation.Input{Template: p.OnFrontEnd(body)})
		})
	})
	return err
}

func deployRelay(p *scenario.Player) error {
	c, err := p.EKS.Cluster(cluster)
	if err != nil {
		return err
	}
	step, err := scenario.ParseStep(fmt.Sprintf(`
stack: relay
deploy:
  template: shipped:relay.yaml
  parameters:
    {Name: shop, ClusterEndpoint: %q, ClusterCertificateAuthority: %s, ClusterSecurityGroupId: sg-1, VpcId: vpc-1, SubnetIds: subnet-a, Bucket: b, Key: kube-relay.zip}`,
		c.Endpoint, c.CA))
	if err != nil {
		return err
	}
	return p.Step(step)
}
