package tools

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

//go:embed bash.md
var bashDescription string

// BashName is the name of the tool that Bash returns.
const BashName = "bash"

const defaultBashSeconds = 120

type bashArgs struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout,omitempty" doc:"Seconds; default 120"`
	Background bool   `json:"background,omitempty"`
}

// Bash returns the tool that runs a shell command.
func Bash(env *Env) Tool {
	s := spec{name: BashName, description: bashDescription}
	s.traits = Traits{StartsPrograms: true}
	// A command may change any file, so the files whose diagnostics the model has seen are checked again.
	s.traits.changed = func(json.RawMessage) []string { return env.Code.Client.Outdated() }
	return define(s, func(ctx context.Context, args bashArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Command) == "" {
			return agent.Result{}, errors.New("command is empty")
		}
		if args.Timeout < 0 {
			return agent.Result{}, errors.New("timeout cannot be negative")
		}
		if err := env.Shell.Guard(args.Command); err != nil {
			return agent.Result{}, &agent.Denied{Reason: err.Error()}
		}
		if args.Background {
			job, err := env.Shell.Start(shell.Command{Script: args.Command, Timeout: time.Duration(args.Timeout) * time.Second})
			if err != nil {
				return agent.Result{}, err
			}
			return agent.Result{Text: fmt.Sprintf("[started job %d; it ends with this turn]", job.ID)}, nil
		}
		seconds := cmp.Or(args.Timeout, defaultBashSeconds)
		ran, err := env.Shell.Run(ctx, shell.Command{Script: args.Command, Timeout: time.Duration(seconds) * time.Second})
		if err != nil {
			return agent.Result{Text: strings.TrimSuffix(ran.Output, "\n")}, err
		}
		if ran.ExitCode == 0 {
			return agent.Result{Text: cmp.Or(ran.Output, "[no output]")}, nil
		}
		ending := fmt.Sprintf("[exit code %d]", ran.ExitCode)
		if ran.TimedOut {
			ending = fmt.Sprintf("[timed out after %d s; the command and all that it started were ended]", seconds)
		}
		return agent.Result{Text: withLastLine(ran.Output, ending), Failed: true}, nil
	})
}

func withLastLine(output, line string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + line
}
