package host

import (
	"cmp"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/state/memory"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

const (
	defaultMemoryHits = 20
	// memoryPage entries fit in a message, however long they are.
	memoryPage = 200
)

// memory returns the ledger, with the warnings of importing a legacy file.
func (c *connection) memory() (memory.Ledger, []string, error) {
	s, err := c.host.currentState()
	if err != nil {
		return memory.Ledger{}, nil, err
	}
	ledger := memory.Ledger{Store: s.store, Secrets: shell.Secrets{}.Values(c.caller.Env)}
	return ledger, ledger.ImportLegacy(s.runtime.Root), nil
}

func onMemory[Params any](c *connection, act func(memory.Ledger, Params) (protocol.MemoryResult, error)) func(Params) (protocol.MemoryResult, error) {
	return func(params Params) (protocol.MemoryResult, error) {
		ledger, warnings, err := c.memory()
		if err != nil {
			return protocol.MemoryResult{}, err
		}
		result, err := act(ledger, params)
		result.Warnings = warnings
		return result, err
	}
}

func oneMemory(entry protocol.Memory, err error) (protocol.MemoryResult, error) {
	return protocol.MemoryResult{Entries: []protocol.Memory{entry}}, err
}

func forgetMemory(ledger memory.Ledger, params protocol.MemoryParams) (protocol.MemoryResult, error) {
	return oneMemory(ledger.Forget(params.ID))
}

func trustMemory(ledger memory.Ledger, params protocol.MemoryParams) (protocol.MemoryResult, error) {
	return oneMemory(ledger.Trust(params.ID))
}

func addMemory(ledger memory.Ledger, params protocol.MemoryAddParams) (protocol.MemoryResult, error) {
	return oneMemory(ledger.Add(memory.Note{Text: params.Text, Kind: params.Kind, Untrusted: params.Untrusted}))
}

func listMemories(ledger memory.Ledger, params protocol.MemoryListParams) (protocol.MemoryResult, error) {
	entries, err := ledger.Store.Memories(params.AfterID, memoryPage+1)
	return protocol.MemoryResult{Entries: entries[:min(len(entries), memoryPage)], HasMore: len(entries) > memoryPage}, err
}

func searchMemories(ledger memory.Ledger, params protocol.MemorySearchParams) (protocol.MemoryResult, error) {
	switch {
	case strings.TrimSpace(params.Query) == "":
		return protocol.MemoryResult{}, invalid("the query is empty")
	case params.Limit < 0 || params.Limit > memoryPage:
		return protocol.MemoryResult{}, invalid("the limit must be from 1 to %d", memoryPage)
	}
	entries, err := ledger.Search(params.Query, cmp.Or(params.Limit, defaultMemoryHits))
	return protocol.MemoryResult{Entries: append([]protocol.Memory{}, entries...)}, err
}

func (c *connection) importMemories(params protocol.MemoryImportParams) (protocol.MemoryImportResult, error) {
	ledger, warnings, err := c.memory()
	if err != nil {
		return protocol.MemoryImportResult{}, err
	}
	result, err := ledger.Import(cmp.Or(params.Name, "the file"), params.Data)
	result.Warnings = append(warnings, result.Warnings...)
	return result, err
}
