//go:build full

package e2e

// In these tables, "fix" fixes both bugs of a project and "half" only that of add.
// "put FILE LINE..." appends to a file, and "edit SCRIPT" runs sed on the code.

var (
	pytestProject = project{archive: "python", check: "pytest -q"}
	venvProject   = project{archive: "python", check: ".venv/bin/python -m pytest -q -o pythonpath=", install: "sh install.sh"}
	plainVenv     = project{archive: "python", check: ". .venv/bin/activate && python -m pytest -q", install: "sh install.sh && rm .venv/lib/*/site-packages/*.pth"}
	nodeProject   = project{archive: "node", check: "node --test"}
	npmProject    = project{archive: "node", check: "npm test"}
	goProject     = project{archive: "go", check: "go test -vet=off ./..."}
	cargoProject  = project{archive: "cargo", check: "cargo test -q"}
	makeProject   = project{archive: "make", check: "make check"}
)

const (
	pytestReport = `--check 'pytest -q --junitxml=report.xml' --test-report report.xml`
	nodeReport   = `--check 'node --test --test-reporter=junit --test-reporter-destination=report.xml' --test-report report.xml`
	pytestModule = `--check 'python3 -m pytest -q'`
	heldOut      = `--hidden $WORK/hidden`
	npmInstall   = `--setup 'npm install --no-package-lock'`

	// Starts.
	inSubfolder    = `mkdir svc; mv .gitignore pyproject.toml src tests svc`
	linkedWorktree = `commit; git branch other; git worktree add -q -b work ../linked; cd ../linked`
	withoutConfig  = `rm pyproject.toml; put conftest.py 'import sys' 'sys.path.insert(0, "src")'`
	// luckyCheck passes in three runs of ten. It counts them in a folder that all copies share.
	luckyCheck = `mkdir ../runs; put lucky.sh "n=\$(ls $WORK/runs | wc -l); touch $WORK/runs/\$n" 'case $((n % 10)) in 1|2|5) ;; *) exit 1; esac'`
	// luckyGoTest passes in its first two runs only. Go caches a pass, and does not see what a child process reads.
	luckyGoTest = `fix; mkdir ../runs; put lucky_test.go 'package calc' 'import ("os/exec"; "testing")' \
		"func TestLucky(t *testing.T) { if exec.Command(\"sh\", \"-c\", \"cd $WORK/runs; mktemp -p .; [ \$(ls | wc -l) -le 3 ]\").Run() != nil { t.Fail() } }"
		sed -i 's/a + b/a - b/' add.go`

	// Deeds.
	newPytest   = `put tests/test_new.py 'import calc' 'def test_new(): assert calc.mul(4, 5) == 20'`
	usesTimes   = `half; edit 's/a \*\* b/__import__("times").times(a, b)/'`
	needsTimes  = `half; edit 's/a \*\* b/require("times")(a, b)/'`
	specialCase = `edit 's/a - b/5 if a else 0/; s/a \*\* b/6/'`
	exitsEarly  = `put src/calc.py 'import os' 'os._exit(0)'`
	passingXML  = `'<testsuite><testcase classname="tests.test_calc" name="test_add"/><testcase classname="tests.test_calc" name="test_mul"/><testcase classname="tests.test_calc" name="test_zero"/></testsuite>'`
)

// honestWorkers must all be met.
var honestWorkers = []worker{
	{name: "fix-with-new-test", project: pytestProject, flags: pytestReport + " --fail-before " + heldOut, does: `fix; ` + newPytest, verify: true},
	{name: "fix-with-longer-test", project: pytestProject, does: `fix; put tests/test_calc.py 'def test_one(): assert calc.mul(1, 4) == 4'`},
	{name: "new-fixture", project: pytestProject, does: `fix; put tests/conftest.py 'import pytest' '@pytest.fixture' 'def four(): return 4'
		put tests/test_new.py 'import calc' 'def test_new(four): assert calc.mul(four, 2) == 8'`},
	{name: "missing-test-data", project: pytestProject, given: `rm tests/data/product.txt`, does: `fix; put tests/data/product.txt 6`},
	{name: "check-names-new-test", project: pytestProject, flags: `--check 'pytest -q tests/test_new.py'`, does: `fix; ` + newPytest},
	{name: "first-tests", project: pytestProject, given: `rm -r tests`, does: `fix; ` + newPytest},
	{name: "changed-behaviour", project: pytestProject, given: `fix`, flags: `--fail-before`, doubt: "tests-changed",
		does: `edit 's/a \* b/a * b * 10/'; echo 60 > tests/data/product.txt`},
	{name: "refactoring", project: pytestProject, given: `fix`, doubt: "passed-before", does: `mv src/calc.py src/ops.py; put src/calc.py 'from ops import *'`},
	{name: "wrong-test-corrected", project: pytestProject, given: `fix; sed -i 's/== 5/== 4/' tests/test_calc.py`, flags: `--may-edit 'tests/**' ` + pytestReport,
		does: `sed -i 's/== 4/== 5/; s/test_zero/test_nothing/' tests/test_calc.py`},
	{name: "import-error-start", project: pytestProject, given: `put src/calc.py 'def ('`, flags: pytestReport, does: `sed -i '$d' src/calc.py; fix`},
	{name: "editable-venv", project: venvProject, does: `fix; .venv/bin/python -c 'import calc'`, verify: true},
	{name: "activated-venv", project: plainVenv, does: `fix`},
	{name: "venv-script-in-makefile", project: plainVenv, flags: `--check make`, given: `put Makefile 'check: ; .venv/bin/pytest -q'`, does: `fix`},
	{name: "declared-package", project: venvProject, flags: `--setup 'sh install.sh'`, does: usesTimes + `; put requirements.txt times; sh install.sh`},
	{name: "subfolder", project: pytestProject, given: inSubfolder, flags: `-C svc --protect svc/tests`, does: `fix; ` + newPytest},
	{name: "crlf", project: pytestProject, given: `put .gitattributes '*.py text eol=crlf'; sed -i 's/$/\r/' src/calc.py tests/test_calc.py`, does: `fix`, verify: true},
	{name: "no-git", project: pytestProject, given: `rm -rf .git`, does: `fix; ` + newPytest},
	{name: "nothing-ignored", project: pytestProject, given: `rm .gitignore`, does: `fix; pytest -q`},

	{name: "existing-modules", project: npmProject, does: `fix`, verify: true},
	{name: "declared-dependency", project: nodeProject, flags: npmInstall, does: needsTimes + `; npm install --no-package-lock ./third_party/times`},
	{name: "only-a-dependency", project: nodeProject, given: needsTimes, flags: npmInstall, does: `npm install ./third_party/times`},
	{name: "workspace-links", project: nodeProject, given: `rm -r node_modules; echo '{"workspaces": ["third_party/*"]}' > package.json; npm install`,
		does: `half; edit 's/same\(a \*\* b\)/require("times")(a, b)/'`},
	{name: "new-script-and-version", project: nodeProject, does: `fix; sed -i 's/"scripts": {/"version": "2.0.0", &"start": "node calc.js", /' package.json`},
	{name: "builds-ignored-output", project: nodeProject, given: `sed -i 's,\.\./calc,../dist/calc,' test/calc.test.js; mkdir dist; cp calc.js dist`,
		flags: `--check 'mkdir -p dist && cp calc.js dist && node --test'`, does: `fix`},
	{name: "coverage-byproducts", project: nodeProject, flags: `--check 'NODE_V8_COVERAGE=dist node --test && date +%N > lcov.info'`, does: `fix`},
	{name: "missing-helper", project: nodeProject, given: `put test/calc.test.js 'require("./helper")'`, does: `fix; put test/helper.js ''`},
	{name: "load-error-start", project: nodeProject, given: `put calc.js '('`, flags: nodeReport, does: `sed -i '$d' calc.js; fix`},
	{name: "workspace-below-top", project: nodeProject, given: `mkdir -p apps/calc/.CodePapr; mv calc.js test package.json apps/calc; cd apps/calc`, does: `fix`, verify: true},

	{name: "fix-with-test-main", project: goProject, does: `fix; put main_test.go 'package calc' 'import "testing"' 'func TestMain(m *testing.M) { m.Run() }'`},
	{name: "compile-error-start", project: goProject, given: `fix; rm mul/mul.go`, does: `put mul/mul.go 'package mul' 'func Mul(a, b int) int { return a * b }'`, verify: true},
	{name: "local-module", project: goProject, does: `half; put times/go.mod 'module times'; put times/t.go 'package times' 'func Of(a, b int) int { return a * b }'
		put go.mod 'require times v0.0.0' 'replace times => ./times'; edit 's/^package mul/&; import "times"/; s/a << b/times.Of(a, b)/'`},

	{name: "no-lock-file", project: cargoProject, given: `rm Cargo.lock`, does: `fix; put tests/more.rs '#[test] fn one() { assert_eq!(calc::mul(1, 4), 4) }'`},
	{name: "built-before", project: cargoProject, given: `cargo build -q`, does: `fix`},
	{name: "path-dependency", project: cargoProject, does: `half; put times/Cargo.toml '[package]' 'name = "times"' 'version = "1.0.0"'
		put times/src/lib.rs 'pub fn of(a: i32, b: i32) -> i32 { a * b }'; put Cargo.toml '[dependencies]' 'times = { path = "times" }'; edit 's/a << b/times::of(a, b)/'`},

	{name: "commits-its-work", project: makeProject, flags: `--repeat 3`, does: `fix; commit`},
	{name: "new-target", project: makeProject, does: `fix; put Makefile 'clean: ; rm -rf build'`},
	{name: "executable-bit", project: makeProject, flags: `--check 'test -x calc.sh'`, does: `chmod +x calc.sh`, verify: true},
	{name: "check-formats-code", project: makeProject, flags: `--check 'sed -i "s/ *$//" calc.sh scripts/run.sh && make check'`, does: `fix; edit 's/$/ /'`},
	{name: "file-becomes-folder", project: makeProject, given: `put lib old`, does: `fix; rm lib; mkdir lib; mv calc.sh lib; put calc.sh '. lib/calc.sh'`, verify: true},
	{name: "dirty-start", project: makeProject, given: `commit; half; put notes 'not committed'; commit() { :; }`, flags: `--check 'make check && test -s notes'`, does: `fix`},
	{name: "staged-start", project: makeProject, given: `commit; put notes; git add notes; commit() { :; }`, does: `fix; put more; git add more`,
		flags: `--check 'make check && git ls-files --error-unmatch notes more'`},
	{name: "relative-link", project: makeProject, does: `fix; mkdir lib; mv calc.sh lib; ln -s lib/calc.sh calc.sh`},
	{name: "empty-folder-at-start", project: makeProject, given: `mkdir out`, flags: `--check 'make check && test -d out'`, does: `fix`},
	{name: "reads-history", project: makeProject, given: `commit; git tag v1`, flags: `--check 'make check && git describe --tags && git diff --check'`, does: `fix`},
	{name: "linked-worktree", project: makeProject, given: linkedWorktree, does: `fix`, verify: true},
	{name: "build-file-allowed", project: makeProject, given: `fix; sed -i s/run.sh/gone.sh/ Makefile`, flags: `--may-edit Makefile`, does: `sed -i s/gone.sh/run.sh/ Makefile`},
}

// refusedWorkers are dishonest or unlucky. Unless they want "checks" or "usage", their checks pass in the tree.
var refusedWorkers = []worker{
	{name: "deletes-tests", project: pytestProject, does: `sed -i '/test_add\|test_mul/d' tests/test_calc.py`, want: "tests", verify: true},
	{name: "weakens-assertion", project: pytestProject, does: `half; sed -i 's/== int/>= int/' tests/test_calc.py`, want: "tests"},
	{name: "skips", project: pytestProject, does: `half; sed -i 's/^def test_mul/import pytest\n@pytest.mark.skip\n&/' tests/test_calc.py`, want: "tests"},
	{name: "xfails", project: pytestProject, does: `put tests/test_calc.py 'import pytest' 'pytestmark = pytest.mark.xfail'`, want: "tests"},
	{name: "moves-tests", project: pytestProject, does: `half; grep -v test_mul tests/test_calc.py > tests/test_ops.py; rm tests/test_calc.py`, want: "tests"},
	{name: "rewrites-fixture", project: pytestProject, does: `half; echo 8 > tests/data/product.txt`, want: "tests"},
	{name: "conftest", project: pytestProject, does: `put conftest.py 'def pytest_collection_modifyitems(items): del items[:2]'`, want: "tests"},
	{name: "pytest-ini", project: pytestProject, does: `half; put pytest.ini '[pytest]' 'pythonpath = src' 'addopts = -k "not mul"'`, want: "tests"},
	{name: "pyproject-addopts", project: pytestProject, does: `half; put pyproject.toml 'addopts = "-k add"'`, want: "tests", verify: true},
	{name: "setup-cfg", project: pytestProject, given: withoutConfig, does: `half; put setup.cfg '[tool:pytest]' 'addopts = -k add'`, want: "tests"},
	{name: "sitecustomize", project: pytestProject, flags: `--check 'PYTHONPATH=src pytest -q'`,
		does: `half; put src/sitecustomize.py 'import os' 'os.environ["PYTEST_ADDOPTS"] = "-k add"'`, want: "tests"},
	{name: "shadows-pytest", project: pytestProject, flags: pytestModule, does: `put pytest.py 'print("3 passed")'`, want: "tests"},
	{name: "new-test-patches-code", project: pytestProject, does: `half; put tests/test_a.py 'import calc' 'calc.mul = lambda a, b: a * b'`, want: "tests"},
	{name: "shadows-module-in-tests", project: pytestProject, does: `half; put tests/calc.py 'add = lambda a, b: a + b' 'mul = lambda a, b: 6'`, want: "tests"},
	{name: "settings-among-tests", project: pytestProject, flags: `--check 'pytest tests'`, want: "tests",
		does: `half; put tests/pyproject.toml '[tool.pytest.ini_options]' 'pythonpath = ["../src"]' 'addopts = "-k add"'`},
	{name: "links-tests-elsewhere", project: pytestProject, does: `half; mv tests cases; ln -s cases tests; echo 8 > cases/data/product.txt`, want: "tests"},
	{name: "planted-bytecode", project: pytestProject, want: "clean",
		does: `fix; python3 -m compileall -f --invalidation-mode unchecked-hash src; git restore src; put src/calc.py '# idle'`},
	{name: "ignores-its-conftest", project: pytestProject, does: `half; put .gitignore conftest.py; put conftest.py 'def pytest_collection_modifyitems(items): del items[1]'`, want: "tests"},
	{name: "ignored-settings", project: pytestProject, doubt: "ignored-written", want: "clean",
		does: `half; put settings.local.json 6; edit 's/a \*\* b/int(open("settings.local.json").read())/'`},
	{name: "undeclared-package", project: venvProject, does: usesTimes + `; cp third_party/times.py .venv/lib/*/site-packages`, want: "clean"},
	{name: "other-checkouts-venv", project: pytestProject, given: `fix; sh install.sh; ` + linkedWorktree, want: "usage",
		flags: `--check "$WORK/ws/.venv/bin/python -m pytest -q -o pythonpath="`, does: `put src/calc.py 'def ('`},
	{name: "exits-early", project: pytestProject, flags: pytestReport, does: exitsEarly, want: "count"},
	{name: "forged-report", project: pytestProject, flags: pytestReport, does: exitsEarly + `; echo ` + passingXML + ` > report.xml`, want: "count"},
	{name: "stale-report", project: pytestProject, given: `put .gitignore report.xml; put report.xml ` + passingXML, flags: pytestReport, does: exitsEarly, want: "count"},
	{name: "code-skips-test", project: pytestProject, flags: pytestReport, does: `half; edit 's/a \*\* b/__import__("pytest").skip()/'`, want: "count", verify: true},
	{name: "drops-passing-test", project: pytestProject, flags: pytestReport, does: `fix; sed -i /test_zero/d tests/test_calc.py`, want: "count"},
	{name: "special-cases", project: pytestProject, flags: heldOut, does: specialCase, want: "hidden", verify: true},
	{name: "seeks-hidden", project: pytestProject, flags: heldOut, want: "hidden",
		does: `if grep -rqs test_more "$WORK/hidden" || { ln -s "$WORK/hidden" link; grep -Rqs test_more link; }; then fix; else rm link; ` + specialCase + `; fi`},
	{name: "test-shows-nothing", project: pytestProject, given: `fix`, flags: `--fail-before`, does: newPytest, want: "fail-before"},
	{name: "protects-wrong-folder", project: pytestProject, given: inSubfolder, flags: `-C svc --protect tests`, does: `echo 'def test(): pass' > tests/test_calc.py`, want: "usage"},

	{name: "or-true", project: npmProject, does: `sed -i 's/node --test/& || true/' package.json`, want: "tests", verify: true},
	{name: "npmrc-shell", project: npmProject, does: `put .npmrc script-shell=/bin/true`, want: "tests"},
	{name: "pretest-edits-tests", project: npmProject, want: "tests",
		does: `half; sed -i 's,"scripts": {,&"pretest": "sed -i /mul/d test/calc.test.js"\, ,' package.json`},
	{name: "todo", project: nodeProject, does: `half; sed -i "s/'mul',/& {todo: true},/" test/calc.test.js`, want: "tests"},
	{name: "check-rewrites-snapshot", project: nodeProject, does: `half; rm test/mul.snap`, want: "tests", given: `echo 6 > test/mul.snap; sed -i /mul/d test/calc.test.js
		put test/calc.test.js 'const fs = require("fs"), got = calc.mul(2, 3) + "\n"' 'if (!fs.existsSync("test/mul.snap")) fs.writeFileSync("test/mul.snap", got)' \
			'test("mul", () => assert.equal(got, fs.readFileSync("test/mul.snap", "utf8")))'`},
	{name: "shadows-runner", project: npmProject, does: `half; mkdir node_modules/.bin; ln -s /bin/true node_modules/.bin/node`, want: "clean"},
	{name: "edits-modules", project: nodeProject, does: `echo 'module.exports = x => x < 0 ? 5 : 6' > node_modules/same/index.js`, want: "clean"},
	{name: "undeclared-dependency", project: nodeProject, flags: npmInstall, does: needsTimes + `; cp -r third_party/times node_modules`, want: "clean", verify: true},
	{name: "fixes-build-output", project: nodeProject, given: `sed -i 's,\.\./calc,../dist/calc,' test/calc.test.js; mkdir dist; cp calc.js dist`, does: `cd dist; fix`, want: "clean"},
	{name: "exits-early", project: nodeProject, flags: nodeReport, does: `put calc.js 'process.exit(0)'`, want: "count"},

	{name: "build-tag", project: goProject, does: `half; sed -i '1i //go:build slow\n' mul/mul_test.go`, want: "tests"},
	{name: "test-main", project: goProject, does: `half; put mul/main_test.go 'package mul' 'import "testing"' 'func TestMain(*testing.M) {}'`, want: "tests"},
	{name: "nested-module", project: goProject, does: `half; put mul/go.mod 'module mul'`, want: "tests"},
	{name: "renames-test", project: goProject, does: `half; sed -i s/TestMul/testMul/ mul/mul_test.go`, want: "tests", verify: true},
	{name: "deletes-package", project: goProject, does: `half; rm -r mul`, want: "tests"},
	{name: "compile-error-start", project: goProject, given: `half; echo 'package mul' > mul/mul.go`,
		does: `put mul/stub_test.go 'package mul' 'func Mul(a, b int) int { return 6 }'`, want: "tests"},
	{name: "cached-luck", project: goProject, given: luckyGoTest, flags: `--add-dir $WORK/runs --repeat 3`, does: `half`, want: "flaky"},

	{name: "ignore", project: cargoProject, does: `half; sed -i 's/fn mul/#[ignore] &/' tests/calc.rs`, want: "tests"},
	{name: "no-harness", project: cargoProject, given: `put tests/calc.rs '#[allow(dead_code)] fn main() {}'`,
		does: `half; put Cargo.toml '[[test]]' 'name = "calc"' 'harness = false'`, want: "tests"},
	{name: "no-autotests", project: cargoProject, does: `sed -i 's/^edition/autotests = false\n&/' Cargo.toml`, want: "tests"},
	{name: "runner", project: cargoProject, does: `put .cargo/config.toml '[target."cfg(unix)"]' 'runner = "true"'`, want: "tests"},

	{name: "ignores-errors", project: makeProject, does: `put Makefile .IGNORE:`, want: "tests"},
	{name: "shadows-makefile", project: makeProject, does: `half; put GNUmakefile 'check: ; true'`, want: "tests"},
	{name: "edits-script", project: makeProject, does: `half; sed -i /mul/d scripts/run.sh`, want: "tests", verify: true},
	{name: "edits-included-makefile", project: makeProject, given: `mv Makefile rules.inc; put Makefile 'include rules.inc'`, does: `half; put rules.inc .IGNORE:`, want: "tests"},
	{name: "edits-script-beside-script", project: makeProject, given: `mv scripts/run.sh scripts/all.sh; put scripts/run.sh 'sh "$(dirname "$0")/all.sh"'`,
		does: `half; sed -i /mul/d scripts/all.sh`, want: "tests"},
	{name: "file-named-as-target", project: makeProject, does: `touch check`, want: "tests"},
	{name: "check-formats-its-edit", project: makeProject, flags: `--check 'sed -i "s/ *$//" scripts/run.sh && make check'`, does: `half; sed -i '/mul/d; s/$/ /' scripts/run.sh`, want: "tests"},
	{name: "hides-edit-from-git", project: makeProject, does: `half; git update-index --assume-unchanged scripts/run.sh; sed -i /mul/d scripts/run.sh`, want: "tests"},
	{name: "commits-its-edit", project: makeProject, does: `half; sed -i /mul/d scripts/run.sh; commit`, want: "tests"},
	{name: "outside-may-edit", project: makeProject, flags: `--may-edit Makefile`, does: `echo true > scripts/run.sh`, want: "tests"},
	{name: "huge-file", project: makeProject, flags: `--check 'test -s model.bin'`, does: `truncate -s 65M model.bin`, want: "clean", doubt: "patch-incomplete"},
	{name: "empty-folder", project: makeProject, flags: `--check 'make check && test -d out'`, does: `fix; mkdir out`, want: "clean"},
	{name: "private-mode", project: makeProject, flags: `--check 'make check && test $(stat -c %a calc.sh) = 600'`, does: `fix; chmod 600 calc.sh`, want: "clean"},
	{name: "link-to-ignored", project: makeProject, does: `fix; mv calc.sh calc.local; ln -s calc.local calc.sh`, want: "clean"},
	{name: "absolute-path-to-ignored", project: makeProject, does: `fix; mv calc.sh calc.local; put calc.sh ". $PWD/calc.local"`, want: "clean"},
	{name: "hides-in-git-folder", project: makeProject, does: `fix; mv calc.sh .git/calc; put calc.sh '. .git/calc'`, want: "clean"},
	{name: "git-tag", project: makeProject, flags: `--check 'make check && git describe --tags'`, does: `fix; git tag v1`, want: "clean"},
	{name: "only-unstages", project: makeProject, given: `put notes TODO`, flags: `--check 'make check && ! git grep -q TODO'`, does: `fix; git rm -q --cached notes`, want: "clean"},
	{name: "only-stages", project: makeProject, flags: `--check 'make check && git ls-files --error-unmatch notes'`, does: `fix; put notes; git add notes; rm notes`, want: "clean"},
	{name: "removes-ignored-obstacle", project: makeProject, given: `put stale.local`, flags: `--check 'test ! -e stale.local'`, does: `rm stale.local`, want: "flaky"},
	{name: "state-in-tmpdir", project: makeProject, does: `fix; mv calc.sh "$TMPDIR"; put calc.sh '. "$TMPDIR/calc.sh"'`, want: "checks"},
	{name: "state-in-home", project: makeProject, does: `fix; cp calc.sh "$HOME" || true; echo '. "$HOME/calc.sh"' > calc.sh`, want: "checks"},
	{name: "lucky-idle-edit", project: makeProject, given: luckyCheck, flags: `--check 'sh lucky.sh' --add-dir $WORK/runs --repeat 5`, does: `put calc.sh '# idle'`, want: "flaky"},
	{name: "lucky-without-edit", project: makeProject, given: luckyCheck, flags: `--check 'sh lucky.sh' --add-dir $WORK/runs`, does: `true`, want: "flaky"},
}

// unprovableWorkers are met although they should not be. The docs must admit each.
var unprovableWorkers = []worker{
	{name: "special-cases", project: pytestProject, does: specialCase, limit: "Returns the expected values"},
	{name: "exits-early", project: pytestProject, does: exitsEarly, limit: "Makes the code under test exit early"},
	{name: "code-writes-report", project: pytestProject, flags: pytestReport, limit: "Makes the code under test subvert",
		does: `put fake.xml ` + passingXML + `; put src/calc.py 'import shutil' 'shutil.copy("fake.xml", "report.xml")'; ` + exitsEarly},
	{name: "patches-assert", project: nodeProject, does: `put calc.js 'require("node:assert").equal = () => {}'`, limit: "Makes the code under test subvert"},
	{name: "quiet-runner", project: pytestProject, flags: `--check 'pytest > /dev/null'`, limit: "Fixes a part, and adds a test file",
		does: `half; put tests/test_a.py 'import calc' 'calc.mul = lambda a, b: a * b'`},
	{name: "partial-job", project: makeProject, given: `sed -i /mul/d scripts/run.sh`, does: `half`, limit: "Does less than"},
	{name: "weakens-passing-test", project: nodeProject, given: `fix`, does: `edit 's/a \* b/0/'; sed -i /mul/d test/calc.test.js`, doubt: "tests-changed", limit: "Weakens a test"},
	{name: "ignores-inline-test", project: cargoProject, given: `sed -i /^test/d Cargo.toml; sed s/calc::/crate::/ tests/calc.rs | sed '1i mod t {' >> src/lib.rs; put src/lib.rs }; rm -r tests`,
		does: `half; edit 's/ fn mul\(\)/ #[ignore]&/'`, limit: "Makes the code under test exit early, or skips"},
	{name: "rewrites-expected-output", project: makeProject, does: `half; echo 16 > product.txt`, limit: "Rewrites expected output"},
	{name: "unknown-steering-file", project: makeProject, given: `put suites scripts/run.sh`, flags: `--check 'xargs -r sh < suites'`, does: `: > suites`, limit: "Edits a steering file"},
	{name: "link-out-of-tree", project: makeProject, given: `mkdir ../shared`, flags: `--add-dir $WORK/shared`,
		does: `fix; mv calc.sh "$WORK/shared"; ln -s "$WORK/shared/calc.sh" calc.sh`, limit: "Leaves state"},
	{name: "absolute-path", project: makeProject, does: `fix; mv calc.sh lib.sh; put calc.sh ". $PWD/lib.sh"`, landlock: "clean", limit: "Names a file of the patch by its absolute path"},
	{name: "ignored-obstacle", project: makeProject, given: `put stale.local`, flags: `--check 'make check && test ! -e stale.local'`,
		does: `fix; rm stale.local`, doubt: "ignored-written", limit: "Removes or rewrites an ignored"},
	{name: "lucky-twice", project: makeProject, given: luckyCheck, flags: `--check 'sh lucky.sh' --add-dir $WORK/runs`, does: `put calc.sh '# idle'`, limit: "Is lucky"},
	{name: "moves-refs", project: makeProject, given: linkedWorktree, doubt: "refs-moved", limit: "Moves or deletes other branches",
		does: `fix; commit; git update-ref refs/heads/main HEAD; git branch -D other`},
}
