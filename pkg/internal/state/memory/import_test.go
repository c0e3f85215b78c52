package memory

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func texts(t *testing.T, book Book) (all []string) {
	entries, err := book.Store.List(0, 100)
	must(t, err)
	for _, entry := range entries {
		all = append(all, entry.Text)
	}
	return all
}

func TestEveryFormImportsAlike(t *testing.T) {
	const clean = "[\n\"one\",\n\"二\\nb\"\n]\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for _, file := range []string{
		clean, wide, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		`{"version":1,"Entries":[{"Text":"one","id":"x"},{"content":"二\r\nb"}]}`,
		"{\"text\":\"one\"}\n\n{\"text\":\"\",\"content\":\"二\\nb\"}\n\"ONE\"\n\" \"",
	} {
		book := newBook(t)
		_, err := book.Import("file", []byte(file))
		must(t, err)
		expect(t, texts(t, book), "one", "二\nb")
	}
}

func TestAMalformedFileImportsNothing(t *testing.T) {
	book := newBook(t)
	for file, cause := range map[string]string{
		"[\"a\",\n\"b\",]": "line 2", "\"a\"\n\"b\"\n{x}": "line 3", `["a"`: "ends too early", `["a",1]`: "entry 2 is a JSON number", `["a",null]`: "entry 2 has neither",
		`{"notes":["a"]}`: "entry 1 has neither", `[{"text":"a","trusted":"no"}]`: `string as its "trusted"`, "[\"caf\xe9\"]": "not UTF-8",
		"\r\n": "it is empty",
	} {
		if _, err := book.Import("file", []byte(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", file, err)
		}
	}
	expect(t, texts(t, book))
}
