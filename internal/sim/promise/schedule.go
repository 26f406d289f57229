package promise

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The simulator also runs on machines that have no zone files.

	"github.com/eks-upgrade/eks-upgrade/internal/sim/template"
)

const day = 24 * time.Hour

// schedule is the property of that name. A reading of a wall clock is kept as that time in UTC.
type schedule struct {
	zone    *time.Location
	windows []window
	freezes []freeze
}

type window struct {
	days          []string
	start, length time.Duration
}

type freeze struct{ from, until time.Time }

func readSchedule(property template.Map) (s schedule, err error) {
	if s.zone, err = time.LoadLocation(cmp.Or(property.Text("TimeZone"), "UTC")); err != nil {
		return s, err
	}
	for _, w := range property.Maps("Windows") {
		start, badStart := time.Parse("15:04", w.Text("Start"))
		hours, badHours := strconv.Atoi(w.Text("Hours"))
		err = errors.Join(err, badStart, badHours)
		sinceMidnight := time.Duration(start.Hour())*time.Hour + time.Duration(start.Minute())*time.Minute
		s.windows = append(s.windows, window{days: w.Texts("Days"), start: sinceMidnight, length: time.Duration(hours) * time.Hour})
	}
	for _, f := range property.Maps("Freezes") {
		from, badFrom := readLimit(f.Text("From"), 0)
		until, badTo := readLimit(f.Text("To"), day)
		err = errors.Join(err, badFrom, badTo)
		s.freezes = append(s.freezes, freeze{from: s.firstShowing(from), until: s.firstShowing(until)})
	}
	return s, err
}

// readLimit reads a date with a time, or else adds the default time to the date.
func readLimit(text string, defaultTime time.Duration) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date.Add(defaultTime), nil
	}
	return time.Parse("2006-01-02T15:04", strings.Replace(text, " ", "T", 1))
}

func (s schedule) wallClock(at time.Time) time.Time {
	_, offset := at.In(s.zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing watches the wall clock until it shows a reading or a later one. That is slow, but
// needs no rule for the hour that daylight saving skips or repeats.
func (s schedule) firstShowing(reading time.Time) time.Time {
	const largestOffset = 14 * time.Hour
	at := reading.Add(-largestOffset)
	for s.wallClock(at).Before(reading) {
		at = at.Add(time.Minute)
	}
	return at
}

func (s schedule) inWindow(w window, at time.Time) bool {
	today := s.wallClock(at).Truncate(day)
	for date := today.Add(-w.length - day).Truncate(day); !date.After(today.Add(day)); date = date.Add(day) {
		listed := len(w.days) == 0 || slices.Contains(w.days, date.Format("Mon"))
		if !listed {
			continue
		}
		opens := s.firstShowing(date.Add(w.start))
		if !at.Before(opens) && at.Before(opens.Add(w.length)) {
			return true
		}
	}
	return false
}

// forbids says why nothing may start at a moment, or is empty.
func (s schedule) forbids(at time.Time) string {
	local := at.In(s.zone).Format("Mon 2006-01-02 15:04:05 MST")
	frozen := slices.ContainsFunc(s.freezes, func(f freeze) bool { return !at.Before(f.from) && at.Before(f.until) })
	if frozen {
		return fmt.Sprintf("in a freeze, on %s", local)
	}
	open := len(s.windows) == 0 || slices.ContainsFunc(s.windows, func(w window) bool { return s.inWindow(w, at) })
	if !open {
		return fmt.Sprintf("outside every window, on %s", local)
	}
	return ""
}
