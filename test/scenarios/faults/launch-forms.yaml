about: The shipped role may launch all that a template can name, and a denial that proves nothing does not block.
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
launchTemplates:
  reserved:
    ImageId: ami-00000032
    InstanceType: p5.48xlarge
    NetworkInterfaces: '[{"DeviceIndex": 0}, {"DeviceIndex": 1}]'
    TagSpecifications: '[{"ResourceType": "instance"}]'
    CapacityReservationSpecification: '{"CapacityReservationTarget": {"CapacityReservationResourceGroupArn": "arn:aws:resource-groups:us-east-1:123456789012:group/gpus"}}'
    LicenseSpecifications: '[{"LicenseConfigurationArn": "arn:aws:license-manager:us-east-1:210987654321:license-configuration:lic-1"}]'
  untyped: { ImageId: ami-00000032 }
cluster:
  version: 1.32
  access: true
  nodegroups: { reserved: { launchTemplate: reserved }, untyped: { launchTemplate: untyped } }
  scalingGroups: { latest: { size: 1, launchTemplateVersion: $Latest } }
steps:
  - upgrade: { Version: "1.32" }
  - upgrade:
      Version: "1.33"
      Nodes: { Groups: [{ Name: reserved, ImageId: ami-00000033 }, { Name: untyped, ImageId: ami-00000033 }] }
    faults: [{ call: ec2:RunInstances untyped, kind: denied, times: 1 }, { call: ec2:RunInstances latest, kind: denied }]
    expect:
      status: Complete
      count:
        ec2:RunInstances reserved: 1
        "log *LaunchPermission*": 2
        "log *not-checked*node group untyped*instance type*LaunchPermission*": 1
        "log *warning*Auto Scaling group latest*LaunchPermission*": 1
