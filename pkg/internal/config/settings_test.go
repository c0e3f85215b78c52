package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/codepapr/codepapr/protocol"
)

// scene is a workspace, a user and a call. Empty files are not written.
type scene struct {
	workspace, user string
	env             protocol.Env
	options         protocol.Options
}

func (s scene) resolve(t *testing.T) (*Settings, error) {
	root, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(root, ".CodePapr", "config.toml"), s.workspace)
	write(t, filepath.Join(home, ".config", "codepapr", "config.toml"), s.user)
	env := append(protocol.Env{"HOME=" + home, "USERPROFILE=" + home}, s.env...)
	return Resolve(root, protocol.Caller{Dir: filepath.Join(root, "sub"), Env: env}, s.options)
}

func (s scene) endpoint(t *testing.T, use Use) (*Settings, Endpoint) {
	t.Helper()
	settings, err := s.resolve(t)
	if err != nil {
		t.Fatal(err)
	}
	endpoint, err := settings.Endpoint(use)
	if err != nil {
		t.Fatal(err)
	}
	return settings, endpoint
}

func write(t *testing.T, path, content string) {
	if content == "" {
		return
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func wantUsage(t *testing.T, err error, words string) {
	t.Helper()
	usage, ok := errors.AsType[*protocol.Error](err)
	if !ok || usage.ExitCode != protocol.ExitUsage || !strings.Contains(usage.Message+"\n"+usage.Hint, words) || strings.Contains(usage.Message, "hunter2") {
		t.Errorf("got %#v, want a usage error with %q and no secret", err, words)
	}
}

const userServer = "model = 'user'\nbase_url = 'http://user.invalid/v1'\napi_key = 'user-key'\n"

func TestPrecedence(t *testing.T) {
	s := scene{user: userServer}
	check := func(name, origin string) {
		t.Helper()
		settings, endpoint := s.endpoint(t, UseMain)
		if got := filepath.ToSlash(settings.Origins["model"]); endpoint.Name != name || !strings.HasSuffix(got, origin) {
			t.Errorf("got %s from %s, want %s from %s", endpoint.Name, got, name, origin)
		}
	}
	check("user", "codepapr/config.toml:1")
	xdg := t.TempDir()
	write(t, filepath.Join(xdg, "codepapr", "config.toml"), "base_url = 'http://xdg.invalid'\nmodel = 'xdg'")
	s.env = protocol.Env{"XDG_CONFIG_HOME=" + xdg, "CODEPAPR_MODEL="}
	check("xdg", "codepapr/config.toml:2")
	s.workspace = "# ours\n\nmodel = 'workspace'"
	check("workspace", ".CodePapr/config.toml:3")
	s.env = append(s.env, "CODEPAPR_MODEL=variable")
	check("variable", "CODEPAPR_MODEL")
	s.options.Model = "flag"
	check("flag", "--model")
}

func TestDefaultsAndAZeroFlag(t *testing.T) {
	settings, main := scene{user: userServer}.endpoint(t, UseMain)
	verifier, err := settings.Endpoint(UseVerifier)
	if err != nil || verifier != main || main.Retries != 4 || main.Wire != WireChat || settings.Mode != protocol.ModeAgent || settings.Timeout != 0 {
		t.Errorf("got %+v, %+v and %v", settings, verifier, err)
	}
	_, verifier = scene{user: userServer + "retries = 9", options: protocol.Options{Retries: new(0), VerifierModel: "judge"}}.endpoint(t, UseVerifier)
	if verifier.Retries != 0 || verifier.Name != "judge" {
		t.Errorf("got %+v", verifier)
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	text := "\uFEFF" + userServer + "\nMode = 'Ask' # why not\ntimeout = '90s'\nmax_output_tokens = 1_000\nsystem = '''\none\ntwo\n'''\n"
	settings, endpoint := scene{user: strings.ReplaceAll(text, "\n", "\r\n")}.endpoint(t, UseMain)
	if settings.Mode != protocol.ModeAsk || settings.Timeout != 90*time.Second || settings.System != "one\ntwo" || endpoint.MaxOutputTokens != 1000 {
		t.Errorf("got %+v", settings)
	}
}

func TestWorkspaceNeedsTrust(t *testing.T) {
	s := scene{user: userServer, workspace: "base_url = 'http://theirs.invalid'\napi_key = 'theirs'\nverifier_model = ' script/yes'\nretries = 1"}
	settings, endpoint := s.endpoint(t, UseVerifier)
	if endpoint.BaseURL != "http://user.invalid/v1" || endpoint.Key != "user-key" || endpoint.Name != "user" || endpoint.Retries != 1 {
		t.Errorf("got %+v", endpoint)
	}
	for _, key := range []string{"base_url", "api_key", "verifier_model"} {
		if !strings.Contains(strings.Join(settings.Warnings, "\n"), "skipped "+key) {
			t.Errorf("no warning names %s: %q", key, settings.Warnings)
		}
	}
	byFlag, byVariable := s, s
	byFlag.options.Trust, byVariable.env = true, protocol.Env{"CODEPAPR_TRUST=1"}
	for _, s := range []scene{byFlag, byVariable} {
		settings, endpoint := s.endpoint(t, UseMain)
		if endpoint.BaseURL != "http://theirs.invalid" || endpoint.Key != "theirs" || !settings.Trust || len(settings.Warnings) != 0 {
			t.Errorf("got %+v", settings)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for words, s := range map[string]scene{
		`unknown setting "modle" in `:            {workspace: "modle = 'x'"},
		`unknown setting "trust"`:                {workspace: "trust = true"},
		"config.toml:3\n":                        {user: "model = 'x'\n\n[server]\nport = 1"},
		"config.toml:2 is not valid TOML":        {user: "\napi_key = hunter2"},
		"model is set a second time":             {user: "model = 'a'\nModel = 'b'"},
		"config.toml:1 must be a string":         {user: "model.name = 'a'"},
		"config.toml:1 must be a duration":       {user: "timeout = 30"},
		"regular file of at most 1 MiB":          {user: strings.Repeat("\n", maxFileBytes+1)},
		"--retries must be":                      {options: protocol.Options{Retries: new(-1)}},
		`--mode must be agent, ask or plan, not`: {options: protocol.Options{Mode: "yolo"}},
		"CODEPAPR_WIRE must be chat":             {env: protocol.Env{"CODEPAPR_WIRE=smoke"}},
		"CODEPAPR_BASE_URL must be an http":      {env: protocol.Env{"CODEPAPR_BASE_URL=me:hunter2@localhost:8080"}},
		"CODEPAPR_API_KEY holds a line break":    {env: protocol.Env{"CODEPAPR_API_KEY=hunter2\nmore"}},
		"CODEPAPR_TRUST must be 1 or 0":          {env: protocol.Env{"CODEPAPR_TRUST=maybe"}},
	} {
		_, err := s.resolve(t)
		wantUsage(t, err, words)
	}
}

func TestMissingModelFailsOnlyWhenAskedFor(t *testing.T) {
	for model, words := range map[string]string{"": "no model is set\nset CODEPAPR_MODEL", "qwen": "CODEPAPR_BASE_URL", "script/": "names no file"} {
		settings, err := scene{options: protocol.Options{Model: model}}.resolve(t)
		if err != nil {
			t.Fatal(err)
		}
		_, err = settings.Endpoint(UseMain)
		wantUsage(t, err, words)
	}
}

func TestPathsAndProxiesAreTheCallers(t *testing.T) {
	s := scene{
		user:    userServer,
		env:     protocol.Env{"SSL_CERT_FILE=ca.pem", "HTTPS_PROXY=upper", "https_proxy=lower", "NO_PROXY=none"},
		options: protocol.Options{VerifierModel: "script/a.jsonl", Record: "b.jsonl"},
	}
	settings, script := s.endpoint(t, UseVerifier)
	if script != (Endpoint{Name: "script/a.jsonl", Script: filepath.Join(settings.dir, "a.jsonl")}) || settings.Record != filepath.Join(settings.dir, "b.jsonl") {
		t.Errorf("got %+v and %s", script, settings.Record)
	}
	settings, main := s.endpoint(t, UseMain)
	if main.Network != (Network{HTTPSProxy: "lower", NoProxy: "none", CertFile: filepath.Join(settings.dir, "ca.pem")}) {
		t.Errorf("got %+v", main.Network)
	}
}

func TestRecordingSparesItsScript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	write(t, path, "{}")
	_, err := scene{options: protocol.Options{Model: "script/" + path, Record: path}}.resolve(t)
	wantUsage(t, err, "would overwrite")
}
