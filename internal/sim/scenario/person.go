package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/world"
)

// Person is what an operator does with the built CLI, in the order of the fields.
type Person struct {
	// Pause is the reason for one.
	Pause   string `yaml:"pause"`
	Approve Phase  `yaml:"approve"`
	Resume  bool   `yaml:"resume"`
}

// Phase is a value of `approve --phase`, or "true" for whatever the run asks for.
type Phase string

const phaseAskedFor Phase = "true"

// UnmarshalYAML accepts the three values only.
func (p *Phase) UnmarshalYAML(node *yaml.Node) error {
	*p = Phase(node.Value)
	return oneOf("approve", *p, []Phase{phaseAskedFor, "control-plane", "nodes"})
}

func (o Person) act(p *clock.Process, w *world.World) error {
	if o.Pause != "" {
		if _, err := w.RunCLI(p, "pause", "--cluster", defaultName, "--reason", o.Pause); err != nil {
			return err
		}
		w.Journal.Add(journal.Pause{Cluster: defaultName, Reason: o.Pause})
	}
	if o.Approve != "" {
		if err := approve(p, w, o.Approve); err != nil {
			return err
		}
	}
	if o.Resume {
		if _, err := w.RunCLI(p, "resume", "--cluster", defaultName); err != nil {
			return err
		}
		w.Journal.Add(journal.Resume{Cluster: defaultName})
	}
	return nil
}

// approve journals the phases that the person was told are approved.
func approve(p *clock.Process, w *world.World, phase Phase) error {
	args := []string{"approve", "--cluster", defaultName, "--yes", "-o", "json"}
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
	w.Journal.Add(journal.Approval{Cluster: defaultName, Phases: approved.Phases})
	return nil
}
