package goal

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
)

// Bounds of what the verifier is shown at once. It can read the rest.
const (
	diffBytes   = 60 << 10
	listedPaths = 300
)

// change is one changed file.
type change struct {
	path string
	diff func() (string, error)
}

// boundedDiff shows changes to the verifier, those that could bend the checks
// first. What does not fit in room, if that is set, is named.
func boundedDiff(changes []change, room int) (string, error) {
	if len(changes) == 0 {
		return "The diff is empty: no file was changed.\n", nil
	}
	var first, rest []change
	for _, c := range changes {
		if steersChecks(c.path) {
			first = append(first, c)
		} else {
			rest = append(rest, c)
		}
	}
	changes = slices.Concat(first, rest)

	var diff strings.Builder
	room = min(cmp.Or(room, diffBytes), diffBytes)
	for len(changes) > 0 && diff.Len() < room {
		text, err := changes[0].diff()
		if err != nil {
			return "", fmt.Errorf("cannot show the change to %s: %w", changes[0].path, err)
		}
		// A lone file may use the room that others do not need.
		diff.WriteString(report.Shorten(text, max(room/3, (room-diff.Len())/len(changes))))
		changes = changes[1:]
	}
	shown := "The diff, with tests, build files and CI settings first:\n" + prompt.Quote("diff", diff.String()) + "\n"
	if len(changes) == 0 {
		return shown, nil
	}
	var names strings.Builder
	for _, c := range changes[:min(len(changes), listedPaths)] {
		fmt.Fprintf(&names, "%q\n", c.path)
	}
	return fmt.Sprintf("%s\n%d more files changed and did not fit. Read those that matter:\n%s\n",
		shown, len(changes), prompt.Quote("paths", names.String())), nil
}

// steersChecks reports whether a file is likely a test, a build file or a CI setting.
func steersChecks(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	if strings.HasPrefix(file, ".") || strings.HasPrefix(name, ".") || strings.Contains(file, "test") {
		return true
	}
	words := strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune("/._-", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "spec", "specs", "check", "checks", "ci", "fixtures", "snap", "golden", "config", "build", "setup",
			"makefile", "gnumakefile", "mk", "justfile", "taskfile", "rakefile", "gemfile", "dockerfile", "jenkinsfile",
			"cmakelists", "cmake", "gradle", "pom", "mod", "toml", "ini", "cfg", "sh", "tsconfig", "noxfile":
			return true
		}
		return false
	}) || name == "package.json"
}
