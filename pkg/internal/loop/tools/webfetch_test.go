package tools

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWebToolsLeaveRoomInTheRequest(t *testing.T) {
	size := 0
	for _, tool := range []Tool{Browser(nil), WebFetch(nil), WebSearch(nil)} {
		size += len(fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}},`, tool.Name, tool.Description, tool.Schema))
	}
	if t.Logf("%d bytes", size); size > 900 {
		t.Error("the three definitions take over 900 bytes")
	}
}

func TestPartsOfAPageAddUpToIt(t *testing.T) {
	for _, text := range []string{strings.Repeat("牛", 50_000), "a\n" + strings.Repeat("🥛", 50_000), strings.Repeat("a line\n", 20_000)} {
		var joined string
		for len(joined) < len(text) {
			part := webPart(text, len(joined))
			if part == "" || len(part) > maxWebText || !utf8.ValidString(part) {
				t.Fatalf("a part of %d bytes at %d of %.10q", len(part), len(joined), text)
			}
			joined += part
		}
		if joined != text {
			t.Errorf("%.10q came out changed", text)
		}
	}
}
