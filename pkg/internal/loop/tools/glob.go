package tools

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/state/ignore"
)

//go:embed glob.md
var globDescription string

// searchArgs are the arguments of glob and of grep.
type searchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

// Glob returns the tool that finds files by their paths.
func Glob(env *Env) Tool {
	s := spec{name: "glob", description: globDescription, readOnly: true}
	s.traits = Traits{Inspects: true, takesPaths: true}
	return define(s, func(ctx context.Context, args searchArgs) (agent.Result, error) {
		if args.Pattern == "" || !doublestar.ValidatePattern(args.Pattern) {
			return agent.Result{}, fmt.Errorf("%q is not a valid glob", args.Pattern)
		}
		base, pattern := doublestar.SplitPattern(args.Pattern)
		if !filepath.IsAbs(base) {
			base = path.Join(args.Path, base)
		}
		root, err := openSearchRoot(env, base)
		if errors.Is(err, fs.ErrNotExist) {
			return agent.Result{Text: fmt.Sprintf("[no files match: there is no folder %s]", printablePath(base))}, nil
		}
		if err != nil {
			return agent.Result{}, err
		}
		depth, none := strings.Count(pattern, "/"), "[no files match; **/ also looks in subfolders]"
		if strings.Contains(pattern, "**") {
			depth, none = math.MaxInt, "[no files match]"
		}
		found := findings{limit: maxListed}
		err = root.eachFile(ctx, depth, func(_ *ignore.Folder, file ignore.Entry) {
			if found.wants(file.Path) && doublestar.MatchUnvalidated(pattern, file.Path) {
				found.add(finding{path: file.Path})
			}
		})
		if err != nil {
			return agent.Result{}, err
		}
		return found.result(root.name, none), nil
	})
}
