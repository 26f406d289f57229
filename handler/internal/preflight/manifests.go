package preflight

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/template"
)

func (s *Survey) manifests(_ context.Context, found report) error {
	for _, path := range slices.Sorted(maps.Keys(s.Manifests)) {
		s.judgeDocuments(found, "file "+path, s.Manifests[path])
	}
	return nil
}

func (s *Survey) judgeDocuments(found report, source string, documents []template.Value) {
	for _, d := range documents {
		kind := d.At("kind").String()
		s.judge(found, d.At("apiVersion").String(), kind, source, fmt.Sprintf("it has %s %s as", kind, d.At("metadata", "name")))
		s.judgeDocuments(found, source, slices.Concat(d.Items, d.At("items").Items))
	}
}

// helmReleases reads what each release last installed. Helm cannot upgrade one that names a removed API.
func (s *Survey) helmReleases(ctx context.Context, found report) error {
	options := metav1.ListOptions{LabelSelector: "owner=helm,status=deployed", FieldSelector: "type=helm.sh/release.v1"}
	return kube.Each(ctx, "Helm's secrets", s.Kube.CoreV1().Secrets("").List, options, func(secret *corev1.Secret) {
		source := "Helm release " + secret.Namespace + "/" + secret.Labels["name"]
		documents, err := helmManifest(secret.Data["release"])
		if err != nil { // Its text could quote the release, which may hold secrets.
			found.Add(finding.RemovedAPI, finding.NotChecked, source, "its manifest cannot be read", "check the output of `helm get manifest` with --manifests")
		}
		s.judgeDocuments(found, source, documents)
	})
}

// helmManifest undoes Helm's encoding: JSON, compressed, in base64.
func helmManifest(encoded []byte) ([]template.Value, error) {
	const limit = 32 << 20
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
	if err != nil {
		return nil, err
	}
	var release struct{ Manifest string }
	if err := json.NewDecoder(io.LimitReader(unzipped, limit)).Decode(&release); err != nil {
		return nil, err
	}
	return template.ParseAll([]byte(release.Manifest))
}
