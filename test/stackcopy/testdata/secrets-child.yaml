Description: PLANTED-nested-description
Parameters:
  Cluster: { Type: String }
  Literal: { Type: String }
  Passed: { Type: String }
  Mode: { Type: String }
  Hidden: { Type: String, NoEcho: true, Default: PLANTED-nested-noecho-default }
  Defaulted: { Type: String, Default: PLANTED-nested-default }
Conditions:
  IsDebug: !Equals [!Ref Mode, debug]
  IsKnown: !Equals [!Ref Passed, PLANTED-compared-with-passed-noecho]
Resources:
  Nodes:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref Cluster
      NodegroupName: workers
      NodeRole: arn:aws:iam::123456789012:role/nodes
      Subnets: [subnet-0123456789abcdef0]
      Labels:
        a: !Sub PLANTED-label ${Literal} ${Passed} ${Hidden} ${Defaulted}
        b: !If [IsDebug, !If [IsKnown, x, y], z]
      RemoteAccess: { Ec2SshKey: PLANTED-ssh-key }
Outputs:
  Read: { Value: !Sub "PLANTED-nested-output ${Literal}" }
  Unread: { Value: PLANTED-unread-output }
