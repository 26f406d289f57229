package image_test

import (
	"testing"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/image"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fake"
)

func TestReadOnceKeepsOnlyFinalReplies(t *testing.T) {
	for name, tc := range map[string]struct {
		err   error
		calls int
	}{
		"a value":    {nil, 2},
		"a denial":   {fake.ErrDenied, 2},
		"throttling": {fake.ErrThrottled, 3},
	} {
		account := fake.NewAWS()
		account.Parameters = map[string]string{"/a": "ami-0000000a", "/b": "ami-0000000b"}
		account.Fail("GetParameter", tc.err)
		client := account.Clients().Images.ReadOnce()
		for _, parameter := range []string{"/a", "/b", "/a"} {
			id, _ := client.ID(t.Context(), image.Alias(parameter))
			if tc.err == nil && id != account.Parameters[parameter] {
				t.Errorf("%s gives %q", parameter, id)
			}
		}
		if got := account.Calls("GetParameter"); len(got) != tc.calls {
			t.Errorf("%s: the calls are %q", name, got)
		}
	}
}
