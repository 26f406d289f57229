package preflight

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

var metricLabel = regexp.MustCompile(`(\w+)="([^"]*)"`)

// requestedAPIs reads the API server's own metric. It has neither a time nor a caller, and clears
// only when that server restarts, so it never blocks.
func (s *Survey) requestedAPIs(ctx context.Context, found report) error {
	stream, err := s.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return fmt.Errorf("reading /metrics: %w", err)
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		line, isMetric := strings.CutPrefix(lines.Text(), "apiserver_requested_deprecated_apis{")
		if !isMetric {
			continue
		}
		labels := map[string]string{}
		for _, match := range metricLabel.FindAllStringSubmatch(line, -1) {
			labels[match[1]] = match[2]
		}
		removed, err := minor.Parse(labels["removed_release"])
		if err != nil {
			continue // It is deprecated, and no release removes it.
		}
		code, severity := s.classifyRemoval(removed, finding.Warning)
		found.Add(code, severity, fmt.Sprintf("API %s %s", schema.GroupVersion{Group: labels["group"], Version: labels["version"]}, labels["resource"]),
			fmt.Sprintf("something has asked for it since the API server started, and %s removes it", removed), "find the caller in the audit log, and update it")
	}
	return lines.Err()
}

// liveObjects finds the tools that write through an API which goes away. The objects themselves survive.
func (s *Survey) liveObjects(ctx context.Context, found report) error {
	groups, err := s.Kube.Discovery().ServerGroups()
	if err != nil {
		return fmt.Errorf("listing API groups: %w", err)
	}
	// Each kind is read through its group's preferred version, so as not to show up in the metric.
	kinds := map[string]schema.GroupVersionKind{}
	for gvk, l := range lifecycles() {
		i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == gvk.Group })
		removedByPlan := l.removed > s.Cluster.Version && l.removed <= s.Properties.Version
		storedBeta := strings.Contains(gvk.Version, "beta") && !unlisted(gvk)
		if i >= 0 && removedByPlan && storedBeta {
			kinds[gvk.GroupKind().String()] = gvk.GroupKind().WithVersion(groups.Groups[i].PreferredVersion.Version)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		kind := kinds[name]
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		err := kube.Each(ctx, resource.Resource, s.Kube.Metadata.Resource(resource).List, metav1.ListOptions{}, func(o *metav1.PartialObjectMetadata) {
			s.judgeWriters(found, kind.Kind, o.ObjectMeta)
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// unlisted kinds are requests and replies, which are never stored.
func unlisted(gvk schema.GroupVersionKind) bool {
	return strings.HasSuffix(gvk.Kind, "Review") || gvk.Group == "apidiscovery.k8s.io"
}

var controlPlaneManager = regexp.MustCompile(`^(kube-(apiserver|controller-manager|scheduler)|api-priority-and-fairness-|eks)`)

// clientSideApply is the field manager that also keeps the last-applied annotation.
const clientSideApply = "kubectl-client-side-apply"

func (s *Survey) judgeWriters(found report, kind string, o metav1.ObjectMeta) {
	object := kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
	var applied metav1.TypeMeta
	_ = json.Unmarshal([]byte(o.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) // Most objects have none.
	annotationDated := false
	for _, entry := range o.ManagedFields {
		// An entry outlives its writer's move to another version, so only a writer's newest counts.
		superseded := slices.ContainsFunc(o.ManagedFields, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && entry.Time.Before(other.Time)
		})
		if superseded || controlPlaneManager.MatchString(entry.Manager) {
			continue
		}
		if entry.Manager == clientSideApply && applied.APIVersion != "" {
			entry.APIVersion = applied.APIVersion
			annotationDated = true
		}
		s.judgeWriter(found, entry, kind, object)
	}
	if !annotationDated {
		s.judge(found, applied.APIVersion, kind, object, "it was last applied as")
	}
}

// judgeWriter blocks only for a recent write. An entry stays after its writer is gone, and may never clear.
func (s *Survey) judgeWriter(found report, entry metav1.ManagedFieldsEntry, kind, object string) {
	if entry.Time != nil && s.Now.Sub(entry.Time.Time) < stillInUse {
		s.judge(found, entry.APIVersion, kind, object, entry.Manager+" writes it as")
		return
	}
	when := "at an unknown time"
	if entry.Time != nil {
		when = "on " + entry.Time.UTC().Format(time.DateOnly)
	}
	var old finding.List
	s.judge(&old, entry.APIVersion, kind, object, fmt.Sprintf("%s last changed it %s, as", entry.Manager, when))
	for _, f := range old.OnlyWarnings() {
		found.Add(f.Code, f.Severity, f.Object, f.Problem, f.Fix+" if that writer is still in use")
	}
}
