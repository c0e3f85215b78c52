package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func nested(depth int) string {
	return strings.Repeat(`{"items":`, depth-1) + `{}` + strings.Repeat(`}`, depth-1)
}

// numbered fills format with 0, 1 and so on as its first argument, and the next number as its second.
func numbered(format string, count int) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i, i+1)
	}
	return strings.Join(entries, ",")
}

func compiled(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := Compile([]byte(text))
	if err != nil {
		t.Fatalf("%.60s: %v", text, err)
	}
	return s
}

func TestSchemasOverALimitAreRefused(t *testing.T) {
	compiled(t, nested(maxDepth))
	for text, want := range map[string]string{
		nested(maxDepth + 1): "128 levels",
		nested(2_000):        "128 levels",
		`{"properties":{` + numbered(`"p%[1]d":{"type":"string"}`, 30_000) + `}}`: "limit of 5000",
		`{"properties":{` + numbered(`"p%[1]d":true`, 30_000) + `}}`:              "limit of 5000",
		`{"maximum":1e99999999}`:                                 "exponent",
		`{"pattern":"` + strings.Repeat("a{1000}", 1_001) + `"}`: "patterns",
	} {
		if _, err := Compile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.200v, want %q", text, err, want)
		}
	}
}

func TestAnswersOverALimitAreRefused(t *testing.T) {
	s := compiled(t, `{"items":{"$ref":"#"},"maximum":5}`)
	for answer, want := range map[string]string{
		strings.Repeat("[", 5_000) + strings.Repeat("]", 5_000): "128 levels",
		`[1E+99999999]`:                                 "exponent",
		strings.Repeat("9", 2_000):                      "1000 digits",
		`"` + strings.Repeat("x", maxAnswerBytes) + `"`: "8 MiB",
	} {
		if _, err := s.Check(t.Context(), answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.200v, want %q", answer, err, want)
		}
	}
	if _, err := s.Check(t.Context(), "["+strings.Repeat("1,", baseSteps)+"1]"); err != nil {
		t.Errorf("a long, plain answer: %v", err)
	}
}

func TestACheckOfExponentialLengthIsStopped(t *testing.T) {
	for _, c := range []struct{ draft, keyword, last string }{
		{"https://json-schema.org/draft/2020-12/schema", "allOf", `true`},
		{"http://json-schema.org/draft-07/schema#", "anyOf", `{"type":"string"}`},
	} {
		doubling := numbered(`"d%d":{"`+c.keyword+`":[{"$ref":"#/definitions/d%[2]d"},{"$ref":"#/definitions/d%[2]d"}]}`, 40)
		s := compiled(t, `{"$schema":"`+c.draft+`","allOf":[{"$ref":"#/definitions/d0"}],"definitions":{`+doubling+`,"d40":`+c.last+`}}`)
		if _, err := s.Check(t.Context(), "1"); err == nil || err.Error() != errTooSlow.Error() {
			t.Errorf("%s: got %.200v", c.keyword, err)
		}
	}
}

func TestAPatternIsStoppedWithItsRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compiled(t, `{"pattern":"(a{1,900})+b"}`).Check(ctx, `"`+strings.Repeat("a", 1<<20)+`"`); err == nil {
		t.Error("it fits")
	}
	p, err := (&budget{ctx: ctx, patterns: map[string]pattern{}}).compilePattern("b")
	defer func() {
		if stopped, _ := recover().(error); err != nil || !errors.Is(stopped, errTooSlow) {
			t.Errorf("got %v and %v", err, stopped)
		}
	}()
	p.MatchString("a")
}
