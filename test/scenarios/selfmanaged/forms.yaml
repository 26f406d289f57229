about: Every form of group keeps its form.
images: { ami-00000001: 1.32 }
launchTemplates:
  aliased: { ImageId: "resolve:ssm:/aws/service/eks/optimized-ami/1.32/amazon-linux-2023/x86_64/standard/recommended/image_id" }
  arm: { ImageId: "resolve:ssm:/aws/service/bottlerocket/aws-k8s-1.32/arm64/latest/image_id" }
  intel: { ImageId: "resolve:ssm:/aws/service/bottlerocket/aws-k8s-1.32/x86_64/latest/image_id" }
cluster:
  version: 1.32
  access: true
  scalingGroups:
    aliased: { size: 1, launchTemplate: aliased }
    default: { size: 1, launchTemplateVersion: $Default, amiType: WINDOWS_CORE_2022_x86_64 }
    latest: { size: 1, launchTemplateVersion: $Latest, amiType: AL2023_ARM_64_NVIDIA }
    mixed: { size: 2, launchTemplate: intel, mixed: [arm] }
    paused: { size: 1, suspended: [AZRebalance], amiType: BOTTLEROCKET_x86_64_NVIDIA }
    warm: { size: 1, warmPool: 2 }
    weighted: { size: 8, weight: 4, mixed: [] }
    zero: { size: 0 }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade: { Version: "1.33", Nodes: { MaxParallelGroups: 4 } }
    expect:
      status: Complete
      never: [launched * 1.32]
      scalingGroups:
        aliased: 1.33 size 1 max 2 replaced 1 launches 2 for 1.33
        default: 1.33 size 1 max 2 replaced 1 launches $Default for 1.33
        latest: 1.33 size 1 max 2 replaced 1 launches $Latest for 1.33
        mixed: 1.33 size 2 max 4 replaced 2 launches 2 for 1.33
        paused: 1.33 size 1
        warm: 1.33 size 1 max 2 replaced 1
        weighted: 1.33 size 8 max 16 replaced 2
        zero: none size 0 max 1 replaced 0 launches 2 for 1.33
