#!/usr/bin/env bash
# Usage: run.sh BINARY
# Runs a goal on a copy of the broken project beside this file, and exits with the goal's code.
set -euo pipefail
demo=$(cd "$(dirname "$0")" && pwd)
codepapr=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")

copy=$(mktemp -d)
trap '"$codepapr" -C "$copy" host stop >/dev/null 2>&1; rm -rf "$copy"' EXIT
cp -R "$demo/project/." "$copy"
cd "$copy"
git init -q
git add .

if [[ -n ${CODEPAPR_MODEL:-} ]]; then
	echo "Model: $CODEPAPR_MODEL, from CODEPAPR_MODEL."
else
	export CODEPAPR_MODEL=script/$demo/replies.ndjson
	echo "Model: scripted, since CODEPAPR_MODEL is not set. The tools, checks and store are real."
fi

echo
echo '$ codepapr goal "make the tests pass" --check "go test ./..." --strict'
code=0
"$codepapr" goal "make the tests pass" --check "go test ./..." --strict --format text || code=$?
echo
git --no-pager diff
echo
echo "Exit code: $code"
exit "$code"
