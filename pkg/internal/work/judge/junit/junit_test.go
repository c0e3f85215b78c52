package junit

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		xml string
		// want is nil for a file that is refused.
		want Report
	}{
		"each outcome": {
			`<testsuites><testsuite><testcase classname="c" name="ok"><system-out>x</system-out></testcase><testcase classname="c" name="bad"><failure/></testcase>
			<testcase classname="c" name="broken"><error/></testcase><testcase classname="c" name="todo"><skipped/><failure/></testcase></testsuite></testsuites>`,
			Report{{"c", "ok"}: {Passed: 1}, {"c", "bad"}: {Failed: 1}, {"c", "broken"}: {Failed: 1}, {"c", "todo"}: {Skipped: 1}},
		},
		"one name twice, outside a suite": {
			`<testsuites><testcase name="a"/><testcase name="a"><failure/></testcase></testsuites>`, Report{{"", "a"}: {Passed: 1, Failed: 1}},
		},
		"the root in a name": {`<testsuite><testcase classname="/ws/a" name="/ws/b.js"/></testsuite>`, Report{{"a", "b.js"}: {Passed: 1}}},
		"another encoding": {
			"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>", Report{{"", "café"}: {Passed: 1}},
		},
		"a byte order mark": {"\uFEFF<testsuite><testcase name='a'/></testsuite>", Report{{"", "a"}: {Passed: 1}}},
		"coloured output": {
			"<testsuite><testcase name='&#65;'><failure message='&#27;[1m&#x1B;[0m'>\x1b[31mred\x00</failure></testcase></testsuite>", Report{{"", "A"}: {Failed: 1}},
		},
		"a status that says skipped": {
			`<testsuite><testcase name="a" status="notrun"/><testcase name="b" status="run"/></testsuite>`, Report{{"", "a"}: {Skipped: 1}, {"", "b"}: {Passed: 1}},
		},
		"counts without cases": {`<testsuite tests="9"/>`, Report{}},
		"an empty file":        {xml: ""},
		"other XML":            {xml: `<coverage/>`},
		"a file cut short":     {xml: `<testsuite><testcase name="a"/>`},
	} {
		got := Report{}
		if err := got.Read(strings.NewReader(c.xml), "/ws"); (err != nil) != (c.want == nil) || err == nil && !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestCompare(t *testing.T) {
	a, b, file := Test{"c", "a"}, Test{"c", "b"}, Test{"test", "calc.test.js"}
	passed, failed, skipped := Outcome{Passed: 1}, Outcome{Failed: 1}, Outcome{Skipped: 1}
	for name, c := range map[string]struct {
		before, after Report
		// want lists the fixed, the added and the lost tests.
		want string
	}{
		"a fix and a new test":            {Report{a: failed}, Report{a: passed, b: passed}, "{[c.a] [c.b] []}"},
		"a new skip":                      {Report{a: failed}, Report{a: skipped}, "{[] [] [c.a]}"},
		"a skipped test goes":             {Report{a: skipped}, Report{}, "{[] [] []}"},
		"a skipped test runs":             {Report{a: skipped}, Report{a: passed}, "{[] [c.a] []}"},
		"a new name":                      {Report{a: failed}, Report{b: passed}, "{[] [c.b] [c.a]}"},
		"one of two namesakes goes":       {Report{a: {Passed: 1, Failed: 1}}, Report{a: passed}, "{[] [] [c.a]}"},
		"a file loads":                    {Report{file: failed}, Report{a: passed}, "{[] [c.a] []}"},
		"a file that failed to load goes": {Report{file: failed, a: passed}, Report{a: passed}, "{[] [] [test.calc.test.js]}"},
		"a module loads":                  {Report{{"", "c"}: failed}, Report{a: passed}, "{[] [c.a] []}"},
		"a new name without a class":      {Report{{"", "adds"}: failed}, Report{{"", "idles"}: passed}, "{[] [idles] [adds]}"},
		"no report at the start":          {nil, Report{a: passed}, "{[] [c.a] []}"},
	} {
		if got := fmt.Sprint(Compare(c.before, c.after)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
