package report

import "fmt"

const (
	minute Seconds = 60
	hour           = 60 * minute
)

// span gives a duration in its two largest units.
func span(s Seconds) string {
	switch {
	case s < minute:
		return fmt.Sprintf("%d s", s)
	case s < hour && s%minute == 0:
		return fmt.Sprintf("%d min", s/minute)
	case s < hour:
		return fmt.Sprintf("%d min %d s", s/minute, s%minute)
	case s%hour < minute:
		return fmt.Sprintf("%d h", s/hour)
	default:
		return fmt.Sprintf("%d h %d min", s/hour, s%hour/minute)
	}
}

// moment gives the time since the start of the deploy.
func moment(s Seconds) string {
	return fmt.Sprintf("%d:%02d:%02d", s/hour, s%hour/minute, s%minute)
}
