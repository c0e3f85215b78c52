package git

import (
	"slices"
	"strings"
)

// A pattern is one line of an ignore file. Like git, it matches bytes, not runes.
type pattern struct {
	negated     bool
	foldersOnly bool
	anchored    bool // matches the path from the ignore file's folder, not only the name
	segments    []segment
}

// A segment matches one name in a path, or, as "**", any number of names.
type segment struct {
	anyDepth bool
	tokens   []token
}

// A token matches a run of bytes (star), one byte of a set, or the byte literal.
type token struct {
	star    bool
	set     *byteSet
	literal byte
}

func (t token) accepts(c byte) bool {
	if t.set != nil {
		return t.set[c]
	}
	return !t.star && t.literal == c
}

// Patterns are the lines of an ignore file.
type Patterns []pattern

// ParsePatterns reads an ignore file. A malformed line matches nothing. With
// foldCase, the paths to match must come from FoldCase.
func ParsePatterns(text string, foldCase bool) Patterns {
	var patterns Patterns
	for line := range strings.SplitSeq(text, "\n") {
		line = trimUnescapedSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		if foldCase {
			line = FoldCase(line)
		}
		if p, ok := parsePattern(line); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func parsePattern(line string) (p pattern, ok bool) {
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.foldersOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")

	var tokens []token
	endSegment := func() {
		anyDepth := len(tokens) > 1 && !slices.ContainsFunc(tokens, func(t token) bool { return !t.star })
		p.segments = append(p.segments, segment{anyDepth, tokens})
		tokens = nil
	}
	for line != "" {
		var t token
		if t, line, ok = parseToken(line); !ok {
			return p, false
		}
		if t.literal == '/' {
			endSegment()
		} else {
			tokens = append(tokens, t)
		}
	}
	endSegment()
	if p.anchored && p.segments[len(p.segments)-1].anyDepth {
		// "a/**" is what lies inside a, not a itself.
		p.segments = append(p.segments, segment{tokens: []token{{star: true}}})
	}
	return p, true
}

func parseToken(text string) (t token, rest string, ok bool) {
	switch text[0] {
	case '*':
		return token{star: true}, text[1:], true
	case '?':
		t.set = new(byteSet)
		t.set.invert()
		return t, text[1:], true
	case '[':
		t.set, rest, ok = parseByteSet(text[1:])
		return t, rest, ok
	}
	t.literal, rest, ok = cutByte(text)
	return t, rest, ok
}

// cutByte takes one byte, which a backslash may escape.
func cutByte(text string) (c byte, rest string, ok bool) {
	text = strings.TrimPrefix(text, `\`)
	if text == "" {
		return 0, "", false
	}
	return text[0], text[1:], true
}

// Match lets the last pattern that matches decide whether a path is ignored.
// It takes the path from the ignore file's folder, and that path's last name.
func (patterns Patterns) Match(path, name string, isDir bool) (ignored, matched bool) {
	for i := len(patterns) - 1; i >= 0; i-- {
		if p := &patterns[i]; p.matches(path, name, isDir) {
			return !p.negated, true
		}
	}
	return false, false
}

// matches takes a path from the pattern's folder, and that path's last name.
func (p *pattern) matches(path, name string, isDir bool) bool {
	if p.foldersOnly && !isDir {
		return false
	}
	if !p.anchored {
		return matchName(p.segments[0].tokens, name)
	}
	return matchPath(p.segments, path)
}

// matchPath, like matchName, only ever goes back to the latest wildcard, so no
// pattern takes more than quadratic time.
func matchPath(segments []segment, path string) bool {
	next, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(segments) && segments[next].anyDepth:
			next++
			retry, retryPath = next, path
		case next < len(segments) && matchName(segments[next].tokens, name):
			next, path = next+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		default:
			return false
		}
	}
	return next == len(segments)
}

func matchName(tokens []token, name string) bool {
	// Most patterns are like "*.o", and most names fail at their last byte.
	if n := len(tokens); n == 0 || !tokens[n-1].star && !tokens[n-1].accepts(name[len(name)-1]) {
		return false
	}
	next, retry, retryAt := 0, -1, 0
	for at := 0; at < len(name); {
		switch {
		case next < len(tokens) && tokens[next].star:
			next++
			retry, retryAt = next, at
		case next < len(tokens) && tokens[next].accepts(name[at]):
			next, at = next+1, at+1
		case retry >= 0:
			retryAt++
			next, at = retry, retryAt
		default:
			return false
		}
	}
	for next < len(tokens) && tokens[next].star {
		next++
	}
	return next == len(tokens)
}

// FoldCase lowers the ASCII letters, which are the only ones that git folds.
func FoldCase(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c - 'A' + 'a'
		}
	}
	return string(lower)
}

// A byteSet is what a bracket expression or "?" accepts.
type byteSet [256]bool

func (s *byteSet) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c] = true
	}
}

func (s *byteSet) invert() {
	for c := range s {
		s[c] = !s[c]
	}
}

// parseByteSet reads a bracket expression whose "[" is already taken.
func parseByteSet(text string) (set *byteSet, rest string, ok bool) {
	set = new(byteSet)
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	for first := true; first || !strings.HasPrefix(text, "]"); first = false {
		if class, after, isClass := cutClass(text); isClass {
			ranges := classRanges(class)
			if ranges == "" {
				return nil, "", false
			}
			for ; ranges != ""; ranges = ranges[2:] {
				set.add(ranges[0], ranges[1])
			}
			text = after
			continue
		}
		var low, high byte
		if low, text, ok = cutByte(text); !ok {
			return nil, "", false
		}
		set[low] = true
		if len(text) > 1 && text[0] == '-' && text[1] != ']' {
			if high, text, ok = cutByte(text[1:]); !ok {
				return nil, "", false
			}
			set.add(low, high)
		}
	}
	if negated {
		set.invert()
	}
	return set, text[1:], true
}

// cutClass takes a leading "[:name:]".
func cutClass(text string) (name, rest string, ok bool) {
	text, opened := strings.CutPrefix(text, "[:")
	name, rest, closed := strings.Cut(text, "]")
	name, colon := strings.CutSuffix(name, ":")
	return name, rest, opened && closed && colon
}

// classRanges gives a POSIX class as pairs of first and last byte.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
