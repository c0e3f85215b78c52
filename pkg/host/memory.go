package host

import (
	"cmp"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/secret"
	"github.com/codepapr/codepapr/pkg/internal/state/memory"
	"github.com/codepapr/codepapr/pkg/internal/work/project"
	"github.com/codepapr/codepapr/protocol"
)

const (
	defaultMemoryHits = 20
	// memoryPage entries fit in a message, however long they are.
	memoryPage = 200
)

// onMemory gives a method the memory book, and adds to its result the warnings of importing a legacy file.
func onMemory[Params any](c *connection, act func(memory.Book, Params) (protocol.MemoryResult, error)) func(Params) (protocol.MemoryResult, error) {
	return onState(c, func(s *project.State, params Params) (protocol.MemoryResult, error) {
		book, warnings := c.memory(s)
		result, err := act(book, params)
		result.Warnings = warnings
		return result, err
	})
}

// memory returns the book, with the warnings of importing a legacy file.
func (c *connection) memory(s *project.State) (memory.Book, []string) {
	book := memory.Book{Store: s.Store.Memory, Secrets: c.masker()}
	return book, book.ImportLegacy(s.Runtime.Root)
}

// masker knows the secrets of the caller's environment.
func (c *connection) masker() *secret.Masker { return secret.New(secret.InEnv(c.caller.Env)...) }

func oneMemory(entry protocol.Memory, err error) (protocol.MemoryResult, error) {
	return protocol.MemoryResult{Entries: []protocol.Memory{entry}}, err
}

func forgetMemory(book memory.Book, params protocol.MemoryParams) (protocol.MemoryResult, error) {
	return oneMemory(book.Forget(params.ID))
}

func trustMemory(book memory.Book, params protocol.MemoryParams) (protocol.MemoryResult, error) {
	return oneMemory(book.Trust(params.ID))
}

func addMemory(book memory.Book, params protocol.MemoryAddParams) (protocol.MemoryResult, error) {
	return oneMemory(book.Add(memory.Note{Text: params.Text, Kind: params.Kind, Untrusted: params.Untrusted}))
}

func listMemories(book memory.Book, params protocol.MemoryListParams) (protocol.MemoryResult, error) {
	entries, err := book.Store.List(params.AfterID, memoryPage+1)
	return protocol.MemoryResult{Entries: entries[:min(len(entries), memoryPage)], HasMore: len(entries) > memoryPage}, err
}

func searchMemories(book memory.Book, params protocol.MemorySearchParams) (protocol.MemoryResult, error) {
	switch {
	case strings.TrimSpace(params.Query) == "":
		return protocol.MemoryResult{}, invalid("the query is empty")
	case params.Limit < 0 || params.Limit > memoryPage:
		return protocol.MemoryResult{}, invalid("the limit must be from 1 to %d", memoryPage)
	}
	entries, err := book.Search(params.Query, cmp.Or(params.Limit, defaultMemoryHits))
	return protocol.MemoryResult{Entries: append([]protocol.Memory{}, entries...)}, err
}

func (c *connection) importMemories(s *project.State, params protocol.MemoryImportParams) (protocol.MemoryImportResult, error) {
	book, warnings := c.memory(s)
	result, err := book.Import(cmp.Or(params.Name, "the file"), params.Data)
	result.Warnings = append(warnings, result.Warnings...)
	return result, err
}
