package drain

import (
	"testing"
	"time"

	storagev1 "k8s.io/api/storage/v1"
)

func attachment(node string, volume *string) storagev1.VolumeAttachment {
	source := storagev1.VolumeAttachmentSource{PersistentVolumeName: volume}
	return storagev1.VolumeAttachment{Spec: storagev1.VolumeAttachmentSpec{NodeName: node, Source: source}}
}

func TestTheWaitForVolumes(t *testing.T) {
	const attached, drained = "a: Volumes pv-data", "a: Drained"
	data := attachment("a", new("pv-data"))
	for name, test := range map[string]struct {
		attachment storagev1.VolumeAttachment
		staying    []podOption
		after      time.Duration
		want       string
	}{
		"still attached":             {attachment: data, after: detachLimit - time.Second, want: attached},
		"attached for too long":      {attachment: data, after: detachLimit, want: drained},
		"attached to another node":   {attachment: attachment("b", new("pv-data")), after: time.Minute, want: drained},
		"an inline volume":           {attachment: attachment("a", nil), after: time.Minute, want: drained},
		"used by a pod that stays":   {attachment: data, staying: []podOption{daemon, claim("data")}, after: time.Minute, want: drained},
		"of a pod that has finished": {attachment: data, staying: []podOption{finished, claim("data")}, after: time.Minute, want: attached},
		"beside a missing claim":     {attachment: data, staying: []podOption{daemon, claim("missing")}, after: time.Minute, want: attached},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.attachments = append(c.attachments, test.attachment)
			if test.staying != nil {
				c.addPod("logs-1", "a", test.staying...)
			}
			c.mustRunAt(0, "a")
			wantState(t, c.mustRunAt(test.after, "a"), test.want)
		})
	}
}

func TestTheWaitForVolumesCountsFromTheLastEviction(t *testing.T) {
	c := newCluster(t)
	c.addPod("db-1", "a", claim("data"))
	c.attachments = append(c.attachments, attachment("a", new("pv-data")))
	pdb := c.addPDB("db", "db", 0)
	c.mustRunAt(0, "a")
	pdb.Status.DisruptionsAllowed = 1
	wantState(t, c.mustRunAt(detachLimit+time.Minute, "a"), "a: Volumes pv-data")
	c.attachments = nil
	wantState(t, c.mustRunAt(detachLimit+2*time.Minute, "a"), "a: Drained")
}
