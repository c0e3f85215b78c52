package secret

import (
	"bytes"
	"io"
)

const (
	fileHeader   = "diff --git "
	binaryHeader = "GIT binary patch\n"
)

// A PatchScanner looks for secrets in the patch that is written to it. It skips
// binary files, whose encoding hides any secret and is random enough to look like one.
type PatchScanner struct {
	text     Writer
	inBinary bool
	// lineStart is as much of the current line as a header needs.
	lineStart []byte
}

// PatchScanner returns a PatchScanner at the start of a patch.
func (m *Masker) PatchScanner() *PatchScanner { return &PatchScanner{text: m.Writer(io.Discard)} }

func (s *PatchScanner) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if !s.inBinary {
			_, _ = s.text.Write(line) // it never fails
		}
		s.lineStart = append(s.lineStart, line[:min(len(line), len(binaryHeader)-len(s.lineStart))]...)
		if line[len(line)-1] == '\n' {
			s.inBinary = string(s.lineStart) == binaryHeader || s.inBinary && !bytes.HasPrefix(s.lineStart, []byte(fileHeader))
			s.lineStart = s.lineStart[:0]
		}
	}
	return len(data), nil
}

// Found ends the patch, and reports whether it holds a secret.
func (s *PatchScanner) Found() bool {
	s.text.Flush()
	return s.text.Found()
}
