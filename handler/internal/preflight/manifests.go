package preflight

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/manifest"
)

const (
	// maxNamedObjects is how many objects of one API and source get a finding each. One more counts the rest.
	maxNamedObjects = 20
	maxNamedFiles   = 5
)

func (s *Survey) manifests(_ context.Context, found report) error {
	set := s.Manifests
	objects := 0
	for _, file := range set.Files {
		objects += len(file.Objects)
		s.judgeObjects(found, "file "+file.Path, file.Objects)
	}
	for _, gap := range set.Gaps {
		found.Add(finding.Manifests, finding.NotChecked, gap.Subject, gap.Problem, gap.Fix)
	}
	if len(set.Files)+len(set.Gaps) == 0 {
		return nil
	}
	summary := fmt.Sprintf("files read: %d, with objects: %d; files skipped: %d", len(set.Files), objects, len(set.Skipped))
	if len(set.Skipped) > 0 {
		summary += " (" + finding.FirstOf(set.Skipped, maxNamedFiles) + ")"
	}
	found.Add(finding.Manifests, finding.Info, "manifests", summary, "render any manifest that was skipped, or name it by itself")
	return nil
}

func (s *Survey) judgeObjects(found report, source string, objects []manifest.Object) {
	counts := map[metav1.TypeMeta]int{}
	var numerous []metav1.TypeMeta
	for _, o := range objects {
		api := metav1.TypeMeta{APIVersion: o.APIVersion, Kind: o.Kind}
		counts[api]++
		switch {
		case counts[api] <= maxNamedObjects:
			s.judge(found, o.APIVersion, o.Kind, source, fmt.Sprintf("it has %s %.253s as", o.Kind, o.Name))
		case counts[api] == maxNamedObjects+1:
			numerous = append(numerous, api)
		}
	}
	for _, api := range numerous {
		s.judge(found, api.APIVersion, api.Kind, source, fmt.Sprintf("it has %d more of kind %s as", counts[api]-maxNamedObjects, api.Kind))
	}
}

// helmReleases reads what each release last installed. Helm cannot upgrade one that names a removed API.
func (s *Survey) helmReleases(ctx context.Context, found report) error {
	options := metav1.ListOptions{LabelSelector: "owner=helm,status=deployed", FieldSelector: "type=helm.sh/release.v1"}
	return kube.Each(ctx, "Helm's secrets", s.Kube.CoreV1().Secrets("").List, options, func(secret *corev1.Secret) {
		source := "Helm release " + secret.Namespace + "/" + secret.Labels["name"]
		objects, err := helmObjects(secret.Data["release"])
		if err != nil {
			found.Add(finding.RemovedAPI, finding.NotChecked, source, "its manifest cannot be read: "+err.Error(), "check the output of `helm get manifest` with --manifests")
		}
		s.judgeObjects(found, source, objects)
	})
}

// maxHelmRelease is the size of a release once it is decompressed.
const maxHelmRelease = 32 << 20

// errHelmEncoding stands in for a decoder's error, which could quote a release's secrets.
var errHelmEncoding = errors.New("it is not encoded as Helm 3 encodes a release, or is larger than the limit of 32 MiB")

// helmObjects undoes Helm's encoding: JSON, compressed, in base64.
func helmObjects(encoded []byte) ([]manifest.Object, error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	if err != nil {
		return nil, errHelmEncoding
	}
	var release struct{ Manifest string }
	if err := json.NewDecoder(io.LimitReader(unzipped, maxHelmRelease)).Decode(&release); err != nil {
		return nil, errHelmEncoding
	}
	return manifest.Decode([]byte(release.Manifest))
}
