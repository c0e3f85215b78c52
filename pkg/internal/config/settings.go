// Package config resolves the settings of one run: flag, then variable, then
// the workspace's file, then the user's. It reads nothing of the host's own
// environment.
package config

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/codepapr/codepapr/protocol"
)

// Settings are the resolved settings of one run.
type Settings struct {
	// Mode is one of protocol's modes, never empty.
	Mode   string
	System string
	// Timeout is zero when none was set.
	Timeout time.Duration
	// TokenBudget, MaxCost and MaxRounds are zero for no limit.
	TokenBudget, MaxRounds int
	MaxCost                float64
	// Record is an absolute path, or empty.
	Record   string
	Trust    bool
	NoMemory bool
	// ExploreMaxDepth bounds the nesting of subagents. The worker has depth 0.
	ExploreMaxDepth int
	// Tools is empty for the default set.
	Tools []string
	Confinement
	Web Web
	// Allow holds globs of tool names.
	Allow []string
	OnAsk string
	// Warnings are for the user, one sentence each.
	Warnings []string
	// Origins says, by key, where each value that is not a default came from:
	// a flag, a variable, or FILE:LINE.
	Origins map[string]string
	// Shown lists the values in force, fit to be printed.
	Shown []Shown

	// MCPServers are sorted by name.
	MCPServers []MCPServer

	mcpEntries      []mcpEntry
	languageServers []LanguageServer

	dir                                            string
	env                                            protocol.Env
	model, verifierModel, fastModel, fallbackModel string
	providers                                      []*provider
	// unsentKey is that of a base URL which was overruled.
	unsentKey string
	// skippedServer is the warning about a model or server that the workspace could not set.
	skippedServer string
	// server is what the settings outside the tables say of a model.
	server Endpoint
}

// Shown is a value without its secrets, and where it came from.
type Shown struct{ Key, Value, Origin string }

// value is a setting as its user wrote it.
type value struct{ text, origin string }

// Resolve gathers the settings of a run in the workspace at root. It needs no
// model to be set. Its error is a *protocol.Error.
func Resolve(root string, caller protocol.Caller, options protocol.Options) (*Settings, error) {
	trust, err := trusted(caller.Env, options)
	if err != nil {
		return nil, err
	}
	s := &Settings{
		Record:    absolute(caller.Dir, options.Record),
		Trust:     trust,
		Origins:   map[string]string{},
		dir:       caller.Dir,
		env:       caller.Env,
		providers: presets(),
		server:    Endpoint{Network: networkOf(caller)},
	}
	table := append(s.table(options), s.confinementTable(options, caller)...)
	s.Web.Network, table = s.server.Network, append(table, s.Web.table()...)
	workspace, err := readFile(filepath.Join(root, ".CodePapr", "config.toml"), table, s.owners())
	if err != nil {
		return nil, err
	}
	user, err := readFile(userFile(caller.Env), table, s.owners())
	if err != nil {
		return nil, err
	}

	for _, setting := range table {
		if v, ok := workspace.values[setting.key]; ok && !trust && setting.risky != nil && setting.risky(v.text) {
			delete(workspace.values, setting.key)
			s.warnOfSkipped(setting.key, v.origin)
		}
		err := s.apply(setting,
			value{setting.given, setting.flag()},
			variableOf(setting, caller.Env),
			workspace.values[setting.key],
			user.values[setting.key],
			value{text: setting.fallback},
		)
		if err != nil {
			return nil, err
		}
	}
	if err := s.addSections(workspace, user); err != nil {
		return nil, err
	}
	if err := s.settleMCPServers(root, workspace, user); err != nil {
		return nil, err
	}
	s.pickModel()
	s.keepKeyAtHome(workspace, user)
	s.warnOfUnsetVariables(caller.Env)
	if err := s.checkRecord(); err != nil {
		return nil, err
	}
	return s, nil
}

// apply takes the first of values that is set, or for a setting that adds up, all of them.
func (s *Settings) apply(setting setting, values ...value) error {
	for _, v := range values {
		if v.text = strings.TrimSpace(v.text); v.text == "" {
			continue
		}
		if err := setting.set(v.text); err != nil {
			if v.origin == setting.flag() {
				return usage("%s %v", v.origin, err)
			}
			return usage("%s from %s %v", setting.key, v.origin, err)
		}
		shown := Shown{setting.key, strings.ReplaceAll(v.text, "\n", ", "), cmp.Or(v.origin, "default")}
		if setting.redact != nil {
			shown.Value = setting.redact(v.text)
		}
		s.Shown = append(s.Shown, shown)
		if v.origin != "" {
			s.Origins[setting.key] = strings.TrimPrefix(s.Origins[setting.key]+", "+v.origin, ", ")
		}
		if !setting.addsUp {
			break
		}
	}
	return nil
}

func variableOf(setting setting, env protocol.Env) value {
	const hostSandbox = "CODEPAPR_HOST_SANDBOX"
	v := value{env.Get(setting.variable()), setting.variable()}
	if setting.key == "sandbox" && v.text == "" && strings.TrimSpace(env.Get(hostSandbox)) == "0" {
		return value{"static", hostSandbox}
	}
	return v
}

// trusted is not in the table, since no file may grant trust.
func trusted(env protocol.Env, options protocol.Options) (bool, error) {
	text := strings.TrimSpace(env.Get("CODEPAPR_TRUST"))
	if options.Trust || text == "" {
		return options.Trust, nil
	}
	trust, err := strconv.ParseBool(text)
	if err != nil {
		return false, usage("CODEPAPR_TRUST must be 1 or 0, not %q", text)
	}
	return trust, nil
}

// absolute resolves path against dir. An empty path stays empty.
func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func usage(format string, args ...any) *protocol.Error {
	return protocol.Errorf(protocol.ExitUsage, format, args...)
}
