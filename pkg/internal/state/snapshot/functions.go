package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/lazy"
)

// maxHeading is the longest line that can head a hunk. A longer one is left
// out, not cut, since a part of a secret would not be masked.
const maxHeading = 200

// withFunctionNames ends each hunk's header with the line of before that opens
// the function around the hunk's first change. It goes by indentation, so it
// needs to know no language.
func withFunctionNames(diff, before string) string {
	lines, source := strings.SplitAfter(diff, "\n"), strings.Split(before, "\n")
	var open blocks
	passed := 0
	for i, header := range lines {
		if !strings.HasPrefix(header, "@@") {
			continue
		}
		var start int
		_, _ = fmt.Sscanf(header, "@@ -%d", &start) // every header has this number
		hunk := lines[i+1:]
		context := slices.IndexFunc(hunk, func(line string) bool { return !strings.HasPrefix(line, " ") })
		for ; passed < min(start-1+context, len(source)); passed++ {
			open.add(source[passed])
		}
		if name := open.around(firstCode(hunk[context:])).function(); name != "" && len(name) <= maxHeading {
			lines[i] = strings.TrimSuffix(header, "\n") + " " + name + "\n"
		}
	}
	return strings.Join(lines, "")
}

// firstCode returns the first of a diff's lines that is not blank, without its sign.
func firstCode(lines []string) string {
	for _, line := range lines {
		if line != "" && strings.TrimSpace(line[1:]) != "" {
			return line[1:]
		}
	}
	return ""
}

// blocks holds the lines that open the blocks around a place in a file, outermost first.
type blocks []string

// add moves past a line. Only one that starts with a word opens a block, so a
// comment, a lone brace or the end of a long signature does not.
func (b *blocks) add(line string) {
	if code := strings.TrimLeft(line, " \t"); code != "" && (code[0] == '_' || 'a' <= code[0]|0x20 && code[0]|0x20 <= 'z') {
		*b = append(b.around(line), line)
	}
}

// around returns the blocks that line lies in.
func (b blocks) around(line string) blocks {
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for len(b) > 0 && depth(b[len(b)-1]) >= depth(line) {
		b = b[:len(b)-1]
	}
	return b
}

// function returns the outermost line that looks like a function's, or else the outermost of all.
func (b blocks) function() string {
	if len(b) == 0 {
		return ""
	}
	at := slices.IndexFunc(b, func(line string) bool {
		return (strings.Contains(line, "(") || strings.Contains(line, "def ")) && !opensType().MatchString(line)
	})
	return strings.TrimSpace(b[max(at, 0)])
}

var opensType = lazy.Regexp(`^[\w\s]*\b(class|record) `)
