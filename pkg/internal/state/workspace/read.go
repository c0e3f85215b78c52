package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// ErrBinary is the error for a file that holds a NUL byte.
var ErrBinary = errors.New("is not a text file (it holds a NUL byte)")

// Range selects lines of a file.
type Range struct {
	// First counts from 1; 0 also means the first line.
	First int
	// Count is the most lines to return; 0 means no limit.
	Count int
	// MaxBytes bounds the text.
	MaxBytes int
}

// Excerpt is the part of a file that a Range selected.
type Excerpt struct {
	// Text is valid UTF-8, with the file's own line ends and without its BOM.
	Text string
	// Last is the number of the last line in Text. When the file ends before
	// the range begins, it is the number of lines in the file.
	Last int
	// More reports that lines follow Last.
	More bool
	// Cut reports that Text is only the start of one line longer than MaxBytes.
	Cut bool
	// Lossy reports that Text has U+FFFD in place of bytes that are not UTF-8.
	Lossy bool
}

// Read returns whole lines of a text file, as many as r allows. Its memory
// does not depend on the size of the file or of its lines.
func (f *Files) Read(ctx context.Context, name string, r Range) (Excerpt, error) {
	file, err := f.Open(name)
	if err != nil {
		return Excerpt{}, err
	}
	defer file.Close()
	excerpt, err := r.Read(ctx, file)
	if err != nil {
		return Excerpt{}, describe(name, err)
	}
	return excerpt, nil
}

// Read is Files.Read for a file that is open.
func (r Range) Read(ctx context.Context, file io.Reader) (Excerpt, error) {
	var (
		in      = bufio.NewReaderSize(textReader{ctx, Decoded(file)}, 64<<10)
		excerpt Excerpt
		text    strings.Builder
		taken   int
	)
	for {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Excerpt{}, err
		}
		if excerpt.Cut || r.Count > 0 && taken == r.Count {
			excerpt.More = true
			break
		}
		if excerpt.Last+1 < r.First {
			if _, _, err := readLine(in, 0); err != nil {
				return Excerpt{}, err
			}
			excerpt.Last++
			continue
		}
		room := max(r.MaxBytes-text.Len(), 0)
		raw, whole, err := readLine(in, room)
		if err != nil {
			return Excerpt{}, err
		}
		if excerpt.Last == 0 {
			raw = bytes.TrimPrefix(raw, []byte("\uFEFF"))
		}
		line := strings.ToValidUTF8(string(raw), "\uFFFD")
		if !whole || len(line) > room {
			if taken > 0 {
				excerpt.More = true
				break
			}
			line, excerpt.Cut = strings.ToValidUTF8(line[:min(room, len(line))], ""), true
		}
		text.WriteString(line)
		excerpt.Lossy = excerpt.Lossy || whole && !utf8.Valid(raw)
		excerpt.Last++
		taken++
	}
	excerpt.Text = text.String()
	return excerpt, nil
}

// readLine consumes one line and returns its first keep bytes, and whether
// those are all of it.
func readLine(in *bufio.Reader, keep int) (line []byte, whole bool, err error) {
	for length := 0; ; {
		piece, err := in.ReadSlice('\n')
		length += len(piece)
		line = append(line, piece[:min(len(piece), keep-len(line))]...)
		if err == nil || errors.Is(err, io.EOF) {
			return line, length <= keep, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, false, err
		}
	}
}

// textReader fails at a NUL byte, and when ctx ends.
type textReader struct {
	ctx context.Context
	r   io.Reader
}

func (t textReader) Read(p []byte) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := t.r.Read(p)
	if bytes.IndexByte(p[:n], 0) >= 0 {
		return 0, ErrBinary
	}
	return n, err
}
