package secret

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

const known = `hush/"word"&9`

// The tokens are put together here, so that no scanner takes this file for a leak.
var (
	filler  = strings.Repeat("aB3d", 9)
	keyLine = strings.Repeat("aB3d", 15) + "a+/b"
	header  = "-----BEGIN RSA " + "PRIVATE KEY-----"
	masker  = New(known, "key-for-service-"+filler, "", " ", "{\r\n first-line\r\n second-line\r\n}\r\n")
)

var secrets = map[string]string{
	"a " + known + ".":                            "a [masked].",
	"cut: key-for-service-aB3daB3da…":             "cut: [masked]…",
	"> second-line }":                             "> [masked] }",
	`{"v":"hush/\"word\"&9"}`:                     `{"v":"[masked]"}`,
	`"hush\/\"word\"&9"`:                          `"[masked]"`,
	`hush/\"word\"\u00269`:                        `[masked]`,
	"?v=hush%2F%22word%22%269":                    "?v=[masked]",
	"\x1b[01;31m\x1b[Khu\x1b[m" + known[2:]:       "\x1b[01;31m\x1b[K[masked]\x1b[m",
	"hu\x1b(B\x1b[0m" + known[2:] + "!":           "[masked]\x1b(B\x1b[0m!",
	`hu\u001b[0m` + known[2:]:                     `[masked]\u001b[0m`,
	"hu\x1b]8;;x?" + known + "\x1b\\" + known[2:]: "[masked]\x1b]8;;x?[masked]\x1b\\",

	"t=ghp_" + filler + ";":                         "t=[masked];",
	"-gh\x1b[mp_" + filler + "\n":                   "-[masked]\x1b[m\n",
	`line\nsk-ant-api03-` + filler:                  `line\n[masked]`,
	"AKIA" + strings.Repeat("A7", 8):                "[masked]",
	"eyJ" + filler + ".eyJ" + filler + ".x-y. Next": "[masked]. Next",
	"Authorization: Bearer " + filler + "==":        "Authorization: Bearer [masked]",
	"db://ann:sword@fish@place/x":                   "db://ann:[masked]@place/x",
	"redis://:swordfish@place":                      "redis://:[masked]@place",
	"https://ghp_" + filler + ":x-oauth-basic@h/":   "https://[masked]:x-oauth-basic@h/",

	"+" + header + "\n+" + keyLine + "\n+" + keyLine + "\n+ab3=\n+-----END": "+" + header + "\n+[masked]\n+[masked]\n+[masked]\n+-----END",
	header + "\n  2\t" + keyLine + "\n  3\tab==\n  4\t-----END":             header + "\n  2\t[masked]\n  3\t[masked]\n  4\t-----END",
	header + `\n` + keyLine + `\nab==\n-----END`:                            header + `\n[masked]\n[masked]\n-----END`,
	header + "\n" + keyLine:                                                 header + "\n[masked]",
}

var ordinary = []string{
	"", "hush", "key-for-service-a", Mask, "task-scheduler-integration-v2-suite", "sk-learn-pipeline-version2", "hf_hub_download_v2_with_retry", "npm_config_NODE_OPTIONS_2",
	"commit 3f786850e387550fdab836ed7e6dc881de23001b", "h1:" + filler + "AKIA" + filler + "=", "AKIAIOSFODNN7EXAMPLE", "ASIA_PACIFIC_REGION_NUMBER_1",
	"Bearer authentication_scheme_is_required", `"Bearer " + token`, "eyJ" + filler, "/usr/lib/x86_64-linux-gnu/libssl.so.3",
	"ssh://git@example.com:22/x", "http://localhost:8080/@me", "http://host:8080,ann@host", "postgres://app:${PASSWORD}@db", "postgres://%s:%s@%s/",
	"postgres://postgres:postgres@db", "db://user:password@host", "db://u:{pw}@h", "db://u:xxxxx@h", "db://u:" + Mask + "@h",
	`if strings.HasPrefix(text, "` + header + `") { return parsePKCS1PrivateKeyFromTheFirstBlockOfThisText(text) }`,
	"-----BEGIN CERTIFICATE-----\n" + keyLine + "\n-----END", "\x1b[31mred\x1b[0m \x1b", "\x1b[", "\x1b]0;title", `C:\users\u00`, "日本語 \xff",
}

func TestSecretsAreMasked(t *testing.T) {
	for text, want := range secrets {
		if got := masker.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
		if again := masker.Text(want); again != want {
			t.Errorf("%q was masked again, as %q", want, again)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range ordinary {
		if got := masker.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestMaskingDoesNotDependOnHowTextIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := slices.Clone(ordinary)
	for text := range secrets {
		samples = append(samples, text)
	}
	slices.Sort(samples)
	word := func(length int) (text string) {
		for range length {
			text += string("xyz"[random.IntN(3)])
		}
		return text
	}
	for range 3000 {
		m, text := masker.With(word(1+random.IntN(6)), word(1+random.IntN(6))), word(random.IntN(30))
		for range 3 {
			text += "\n" + samples[random.IntN(len(samples))]
		}
		var got strings.Builder
		w := m.Writer(&got)
		for piece := range slices.Chunk([]byte(text), 1+random.IntN(7)) {
			_, _ = w.Write(piece)
		}
		w.Flush()
		if want := m.Text(text); got.String() != want || w.Found() != (want != text) {
			t.Fatalf("%q in pieces became %q, want %q", text, got.String(), want)
		}
	}
}

func TestAStreamHoldsBackLittle(t *testing.T) {
	if got := masker.Stream().Next("It is done.\n"); got != "It is done.\n" {
		t.Errorf("got %q", got)
	}
	for _, start := range []string{"sk-", "://", "\x1b]", "\x1b[", keyCue} {
		s := masker.Stream()
		s.Next(start + strings.Repeat("1", 2*maxShapeBytes))
		if len(s.held) > maxShapeBytes {
			t.Errorf("%d bytes are held after %q", len(s.held), start)
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	for text, want := range secrets {
		data, _ := json.Marshal(map[string]any{"list": []any{text, 1.5}, known: nil})
		var got map[string]any
		if err := json.Unmarshal(masker.JSON(data), &got); err != nil || !reflect.DeepEqual(got, map[string]any{"list": []any{want, 1.5}, Mask: nil}) {
			t.Errorf("%s became %v, %v", data, got, err)
		}
	}
	const exact = `{ "a" : "\u0041\\", "warnings":12345678}`
	if got := New("warnings", "12345678").JSON([]byte(exact)); string(got) != exact {
		t.Errorf("got %s", got)
	}
}

func TestARecordIsCopiedAndKeepsItsType(t *testing.T) {
	original := protocol.GoalFinished{Changed: []string{known}, Iterations: 2}
	got := Record[protocol.Payload](masker, original).(protocol.GoalFinished)
	if got.Changed[0] != Mask || got.Iterations != 2 || original.Changed[0] != known {
		t.Errorf("got %+v from %+v", got, original)
	}
}

func TestSecretsInTheEnvironment(t *testing.T) {
	for entry, value := range map[string]string{
		"AWS_BEARER_TOKEN_BEDROCK=hush-123": "", "GH_PAT=hush-123": "", "NPM_AUTH=hush-123": "", "CI_JOB_JWT=hush-123": "", "X-Api-Key=hush-123": "",
		"DB_PASS=swordfish": "", "MYSQL_PWD=hunter2": "", "PGPASSWORD=swordfish": "", "AWS_SECRET_ACCESS_KEY=/" + filler: "",
		"Authorization=Basic " + filler: filler, "DATABASE_URL=db://ann:sword%2Ffish@place": "sword/fish",
	} {
		if value == "" {
			_, value, _ = strings.Cut(entry, "=")
		}
		if found := InEnv([]string{entry}); !slices.Contains(found, value) {
			t.Errorf("%s gave %q", entry, found)
		}
	}
	if found := InEnv([]string{
		"PWD=/nowhere/app2", "OLDPWD=/nowhere/app3", "PATH=/nowhere/bin2", "GIT_AUTHOR_EMAIL=ann1@example.com", "SSH_AUTH_SOCK=/nowhere/agent.1",
		"SORT_KEY=username", "USE_AUTH=true", "POSTGRES_PASSWORD=postgres", "DB_USER=shopfront", "DB_PASS=shopfront", "TOKEN_FILE=secrets/token1",
		"TLS_KEY=./certs/key1.pem", "GIT_CONFIG_KEY_0=safe.directory.list", "TOKENIZERS_PARALLELISM=threads-16", "EMPTY_PASS=", "=x", "",
	}); len(found) > 0 {
		t.Errorf("took %q for secrets", found)
	}
}

func BenchmarkText(b *testing.B) {
	text := strings.Repeat("func (s *Stream) hold(sink io.Writer) error { return s.next(\"a:b\\n\") } // so-so\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		masker.Text(text)
	}
}
