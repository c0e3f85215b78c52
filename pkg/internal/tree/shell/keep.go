package shell

import (
	"io/fs"
	"os"
	"slices"
	"time"
)

const keptPattern = "protected-*.patch"

// CreateKept makes a new file for a patch in the spill folder dir. Unlike output,
// it is never pruned to make room.
func CreateKept(dir string) (*os.File, error) {
	folder, err := openSpillFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	file, _, err := createMatching(folder, keptPattern)
	return file, err
}

// KeptBefore returns the names of the patches in dir that were written before a time.
func KeptBefore(dir string, before time.Time) []string {
	folder := os.DirFS(dir)
	names, _ := fs.Glob(folder, keptPattern) // the pattern is well formed
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := fs.Stat(folder, name)
		return err != nil || !info.ModTime().Before(before)
	})
}
