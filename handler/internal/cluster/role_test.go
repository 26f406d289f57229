package cluster

import "testing"

func TestSameRole(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/eks/Nodes"
	for other, want := range map[string]bool{
		"arn:aws:iam::111122223333:role/Nodes": true,
		"nodes":                                true,
		"arn:aws:iam::111122223333:role/eks":   false,
		"":                                     false,
	} {
		if got := SameRole(other, role); got != want {
			t.Errorf("%q: got %t", other, got)
		}
	}
	if SameRole("", "") {
		t.Error("two missing roles are the same")
	}
}
