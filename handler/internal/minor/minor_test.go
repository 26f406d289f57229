package minor_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/minor"
)

func FuzzVersion(f *testing.F) {
	for _, seed := range []string{"1.33", " v1.33.2-eks-1a2b3c ", "1.3", "2.10", "1.99999999999999999999", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := minor.Parse(text)
		if again, _ := minor.Parse(v.String()); (err == nil) != (v >= 10) || again != v {
			t.Errorf("%q gives %d (%v), which reads back as %d", text, v, err, again)
		}
	})
}
