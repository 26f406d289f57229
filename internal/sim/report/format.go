package report

import (
	"fmt"
	"io"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Formats lists what Write takes.
func Formats() []Format {
	return []Format{Text, JSON, Markdown, HTML}
}

// Write writes the report to w. It does not change the report.
func (r *Report) Write(w io.Writer, f Format) error {
	content, err := r.render(f)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(w, content); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

func (r *Report) render(f Format) (string, error) {
	switch f {
	case Text:
		return r.text(), nil
	case JSON:
		return r.json()
	case Markdown:
		return r.markdown(), nil
	case HTML:
		return r.html()
	default:
		return "", fmt.Errorf("unknown format %q: use one of %v", f, Formats())
	}
}
