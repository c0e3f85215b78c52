package steering

import (
	"regexp"
	"strings"
	"sync"
)

// makefile holds the explicit rules of a makefile, with plain variables expanded.
type makefile struct {
	// first is the default target.
	first string
	// needs has an entry, which is never nil, for each target.
	needs, recipes map[string][]string
}

var (
	makeAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+)\s*[:?]*=\s*(.*)`) })
	makeVariable   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$|\$[({]\w+[)}]`) })
)

func parseMakefile(text string) makefile {
	m := makefile{needs: map[string][]string{}, recipes: map[string][]string{}}
	variables := map[string]string{"$": "$", "MAKE": "make"}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		line = makeVariable().ReplaceAllStringFunc(strings.TrimRight(line, "\r\n"), func(use string) string {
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
