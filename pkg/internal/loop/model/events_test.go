package model

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tmaxmax/go-sse"
	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
)

func readEvents(stream io.Reader) (events []sse.Event, err error) {
	for reader := newEventReader(stream); ; {
		name, data, err := reader.next()
		if err != nil {
			return events, err
		}
		events = append(events, sse.Event{Type: name, Data: data})
	}
}

func TestEventsAgreeWithGoSSE(t *testing.T) {
	proptest.Seed(t)
	word := rapid.SampledFrom([]string{"data:", "data: ", "data", "event: ", "id: ", ":", " ", "x", "é", "\n", "\n\n", "\r", "\r\n", "\r\n\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		stream := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark") + strings.Join(rapid.SliceOfN(word, 0, 60).Draw(t, "words"), "")
		var want []sse.Event
		for event, err := range sse.Read(strings.NewReader(stream), nil) {
			if err != nil {
				t.Fatal(err)
			}
			if event.Data != "" {
				want = append(want, sse.Event{Type: event.Type, Data: event.Data})
			}
		}
		for _, source := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got, err := readEvents(source); !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
				t.Fatalf("%q gives %q and %v, want %q", stream, got, err, want)
			}
		}
	})
}

func TestAnEventIsBoundedHoweverItsLinesAreCut(t *testing.T) {
	for _, part := range []string{"data: xxxxxxxx", "data: " + strings.Repeat("x", 1000) + "\n"} {
		if _, err := readEvents(strings.NewReader(strings.Repeat(part, 2*maxEventBytes/len(part)))); !errors.Is(err, errTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}
