package model

import (
	"bufio"
	"bytes"
	"io"

	"github.com/codepapr/codepapr/pkg/internal/loop/network"
)

// eventReader cuts a stream into server-sent events. Unlike go-sse, against
// which it is tested, it takes linear time on an event that never ends.
type eventReader struct {
	stream     *bufio.Reader
	line, data []byte
	// begun is set after the first line, and afterCR while an LF may still complete a line's end.
	begun, afterCR bool
}

func newEventReader(stream io.Reader) *eventReader {
	return &eventReader{stream: bufio.NewReaderSize(stream, network.BufferSize)}
}

// next returns the next event that has data. At the stream's end the error is
// io.EOF, and an event that no blank line has ended is dropped.
func (r *eventReader) next() (name, data string, err error) {
	for r.data = r.data[:0]; ; {
		if err := r.readLine(); err != nil {
			return "", "", err
		}
		field, value, _ := bytes.Cut(r.line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(r.line) == 0 && len(r.data) > len("\n"):
			return name, string(r.data[:len(r.data)-1]), nil
		case len(r.line) == 0:
			name, r.data = "", r.data[:0]
		case string(field) == "data":
			r.data = append(append(r.data, value...), '\n')
		case string(field) == "event":
			name = string(value)
		}
	}
}

// readLine fills r.line up to the next LF, CR or CRLF.
func (r *eventReader) readLine() error {
	for r.line = r.line[:0]; ; {
		if _, err := r.stream.Peek(1); err != nil {
			return err
		}
		buffered, _ := r.stream.Peek(r.stream.Buffered()) // neither this nor Discard can fail within the buffer
		if r.afterCR && buffered[0] == '\n' {
			_, _ = r.stream.Discard(1)
			buffered = buffered[1:]
		}
		piece, _, endsInLF := bytes.Cut(buffered, []byte("\n"))
		piece, _, r.afterCR = bytes.Cut(piece, []byte("\r"))
		if len(r.data)+len(r.line)+len(piece) > maxEventBytes {
			return errTooLarge
		}
		r.line = append(r.line, piece...)
		_, _ = r.stream.Discard(min(len(piece)+1, len(buffered)))
		if endsInLF || r.afterCR {
			break
		}
	}
	if !r.begun {
		r.line, r.begun = bytes.TrimPrefix(r.line, []byte("\uFEFF")), true
	}
	return nil
}
