// Package preflight says what is known to go wrong, before anything changes.
package preflight

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a kind of finding. Codes are stable: users waive by them and look them up.
type Code string

// The codes.
const (
	VersionNotOffered Code = "VersionNotOffered"
	UnknownName       Code = "UnknownName"
	FreeAddresses     Code = "FreeAddresses"
	UpgradeInsights   Code = "UpgradeInsights"
	AddonVersion      Code = "AddonVersion"
	NodeImage         Code = "NodeImage"
	NodeGroupState    Code = "NodeGroupState"
	KubeletSkew       Code = "KubeletSkew"
)

// Finding is one reason not to go on.
type Finding struct {
	Code    Code
	Object  string
	Problem string
	Fix     string
}

func (f Finding) String() string {
	return fmt.Sprintf("%s: %s; %s [%s]", f.Object, f.Problem, f.Fix, f.Code)
}

// Findings is an error that reports them all at once.
type Findings []Finding

func (fs Findings) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, ". ")
}

// Blocking returns the findings that are not waived as an error, or nil if there are none.
func (fs Findings) Blocking(waived []string) error {
	blocking := slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return Waived(waived, f.Code) })
	if len(blocking) == 0 {
		return nil
	}
	return blocking
}

// Waived reports whether the user's list has the code.
func Waived(waived []string, code Code) bool { return slices.Contains(waived, string(code)) }
