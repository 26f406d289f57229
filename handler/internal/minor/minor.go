// Package minor is a Kubernetes minor version, the unit in which a cluster is upgraded.
package minor

import (
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"
)

// Version is the N of Kubernetes 1.N. Zero means unknown.
type Version int

// unknown is the text of the zero Version.
const unknown = "unknown"

// KubeletSkew is how many minors a kubelet may be behind the control plane.
const KubeletSkew = 3

// ErrUnquoted marks a version that lost its last zero by being read as a number.
var ErrUnquoted = errors.New("is what YAML makes of an unquoted")

// Parse reads "1.33", "v1.33", " 1.33 " and "v1.33.2-eks-1a2b3c" alike.
func Parse(text string) (Version, error) {
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || v.Minor() == 0 || v.Minor() > 999 {
		return 0, fmt.Errorf("%q is not a Kubernetes version", text)
	}
	if v.Minor() < 10 {
		return 0, fmt.Errorf(`%q %w 1.%d0: quote it, as "1.%[3]d0"`, text, ErrUnquoted, v.Minor())
	}
	return Version(v.Minor()), nil
}

func (v Version) String() string {
	if v == 0 {
		return unknown
	}
	return "1." + strconv.Itoa(int(v))
}

// MarshalText writes the version as String does.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what Parse reads, and what MarshalText writes.
func (v *Version) UnmarshalText(text []byte) (err error) {
	if string(text) == unknown {
		*v = 0
		return nil
	}
	*v, err = Parse(string(text))
	return err
}
