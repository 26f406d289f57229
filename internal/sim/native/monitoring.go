package native

import "github.com/eks-upgrade/eks-upgrade/internal/sim/wire"

func (t *Types) putRule(r *request) (result, error) {
	id := name(r, "Name")
	t.Events.PutRule(id, r.Desired)
	return withARN(id, wire.ARN("events", "rule/"+id)), nil
}

func (t *Types) putAlarm(r *request) (result, error) {
	id := name(r, "AlarmName")
	t.DeclaredAlarms[id] = r.Desired
	return withARN(id, wire.ARN("cloudwatch", "alarm:"+id)), nil
}

func (t *Types) deleteAlarm(name string) { delete(t.DeclaredAlarms, name) }
