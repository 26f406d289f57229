package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
)

// Person is what an operator does with the built CLI, in the order of the fields.
type Person struct {
	// Pause is the reason for one.
	Pause   string `yaml:"pause,omitempty"`
	Approve Phase  `yaml:"approve,omitempty"`
	Resume  bool   `yaml:"resume,omitempty"`
}

// Phase is a value of `approve --phase`, or "true" for whatever the run asks for.
type Phase string

const phaseAskedFor Phase = "true"

// UnmarshalYAML accepts the three values only.
func (p *Phase) UnmarshalYAML(node *yaml.Node) error {
	*p = Phase(node.Value)
	return oneOf("approve", *p, []Phase{phaseAskedFor, "control-plane", "nodes"})
}

func (o Person) act(p *clock.Process, w site) error {
	if o.Pause != "" {
		if _, err := w.RunCLI(p, "pause", "--cluster", w.cluster, "--reason", o.Pause); err != nil {
			return err
		}
		w.Journal.Add(journal.Pause{Cluster: w.cluster, Reason: o.Pause})
	}
	if o.Approve != "" {
		if err := approve(p, w, o.Approve); err != nil {
			return err
		}
	}
	if o.Resume {
		if _, err := w.RunCLI(p, "resume", "--cluster", w.cluster); err != nil {
			return err
		}
		w.Journal.Add(journal.Resume{Cluster: w.cluster})
	}
	return nil
}

// approve journals the phases that the person was told are approved.
func approve(p *clock.Process, w site, phase Phase) error {
	args := []string{"approve", "--cluster", w.cluster, "--yes", "-o", "json"}
	if phase != phaseAskedFor {
		args = append(args, "--phase", string(phase))
	}
	output, err := w.RunCLI(p, args...)
	if err != nil {
		return err
	}
	lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
	var approved struct{ Phases []string }
	if json.Unmarshal(lines[len(lines)-1], &approved) != nil || len(approved.Phases) == 0 {
		return fmt.Errorf("the last line of eks-upgrade approve names no phases: %s", output)
	}
	w.Journal.Add(journal.Approval{Cluster: w.cluster, Phases: approved.Phases})
	return nil
}
