// Package git is the only code that runs git or reads its files. Finding a
// repository and reading its settings, index and ignore patterns start no
// program. A Repository runs git itself, through a Runner that confines it.
package git

import (
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/codepapr/codepapr/protocol"
)

// maxFileSize bounds the memory that an index or ignore file can take.
const maxFileSize = 512 << 20

// readWithoutWaiting keeps a FIFO that just took a file's place from blocking.
const readWithoutWaiting = os.O_RDONLY | syscall.O_NONBLOCK

// dirs are where a repository keeps its files. They differ in a linked
// worktree, which has its own index but shares config and info/exclude.
type dirs struct{ own, common string }

// Top returns the top of the work tree that holds dir, or "" if there is none.
// Like git, it passes over a .git folder that is no repository, and stops at a
// .git file wherever that points.
func Top(dir string) string {
	for {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && (!info.IsDir() || hasHead(filepath.Join(dir, ".git"))) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// IsTop reports whether dir is the top of a work tree whose repository exists.
func IsTop(dir string) bool {
	_, found := findDirs(dir)
	return found
}

// findDirs reports whether the folder top is the top of a work tree.
func findDirs(top string) (dirs, bool) {
	own := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(ReadText(own), "gitdir: "); ok {
		own = absFrom(top, strings.TrimRight(target, "\r\n"))
	}
	if _, err := os.Lstat(filepath.Join(own, "HEAD")); err != nil {
		return dirs{}, false
	}
	common := strings.TrimRight(ReadText(filepath.Join(own, "commondir")), "\r\n")
	return dirs{own, absFrom(own, common)}, true
}

func absFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readFile returns nil for whatever is not a readable regular file, as git
// goes on without such a file too. A relative path, which comes of an unset
// HOME, names nothing: the host has no working folder.
func readFile(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	file, err := os.OpenFile(path, readWithoutWaiting, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, info.Size())
	n, _ := io.ReadFull(file, data)
	return data[:n]
}

// ReadText returns one of git's text files without a byte order mark, or "" if it cannot be read.
func ReadText(path string) string {
	return strings.TrimPrefix(string(readFile(path)), "\uFEFF")
}

// Fingerprint returns a number that changes with the index, the checked-out commit and the
// Excludes of the work tree at top. It starts no program, and holds only within this process.
func Fingerprint(top string, env protocol.Env) uint64 {
	repo, _ := findDirs(top)
	branch := strings.TrimSpace(strings.TrimPrefix(ReadText(filepath.Join(repo.own, "HEAD")), "ref:"))
	var digest maphash.Hash
	digest.SetSeed(fingerprintSeed)
	for _, file := range []string{
		filepath.Join(repo.own, "HEAD"), filepath.Join(repo.own, "index"), absFrom(top, env.Get("GIT_INDEX_FILE")),
		filepath.Join(repo.common, branch), filepath.Join(repo.common, "packed-refs"),
		filepath.Join(repo.own, "reftable", "tables.list"), filepath.Join(repo.common, "reftable", "tables.list"),
	} {
		maphash.WriteComparable(&digest, maphash.Bytes(fingerprintSeed, readFile(file)))
	}
	maphash.WriteComparable(&digest, ReadExcludes(top, env).Text)
	return digest.Sum64()
}

var fingerprintSeed = maphash.MakeSeed()
