package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	kind = "eks-upgrade capture"
	// format rises when an older release could not read the file. Every release reads all earlier formats.
	format = 1

	maxFileSize = 64 << 20
)

// Header tells a capture from other JSON, and one format from another.
type Header struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
}

var errTooLarge = fmt.Errorf("it is over the limit of %d MiB", maxFileSize>>20)

// Encode returns the file's content. It refuses a capture that [Load] would refuse.
func (c *Capture) Encode() ([]byte, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(c, "", " ")
	if len(data) >= maxFileSize {
		return nil, errTooLarge
	}
	return append(data, '\n'), err
}

// Load reads a capture, and checks that it is whole.
func Load(path string) (*Capture, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func decode(file io.Reader) (*Capture, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, errTooLarge
	}
	var header Header
	err = json.Unmarshal(data, &header)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("it is damaged, or is no capture: line %d: %w", line, err)
	}
	switch {
	case header.Kind != kind:
		return nil, errors.New("it is no capture: `eks-upgrade-sim capture` writes one")
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case header.Format < 1:
		return nil, errors.New("it is damaged: it names no format")
	case header.Format > format:
		return nil, fmt.Errorf("it has format %d, and this release reads up to format %d: use a newer eks-upgrade-sim", header.Format, format)
	}

	var c Capture
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&c); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return &c, c.validate()
}
