package config

import (
	"strings"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

func (s scene) authorized(t *testing.T, use Use) Endpoint {
	t.Helper()
	settings, endpoint := s.endpoint(t, use)
	endpoint, err := settings.Keyring().Authorize(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return endpoint
}

func TestEachPresetHasItsOwnAddressAndKey(t *testing.T) {
	env := protocol.Env{
		"CODEPAPR_API_KEY=own", "DEEPSEEK_API_KEY=d", "OPENAI_API_KEY=o", "ANTHROPIC_API_KEY= a\n", "GEMINI_API_KEY=g", "OPENROUTER_API_KEY=r", "LLAMA_API_KEY=l",
	}
	for name, want := range map[string]string{
		"deepseek/m":     "m chat https://api.deepseek.com d",
		"OpenAI/m":       "m responses https://api.openai.com/v1 o",
		"anthropic/m":    "m anthropic https://api.anthropic.com a",
		"gemini/m":       "m chat https://generativelanguage.googleapis.com/v1beta/openai g",
		"openrouter/a/m": "a/m chat https://openrouter.ai/api/v1 r",
		"ollama/m:8b":    "m:8b chat http://localhost:11434/v1 ",
		"llamacpp":       "default chat http://localhost:8080/v1 l",
	} {
		e := scene{env: env, options: protocol.Options{Model: name}}.authorized(t, UseMain)
		if got := strings.Join([]string{e.Model, e.Wire, e.BaseURL, e.Key}, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAKeyStaysWithItsServer(t *testing.T) {
	const other = "http://other.invalid/v1"
	for name, test := range map[string]struct {
		scene
		url, key string
	}{
		"a file's base URL is overruled": {scene{user: userServer, options: protocol.Options{BaseURL: other}}, other, ""},
		"by a path on the same server":   {scene{user: userServer, options: protocol.Options{BaseURL: "http://user.invalid/v2"}}, "http://user.invalid/v2", "user-key"},
		"by a trusted workspace":         {scene{user: userServer, workspace: "base_url = '" + other + "'", options: protocol.Options{Trust: true}}, other, ""},
		"a variable moves a preset":      {scene{env: protocol.Env{"OPENAI_API_KEY=k", "OPENAI_BASE_URL=" + other}}, other, "k"},
		"but not one with a stored key": {
			scene{user: "model = 'openai'\n[providers.openai]\napi_key = 'k'", env: protocol.Env{"OPENAI_BASE_URL=" + other}}, "https://api.openai.com/v1", "k",
		},
		"nor does an untrusted workspace": {
			scene{workspace: "[providers.openai]\nbase_url = '" + other + "'", env: protocol.Env{"OPENAI_API_KEY=k"}}, "https://api.openai.com/v1", "k",
		},
		"a trusted table replaces the user's key too": {scene{
			user: "[providers.p]\nbase_url = 'http://user.invalid'\napi_key = 'k'", workspace: "[providers.p]\nbase_url = '" + other + "'",
			options: protocol.Options{Trust: true, Model: "p/m"},
		}, other, ""},
	} {
		if e := test.authorized(t, UseMain); e.BaseURL != test.url || e.Key != test.key {
			t.Errorf("%s: got the key %q for %s", name, e.Key, e.BaseURL)
		}
	}
}

func TestSettingsOutsideTheTablesAreTheMainModels(t *testing.T) {
	s := scene{user: "model = 'openai'\nfallback_model = 'anthropic/m'\nwire = 'chat'\ncontext_window = 10000\ninput_price = 7\neffort = 'low'\n" +
		"[providers.anthropic]\ncontext_window = 500\neffort = 'max'\ntop_p = 0.5\n[providers.anthropic.models.m]\ncontext_window = 200"}
	_, main := s.endpoint(t, UseMain)
	if main.Wire != WireChat || main.Window != 10000 || main.MaxOutputTokens != 1500 || main.Prices.Input.USD != 7 || !main.Prices.Known() {
		t.Errorf("the main model is %+v", main)
	}
	_, spare := s.endpoint(t, UseFallback)
	if spare.Wire != WireAnthropic || spare.Window != 200 || spare.Prices.Input.Known || spare.Effort != "low" || spare.TopP != "0.5" || spare.Reasons {
		t.Errorf("the fallback is %+v", spare)
	}
}

func TestBadProviders(t *testing.T) {
	const table = "model = 'p/m'\n[providers.p]\nbase_url = 'http://p.invalid'\n"
	for user, words := range map[string]string{
		"[providers.p]\nwire = 'chat'":                      "has no base_url",
		"[providers.script]":                                "cannot be the name of a provider",
		table + "windwo = 1":                                "config.toml:4",
		table + "api_key = 'hunter2'\napi_key_env = 'K'":    "both api_key and api_key_env",
		table + "api_key_env = 'sk-hunter2'":                "the name of a variable",
		table + "api_key_file = '.'":                        "not a regular file",
		table + "api_key_command = 'exit 0'":                "gave no key",
		table + "headers = { A = 'hunter2 ${UNSET}' }":      "needs UNSET",
		table + "headers = { A = '${hunter2' }":             "is not ${NAME}",
		table + "extra_body = '[1]'":                        "must be a table",
		table + "[providers.p.models.m]\ntemperature = 2.5": "config.toml:5",
	} {
		settings, err := scene{user: user}.resolve(t)
		if err == nil {
			endpoint, _ := settings.Endpoint(UseMain)
			keys := settings.Keyring()
			if _, err = keys.Authorize(endpoint); err == nil {
				err = keys.RunCommand(t.Context(), endpoint)
			}
		}
		wantUsage(t, err, words)
	}
}
