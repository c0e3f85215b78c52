package snapshot

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Patch writes changes as a patch for git apply, and returns the paths that it
// left out because their content was not kept. Of a mode, git knows only
// whether the owner may execute.
func (d *Differ) Patch(w io.Writer, changes []Change) (omitted []string, err error) {
	for _, c := range changes {
		if c.Before.Omitted != Kept || c.After.Omitted != Kept {
			omitted = append(omitted, c.Path)
			continue
		}
		parts := []Change{c}
		if c.Kind == Modified && c.Before.Mode.Type() != c.After.Mode.Type() {
			parts = []Change{NewChange(c.Path, c.Before, Entry{}), NewChange(c.Path, Entry{}, c.After)}
		}
		for _, part := range parts {
			text, err := d.patchOf(part)
			if err != nil {
				return nil, fmt.Errorf("diff %s: %w", quotePath(c.Path), err)
			}
			if _, err := io.WriteString(w, text); err != nil {
				return nil, err
			}
		}
	}
	return omitted, nil
}

func (d *Differ) patchOf(c Change) (string, error) {
	from, to := patchName("a/"+c.Path), patchName("b/"+c.Path)
	oldMode, newMode := patchMode(c.Before.Mode), patchMode(c.After.Mode)
	header, sameMode := fmt.Sprintf("diff --git %s %s\n", from, to), ""
	switch {
	case c.Kind == Added:
		header, from = header+"new file mode "+newMode+"\n", "/dev/null"
	case c.Kind == Deleted:
		header, to = header+"deleted file mode "+oldMode+"\n", "/dev/null"
	case oldMode != newMode:
		header += "old mode " + oldMode + "\nnew mode " + newMode + "\n"
	case c.Before.hash == c.After.hash:
		return "", nil
	default:
		sameMode = " " + newMode
	}
	if c.Before.hash == c.After.hash {
		return header, nil
	}
	before, after, err := d.contents(c)
	if err != nil {
		return "", err
	}
	header += fmt.Sprintf("index %s..%s%s\n", d.objectID(c.Before, before), d.objectID(c.After, after), sameMode)
	if max(len(before), len(after)) > maxDiffSize || isBinary(before) || isBinary(after) {
		return header + "GIT binary patch\n" + literal(after) + literal(before), nil
	}
	hunks, err := unified(from, to, before, after)
	return header + hunks, err
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

func unified(from, to string, before, after []byte) (string, error) {
	old := string(before)
	return udiff.ToUnified(from, to, old, udiff.Lines(old, string(after)), udiff.DefaultContextLines)
}

// patchName also quotes a name with a space, whose end git would have to guess.
func patchName(path string) string {
	if quoted := quotePath(path); quoted != path || !strings.Contains(path, " ") {
		return quoted
	}
	return `"` + path + `"`
}

func patchMode(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return "120000"
	case mode == submoduleMode:
		return "160000"
	case mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// literal spells content as a hunk of a binary patch: deflated, in git's base
// 85, with a letter before each line that says how many bytes it holds.
func literal(content []byte) string {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(content) // a buffer takes everything
	_ = deflater.Close()
	text := fmt.Appendf(nil, "literal %d\n", len(content))
	for deflated.Len() > 0 {
		line := deflated.Next(len(lengths))
		text = append(text, lengths[len(line)-1])
		for len(line) > 0 {
			var group [4]byte
			line = line[copy(group[:], line):]
			value := binary.BigEndian.Uint32(group[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				text = append(text, digits[value/unit%85])
			}
		}
		text = append(text, '\n')
	}
	return string(text) + "\n"
}
