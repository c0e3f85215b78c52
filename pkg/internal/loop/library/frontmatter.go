package library

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/lazy"
)

// fields is front matter by lower-case key. A value keeps its line breaks.
//
// It is read line by line and not as YAML, which refuses much that people write,
// such as a colon in a description.
type fields map[string]string

var (
	keyLine = lazy.Regexp(`^["']?([\w-]+)["']?[ \t]*:(.*)$`)
	// blockMark is what opens a YAML block of text, such as ">-".
	blockMark = lazy.Regexp(`^[>|][-+0-9]{0,2}\n`)
	// listItem is a word, with what it has in parentheses, as in "Bash(git push:*)".
	listItem = lazy.Regexp(`(?:\([^()]*\)|[^\s,\[\]"'])+`)
	// limitKey matches the keys with which other programs restrict an agent.
	limitKey = lazy.Regexp(`tool|permission|allow|deny|readonly|sandbox|isolation|hooks|^max`)
)

// split divides a file into its front matter, which is optional, and its body.
func split(text string) (fields, string, error) {
	text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	found := fields{}
	opening, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(opening) != "---" {
		return found, text, nil
	}
	key, keyIndent := "", 0
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		content := strings.TrimSpace(line)
		indent := strings.Index(line, content)
		outermost := key == "" || indent <= keyIndent
		switch match := keyLine().FindStringSubmatch(content); {
		case outermost && content == "---":
			return found, strings.TrimSpace(rest), nil
		case content == "" || outermost && content[0] == '#':
		case outermost && match != nil:
			key, keyIndent = strings.ToLower(match[1]), indent
			found[key] = strings.TrimSpace(match[2])
		default:
			found[key] += "\n" + content
		}
	}
	return nil, "", errors.New(`its front matter has no closing "---" line`)
}

// text returns a value as one line.
func (f fields) text(key string) string {
	value := strings.Join(strings.Fields(blockMark().ReplaceAllString(f[key], "")), " ")
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return value
	}
	if value[0] == '\'' {
		return strings.ReplaceAll(value[1:len(value)-1], "''", "'")
	}
	if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return strings.Join(strings.Fields(unquoted), " ")
	}
	return value
}

// words returns the lower-case items of a list, however it is spelled. It is nil
// only when the key is missing.
func (f fields) words(key string) []string {
	value, given := f[key]
	if !given {
		return nil
	}
	words := []string{}
	for line := range strings.Lines(strings.ToLower(blockMark().ReplaceAllString(value, ""))) {
		line, _, _ = strings.Cut(strings.TrimPrefix(line, "-"), "#")
		words = append(words, listItem().FindAllString(line, -1)...)
	}
	return words
}

// limits returns the items of disallowedTools, with or without a hyphen or an
// underscore in that key, and the other keys that look like limits.
func (f fields) limits() (disallowed, unknown []string) {
	for _, key := range slices.Sorted(maps.Keys(f)) {
		switch plain := strings.NewReplacer("-", "", "_", "").Replace(key); {
		case plain == "disallowedtools":
			disallowed = append(disallowed, f.words(key)...)
		case key != "tools" && limitKey().MatchString(plain):
			unknown = append(unknown, key)
		}
	}
	return disallowed, unknown
}
