package replica

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
)

// Renamer replaces names word by word, each word always with the same made-up one. So a name that
// is built from others, as a pod's or a claim's is, still fits them.
type Renamer struct {
	aliases map[string]string
}

// vocabulary has the words that Kubernetes, AWS or a check gives a meaning. They stay.
const vocabulary = `ami i lt subnet ip ec2 internal compute resolve ssm arn aws iam role Latest Default All Nodes ControlPlane
	default kube system public node nodes lease critical kubernetes k8s io com metadata name app apps batch pod pods eviction
	template hash version revision rollouts true false linux windows amd64 arm64 fargate auto hybrid not ready
	eks eksbuild minimal amazon cni proxy coredns dns cluster autoscaler karpenter controller ingress nginx Helm
	ToBeDeletedByClusterAutoscaler DeletionCandidateOfClusterAutoscaler CriticalAddonsOnly
	Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job Node Rollout
	csi attacher provisioner rook ceph osd daemon type strimzi kubevirt nlb instance external deregistration delay timeout seconds`

var (
	word = regexp.MustCompile(`[A-Za-z0-9]+`)
	// anonymous matches the words that name nobody: a number that is no account, a version, and the end of an ID.
	anonymous = regexp.MustCompile(`^(v?\d{1,11}|[0-9a-f]{17})$`)
	// ownKey matches the labels under Kubernetes' domain whose names are the user's.
	ownKey = regexp.MustCompile(`(^|\.)node-(role|restriction)\.kubernetes\.io/`)
	// public matches the whole texts that belong to AWS or to Kubernetes' projects: a zone, a label's key, an ID and a parameter.
	public = regexp.MustCompile(`^[a-z]{2}(-gov)?-[a-z]+-\d[a-z]?$` +
		`|^([a-z-]+\.)*(kubernetes\.io|k8s\.io|k8s\.aws|eks\.amazonaws\.com|csi\.aws\.com|karpenter\.sh|helm\.sh|argoproj\.io|fluxcd\.io|longhorn\.io|strimzi\.io|openebs\.io)/[\w.-]+$` +
		`|^(ami|i|lt|subnet)-[0-9a-f]+$|^(resolve:ssm:)?/aws/service/`)
)

func isPublic(text string) bool { return public.MatchString(text) && !ownKey.MatchString(text) }

// publicFields are those of a capture that hold only AWS's own words, or that are renamed with the scenario.
func publicFields() []string {
	return []string{
		"Header", "Unread", "Catalog", "Releases", "Version", "AMIType", "Release", "Issue", "Status", "API", "Successor",
		"UpgradePolicy", "Authentication", "UpdateStrategy", "Suspended", "Kubelet", "Runtime", "HostIP",
	}
}

// Rename changes a capture in place, apart from its stack. It renames every text that it does not know to be public.
func Rename(c *capture.Capture) *Renamer {
	r := &Renamer{aliases: map[string]string{}}
	known := vocabulary
	for addon := range c.Catalog {
		known += " " + addon
	}
	for _, w := range word.FindAllString(known, -1) {
		r.aliases[w] = w
	}
	r.walk(reflect.ValueOf(c).Elem())
	return r
}

func (r *Renamer) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		// Kubernetes' enumerations have types of their own.
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(r.rename(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			r.walk(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	case reflect.Map:
		if texts, ok := reflect.TypeAssert[map[string]string](v); ok && texts != nil {
			v.Set(reflect.ValueOf(r.renameMap(texts)))
		}
		if resources, ok := reflect.TypeAssert[corev1.ResourceList](v); ok && resources != nil {
			v.Set(reflect.ValueOf(r.renameResources(resources)))
		}
	case reflect.Struct:
		r.walkFields(v)
	}
}

func (r *Renamer) walkFields(v reflect.Value) {
	if image, ok := reflect.TypeAssert[capture.Image](v); ok && image.Amazon {
		return
	}
	for field, value := range v.Fields() {
		isStack := field.Type == reflect.TypeOf(capture.Capture{}.Stack)
		if field.IsExported() && !isStack && !slices.Contains(publicFields(), field.Name) {
			r.walk(value)
		}
	}
}

func (r *Renamer) renameMap(texts map[string]string) map[string]string {
	renamed := map[string]string{}
	for _, key := range sortedKeys(texts) {
		renamed[r.rename(key)] = r.rename(texts[key])
	}
	return renamed
}

// renameResources leaves Kubernetes' own, which have no domain.
func (r *Renamer) renameResources(resources corev1.ResourceList) corev1.ResourceList {
	renamed := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		alias := name
		if strings.Contains(string(name), "/") {
			alias = corev1.ResourceName(r.rename(string(name)))
		}
		renamed[alias] = resources[name]
	}
	return renamed
}

func (r *Renamer) rename(text string) string {
	if isPublic(text) {
		return text
	}
	for _, w := range word.FindAllString(text, -1) {
		if r.aliases[w] == "" && !anonymous.MatchString(w) {
			r.aliases[w] = fmt.Sprint("x", len(r.aliases))
		}
	}
	return r.renameKnown(text)
}

// renameKnown leaves alone the words that it has not met.
func (r *Renamer) renameKnown(text string) string {
	if isPublic(text) || strings.HasPrefix(text, "AWS::") {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if alias := r.aliases[w]; alias != "" {
			return alias
		}
		return w
	})
}
