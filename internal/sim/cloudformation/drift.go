package cloudformation

import (
	"fmt"
	"maps"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

// Drift reads a resource and returns the declared properties whose live value is another.
func (s *Stack) Drift(p *clock.Process, logicalID string) (template.Map, error) {
	r := s.resources[logicalID]
	if r == nil {
		return nil, fmt.Errorf("stack %s has no resource %s", s.Name, logicalID)
	}
	reader, ok := s.service.provider(r.declared.Type).(Reader)
	if !ok || r.declared.Type == "AWS::EKS::Cluster" { // That one can only be imported.
		return nil, fmt.Errorf("drift detection does not support %s", r.declared.Type)
	}
	live, err := reader.Read(p, s.request(r))
	drift := template.Map{}
	for name, value := range r.properties {
		if !template.Equal(value, live.Attributes[name]) {
			drift[name] = live.Attributes[name]
		}
	}
	return drift, err
}

// noteDrift is the start of a drift-aware change set. A resource that cannot be read is compared
// with its last deployment, as in any other update.
func (s *Stack) noteDrift(p *clock.Process, id string) {
	drift, err := s.Drift(p, id)
	if err != nil || len(drift) == 0 {
		return
	}
	r := s.resources[id]
	r.actual = maps.Clone(r.properties)
	maps.Copy(r.actual, drift)
}
