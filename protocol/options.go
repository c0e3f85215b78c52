package protocol

import (
	"fmt"
	"time"
)

// The tags of Options declare its flags, for the command and the host alike:
//
//	flag     the name; ",tools" keeps it from commands that run no tools
//	short    a one-letter alias
//	default  the value when no flag, variable or file gives one
//	choices  the only values allowed
//	help     the help text, with the name of the value in angle brackets
//
// A field's type decides how its flag is parsed.

// Options are the flags of a run. What is left out comes from the caller's
// environment, then the workspace's settings, then the user's. Relative paths
// start at the caller's folder.
type Options struct {
	// Model is PROVIDER/MODEL or script/FILE; with a base URL it is sent as it is.
	Model         string `json:"model,omitempty" flag:"model" short:"m" help:"<NAME> is PROVIDER/MODEL or script/FILE (default: CODEPAPR_MODEL)"`
	BaseURL       string `json:"baseUrl,omitempty" flag:"base-url" help:"use the compatible server at <URL> (default: CODEPAPR_BASE_URL)"`
	Wire          string `json:"wire,omitempty" flag:"wire" default:"chat" help:"that server's API: <WIRE> is chat, responses or anthropic"`
	VerifierModel string `json:"verifierModel,omitempty" flag:"verifier-model" help:"judge with the model <NAME> (default: the main model)"`
	// FastModel compacts and explores.
	FastModel string `json:"fastModel,omitempty" flag:"fast-model" help:"compact and explore with the model <NAME> (default: the main model)"`
	// FallbackModel takes over from a model whose retries are used up.
	FallbackModel string `json:"fallbackModel,omitempty" flag:"fallback-model" help:"go on with the model <NAME> once the retries are used up"`
	// Temperature, TopP and Effort, which is how hard to reason, are the server's unless set.
	Temperature *float64 `json:"temperature,omitempty" flag:"temperature" help:"sample at temperature <T>, from 0 to 2 (default: the server's)"`
	TopP        *float64 `json:"topP,omitempty" flag:"top-p" help:"sample from the likeliest share <P>, from 0 to 1 (default: the server's)"`
	Effort      string   `json:"effort,omitempty" flag:"effort" help:"reason at <LEVEL>: none, minimal, low, medium, high, xhigh or max (default: the server's)"`
	// ContextWindow is in tokens.
	ContextWindow int `json:"contextWindow,omitempty" flag:"context-window" help:"the model's window holds <N> tokens"`
	// Retries bounds the retries of each model request.
	Retries *int `json:"retries,omitempty" flag:"retries" default:"4" help:"try a model request again up to <N> times"`
	// Record names a file that receives the model's replies, as a script.
	Record string `json:"record,omitempty" flag:"record" help:"save the model's replies in <FILE>, for --model script/FILE"`

	// Timeout bounds the whole run, its time in a queue included.
	Timeout Duration `json:"timeout,omitempty" flag:"timeout" help:"end the whole run after <D>, such as 90s (default for a goal: 30m)"`
	// TokenBudget, MaxCost, in US dollars, and MaxRounds, which counts model
	// requests, bound the whole run, with all its agents.
	TokenBudget int     `json:"tokenBudget,omitempty" flag:"token-budget" help:"end the whole run once it has used <N> tokens"`
	MaxCost     float64 `json:"maxCost,omitempty" flag:"max-cost" help:"end the whole run once it has cost <USD>"`
	MaxRounds   int     `json:"maxRounds,omitempty" flag:"max-rounds" help:"end the whole run after <N> model requests"`

	// Mode is ModeAgent unless set.
	Mode string `json:"mode,omitempty" flag:"mode,tools" default:"agent" choices:"agent ask plan" help:"<MODE> is agent, or ask or plan, which change nothing"`
	// System is extra guidance or a persona.
	System string `json:"system,omitempty" flag:"system,tools" help:"give the model <TEXT> as extra guidance or a persona"`
	// NoMemory neither recalls nor writes memory.
	NoMemory bool `json:"noMemory,omitempty" flag:"no-memory,tools" help:"neither recall nor write memory"`
	// Trust honours the workspace's own servers and risky settings.
	Trust bool `json:"trust,omitempty" flag:"trust" help:"honour the workspace's own servers and risky settings"`
	// Tools are the worker's: names or globs, "minimal" or "none".
	Tools []string `json:"tools,omitempty" flag:"tools,tools" help:"offer only the tools in <LIST>: names with commas between, minimal or none"`

	// Sandbox is a level of confinement; "auto" unless set.
	Sandbox string `json:"sandbox,omitempty" flag:"sandbox,tools" default:"auto" choices:"auto kernel landlock static off" help:"confine commands at <LEVEL>: auto, kernel, landlock, static or off"`
	// AddDirs can be written, AllowRead read, and AllowSockets connected to.
	AddDirs      []string `json:"addDirs,omitempty" flag:"add-dir,tools" help:"let commands and file tools write in <DIR> too"`
	AllowRead    []string `json:"allowRead,omitempty" flag:"allow-read,tools" help:"let commands and file tools read <PATH>, though it is hidden or outside"`
	AllowSockets []string `json:"allowSockets,omitempty" flag:"allow-socket,tools" help:"let commands connect to the Unix socket at <PATH>"`
	NoNetwork    bool     `json:"noNetwork,omitempty" flag:"no-network,tools" help:"give commands no network but a loopback of their own"`
	// PassEnv names withheld variables that commands and checks get after all,
	// and CheckEnv those that only checks get.
	PassEnv  []string `json:"passEnv,omitempty" flag:"pass-env,tools" help:"hand the withheld variable <NAME> to commands and checks"`
	CheckEnv []string `json:"checkEnv,omitempty" flag:"check-env,tools" help:"hand the withheld variable <NAME> to checks only"`

	// Allow holds globs of the tools whose requests are approved ahead.
	Allow []string `json:"allow,omitempty" flag:"allow,tools" help:"approve the requests of <TOOL>, a glob, ahead"`
	// OnAsk is what a request gets that no client attends to; OnAskDeny unless set.
	OnAsk string `json:"onAsk,omitempty" flag:"on-ask,tools" default:"deny" choices:"deny wait" help:"<ACTION> for a request that nobody attends to: deny or wait"`
}

// What an unattended request gets.
const (
	OnAskDeny = "deny"
	OnAskWait = "wait"
)

// Modes of a run. Only ModeAgent is offered tools that change anything.
const (
	ModeAgent = "agent"
	ModeAsk   = "ask"
	ModePlan  = "plan"
)

// Duration is written as a string such as "90s" or "1h30m".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration such as 90s, 10m or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}
