//go:build full

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// endlessModel answers from the request alone, so that it does not matter which
// requests were cut off. It fails the test for a call without exactly one result.
// The worker goes by the last word of the user's latest message:
//
//	talk    answers at once
//	look    reads and searches, at the same time
//	refuse  fails with HTTP 400
//	hang    starts its answer, and never ends it
//
// For any other word it runs a command that leaves processes, then writes and looks.
type endlessModel struct {
	t     *testing.T
	nap   string
	calls atomic.Int64
}

func (m *endlessModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	wish, rounds := m.follow(gjson.GetBytes(body, "messages").Array())
	if wish == "refuse" {
		http.Error(w, `{"error":{"message":"Not today."}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta, finish string) {
		fmt.Fprintf(w, `data: {"choices":[{"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
		_ = http.NewResponseController(w).Flush() // the host may have been killed
	}
	for range 3 {
		send(`{"content":"Some words, 和一些字. "}`, "null")
	}
	if wish == "hang" {
		<-r.Context().Done()
		return
	}
	for i, call := range m.choose(r.Header.Get("X-Codepapr-Role"), wish, rounds) {
		id := fmt.Sprint("call", m.calls.Add(1))
		name, input, _ := strings.Cut(strings.ReplaceAll(call, "$ID", id), " ")
		send(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%q}}]}`, i, id, name, input), "null")
	}
	send("{}", `"stop"`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// follow returns the user's last word, and the number of replies since.
func (m *endlessModel) follow(messages []gjson.Result) (wish string, rounds int) {
	var open []string
	for _, message := range messages {
		role := message.Get("role").Str
		if at := slices.Index(open, message.Get("tool_call_id").Str); role == "tool" && at >= 0 {
			open = slices.Delete(open, at, at+1)
			continue
		}
		if role == "tool" || len(open) > 0 {
			m.t.Errorf("the calls %q are open before %.300s", open, message.Raw)
		}
		for _, id := range message.Get("tool_calls.#.id").Array() {
			open = append(open, id.Str)
		}
		if rounds++; role == "user" {
			text := strings.TrimSpace(message.Get("content").Str)
			wish, rounds = text[strings.LastIndexAny(text, " \n")+1:], 0
		}
	}
	if len(open) > 0 {
		m.t.Errorf("the calls %q have no result", open)
	}
	return wish, rounds
}

// choose returns calls, each a tool's name and its input.
func (m *endlessModel) choose(role, wish string, rounds int) []string {
	look := []string{`read {"path":"notes"}`, `grep {"pattern":"call"}`, `glob {"pattern":"*"}`}
	switch {
	case role == "planner":
		return []string{`plan {"steps":["Write the notes"]}`}
	case role == "verifier":
		return []string{`verdict {"met":true,"reason":"They are written."}`}
	case role == "compactor" || wish == "talk":
		return nil
	case wish == "look" && rounds == 0:
		return look
	case wish == "look":
		return nil
	case rounds == 0:
		return []string{fmt.Sprintf(`bash {"command":"echo $ID >> ran; sleep %s & setsid sleep %[1]s & seq 400"}`, m.nap)}
	case rounds == 1:
		return append([]string{`write {"path":"notes","content":"$ID"}`}, look...)
	}
	return nil
}
