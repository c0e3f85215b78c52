package turn

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

const doctorTimeout = time.Minute

// Doctor tries what a run with these options would depend on.
func (rt *Runtime) Doctor(ctx context.Context, caller protocol.Caller, options protocol.Options) []protocol.Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, doctorTimeout,
		protocol.Errorf(protocol.ExitUnavailable, "there was no answer within %v", doctorTimeout))
	defer cancel()
	settings, err := config.Resolve(rt.Root, caller, options)
	if err != nil {
		return []protocol.Finding{finding("setting", "settings", "", err)}
	}
	var findings []protocol.Finding
	for _, shown := range settings.Shown {
		findings = append(findings, protocol.Finding{
			Topic: "setting", Name: shown.Key, Status: protocol.FindingOK, Detail: shown.Value, Origin: shown.Origin,
		})
	}
	r := &Run{Runtime: rt, Caller: caller, Settings: settings, keys: settings.Keyring(), dir: caller.Dir}
	findings = append(findings, r.takeWarnings("setting")...)
	findings = append(findings, r.examineModels(ctx)...)
	settings.Warnings = r.keys.Warnings
	findings = append(findings, r.takeWarnings("model")...)

	err = r.confine()
	findings = append(findings, finding("sandbox", "level", string(r.policy.Level), err))
	findings = append(findings, r.takeWarnings("sandbox")...)
	if err == nil {
		if r.Tree, err = r.openTree(); err != nil {
			return append(findings, finding("sandbox", "workspace", "", err))
		}
		defer r.Tree.Close()
		findings = append(findings, r.examinePrograms(ctx)...)
		findings = append(findings, r.examineLanguageServers(ctx)...)
		findings = append(findings, r.examineMCPServers(ctx)...)
		findings = append(findings, r.examineWeb(ctx)...)
	}
	return findings
}

// finding is a success with detail, or the failure that err would be to a run.
func finding(topic, name, detail string, err error) protocol.Finding {
	if err == nil {
		return protocol.Finding{Topic: topic, Name: name, Status: protocol.FindingOK, Detail: detail}
	}
	ending := EndingOf(err)
	return protocol.Finding{
		Topic: topic, Name: name, Status: protocol.FindingFailed, Detail: ending.Message, Hint: ending.Hint, ExitCode: ending.ExitCode,
	}
}

func (r *Run) takeWarnings(topic string) (findings []protocol.Finding) {
	for _, warning := range r.Settings.Warnings {
		findings = append(findings, protocol.Finding{Topic: topic, Name: "warning", Status: protocol.FindingWarning, Detail: warning})
	}
	r.Settings.Warnings = nil
	return findings
}

func (r *Run) examineModels(ctx context.Context) (findings []protocol.Finding) {
	seen := map[string]bool{}
	for _, use := range config.Uses() {
		endpoint, err := r.Settings.Endpoint(use)
		if seen[endpoint.Name] {
			continue
		}
		seen[endpoint.Name] = true
		var detail string
		if err == nil {
			err = r.keys.RunCommand(ctx, endpoint)
		}
		if err == nil {
			endpoint, err = r.keys.Authorize(endpoint)
		}
		if err == nil {
			detail, err = r.reach(ctx, endpoint)
		}
		findings = append(findings, finding("model", use.String(), detail, err))
	}
	return findings
}

func (r *Run) reach(ctx context.Context, endpoint config.Endpoint) (string, error) {
	endpoint.Retries = 0
	opened, err := r.models.Open(endpoint)
	if err != nil || endpoint.Script != "" {
		return endpoint.Name + " can be read", err
	}
	started := time.Now()
	request := model.Request{
		Agent: "doctor", System: "Answer in one word.", Messages: []model.Message{{Role: model.RoleUser, Content: "Say OK."}},
	}
	_, err = opened.Complete(ctx, request, unobserved{})
	detail := fmt.Sprintf("%s answered in %v on the %s wire", endpoint.Name, time.Since(started).Round(time.Millisecond), endpoint.Wire)
	if endpoint.Key != "" {
		detail += ", with the key from " + endpoint.KeyOrigin
	}
	return detail, err
}

type unobserved struct{}

func (unobserved) Text(string)                      {}
func (unobserved) Reasoning(string)                 {}
func (unobserved) Retry(int, string, time.Duration) {}

// examinePrograms asks from inside the sandbox, since that is where they must work.
func (r *Run) examinePrograms(ctx context.Context) []protocol.Finding {
	checks := r.Tree.CheckShell()
	defer checks.Close()
	var findings []protocol.Finding
	for _, program := range []struct{ name, script, without string }{
		{"bash", `test -n "$BASH_VERSION" && echo "$BASH_VERSION"`, "commands and checks run by sh"},
		{"git", "git --version", "verify cannot show a diff"},
	} {
		ran, err := checks.Run(ctx, shell.Command{Script: program.script})
		version, _, _ := strings.Cut(ran.Output, "\n")
		found := finding("program", program.name, version, err)
		if err == nil && ran.ExitCode != 0 {
			found.Status, found.Detail = protocol.FindingWarning, "not found, so "+program.without
		}
		findings = append(findings, found)
	}
	return findings
}
