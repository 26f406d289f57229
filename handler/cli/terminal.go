package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

// printable keeps names and others' error texts from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// width is that of the terminal, or zero if w is none.
func width(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// The colours.
const (
	red    = "31"
	yellow = "33"
	faint  = "2"
	bold   = "1"
)

func (a *app) paint(colour, text string) string {
	if colour == "" || os.Getenv("NO_COLOR") != "" || width(a.stdout) == 0 {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...)))
}

// writeJSON writes one line.
func (a *app) writeJSON(value any) {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		fmt.Fprintln(a.stderr, "eks-upgrade:", err)
	}
}

// confirm takes only a yes for a yes.
func (a *app) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(a.stderr, "%s [y/N] ", printable(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // The end of the input is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed; --yes goes ahead without asking")
}

// progress shows what a long command does: lines for events, and on a terminal one live line below them.
type progress struct {
	*app
	now     func() time.Time
	waiting string
	since   time.Time
}

// event is one line of progress in JSON.
type event struct {
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Step    *stepView `json:"step,omitempty"`
	Status  string    `json:"status,omitempty"`
	Message string    `json:"message,omitempty"`
}

func (p *progress) tell(e event) {
	if e.Time = p.now().Truncate(time.Second); p.output == "json" {
		p.writeJSON(e)
		return
	}
	p.clear()
	if e.Step != nil {
		e.Message = e.Step.String()
	}
	p.say("%s  %-8s  %s", e.Time.Local().Format(time.TimeOnly), e.Event, e.Message)
}

func (p *progress) live() bool { return p.output == "text" && width(p.stdout) > 0 }

func (p *progress) clear() {
	if p.live() {
		fmt.Fprint(p.stdout, "\r\x1b[K")
	}
}

// wait shows the reason, and sleeps unless it is interrupted.
func (p *progress) wait(ctx context.Context, reason string, delay time.Duration) {
	if reason != p.waiting {
		if p.waiting, p.since = reason, p.now(); !p.live() {
			p.tell(event{Event: "waiting", Message: reason})
		}
	}
	for end := time.Now().Add(delay); ctx.Err() == nil; {
		if p.live() {
			line := []rune(printable(fmt.Sprintf("waiting %s for %s", p.now().Sub(p.since).Round(time.Second), reason)))
			fmt.Fprint(p.stdout, "\r\x1b[K", p.paint(faint, string(line[:min(len(line), width(p.stdout)-1)])))
		}
		if time.Until(end) <= 0 {
			return
		}
		sleep(ctx, min(time.Until(end), time.Second))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
