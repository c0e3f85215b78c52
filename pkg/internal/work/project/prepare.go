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
	if _, err := os.Stat(w.Root); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := refuseLinks(dir); err != nil {
		return err
	}
	if database := filepath.Join(dir, locate.DatabaseName); w.HasState() && git.Tracked(w.Root, database) {
		return protocol.Errorf(protocol.ExitHost, "%s is tracked by git, so someone else may have written it", database).
			WithHint(`take it out with "git rm --cached", and delete it unless it is yours`)
	}
	return hideFromGit(dir)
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
func hideFromGit(dir string) error {
	path := filepath.Join(dir, locate.IgnoreName)
	text, err := os.ReadFile(path)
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
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(missing)
	return errors.Join(err, file.Close())
}
