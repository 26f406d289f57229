package engine

import "testing"

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{`{"format":1,"run":"A","stackOperation":"b","polling":true,"trouble":4,"stopping":30,"blind":"c"}`, `{"format":2,"run":"A"}`, `{"format":1,"trouble":-9}`, `[`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c := DecodeCursor(text); DecodeCursor(c.Encode()) != c || c.Retrying < 0 || c.Stopping < 0 {
			t.Errorf("%q gives %+v", text, c)
		}
	})
}
