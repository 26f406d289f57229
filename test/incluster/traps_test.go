package incluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/test/internal/built"
	"github.com/eks-upgrade/eks-upgrade/test/internal/incluster"
)

func podWith(name, image, volume string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec: {containers: [{name: main, image: %q}], volumes: [{name: source, %s}]}
`, name, image, volume)
}

func proxyConfig(mode string) string {
	return `---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kube-proxy-config}
data: {config: "kind: KubeProxyConfiguration\nmode: ` + mode + `\n"}
`
}

func TestVersionTrapsFireAndNearMissesDoNot(t *testing.T) {
	t.Parallel()
	c := incluster.Start(t, "cluster: {version: 1.33, access: true}\nsteps: [upgrade: {Version: '1.33'}]")
	c.InstallKarpenter(t)
	cli := built.NewCLI(t, c.World)
	withUserData := func(name, term, userData string) string {
		return "---" + strings.Replace(nodePool(name, "karpenter.k8s.aws", term), "spec: {ami", fmt.Sprintf("spec: {userData: %q, ami", userData), 1)
	}
	c.Apply(t, proxyConfig("iptables")+podWith("plain", "nginx/nginx-ingress:5", "emptyDir: {}")+
		withUserData("clean", "{alias: al2023@latest}", "kubelet: {flags: [--v=2]}"))
	same(t, findings(t, cli, 0, "VersionTrap", "--version", "1.37"))

	const flags = "kubelet: {flags: [--containerd=hunter2]}"
	c.Apply(t, proxyConfig("ipvs")+podWith("cloner", "app", "gitRepo: {repository: r}")+
		podWith("ingress", "mirror.example.com/ingress-nginx/controller:v1.13.0", "emptyDir: {}")+
		withUserData("follows", "{alias: al2023@latest}", flags)+withUserData("pinned", "{id: ami-1}", flags)+`---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: fast}
driverName: ebs.csi.aws.com
parameters: {type: io2}
`)
	addNode(t, c, "own", "1.33", nil)
	c.Settle(t)
	c.Get("patch", "node/own", "--subresource=status", "-p", `{"status": {"nodeInfo": {"osImage": "Amazon Linux 2"}}}`)

	const class = "warning VersionTrap VolumeAttributesClass fast"
	from135 := []string{class, "warning VersionTrap kube-proxy", "warning VersionTrap nodes outside any group", "warning VersionTrap pod default/ingress"}
	same(t, findings(t, cli, 0, "VersionTrap", "--version", "1.34"), class)
	same(t, findings(t, cli, 0, "VersionTrap", "--version", "1.35"), from135...)
	same(t, findings(t, cli, 3, "VersionTrap", "--version", "1.37"), append([]string{
		"blocker VersionTrap EC2NodeClass follows", "blocker VersionTrap pod default/cloner", "warning VersionTrap EC2NodeClass pinned",
	}, from135...)...)

	// The shipped role may read all of it.
	c.Play(`
upgrade: {Version: "1.37"}
expect:
  stack: UPDATE_ROLLBACK_COMPLETE
  reason: [pod default/cloner*gitRepo, VersionTrap]
  count: {"log *warning*VersionTrap*": 5}
  never: ["log *not-checked*VersionTrap*", "log *hunter2*"]
  changes: []`)
}
