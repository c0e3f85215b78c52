package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/codepapr/codepapr/cmd/codepapr/internal/display"
	"github.com/codepapr/codepapr/pkg/client"
	"github.com/codepapr/codepapr/protocol"
)

// runOptions are what chat, goal and verify have in common.
type runOptions struct {
	protocol.RunParams
	detach bool
}

func (o *runOptions) flags(p *process) []cli.Flag {
	return slices.Concat(optionFlags(&o.Options), sessionFlags(&o.SessionParams), []cli.Flag{
		switchFlag("detach", `print the session's name and return; see "session wait"`, &o.detach),
		switchFlag("fail-if-busy", "exit 6 instead of queueing", &o.FailIfBusy),
	}, p.commonFlags())
}

// params completes the flags with the defaults that belong to this process.
func (o *runOptions) params(p *process) (params protocol.RunParams, err error) {
	params = o.RunParams
	params.CancelOnDisconnect = !o.detach
	params.SessionParams, err = p.chooseSession(o.SessionParams)
	if params.SessionParams == (protocol.SessionParams{}) {
		params.SessionID, params.NewSession = fmt.Sprintf("cli-%d", os.Getpid()), true
	}
	return params, err
}

// launch is a run that is ready to be started.
type launch struct {
	kind   string
	detach bool
	client client.Options
	start  func(context.Context, *client.Client) (protocol.Started, error)
}

// detachedRecord is all that a run prints under --detach.
type detachedRecord struct {
	Type string `json:"type"`
	protocol.Started
}

func (p *process) run(l launch) error {
	host, err := p.connect(l.client)
	if err != nil {
		return err
	}
	defer host.Close()
	if err := context.Cause(p.stopping); err != nil {
		return err
	}
	// A start that was sent is seen through: only its answer says what to cancel.
	started, err := l.start(p.leaving, host)
	if err != nil {
		return err
	}
	p.limitTime(started.Timeout)
	if l.detach && p.stopping.Err() == nil {
		started.Timeout = 0 // the record only names the run
		return p.printResult(detachedRecord{"detached", started}, func(out display.Stream) { out.Println(started.SessionID) })
	}
	defer context.AfterFunc(p.stopping, func() {
		// Should this fail, the connection is lost, and follow reports that.
		_, _ = host.Cancel(p.leaving, protocol.CancelParams{
			SessionParams: protocol.SessionParams{SessionID: started.SessionID},
			RunID:         started.RunID,
			ExitCode:      asFailure(context.Cause(p.stopping)).ExitCode,
		})
	})()
	return p.follow(host, l.kind, started.RunID)
}

// follow prints a run's events, up to its closing record.
func (p *process) follow(host *client.Client, kind, runID string) error {
	var progress *display.Progress
	if p.format == formatText {
		progress = display.NewProgress(p.progressStream())
		if kind == protocol.KindTurn {
			progress.ExpectAnswer(p.resultStream(), p.wantsText())
		}
		defer progress.Close()
	}
	for {
		event, err := host.Next(p.leaving)
		switch {
		case err != nil:
			return err
		case event.Closes(runID):
			if progress != nil {
				progress.Close()
			}
			return p.conclude(event, progress != nil && progress.Streamed(event))
		case event.RunID != runID || p.stdoutClosed():
		case progress != nil:
			progress.Show(event)
		case p.get == "":
			_ = p.printRow(event, nil) // a failed write cancels the run, whose end is worth waiting for
		default:
			display.Warning(p.progressStream(), event)
		}
	}
}

// conclude prints a closing record, unless its text is on the screen already,
// and returns the outcome that it stands for.
func (p *process) conclude(record protocol.Event, shown bool) error {
	var closing protocol.Closing
	if err := json.Unmarshal(record.JSON, &closing); err != nil {
		return fmt.Errorf("cannot read the closing record: %w", err)
	}
	err := p.printResult(record, func(out display.Stream) {
		if !shown {
			display.Result(out, record)
		}
	})
	if errors.Is(err, errNotRead) {
		err = nil // exit says so
	}
	display.Doubts(p.progressStream(), record)
	if closing.ExitCode != protocol.ExitOK {
		if closing.Message == "" {
			closing.Message = "the run ended as " + closing.Status
		}
		err = &protocol.Error{ExitCode: closing.ExitCode, Message: closing.Message, Hint: closing.Hint}
	}
	if err != nil {
		return runFailure{asFailure(err)}
	}
	return nil
}
