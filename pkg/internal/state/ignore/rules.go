// Package ignore decides which files belong to a tree, as git would but without
// running it, and walks them in parallel without following links.
package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/git"
	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/protocol"
)

// Rules are the ignore rules of the tree under one folder. Live rules read the
// disk as a walk reaches each folder, and remember what they read; thawed rules
// know only what was frozen.
//
// Inside, paths are slash-separated and start at top, and a folder's path ends
// in a slash unless it is top itself.
type Rules struct {
	root     string // absolute
	top      string // absolute: the outermost folder whose rules count; "" once frozen
	prefix   string // root's path
	fallback string // patterns that every ignore file overrules
	env      protocol.Env

	mu      sync.Mutex
	sources map[string]source // by folder
	tracked []string          // paths that git tracks although they are ignored
}

// A source is what one folder adds to the rules.
type source struct {
	gitignore string
	// At a repository's top the outer rules end, and the fields below apply.
	isTop    bool
	excludes string // the user's global file, then info/exclude
	foldCase bool
	index    func() []string // nil once frozen
}

// Live returns the rules now in force under root. They start at the top of the
// repository that holds root or, without one, at workspace. A root that those
// rules ignore was asked for by name, so it is taken as a tree of its own.
// Both paths are absolute and free of links; env locates the user's git settings.
func Live(root, workspace string, env protocol.Env, fallback ...string) *Rules {
	r := &Rules{root: root, top: findTop(root, workspace), env: env, sources: map[string]source{}}
	if below, err := filepath.Rel(r.top, root); err == nil && below != "." {
		r.prefix = filepath.ToSlash(below) + "/"
	}
	if _, ignored := r.outerScope(); ignored {
		r.top, r.prefix = root, ""
		clear(r.sources)
	}
	r.fallback = strings.Join(fallback, "\n")
	return r
}

// None returns rules that ignore nothing under root.
func None(root string) *Rules { return &Rules{root: root} }

func findTop(root, workspace string) string {
	if top := git.Top(root); top != "" {
		return top
	}
	if locate.Holds(workspace, root) {
		return workspace
	}
	return root
}

// source returns what the folder dir adds. Live rules skip the disk when the
// walk has seen neither .git nor .gitignore there.
func (r *Rules) source(dir string, hasGitFiles bool) source {
	if r.top == "" {
		return r.sources[dir]
	}
	var src source
	if !hasGitFiles && dir != "" {
		return src
	}
	abs := filepath.Join(r.top, filepath.FromSlash(dir))
	file := filepath.Join(abs, ".gitignore")
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && filepath.Base(abs) != locate.FolderName {
		src.gitignore = git.ReadText(file)
	}
	if dir == "" || git.IsTop(abs) {
		excludes := git.ReadExcludes(abs, r.env)
		src.isTop, src.foldCase, src.excludes, src.index = true, excludes.FoldCase, excludes.Text, excludes.Tracked
	}
	if src.isTop || src.gitignore != "" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sources[dir] = src
	}
	return src
}

// A scope is the chain of rules in force in a folder, innermost first.
type scope struct {
	outer    *scope
	dir      string
	patterns git.Patterns
	top      string // the folder of the repository
	repo     source
}

func (r *Rules) enter(outer *scope, dir string, hasGitFiles bool) *scope {
	switch src := r.source(dir, hasGitFiles); {
	case src.isTop || outer == nil:
		text := r.fallback + "\n" + src.excludes + "\n" + src.gitignore
		return &scope{dir: dir, patterns: git.ParsePatterns(text, src.foldCase), top: dir, repo: src}
	case src.gitignore != "":
		return &scope{outer, dir, git.ParsePatterns(src.gitignore, outer.repo.foldCase), outer.top, outer.repo}
	}
	return outer
}

// outerScope returns the rules from above root, and whether they ignore it.
func (r *Rules) outerScope() (s *scope, ignored bool) {
	start := 0
	for end, c := range []byte(r.prefix) {
		if c == '/' {
			s = r.enter(s, r.prefix[:start], true)
			ignored = ignored || s.ignores(r.prefix[:end], true)
			start = end + 1
		}
	}
	return s, ignored
}

// ignores lets the last matching pattern of the innermost file decide.
func (s *scope) ignores(path string, isDir bool) bool {
	if s.repo.foldCase {
		path = git.FoldCase(path)
	}
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; s != nil; s = s.outer {
		if ignored, matched := s.patterns.Match(path[len(s.dir):], name, isDir); matched {
			return ignored
		}
	}
	return false
}

// tracks reports whether git tracks the ignored path itself, and whether it
// tracks anything inside it.
func (r *Rules) tracks(s *scope, path string, isDir bool) (itself, inside bool) {
	if r.top == "" {
		return lookUp(r.tracked, path, isDir)
	}
	itself, inside = lookUp(s.repo.index(), path[len(s.top):], isDir)
	if itself {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.tracked = append(r.tracked, path)
	}
	return itself, inside
}

func lookUp(sorted []string, path string, isDir bool) (itself, inside bool) {
	if _, itself = slices.BinarySearch(sorted, path); itself || !isDir {
		return itself, false
	}
	at, _ := slices.BinarySearch(sorted, path+"/")
	return false, at < len(sorted) && strings.HasPrefix(sorted[at], path+"/")
}
