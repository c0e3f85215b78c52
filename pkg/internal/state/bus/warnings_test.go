package bus

import (
	"strconv"
	"strings"
	"testing"
)

func TestKeptWarningsAreBounded(t *testing.T) {
	s := &Stream{warnings: new(warnings)}
	for range 2 {
		s.warnings.add(strings.Repeat("é", maxWarningBytes))
	}
	for i := range maxWarnings + 2 {
		s.For("verifier").warnings.add(strconv.Itoa(i))
	}
	got := s.Warnings()
	if len(got) != maxWarnings+1 || len(got[0]) > maxWarningBytes+len("…") || got[1] != "0" || !strings.HasPrefix(got[maxWarnings], "and 3 more") {
		t.Errorf("got %.20q", got)
	}
}
