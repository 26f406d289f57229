package pattern

// Rule picks some of the lines that match, and counts them. Faults, crashes and triggers use it.
type Rule struct {
	Words Words
	Nth   int  // the first match that counts; zero and one both mean the first
	Times int  // how many count; zero means all
	Off   bool // the rule no longer applies
	Hits  int  // how many have counted

	seen int
}

// Strikes offers the rule a line, and reports whether it counts.
func (r *Rule) Strikes(line string) bool {
	if r.Off || r.Times > 0 && r.Hits >= r.Times || !r.Words.Match(line) {
		return false
	}
	if r.seen++; r.seen < r.Nth {
		return false
	}
	r.Hits++
	return true
}
