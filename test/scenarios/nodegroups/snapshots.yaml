about: A new launch template version keeps a data volume's snapshot, which EC2 does not copy, and not the old root's.
images: { ami-00000032: 1.32, ami-00000033: 1.33 }
launchTemplates:
  own:
    ImageId: ami-00000032
    BlockDeviceMapping.1.DeviceName: /dev/xvda
    BlockDeviceMapping.1.Ebs.SnapshotId: snap-root
    BlockDeviceMapping.2.DeviceName: /dev/xvdb
    BlockDeviceMapping.2.Ebs.SnapshotId: snap-data
cluster: { version: 1.32, nodegroups: { web: { size: 1, launchTemplate: own } } }
steps:
  - upgrade: { Version: "1.33", Nodes: { Groups: [{ Name: web, ImageId: ami-00000033 }] } }
    expect:
      nodegroups:
        web: "1.33 rolled 1 release * template 2 *.1.DeviceName:/dev/xvda *.2.DeviceName:/dev/xvdb *.2.Ebs.SnapshotId:snap-data ImageId:ami-00000033*"
