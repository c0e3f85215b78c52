package shell

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMaskDoesNotDependOnHowOutputIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "xyz"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 5000 {
		secrets := []string{text(1 + random.IntN(6)), text(1 + random.IntN(6))}
		input := text(random.IntN(40))
		var got strings.Builder
		m := newMasker(&got, secrets)
		for piece := range slices.Chunk([]byte(input), 1+random.IntN(7)) {
			_, _ = m.Write(piece)
		}
		m.flush()
		slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
		if want := strings.NewReplacer(secrets[0], mask, secrets[1], mask).Replace(input); got.String() != want {
			t.Fatalf("%q without %q: got %q, want %q", input, secrets, got.String(), want)
		}
	}
}

func TestLinesOfASecretAreMasked(t *testing.T) {
	var got strings.Builder
	m := newMasker(&got, []string{"", " ", "{\r\n first-line\r\n second-line\r\n}\r\n", "token\n"})
	_, _ = m.Write([]byte("> second-line } token."))
	m.flush()
	if got.String() != "> [masked] } [masked]." {
		t.Errorf("got %q", got.String())
	}
}

func TestStandInKeysWithholdNothingElse(t *testing.T) {
	secrets := Secrets{Keys: []string{"ollama", "lm-studio"}}
	if secrets.withholds("USER", "ollama", false) || secrets.withholds("PATH", "/opt/lm-studio/bin", false) || len(secrets.masked(nil)) > 0 {
		t.Error("a stand-in was taken for a secret")
	}
}
