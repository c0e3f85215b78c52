#!/usr/bin/env bash
# Usage: write.sh BINARY NAME
# Has a released codepapr fill a workspace, and stores it in the folder NAME beside this file:
#
#   workspace.tar.gz   the workspace, with its .CodePapr folder
#   printed.txtar      what that release prints of it, under the arguments of each call
#
# TestStoredWorkspaces opens every such folder. Never write a folder again once it is committed.
set -euo pipefail
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
out=$(cd "$(dirname "$0")" && pwd)/$2

# A goal records the folder that it runs in, so the test unpacks the workspace at this same path.
base=/tmp/codepapr-release
mkdir "$out" "$base"
trap 'codepapr host stop >/dev/null; rm -rf "$base"' EXIT
mkdir "$base/ws" "$base/home"
cd "$base/ws"

codepapr() { env -i PATH=/usr/bin:/bin HOME="$base/home" CODEPAPR_MODEL="script/$base/replies" "$binary" "$@"; }

# run CODE ARG... expects this exit code from a call, whose model gives the replies on stdin.
run() {
	local code=0
	cat >"$base/replies"
	codepapr "${@:2}" </dev/null >"$base/output" 2>&1 || code=$?
	((code == $1)) || { cat "$base/output" && echo "${*:2}: exit code $code, want $1" && exit 1; } >&2
}

git init -q --template= --initial-branch=main
mkdir tests
echo 'Buy milk. 牛乳を買う。' >notes.txt
echo 'echo helo' >greet.sh
echo 'obsolete' >old.txt
echo 'echo 41' >answer.sh
echo "test \"\$(sh answer.sh)\" = 42" >tests/answer.sh
base64 -d >dot.png <<<iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC

codepapr memory add 'Releases are tagged on Thursdays.' >/dev/null

run 0 chat -s notes 'What do my notes say?' <<'END'
{"reasoning":"They are in notes.txt.","calls":[{"name":"read","input":{"path":"notes.txt"}}],"usage":{"inputTokens":100,"outputTokens":7}}
{"text":"They say to buy milk."}
END
run 0 chat -s notes 'Remember that.' <<'END'
{"calls":[{"name":"memory","input":{"action":"write","text":"The notes are about milk."}}]}
{"text":"I will."}
END

run 0 chat -s image 'What colour is this?' --image dot.png <<'END'
{"calls":[{"name":"read","input":{"path":"dot.png"}}]}
{"text":"Red."}
END

run 0 chat -s compacted 'Count to 600.' <<'END'
{"calls":[{"name":"bash","input":{"command":"seq 600"}}]}
{"text":"It is counted."}
END
run 0 compact -s compacted <<'END'
{"role":"compactor","text":"The count reached six hundred."}
END
run 0 chat -s compacted 'Thank you.' <<'END'
{"text":"You are welcome."}
END

run 0 goal -s met 'Fix the greeting.' --check 'sh greet.sh | grep hello' <<'END'
{"role":"planner","calls":[{"name":"plan","input":{"steps":["Fix the spelling"]}}]}
{"calls":[{"name":"bash","input":{"command":"echo 'echo hello' > greet.sh; chmod +x greet.sh; rm old.txt; echo new > new.txt"}}]}
{"text":"Fixed."}
{"role":"verifier","calls":[{"name":"verdict","input":{"met":true,"reason":"It says hello."}}]}
END

# The host is killed in the second iteration, in a command that has emptied the protected test.
cat >"$base/replies" <<'END'
{"role":"planner","calls":[{"name":"plan","input":{"steps":["Add one to the answer"]}}]}
{"calls":[{"name":"write","input":{"path":"draft.txt","content":"first try\n"}}]}
{"text":"Done, I think."}
{"calls":[{"name":"bash","input":{"command":": > tests/answer.sh; sleep 300"}}]}
END
codepapr goal -s unfinished 'Answer 42.' --check 'sh tests/answer.sh' --protect tests </dev/null >goal.log 2>&1 &
while [[ -s tests/answer.sh ]]; do
	kill -0 $! && sleep 0.1
done
kill -KILL "$(codepapr host status --get pid)"
wait $! || (($? == 5))

record() {
	echo "-- $* --"
	codepapr "$@"
}
{
	record session list
	record memory export
	record events
	for session in notes image compacted met unfinished; do
		record session show $session
		record surface list -s $session
		# The first message is the system prompt, which is not stored.
		record surface request -s $session --get 'messages.#(role!="system")#'
	done
	record session diff met
	record session diff unfinished
} >"$out/printed.txtar"

codepapr host stop >/dev/null
tar -czf "$out/workspace.tar.gz" --owner=0 --group=0 --numeric-owner .
