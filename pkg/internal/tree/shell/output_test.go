package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAnExcerptIsCutOnceAndNamesTheWholeOutput(t *testing.T) {
	const limit = 12 << 10
	excerpt := regexp.MustCompile(`^(start[é\n]*)\n\[\.\.\. (\d+) bytes left out; all of it is in (.*) \.\.\.\]\n([é\n]*end)$`)
	for _, size := range []int{limit + 1, 30_000, maxOutput + 1, 79_000} {
		dir := filepath.Join(t.TempDir(), "state", "spill")
		whole := "start" + strings.Repeat("é\n", size/3) + "end"
		parts := excerpt.FindStringSubmatch(Excerpt(Bounded(whole, dir), limit, dir))
		if parts == nil {
			t.Fatalf("%d bytes: there is not exactly one note", size)
		}
		shown := len(parts[1]) + len(parts[4])
		if shown > limit || parts[2] != strconv.Itoa(len(whole)-shown) {
			t.Errorf("%d of %d bytes are shown, and %s are said to be left out", shown, len(whole), parts[2])
		}
		if saved, err := os.ReadFile(parts[3]); string(saved) != whole || len(Spills(dir)) != 1 {
			t.Errorf("%d bytes: saved %d in %q, %v", size, len(saved), Spills(dir), err)
		}
	}
	if got := Excerpt("abcdefghi", 3, ""); got != "a\n[... 6 bytes left out ...]\nhi" {
		t.Errorf("without a folder: %q", got)
	}
}
