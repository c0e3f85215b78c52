//go:build full

package e2e

import (
	"os"
	"os/exec"
	"testing"
)

// ownerScript runs as root in a folder of its own, which holds the user's workspace. $1 is the binary.
const ownerScript = `
set -eux
chmod 755 . && cp "$1" codepapr && mkdir ws home root-home && echo secret > victim && chown 65534:65534 ws home
top=$PWD && cd ws
root() { HOME=$top/root-home "$top/codepapr" "$@"; }
as_user() { HOME=$top/home setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
user() { as_user "$top/codepapr" "$@"; }
all_the_users() { test -z "$(find . ! -user 65534 | tee /dev/stderr)"; }
trap 'root host stop; user host stop' EXIT
as_user git init -q
cat > ../replies <<END
{"calls":[{"name":"write","input":{"path":"new/file","content":"x"}},{"name":"bash","input":{"command":"seq 100000"}}]}
{"text":"Done."}
END
chmod 644 ../replies

# Root's host is still there, with its database open, when the user calls. And the other way round.
root goal work --model script/$top/replies --no-plan --no-verifier --check 'test -f new/file' --patch out/patch -s first
ls .CodePapr/project.sqlite-wal .CodePapr/spill/output-* .CodePapr/snapshots/*
all_the_users
user session undo first
test ! -e new/file
user verify --check true --summary out/patch
root session list

# A killed one.
root chat --model script/$top/replies work
kill -9 "$(root host status --get pid)"
all_the_users
user verify --check true
user host stop

# State that an earlier release left to root is named, and root's next call repairs it.
chown -R 0:0 .CodePapr
echo > .CodePapr/AGENTS.md
user session list 2>&1 | grep 'it belongs to root'
root session list
test "$(find . ! -user 65534)" = ./.CodePapr/AGENTS.md
user session list
user host stop

# Neither kind of link gets a file of root's for the user.
for link in 'ln -s' ln; do
	$link "$top/victim" .CodePapr/spill/planted
	root session list 2>&1 | grep 'planted is a .*link'
	rm .CodePapr/spill/planted
	test "$(stat -c %u "$top/victim")" = 0
done
`

func rootInAUsersWorkspace(t *testing.T, binary string) {
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "codepapr-owner-") // the folders above t.TempDir may be closed to the user
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := exec.Command("sh", "-c", ownerScript, "sh", binary)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin:/usr/local/bin"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
