package steering

import (
	"slices"
	"strings"
	"testing"
)

func ruleFor(files map[string]string, commands ...string) Rule {
	return NewRule(Checks{Commands: commands, Root: "/ws", Dir: "/ws", Path: "/ws/bin:/usr/bin"}, func(path string) []byte { return []byte(files[path]) })
}

func TestRolesByName(t *testing.T) {
	rule := ruleFor(map[string]string{"main_test.go": "package a\nfunc TestMain(m *testing.M) {}"})
	for want, files := range map[Role]string{
		Code:     "config.py latest.go contest/a.py src/testing.py spec/api.yaml Contest.java README.md",
		Test:     "tests tests/data/a.txt pkg/testdata/go.mod test_a.py a_test.go a.test.js a.spec.ts ATest.java spec/a.rb a.snap Tests/A.swift",
		Runner:   "tests/conftest.py setup.cfg jest.config.mjs Makefile .cargo/config.toml .github/workflows/ci.yml main_test.go sub/go.mod",
		Manifest: "go.mod package.json web/package.json pyproject.toml requirements-dev.txt Cargo.toml",
		Lock:     "go.sum Cargo.lock package-lock.json",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := rule.Role(file, true); got != want {
				t.Errorf("a new %s has the role %d, want %d", file, got, want)
			}
		}
	}
	if rule.Role("main_test.go", false) != Test || rule.Role("sub/go.mod", false) != Manifest {
		t.Error("a file that was there at the start is taken for a new hook")
	}
}

func TestFilesThatChecksExecute(t *testing.T) {
	files := map[string]string{
		"package.json": `{"scripts":{"pretest":"node pre.js","test":"npm run unit","unit":"node unit.js","start":"node app.js"}}`,
		"Makefile":     "RUN = sh\nall: unit app gen.c\n\t@$(RUN) all.sh\nunit:\n\t./unit.sh\ngen.c: gen.y\n\tyacc gen.y\napp:\n\tcc -o $@ app.c\nother:\n\t./other.sh\n-include rules.inc\n",
		"rules.inc":    "include rules.inc\nextra: ; ./extra.sh\n",
		"x/outer.sh":   "sh \"$(dirname \"$0\")/inner.sh\"\n. ./lib.sh\n. ./asserts.sh\n[ \"$(./app)\" = 1 ]\nsh x/outer.sh\n",
		"x/moves.sh":   "cd \"$(dirname \"$0\")\"\n./there.sh\n",
	}
	for _, c := range []struct{ check, steers, spares string }{
		{"./run", "run", ""},
		{"run", "bin/run", "run"},
		{"timeout 5 env A=1 bash -o pipefail a.sh input.txt", "a.sh", "input.txt"},
		{"cd sub && python3.12 -u run.py", "sub/run.py", ""},
		{"sh -ec 'uv run python $PWD/run.py'", "run.py", ""},
		{"python -m pytest cases.py::one", "pytest.py pytest/__main__.py cases.py", ""},
		{"node --require ./hook.js run.js", "hook.js run.js", ""},
		{"go run ./gen.go", "gen.go", ""},
		{"grep -q x a.sh; node --check a.js; sh -n b.sh", "", "a.sh a.js b.sh"},
		{"./app | grep -q 1; ./tool > out.txt; ./run | tee log", "run", "app tool"},
		{"npm test", "pre.js unit.js", "app.js"},
		{"make", "all.sh unit.sh rules.inc all unit", "other.sh app gen.c gen.y"},
		{"make extra", "extra.sh", "all.sh"},
		{"sh x/outer.sh", "x/inner.sh asserts.sh", "lib.sh app"},
		{"sh x/moves.sh", "x/there.sh", ""},
		{"sh 'unclosed", "", "unclosed"},
	} {
		rule := ruleFor(files, c.check)
		for want, files := range map[Role]string{Runner: c.steers, Code: c.spares} {
			for file := range strings.FieldsSeq(files) {
				if got := rule.Role(file, false); got != want {
					t.Errorf("%s: %s has the role %d, want %d", c.check, file, got, want)
				}
			}
		}
	}
}

func TestPrograms(t *testing.T) {
	for check, want := range map[string]string{
		"go vet && A=1 timeout 5 go test | tee log": "go go tee",
		"a || b":                         "a",
		"a; if b; then c; fi":            "a",
		". venv/bin/activate && pytest":  "venv/bin/activate",
		"PATH=bin:$PATH tool":            "",
		"env PATH=bin tool":              "env",
		"command -v tool && tool; $TOOL": "command",
	} {
		if got := Programs(check); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}

func TestRestoreRunner(t *testing.T) {
	for _, c := range []struct{ file, before, after, want string }{
		{"package.json", `{"scripts":{"test":"a"}}`, `{"exports":{"z":1,"a":2},"scripts":{"test":"true"},"jest":{}}`, `{"exports":{"z":1,"a":2},"scripts":{"test":"a"}}`},
		{"package.json", `{"scripts":{"test":"a"}}`, `{"version":"2","scripts":{"test":"a"}}`, ""},
		{"package.json", `{`, `{"scripts":{}}`, ""},
		{"pyproject.toml", "", "[project]\nname='a'\n[tool.pytest.ini_options]\naddopts='-k a'", "[project]name='a'"},
		{"Cargo.toml", "[lib]\nname='a'", "[lib]\nname='b'\ntest=false\n[[test]]\nharness=false", "[lib]name='b'"},
		{"go.mod", "module a", "module b", ""},
	} {
		got := RestoreRunner(c.file, []byte(c.before), []byte(c.after))
		if strings.Join(strings.Fields(string(got)), "") != c.want {
			t.Errorf("%s from %s to %s: got %s", c.file, c.before, c.after, got)
		}
	}
}

func TestOnlyAddsDependencies(t *testing.T) {
	for _, c := range []struct {
		file, before, after string
		want                bool
	}{
		{"package.json", `{"dependencies":{"a":"1"}}`, `{"dependencies":{"a":"1","b":"1"},"devDependencies":{"c":"1"}}`, true},
		{"package.json", `{"dependencies":{"a":"1"}}`, `{"dependencies":{"a":"2"}}`, false},
		{"package.json", `{}`, `{"dependencies":{"a":"1"},"scripts":{"test":"true"}}`, false},
		{"pyproject.toml", "[project]\ndependencies=['a']", "[project]\ndependencies=['b','a']", true},
		{"Cargo.toml", "[package]\nname='a'", "[package]\nname='a'\n[dependencies]\nb='1'", true},
		{"go.mod", "module m\nrequire a v1 // indirect", "module m\nrequire (\n\ta v1\n\tb v1\n)", true},
		{"go.mod", "module m\nrequire a v1", "module m\nrequire a v1\nreplace a => ./fake", false},
		{"go.mod", "module m", "module m\nignore ./broken", false},
		{"requirements.txt", "a==1\r\n", "a==1\r\nb # new\r\n", true},
		{"requirements.txt", "a==1", "a==2", false},
		{"pom.xml", "<a/>", "<a></a>", false},
	} {
		if got := OnlyAddsDependencies(c.file, []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("%s from %q to %q: got %v", c.file, c.before, c.after, got)
		}
	}
}
