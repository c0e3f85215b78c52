package main

import (
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/codepapr/codepapr/protocol"
)

// In a flag's usage, the word in backquotes names its value.

func (p *process) dirFlag() cli.Flag {
	return nonEmpty(textFlag("C", "run as if started in `DIR`", &p.dir))
}

// commonFlags apply to every command that prints records.
func (p *process) commonFlags() []cli.Flag {
	return []cli.Flag{
		p.dirFlag(),
		choiceFlag("format", "`FORMAT` is ndjson or text (default: CODEPAPR_FORMAT, else text on a terminal)", &p.format, formatNDJSON, formatText),
		// chooseOutput has read it. A destination would be cleared before an earlier flag's error is printed.
		nonEmpty(textFlag("get", "print only this gjson `PATH` of the result, raw", nil)),
	}
}

func sessionFlags(to *protocol.SessionParams) []cli.Flag {
	return []cli.Flag{
		nonEmpty(textFlag("session", "the session named `ID` (default: CODEPAPR_SESSION)", &to.SessionID, "s")),
		switchFlag("last", "the session with the latest turn in this workspace", &to.Last),
	}
}

// chooseSession completes what sessionFlags read. The result may name no session.
func (p *process) chooseSession(given protocol.SessionParams) (protocol.SessionParams, error) {
	switch {
	case given.Last && given.SessionID != "":
		return given, usageError("both --last and the session %q were named", given.SessionID).WithHint("give one of the two")
	case !given.Last && given.SessionID == "":
		given.SessionID = p.env.Get("CODEPAPR_SESSION")
	}
	return given, nil
}

// option is what the tags of a field of protocol.Options declare.
type option struct {
	name, usage      string
	aliases, choices []string
	forTools         bool
}

// declaredOptions is indexed like the fields. The tags are parsed once, since
// every start builds the flags of every command.
var declaredOptions = sync.OnceValue(func() []option {
	declared := reflect.TypeFor[protocol.Options]()
	options := make([]option, 0, declared.NumField())
	for field := range declared.Fields() {
		o := option{aliases: strings.Fields(field.Tag.Get("short")), choices: strings.Fields(field.Tag.Get("choices"))}
		o.name, o.forTools = strings.CutSuffix(field.Tag.Get("flag"), ",tools")
		o.usage = strings.Replace(strings.Replace(field.Tag.Get("help"), "<", "`", 1), ">", "`", 1)
		if value := field.Tag.Get("default"); value != "" {
			o.usage += " (default: " + value + ")"
		}
		options = append(options, o)
	}
	return options
})

// modelFlags are those of optionFlags that serve a command without tools.
func modelFlags(to *protocol.Options) []cli.Flag { return declaredFlags(to, false) }

func optionFlags(to *protocol.Options) []cli.Flag {
	return append(modelFlags(to), declaredFlags(to, true)...)
}

func declaredFlags(to *protocol.Options, forTools bool) []cli.Flag {
	fields := reflect.ValueOf(to).Elem()
	flags := make([]cli.Flag, 0, fields.NumField())
	for i, o := range declaredOptions() {
		if o.forTools == forTools {
			flags = append(flags, o.flag(fields.Field(i).Addr().Interface()))
		}
	}
	return flags
}

// flag returns the flag that sets the field at a pointer.
func (o option) flag(field any) cli.Flag {
	switch to := field.(type) {
	case *string:
		if len(o.choices) > 0 {
			return choiceFlag(o.name, o.usage, to, o.choices...)
		}
		return textFlag(o.name, o.usage, to, o.aliases...)
	case *[]string:
		if o.name == "tools" {
			return toolsFlag(o.name, o.usage, to)
		}
		return listFlag(o.name, o.usage, to)
	case *bool:
		return switchFlag(o.name, o.usage, to)
	case *int:
		return countFlag(o.name, o.usage, 1, func(n int) { *to = n })
	case **int:
		return countFlag(o.name, o.usage, 0, func(n int) { *to = &n })
	case *float64:
		return amountFlag(o.name, o.usage, to)
	case **float64:
		return numberFlag(o.name, o.usage, to)
	}
	return durationFlag(o.name, o.usage, field.(*protocol.Duration))
}

func criteriaFlags(to *protocol.Criteria) []cli.Flag {
	return []cli.Flag{
		valueFlag("check", "the shell command `CMD` must exit 0; may be repeated", func(command string) error {
			if strings.TrimSpace(command) == "" {
				return errors.New("an empty check would always pass")
			}
			to.Checks = append(to.Checks, protocol.Check{Command: command})
			return nil
		}),
		nonEmpty(textFlag("match", "the checks' joined output must match the regular expression `RE`", &to.Match)),
		durationFlag("check-timeout", "fail a check after `D` (default: 10m)", &to.CheckTimeout),
		listFlag("exclude", "leave files that match `GLOB` out of the change", &to.Exclude),
	}
}

func reportFlags(to *protocol.Reports) []cli.Flag {
	return []cli.Flag{
		nonEmpty(textFlag("patch", "write the change to `FILE`, for git apply", &to.Patch)),
		nonEmpty(textFlag("junit", "write the checks and the verdict to `FILE` as JUnit XML", &to.JUnit)),
		nonEmpty(textFlag("summary", "write a summary to `FILE` as Markdown", &to.Summary)),
	}
}
