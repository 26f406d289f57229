package image

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

// family is one line of EKS-optimised images. In its fields, {version} is the Kubernetes minor.
type family struct {
	// path is the folder of public SSM parameters that describes the newest image.
	path string
	// release is the parameter in it that contains the release, if there is one.
	release string
	// name is how the names of the images begin.
	name string
}

func (f family) parameter(kubernetes minor.Version, field string) string {
	return strings.ReplaceAll(f.path, "{version}", kubernetes.String()) + "/" + field
}

func amazonLinux(variant, name string) family {
	return family{"/aws/service/eks/optimized-ami/{version}/" + variant + "/recommended", "release_version", "amazon-eks-" + name + "-{version}-"}
}

func al2023(arch, flavour string) family {
	return amazonLinux("amazon-linux-2023/"+arch+"/"+flavour, "node-al2023-"+arch+"-"+flavour)
}

func bottlerocket(variant, arch string) family {
	variant = "aws-k8s-{version}" + variant
	return family{"/aws/service/bottlerocket/" + variant + "/" + arch + "/latest", "image_version",
		"bottlerocket-" + variant + "-" + strings.Replace(arch, "arm64", "aarch64", 1) + "-"}
}

func windows(year, edition string) family {
	name := "Windows_Server-" + year + "-English-" + edition + "-EKS_Optimized-{version}"
	return family{path: "/aws/service/ami-windows-latest/" + name, name: name + "-"}
}

var families = map[types.AMITypes]family{
	"AL2_x86_64":                      amazonLinux("amazon-linux-2", "node"),
	"AL2_x86_64_GPU":                  amazonLinux("amazon-linux-2-gpu", "gpu-node"),
	"AL2_ARM_64":                      amazonLinux("amazon-linux-2-arm64", "arm64-node"),
	"AL2023_x86_64_STANDARD":          al2023("x86_64", "standard"),
	"AL2023_x86_64_NVIDIA":            al2023("x86_64", "nvidia"),
	"AL2023_x86_64_NEURON":            al2023("x86_64", "neuron"),
	"AL2023_ARM_64_STANDARD":          al2023("arm64", "standard"),
	"AL2023_ARM_64_NVIDIA":            al2023("arm64", "nvidia"),
	"BOTTLEROCKET_x86_64":             bottlerocket("", "x86_64"),
	"BOTTLEROCKET_x86_64_FIPS":        bottlerocket("-fips", "x86_64"),
	"BOTTLEROCKET_x86_64_NVIDIA":      bottlerocket("-nvidia", "x86_64"),
	"BOTTLEROCKET_x86_64_NVIDIA_FIPS": bottlerocket("-nvidia-fips", "x86_64"),
	"BOTTLEROCKET_ARM_64":             bottlerocket("", "arm64"),
	"BOTTLEROCKET_ARM_64_FIPS":        bottlerocket("-fips", "arm64"),
	"BOTTLEROCKET_ARM_64_NVIDIA":      bottlerocket("-nvidia", "arm64"),
	"BOTTLEROCKET_ARM_64_NVIDIA_FIPS": bottlerocket("-nvidia-fips", "arm64"),
	"WINDOWS_CORE_2019_x86_64":        windows("2019", "Core"),
	"WINDOWS_FULL_2019_x86_64":        windows("2019", "Full"),
	"WINDOWS_CORE_2022_x86_64":        windows("2022", "Core"),
	"WINDOWS_FULL_2022_x86_64":        windows("2022", "Full"),
	"WINDOWS_CORE_2025_x86_64":        windows("2025", "Core"),
	"WINDOWS_FULL_2025_x86_64":        windows("2025", "Full"),
}

// ErrNoRelease means that the release of an AMI type's newest image cannot be looked up.
var ErrNoRelease = errors.New("no release is published for this AMI type")

// Release is the newest release of an EKS image.
func (c Client) Release(ctx context.Context, amiType types.AMITypes, kubernetes minor.Version) (string, error) {
	f, known := families[amiType]
	if !known {
		return "", ErrNoRelease
	}
	if f.release != "" {
		return c.newest(ctx, amiType, kubernetes, f.release)
	}
	if _, err := c.newest(ctx, amiType, kubernetes, "image_id"); err != nil {
		return "", err
	}
	return "", ErrNoRelease
}

func (c Client) newest(ctx context.Context, amiType types.AMITypes, kubernetes minor.Version, field string) (string, error) {
	value, found, err := c.parameter(ctx, families[amiType].parameter(kubernetes, field))
	if err != nil || found {
		return value, err
	}
	fix := "wait until it does, or list the group in Nodes.Exclude"
	if strings.HasPrefix(string(amiType), "AL2_") {
		fix = "Amazon Linux 2 images end at 1.32, so pair it with an AL2023 or Bottlerocket group in Nodes.BlueGreen"
	}
	return "", &Problem{Reason: fmt.Sprintf("EKS publishes no %s image for %s", amiType, kubernetes), Fix: fix}
}
