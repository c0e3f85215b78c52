package shell

import (
	"io"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/protocol"
)

const (
	mask = "[masked]"
	// minDistinctive is the length from which a text is unlikely to be a secret's
	// twin by chance, as a line "}" or a value "1" would be.
	minDistinctive = 8
)

// MaskFileText masks the secrets that a script may have left in a file. It
// spares short values, which would garble source code.
func (s Secrets) MaskFileText(env protocol.Env, text string) string {
	return Mask(text, slices.DeleteFunc(s.masked(env), func(value string) bool { return len(value) < minDistinctive }))
}

// masker replaces secrets in what is written to it, however the writes cut
// them. Its writes never fail.
type masker struct {
	sink io.Writer
	// secrets has the longest first, and starts tells their first bytes.
	secrets []string
	starts  [256]bool
	// held may be the start of a secret.
	held, ready []byte
}

// newMasker also masks each line of a value, since programs indent and filter lines.
func newMasker(sink io.Writer, values []string) *masker {
	m := &masker{sink: sink}
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			m.secrets = append(m.secrets, value)
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minDistinctive && line != value {
				m.secrets = append(m.secrets, line)
			}
		}
	}
	slices.SortFunc(m.secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range m.secrets {
		m.starts[secret[0]] = true
	}
	return m
}

func (m *masker) Write(data []byte) (int, error) {
	if len(m.secrets) == 0 {
		return m.sink.Write(data)
	}
	m.held = append(m.held, data...)
	m.release(false)
	return len(data), nil
}

// flush ends the input.
func (m *masker) flush() { m.release(true) }

func (m *masker) release(atEnd bool) {
	text, copied, i := m.held, 0, 0
	m.ready = m.ready[:0]
	for i < len(text) {
		if !m.starts[text[i]] {
			i++
			continue
		}
		length, undecided := m.match(text[i:], atEnd)
		if undecided {
			break
		}
		if length > 0 {
			m.ready = append(append(m.ready, text[copied:i]...), mask...)
			copied = i + length
		}
		i += max(length, 1)
	}
	m.ready = append(m.ready, text[copied:i]...)
	m.held = append(m.held[:0], text[i:]...)
	_, _ = m.sink.Write(m.ready)
}

// match returns the length of the longest secret that text starts with, unless
// more input could still complete a longer one.
func (m *masker) match(text []byte, atEnd bool) (length int, undecided bool) {
	for _, secret := range m.secrets {
		n := min(len(text), len(secret))
		switch {
		case string(text[:n]) != secret[:n]:
		case n == len(secret):
			return n, false
		case !atEnd:
			return 0, true
		}
	}
	return 0, false
}

// Mask returns text with each of values masked.
func Mask(text string, values []string) string {
	var masked strings.Builder
	m := newMasker(&masked, values)
	_, _ = io.WriteString(m, text) // its writes never fail
	m.flush()
	return masked.String()
}
