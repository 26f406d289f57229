package ami

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/minor"
)

// family is an AMI type. Its parameter path has %s in place of the minor.
type family struct {
	amiType, path string
	first, last   minor.Version
}

func families() []family {
	const linux, rocket = "/aws/service/eks/optimized-ami/%s/amazon-linux-", "/aws/service/bottlerocket/aws-k8s-%s"
	all := []family{
		{"AL2_x86_64", linux + "2/recommended", Oldest, 32},
		{"AL2_x86_64_GPU", linux + "2-gpu/recommended", Oldest, 32},
		{"AL2_ARM_64", linux + "2-arm64/recommended", Oldest, 32},
		{"AL2023_x86_64_NEURON", linux + "2023/x86_64/neuron/recommended", Oldest, Newest},
	}
	for arch, inType := range map[string]string{"x86_64": "x86_64", "arm64": "ARM_64"} {
		for _, flavor := range []string{"standard", "nvidia"} {
			all = append(all, family{"AL2023_" + inType + "_" + strings.ToUpper(flavor), linux + "2023/" + arch + "/" + flavor + "/recommended", Oldest, Newest})
		}
		for _, flavor := range []string{"", "-nvidia", "-fips", "-nvidia-fips"} {
			suffix := strings.ToUpper(strings.ReplaceAll(flavor, "-", "_"))
			all = append(all, family{"BOTTLEROCKET_" + inType + suffix, rocket + flavor + "/" + arch + "/latest", Oldest, Newest})
		}
	}
	for year, first := range map[string]minor.Version{"2019": Oldest, "2022": Oldest, "2025": 35} {
		for _, edition := range []string{"Core", "Full"} {
			path := "/aws/service/ami-windows-latest/Windows_Server-" + year + "-English-" + edition + "-EKS_Optimized-%s"
			all = append(all, family{"WINDOWS_" + strings.ToUpper(edition) + "_" + year + "_x86_64", path, first, Newest})
		}
	}
	return all
}

func buildDate(n int) time.Time { return time.Date(2026, time.January, 13+7*n, 0, 0, 0, 0, time.UTC) }

// image invents the n-th release, in the format that the family's real ones have.
func (f family) image(v minor.Version, n int) Image {
	built := buildDate(n)
	release := fmt.Sprintf("%s.%d-%s", v, 9+n, built.Format("20060102"))
	switch {
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		release = fmt.Sprintf("1.%d.0-%.4x", 52+n, sha256.Sum256([]byte(built.String())))
	case strings.HasPrefix(f.amiType, "WINDOWS"):
		release = fmt.Sprintf("%s-%s", v, built.Format("2006.01.02"))
	}
	return Image{inventID(f.amiType + v.String() + release), release}
}

// namePrefix is how the names of its images for a minor begin.
func (f family) namePrefix(v minor.Version) string {
	parts := strings.Split(fmt.Sprintf(f.path, v), "/")
	switch {
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		return fmt.Sprintf("bottlerocket-%s-%s-v", parts[4], strings.Replace(parts[5], "arm64", "aarch64", 1))
	case strings.HasPrefix(f.amiType, "AL2023"):
		return fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-v", parts[7], parts[8], v)
	case strings.HasPrefix(f.amiType, "AL2"):
		return fmt.Sprintf("amazon-eks%s-node-%s-v", strings.TrimPrefix(parts[6], "amazon-linux-2"), v)
	}
	return parts[len(parts)-1] + "-"
}

func (f family) imageName(v minor.Version, n int) string {
	switch {
	case strings.HasPrefix(f.amiType, "BOTTLEROCKET"):
		return f.namePrefix(v) + f.image(v, n).Release
	case strings.HasPrefix(f.amiType, "AL2"):
		return f.namePrefix(v) + buildDate(n).Format("20060102")
	}
	return f.namePrefix(v) + buildDate(n).Format("2006.01.02")
}

// driverVersion is in the names of some NVIDIA images.
var driverVersion = regexp.MustCompile(`nvidia-\d{3}-`)

// TypeOf is the AMI type of one of Amazon's images, by its name. It is empty if the image is not EKS-optimized.
func TypeOf(name string) string {
	name = driverVersion.ReplaceAllString(name, "nvidia-")
	for _, f := range families() {
		if strings.HasPrefix(name, f.namePrefix(minor.Find(name))) {
			return f.amiType
		}
	}
	return ""
}
