package steering

import (
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/lazy"
)

// makefile holds the explicit rules of a makefile, with plain variables expanded.
type makefile struct {
	// first is the default target.
	first string
	// needs has an entry, which is never nil, for each target.
	needs, recipes map[string][]string
}

var (
	makeAssignment = lazy.Regexp(`^(\w+)\s*[:?]*=\s*(.*)`)
	makeVariable   = lazy.Regexp(`\$\$|\$[({]\w+[)}]`)
)

// parseMakefile gets the text of each included file from read.
func parseMakefile(text string, read func(name string) string) makefile {
	m := makefile{needs: map[string][]string{}, recipes: map[string][]string{}}
	variables := map[string]string{"$": "$", "MAKE": "make"}
	var targets []string
	included := map[string]bool{}
	for lines := logicalLines(text); len(lines) > 0; lines = lines[1:] {
		line := makeVariable().ReplaceAllStringFunc(strings.TrimRight(lines[0], "\r"), func(use string) string {
			return variables[strings.Trim(use[1:], "(){}")]
		})
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		if !isRecipe {
			line, _, _ = strings.Cut(line, "#")
			if assignment := makeAssignment().FindStringSubmatch(line); assignment != nil {
				// Variables that double each other must not grow without bound.
				variables[assignment[1]] = assignment[2][:min(len(assignment[2]), 1<<10)]
				continue
			}
			if words := strings.Fields(line); len(words) > 1 && strings.TrimLeft(words[0], "-s") == "include" {
				for _, name := range slices.Backward(words[1:]) {
					if !included[name] && len(included) < maxScripts {
						included[name], lines = true, slices.Insert(lines, 1, logicalLines(read(name))...)
					}
				}
				continue
			}
			names, rest, isRule := strings.Cut(line, ":")
			if !isRule {
				continue
			}
			var needs string
			needs, recipe, _ = strings.Cut(rest, ";")
			targets = strings.Fields(names)
			for _, target := range targets {
				m.needs[target] = append(append([]string{}, m.needs[target]...), strings.Fields(needs)...)
				if m.first == "" && !strings.HasPrefix(target, ".") {
					m.first = target
				}
			}
		}
		for _, target := range targets {
			m.recipes[target] = append(m.recipes[target], strings.TrimLeft(recipe, " \t@-+"))
		}
	}
	return m
}

// isAction reports whether a target only names its recipe, which makes no file of that name.
func (m makefile) isAction(target string) bool {
	words := strings.Fields(strings.Join(m.recipes[target], " "))
	return len(words) > 0 && !strings.ContainsAny(target, "./") && !slices.Contains(words, "$@") && !slices.Contains(words, target)
}

// logicalLines splits text into lines, and joins those that a backslash continues.
func logicalLines(text string) []string {
	return strings.Split(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text), "\n")
}
