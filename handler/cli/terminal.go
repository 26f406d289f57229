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
	"text/tabwriter"

	"golang.org/x/term"
)

// The values of --output.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
)

// The colours.
const (
	red    = "31"
	yellow = "33"
	faint  = "2"
	bold   = "1"
)

// The other escape sequences.
const (
	clearLine   = "\r\x1b[K"
	clearScreen = "\x1b[H\x1b[2J"
)

// terminal is a command's input and output, which may also be files or pipes.
type terminal struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	format         string
}

// width is zero if stdout is no terminal.
func (t *terminal) width() int {
	file, isFile := t.stdout.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// canRedraw reports whether what was printed can be replaced.
func (t *terminal) canRedraw() bool { return t.format == formatText && t.width() > 0 }

func (t *terminal) paint(colour, text string) string {
	if colour == "" || os.Getenv("NO_COLOR") != "" || t.width() == 0 {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// say writes one line.
func (t *terminal) say(format string, args ...any) {
	fmt.Fprintln(t.stdout, printable(fmt.Sprintf(format, args...)))
}

func (t *terminal) columns(rows [][]string) {
	w := tabwriter.NewWriter(t.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush() // Whoever closed the output has read enough.
}

// writeJSON writes one line.
func (t *terminal) writeJSON(value any) {
	encoder := json.NewEncoder(jsonEscaper{t.stdout})
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		fmt.Fprintln(t.stderr, "eks-upgrade:", err)
	}
}

// confirm returns an error unless the answer is yes.
func (t *terminal) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(t.stderr, "%s [y/N] ", printable(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.stdin).ReadString('\n') // The end of the input is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		if line == "y" || line == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed: answer yes, or give --yes to skip the question")
}
