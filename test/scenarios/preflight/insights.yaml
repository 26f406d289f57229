about: Insights are refreshed first. Only a removed API that is still being called blocks.
cluster:
  version: 1.31
  insights:
    - { name: fixed, api: /apis/a/v1beta1/things, removedIn: 1.32, caller: old-tool, ago: 1h, stale: true }
    - { name: live, api: /apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas, removedIn: 1.32, caller: argocd, ago: 1h }
steps:
  - upgrade: { Version: "1.31" }
  - upgrade: { Version: "1.32" }
    expect: { stack: UPDATE_ROLLBACK_COMPLETE, reason: [flowschemas, argocd*2026-06-01T08, RemovedAPI], never: ["log *old-tool*"], changes: [] }
  - outside:
      insights:
        - { name: lingering, api: /apis/a/v1beta1/things, removedIn: 1.32, caller: argocd, ago: 240h }
        - { name: later, api: /apis/b/v1beta1/things, removedIn: 1.35, caller: argocd, ago: 1h }
  - upgrade: { Version: "1.32" }
    expect: { saw: ["log *warning*/apis/a/*RemovedAPI*", "log *info*/apis/b/*DeprecatedAPI*"] }
