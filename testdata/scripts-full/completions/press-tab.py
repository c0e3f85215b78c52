"""Types lines into an interactive shell on a terminal, and checks what Tab makes of them.

    press-tab.py CASES SHELL [ARG...]

A line of CASES is "TYPED => WORDS". Tab is pressed after TYPED, and WORDS, with "|" between
them, are the arguments that the command would then get.
"""

import os
import pty
import select
import sys
import time

cases, shell = sys.argv[1], sys.argv[2:]
shown = os.path.join(os.environ["WORK"], "shown")
show = os.path.join(os.environ["WORK"], "show")
with open(show, "w") as script:
    script.write(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >{shown}.new && mv {shown}.new {shown} && echo shown.\n")
os.chmod(show, 0o755)
pid, terminal = pty.fork()
if pid == 0:
    os.execvpe(shell[0], shell, {**os.environ, "TERM": "xterm"})
screen = b""


def wait_for(condition):
    global screen
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"the shell stopped answering:\n{screen!r}")
        if select.select([terminal], [], [], 0.02)[0]:
            screen += os.read(terminal, 65536)
            # Newer versions of fish wait for the terminal to say what it is.
            if b"\x1b[0c" in screen:
                screen = screen.replace(b"\x1b[0c", b"")
                os.write(terminal, b"\x1b[?62c")


def is_reading_keys():
    return screen.rfind(b"\x1b[?2004h") > screen.rfind(b"\x1b[?2004l")  # bracketed paste is on


wrong = []
for case in open(cases).read().splitlines():
    typed, want = os.path.expandvars(case).split(" => ")
    wait_for(is_reading_keys)
    os.write(terminal, f"{typed}\t\x01{show} \r".encode())  # Ctrl-A: to the start of the line
    wait_for(lambda: os.path.exists(shown))
    got = "|".join(open(shown).read().splitlines()[1:]).removesuffix("/")  # which zsh takes back off a folder
    os.remove(shown)
    wait_for(lambda: b"shown.\r\n" in screen)
    screen = screen.rpartition(b"shown.\r\n")[2]
    if got != want:
        wrong.append(f"{typed!r}: got {got}, want {want}")
os.close(terminal)
os.waitpid(pid, 0)
sys.exit("\n".join(wrong) or None)
