package model

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
)

func TestEnvelopesChangeNoReply(t *testing.T) {
	proptest.Seed(t)
	shape := rapid.SampledFrom([]string{
		`{"choices":[{"delta":{"content":%s}}]}`,
		` {"id":"x", "choices": [ {"delta": {"role":"assistant", "content": %s, "refusal":null}, "finish_reason":null} ], "usage":{"prompt_tokens":3}}`,
		`{"choices":[{"delta":{"content":%s,"reasoning_content":"hm"}}]}`,
		`{"choices":[{"delta":{"content":%s},"message":{"content":"twice"}}]}`,
		`{"choices":[{"delta":{"reasoning":%s}}]}`,
		`{"choices":[{"delta":{"content":%s,"tool_calls":[{"index":0,"function":{"name":"f","arguments":" "}}]}}]}`,
		`{"choices":[{"delta":{"content":%s},"finish_reason":"length"}]}`,
	})
	value := rapid.SampledFrom([]string{`"a"`, `""`, `"\"\n\u00e9"`, `"x" `, `null`, `7`, `"a","refusal":"no"`, `"open`, `"\x"`, ``})
	var opened int
	rapid.Check(t, func(t *rapid.T) {
		quick, plain := &chatDecoder{observer: &watcher{}}, &chatDecoder{observer: &watcher{}}
		for _, shape := range rapid.SliceOfN(shape, 1, 4).Draw(t, "shapes") {
			for _, value := range rapid.SliceOfN(value, 1, 6).Draw(t, "values") {
				chunk := fmt.Sprintf(shape, value)
				if _, ok := quick.envelope.open(chunk); ok {
					opened++
				}
				plain.envelope = envelope{}
				got, gotErr := quick.feed(chunk)
				want, wantErr := plain.feed(chunk)
				gotReply, _ := quick.reply()
				wantReply, _ := plain.reply()
				if got != want || !errors.Is(gotErr, wantErr) || !reflect.DeepEqual(gotReply, wantReply) || !reflect.DeepEqual(quick.observer, plain.observer) {
					t.Fatalf("%s gives %v, %v and %+v, want %v, %v and %+v", chunk, got, gotErr, gotReply, want, wantErr, wantReply)
				}
			}
		}
	})
	if opened == 0 {
		t.Error("no envelope was ever used")
	}
}
