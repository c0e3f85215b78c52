package turn

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/mcp"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

// mcpLaunch says how this run's caller starts or reaches a server.
func (r *Run) mcpLaunch(server config.MCPServer) (launch mcp.Launch, err error) {
	if launch.Server = server; server.Flaw != nil {
		return launch, server.Flaw
	}
	if server.Transport != config.MCPStdio {
		address, _ := url.Parse(server.URL) // the settings have checked it
		launch.HTTP, err = r.models.Transport(server.Network, address)
		return launch, err
	}
	if info, err := os.Stat(server.Dir); err != nil || !info.IsDir() {
		return launch, fmt.Errorf("its cwd %s is not a folder", server.Dir)
	}
	argv, caller := slices.Clone(server.Command), r.Caller
	if filepath.Base(argv[0]) != argv[0] && !filepath.IsAbs(argv[0]) {
		argv[0] = filepath.Join(server.Dir, argv[0])
	}
	caller.Env = slices.Concat(caller.Env, server.Env) // which may set the PATH
	command, err := shell.ServerCommand(shell.Config{Root: r.Root, Caller: caller, Policy: r.policy, Secrets: r.secrets()}, argv, r.Settings.Trust)
	inherited := slices.DeleteFunc(command.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, own := protocol.Env(server.Env).Lookup(name)
		return own || !serversInherit(name)
	})
	command.Dir, command.Env = server.Dir, append(inherited, server.Env...)
	launch.Command = command
	return launch, err
}

// serversInherit picks the variables that say where things are. With all of
// them, hardly two steps of a CI job would share a server.
func serversInherit(name string) bool {
	const inherited = `PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR XDG_*_HOME XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY
		*_PROXY SSL_CERT_* *_CA_BUNDLE NODE_EXTRA_CA_CERTS NPM_CONFIG_* UV_* PIP_* DOCKER_*
		SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES`
	return matchesAny(strings.Fields(inherited), strings.ToUpper(name))
}

// mcpSecrets are the values that a server's words may not show: the caller's
// secrets, and those that the settings hand to servers.
func (r *Run) mcpSecrets() []string {
	env := slices.Clone(r.Caller.Env)
	for _, server := range r.Settings.MCPServers {
		env = append(env, server.Env...)
		for name, value := range server.Headers {
			if strings.EqualFold(name, "Authorization") {
				name, value = "TOKEN", value[strings.LastIndex(value, " ")+1:]
			}
			env = append(env, name+"="+value)
		}
	}
	return r.secrets().Values(env)
}
