package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// looseMatches finds whole lines that equal those of oldText but for
// indentation and trailing space.
func looseMatches(text, oldText, newText string, disjoint bool) []match {
	if strings.TrimSpace(oldText) == "" {
		return nil
	}
	oldText, takesBreak := strings.CutSuffix(oldText, "\n")
	givesBreak := false
	if takesBreak {
		newText, givesBreak = strings.CutSuffix(newText, "\n")
	}
	lines, oldLines, newLines := strings.Split(text, "\n"), strings.Split(oldText, "\n"), strings.Split(newText, "\n")
	have, want := trimEach(lines), trimEach(oldLines)
	var matches []match
	for i, start, free := 0, 0, 0; i+len(want) <= len(have); i, start = i+1, start+len(lines[i])+1 {
		if i < free || !slices.Equal(have[i:i+len(want)], want) {
			continue
		}
		found := lines[i : i+len(want)]
		m := match{start, start + len(strings.Join(found, "\n")), strings.Join(reindent(found, oldLines, newLines), "\n")}
		if takesBreak && !givesBreak {
			m.end = min(m.end+1, len(text))
		}
		if matches = append(matches, m); disjoint {
			free = i + len(want)
		}
	}
	return matches
}

func trimEach(lines []string) []string {
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = strings.Trim(line, " \t")
	}
	return trimmed
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// reindent returns newLines in the style of the file, which has found where the
// model wrote oldLines. The unchanged lines at either end keep the file's bytes.
func reindent(found, oldLines, newLines []string) []string {
	shared := min(len(oldLines), len(newLines))
	head, tail := 0, 0
	for head < shared && oldLines[head] == newLines[head] {
		head++
	}
	for head+tail < shared && oldLines[len(oldLines)-1-tail] == newLines[len(newLines)-1-tail] {
		tail++
	}
	// Where the examples disagree, the first changed line is the best guide.
	var examples []indentation
	for n := range oldLines {
		if i := (head + n) % len(oldLines); indentOf(oldLines[i]) != oldLines[i] {
			examples = append(examples, indentation{indentOf(oldLines[i]), indentOf(found[i])})
		}
	}
	out := slices.Clone(found[:head])
	for _, line := range newLines[head : len(newLines)-tail] {
		if indent := indentOf(line); indent != line {
			line = translateIndent(indent, examples) + line[len(indent):]
		}
		out = append(out, line)
	}
	return append(out, found[len(found)-tail:]...)
}

// indentation is how the model indented a line, and how the file does.
type indentation struct{ model, file string }

// translateIndent starts from the example nearest in depth, and goes as much
// deeper or shallower as the model did.
func translateIndent(indent string, examples []indentation) string {
	distance := func(e indentation) int { return max(len(indent)-len(e.model), len(e.model)-len(indent)) }
	nearest := slices.MinFunc(examples, func(a, b indentation) int { return distance(a) - distance(b) })
	steps := len(indent) - len(nearest.model)
	unit := indent[max(len(indent)-1, 0):]
	// An example with tabs on one side and spaces on the other gives a tab's width.
	for _, e := range examples {
		if e.model != "" && e.file != "" && e.model[0] != e.file[0] {
			steps, unit = steps*len(e.file)/len(e.model), e.file[:1]
			break
		}
	}
	if steps < 0 {
		return nearest.file[:max(len(nearest.file)+steps, 0)]
	}
	return nearest.file + strings.Repeat(unit, steps)
}

// completeIndents corrects the exact matches of a one-line oldText that has only
// a part of its line's indentation, where further lines would land outside their
// block. It reports whether it changed any.
func completeIndents(text, oldText string, matches []match) (changed bool, err error) {
	if strings.TrimSpace(oldText) == "" || strings.Contains(strings.TrimRight(oldText, "\n"), "\n") {
		return false, nil // its later lines match, so the model knows the indentation
	}
	for i, m := range matches {
		before := strings.TrimRight(text[:m.start], " \t")
		missing := text[len(before):m.start]
		if missing == "" || before != "" && !strings.HasSuffix(before, "\n") || !strings.Contains(oldText+m.with, "\n") {
			continue
		}
		lines := strings.Split(m.with, "\n")
		if indentOf(oldText) == "" {
			// The model may have left out the indentation of the first line only, or of all.
			if len(lines) > 1 && leavesBlock(lines[1], missing) {
				return false, fmt.Errorf("line %d is indented by %q, and the second line of new_string by less; start old_string and new_string with their indentation",
					lineAt(text, m.start), missing)
			}
			continue
		}
		for j, line := range lines {
			if line != "" {
				lines[j] = missing + line
			}
		}
		matches[i], changed = match{len(before), m.end, strings.Join(lines, "\n")}, true
	}
	return changed, nil
}

// leavesBlock reports whether line is indented less than a block, without closing it.
func leavesBlock(line, blockIndent string) bool {
	code := strings.TrimLeft(line, " \t")
	return code != "" && len(indentOf(line)) < len(blockIndent) && !strings.ContainsAny(code[:1], ")]}<")
}

// lookalikes names the characters that keep oldText from matching although it
// looks the same as the file, as a part of an error message.
func lookalikes(text, oldText string) string {
	plainText, plainOld := strings.Map(plainRune, text), strings.Map(plainRune, oldText)
	if plainOld == "" {
		return ""
	}
	matches, _ := findMatches(plainText, plainOld, "", true)
	if len(matches) == 0 {
		return ""
	}
	first, last := lineAt(plainText, matches[0].start), lineAt(plainText, matches[0].end-1)
	var named []string
	name := func(where, part string) {
		for _, r := range part {
			if found := fmt.Sprintf("%s has %U", where, r); plainRune(r) != r && len(named) < 8 && !slices.Contains(named, found) {
				named = append(named, found)
			}
		}
	}
	for i, line := range strings.Split(text, "\n")[first-1 : last] {
		name(fmt.Sprintf("line %d", first+i), line)
	}
	name("old_string", oldText)
	if len(named) == 0 {
		return ""
	}
	return ", as characters that look alike differ: " + strings.Join(named, ", ") + `; write the file's as \u escapes, or match text without them`
}

// plainRune returns the ASCII character that r looks like, or -1 if r is invisible.
func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	case unicode.Is(unicode.Pd, r) || r == '−':
		return '-'
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	}
	return r
}

// nearestLines quotes the lines of text that most resemble oldText, as the end
// of an error message.
func nearestLines(text, oldText string) string {
	const maxLines, maxWidth = 12, 200
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	have, want := trimEach(lines), trimEach(strings.Split(strings.TrimSpace(oldText), "\n"))
	want = want[:min(len(want), maxLines)]
	best, bestScore := 0, 2 // two shared characters are chance
	found := false
	for i := range have {
		score := 0
		for j := range min(len(want), len(have)-i) {
			score += sharedEnds(have[i+j], want[j])
		}
		if score > bestScore {
			best, bestScore, found = i, score, true
		}
	}
	if !found {
		return "; read the file again"
	}
	last := min(best+len(want), len(lines))
	quoted := fmt.Sprintf("; the nearest text, at lines %d-%d, is:", best+1, last)
	for _, line := range lines[best:last] {
		quoted += fmt.Sprintf("\n%.*s", maxWidth, line)
	}
	return strings.ToValidUTF8(quoted, "\uFFFD")
}

// sharedEnds counts the bytes that a and b share at their start and their end.
func sharedEnds(a, b string) int {
	limit := min(len(a), len(b))
	head, tail := 0, 0
	for head < limit && a[head] == b[head] {
		head++
	}
	for head+tail < limit && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}
