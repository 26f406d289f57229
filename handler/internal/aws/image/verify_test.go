package image_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cluster"
)

func TestWhichImageCanReplaceAnother(t *testing.T) {
	running := cluster.Image{ID: "ami-old", Version: 34, Architecture: "x86_64"}
	for next, want := range map[cluster.Image]string{
		{Version: 35, Architecture: "x86_64"}: "<nil>",
		{}:                                    "<nil>",
		{Version: 34}:                         "not for 1.35 but for 1.34",
		{Version: 35, Architecture: "arm64"}:  "for arm64, and its instances are x86_64",
	} {
		if got := fmt.Sprint(image.CanReplace(next, running, 35)); !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, not %q", next, got, want)
		}
	}
}
