package image

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"
)

func TestUserDataIsUnpackedUpToALimit(t *testing.T) {
	packed := func(text string) string {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		return base64.StdEncoding.EncodeToString(out.Bytes())
	}
	const script = "#!/bin/sh\nnodeadm init\n"
	for _, stored := range []string{base64.StdEncoding.EncodeToString([]byte(script)), packed(script)} {
		if got, err := decodeUserData(stored); err != nil || got != script {
			t.Errorf("%q gives %q, %v", stored, got, err)
		}
	}
	if _, err := decodeUserData(packed(strings.Repeat("a", maxUserData+1))); err == nil || !strings.Contains(err.Error(), "over 1 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}
