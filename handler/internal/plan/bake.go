package plan

// bakes is the fewest times that the health gate waits in a plan: after each round of changes that a
// gated step or the end follows.
func bakes(stages []Stage) (count int) {
	for i, stage := range stages {
		count += stage.rounds()
		if last := i == len(stages)-1; !last && !stages[i+1].Gated {
			count--
		}
	}
	return count
}

// rounds is the fewest times that the stage starts on further nodes. EKS rolls a managed group in one.
func (s Stage) rounds() int {
	if !s.MovesNodes() {
		return 1
	}
	longest := 1
	sum := 0
	for _, step := range s.Steps {
		rounds := 1
		if step.Kind == ScalingGroup || step.Kind == Move {
			rounds = max(divideUp(step.Nodes, step.Batch), 1)
		}
		longest = max(longest, rounds)
		sum += rounds
	}
	return max(longest, divideUp(sum, s.Limit))
}

func divideUp(n, by int) int {
	by = max(by, 1)
	return (n + by - 1) / by
}
