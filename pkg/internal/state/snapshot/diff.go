package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// The largest files that are compared line by line: for a patch, which can carry
// a larger one whole, and by Diff, whose reader has no other way to see the change.
const (
	maxDiffSize  = 2 << 20
	maxShownSize = 16 << 20
)

// Diff shows a change as git would, for a model to read. Where the content is binary, very large or
// not kept, one line under the header says so.
func (d *Differ) Diff(c Change) (string, error) {
	if c.Kind == Modified && (c.Before.Mode^c.After.Mode)&(fs.ModeSymlink|submoduleMode) != 0 && !(c.Before.Mode | c.After.Mode).IsDir() {
		// Git has no form for a change of type but a deletion and an addition.
		deleted, err := d.Diff(Change{Path: c.Path, Kind: Deleted, Before: c.Before})
		if err != nil {
			return "", err
		}
		added, err := d.Diff(Change{Path: c.Path, Kind: Added, After: c.After})
		return deleted + added, err
	}
	from, to := quotePath("a/"+c.Path), quotePath("b/"+c.Path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case c.Kind == Added:
		header, from = header+"new file mode "+gitMode(c.After.Mode)+"\n", "/dev/null"
	case c.Kind == Deleted:
		header, to = header+"deleted file mode "+gitMode(c.Before.Mode)+"\n", "/dev/null"
	case c.Before.Mode != c.After.Mode:
		header += "old mode " + gitMode(c.Before.Mode) + "\nnew mode " + gitMode(c.After.Mode) + "\n"
	}
	body, err := d.diffContent(c, from, to)
	if err != nil {
		return "", fmt.Errorf("diff %s: %w", quotePath(c.Path), err)
	}
	return header + body, nil
}

func (d *Differ) diffContent(c Change, from, to string) (string, error) {
	switch {
	case c.Before.Omitted == Unreadable || c.After.Omitted == Unreadable:
		return fmt.Sprintf("Unreadable: %s and %s may differ\n", from, to), nil
	case c.Before.hash == c.After.hash:
		return "", nil
	case max(c.Before.Size, c.After.Size) > maxShownSize:
		return fmt.Sprintf("Large files %s (%d bytes) and %s (%d bytes) differ\n", from, c.Before.Size, to, c.After.Size), nil
	}
	var before, after string
	var isText bool
	err := d.withContent(func(r contentReader) (err error) {
		before, after, isText, err = r.texts(c)
		return err
	})
	if errors.Is(err, errMissing) {
		return fmt.Sprintf("Not kept: %s and %s differ\n", from, to), nil
	}
	if err != nil || !isText {
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to), err
	}
	hunks, err := unified(from, to, before, after)
	return withFunctionNames(hunks, before), err
}

// gitMode spells a mode as git does, but with every permission bit.
func gitMode(mode fs.FileMode) string {
	if mode&(fs.ModeSymlink|submoduleMode) != 0 {
		return patchMode(mode)
	}
	bits := 0o100000 | uint32(mode.Perm())
	if mode.IsDir() {
		bits = 0o040000 | uint32(mode.Perm())
	}
	for i, special := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if mode&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return fmt.Sprintf("%06o", bits)
}

// quotePath puts a path in C quotes if it could be taken for more than a path.
func quotePath(path string) string {
	isSpecial := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f || r == utf8.RuneError }
	if !strings.ContainsFunc(path, isSpecial) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if c >= utf8.RuneSelf || isSpecial(rune(c)) {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
