package image_test

import (
	"fmt"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
)

func TestRecognise(t *testing.T) {
	for name, want := range map[string]string{
		"amazon-eks-node-al2023-x86_64-standard-1.32-v20250403":          "AL2023_x86_64_STANDARD 1.32",
		"amazon-eks-node-al2023-arm64-nvidia-1.33-v20250519":             "AL2023_ARM_64_NVIDIA 1.33",
		"amazon-eks-node-al2023-x86_64-nvidia-560-1.31-v20241016":        "AL2023_x86_64_NVIDIA 1.31",
		"amazon-eks-gpu-node-1.30-v20240703":                             "AL2_x86_64_GPU 1.30",
		"bottlerocket-aws-k8s-1.32-aarch64-v1.35.0-af533f46":             "BOTTLEROCKET_ARM_64 1.32",
		"bottlerocket-aws-k8s-1.32-nvidia-x86_64-v1.35.0-af533f46":       "BOTTLEROCKET_x86_64_NVIDIA 1.32",
		"Windows_Server-2022-English-Core-EKS_Optimized-1.32-2025.03.14": "WINDOWS_CORE_2022_x86_64 1.32",
		"golden-1.12-2026": " unknown",
	} {
		if i := image.Recognise(name); fmt.Sprint(i.Type, " ", i.Version) != want {
			t.Errorf("%s is %s %s, not %s", name, i.Type, i.Version, want)
		}
	}
}
