package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/git"
	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/protocol"
)

// prepareFolder makes the state folder, unless using it would write through a
// link or over a database that came with the repository.
func prepareFolder(w locate.Workspace) error {
	dir := w.StateDir()
	if err := w.MakeStateDir(); err != nil {
		return err
	}
	if err := refuseLinks(dir); err != nil {
		return err
	}
	if database := filepath.Join(dir, locate.DatabaseName); w.HasState() && git.Tracked(w.Root, database) {
		return protocol.Errorf(protocol.ExitHost, "%s is tracked by git, so someone else may have written it", database).
			WithHint(`take it out with "git rm --cached", and delete it unless it is yours`)
	}
	if err := w.HandOverState(); err != nil {
		return err
	}
	return hideFromGit(w)
}

func refuseLinks(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case filepath.Dir(path) == dir && !locate.IsStateFile(strings.ToLower(entry.Name())):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && !entry.Type().IsRegular():
			return protocol.Errorf(protocol.ExitHost, "%s is a link or a special file, and state is not written through one", path).
				WithHint("remove it, or keep state elsewhere with %s", locate.EnvStateDir)
		}
		return nil
	})
}

// hideFromGit adds what is missing to the folder's own ignore file.
func hideFromGit(w locate.Workspace) error {
	text, err := os.ReadFile(filepath.Join(w.StateDir(), locate.IgnoreName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present := strings.Fields(strings.TrimPrefix(string(text), "\uFEFF"))
	var missing string
	for _, name := range locate.StateFiles {
		if !slices.Contains(present, "/"+name) && !slices.Contains(present, "*") {
			missing += "/" + name + "\n"
		}
	}
	if missing == "" {
		return nil
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		missing = "\n" + missing
	}
	file, err := w.OpenStateFile(locate.IgnoreName, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.WriteString(missing)
	return errors.Join(err, file.Close())
}
