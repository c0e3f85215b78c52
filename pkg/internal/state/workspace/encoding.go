package workspace

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var errUTF16 = errors.New("is UTF-16, not UTF-8, and cannot be edited; writing the whole file keeps its encoding")

// UTF16 returns the encoding of a file that starts with a UTF-16 byte order
// mark, and nil for any other. Its decoder drops the mark and its encoder writes it.
func UTF16(start []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(start, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return nil
}

// Decoded reads file as UTF-8 if it is UTF-16 with a byte order mark, and otherwise as it is.
func Decoded(file io.Reader) io.Reader {
	in := bufio.NewReader(file)
	start, _ := in.Peek(2) // a file that cannot be read fails again at the next read
	if utf16 := UTF16(start); utf16 != nil {
		return utf16.NewDecoder().Reader(in)
	}
	return in
}
