package main

import (
	"strconv"

	"github.com/codepapr/codepapr/protocol"
)

const manIntroduction = `Given a goal and a check, codepapr drives a model through file and shell tools. It
exits 0 only when it has run the check itself, the check passes, and a second
model context, shown the real diff, agrees.`

type manSection struct {
	title   string
	entries []manEntry
}

type manEntry struct {
	term, meaning string
	// flag, if set, keeps the entry to the pages of commands that have it.
	flag string
}

func (e manEntry) appliesTo(c *command) bool {
	// "session wait" exits with the code of any run.
	_, notExitCode := strconv.Atoi(e.term)
	return e.flag == "" || c.flagBelow(e.flag) != nil || notExitCode == nil && c.subcommand("wait") != nil
}

// manReference is what the command table does not know.
func manReference() []manSection {
	exit := func(code int, meaning, flag string) manEntry { return manEntry{strconv.Itoa(code), meaning, flag} }
	return []manSection{
		{"EXIT STATUS", []manEntry{
			exit(protocol.ExitOK, "Success: of a run, that the turn completed, or the goal or claim is met.", ""),
			exit(protocol.ExitNotMet, "The goal or claim is not met, or no answer fits the schema.", "detach"),
			exit(protocol.ExitUsage, "Wrong usage or settings, an unknown session, or input over a limit.", ""),
			exit(protocol.ExitModel, "The model failed for good: its key, its quota, a rejected request, or no verdict.", "model"),
			exit(protocol.ExitBudget, "A budget ran out: time, tokens, cost or rounds.", "model"),
			exit(protocol.ExitHost, "The host, its store or the sandbox failed, or the run was interrupted.", ""),
			exit(protocol.ExitBusy, "The session is busy, or the call came from one of codepapr's own commands.", ""),
			exit(protocol.ExitUnavailable, "The model is unavailable, and the retries are used up. Try later.", "model"),
			exit(protocol.ExitHangup, "SIGHUP.", ""),
			exit(protocol.ExitCancelled, "SIGINT, or the run was cancelled.", ""),
			exit(protocol.ExitPipe, "The reader of standard output left.", ""),
			exit(protocol.ExitTerminated, "SIGTERM.", ""),
		}},
		{"ENVIRONMENT", []manEntry{
			{"CODEPAPR_MODEL", "The model. Every other key of config.toml has a variable too: CODEPAPR_ and the key in\ncapitals. A flag wins over a variable, and a variable over a file.", "model"},
			{"CODEPAPR_BASE_URL, CODEPAPR_WIRE, CODEPAPR_API_KEY", "A compatible server, its API and its key.", "model"},
			{"ANTHROPIC_API_KEY, DEEPSEEK_API_KEY, GEMINI_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY", "The key of that provider.", "model"},
			{"ANTHROPIC_AUTH_TOKEN", "A bearer token for the anthropic provider, used when it has no key.", "model"},
			{"HTTPS_PROXY, HTTP_PROXY, NO_PROXY, SSL_CERT_FILE, SSL_CERT_DIR", "How the model's server is reached.", "model"},
			{"CODEPAPR_TRUST", "1 stands for --trust.", "trust"},
			{"CODEPAPR_SANDBOX", "The default of --sandbox.", "sandbox"},
			{"CODEPAPR_SESSION", "The default of --session.", "session"},
			{"CODEPAPR_FORMAT", "The default of --format.", "format"},
			{"CODEPAPR_STATE_DIR", "Keep state there, in a folder for each workspace, and not in .CodePapr.", ""},
			{"CODEPAPR_HOST_IDLE", "How long a host with no client and no run stays: 5m by default, and 0 for not at all.", ""},
			{protocol.EnvInside, "Set to the workspace for commands and checks, so that a hook can skip itself.", "detach"},
			{"NO_COLOR", "Turns colour off.", ""},
		}},
		{"FILES", []manEntry{
			{".CodePapr/project.sqlite", "Sessions, events and memory of the workspace: the nearest folder upward that holds .git\nor .CodePapr.", ""},
			{".CodePapr/config.toml", "The workspace's settings. Risky ones need --trust.", "model"},
			{"~/.config/codepapr/config.toml", "Your own settings, which the workspace's override. XDG_CONFIG_HOME moves them.", "model"},
			{"AGENTS.md", "Instructions for the model.", "mode"},
			{".CodePapr/skills, agents, commands, apps", "Skills, subagents, prompt templates and apps.", "mode"},
			{".mcp.json", "The workspace's MCP servers, which need --trust.", "mode"},
			{".CodePapr/host.log", "The host's own faults.", ""},
			{"/tmp/codepapr-UID", "The sockets and locks of your hosts.", ""},
		}},
	}
}
