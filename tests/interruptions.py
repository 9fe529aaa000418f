"""Running infx as a process, and killing it at a chosen write."""

import signal
import subprocess
import sys

INFX = [sys.executable, "-m", "infx_recipes"]

# Sends itself a signal just before its n-th change to the file system.
STRUCK = """
import os, sys
from infx_recipes.__main__ import main
left, signal = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def strike(event, arguments):
    global left
    creates = event == "open" and isinstance(arguments[2], int) and arguments[2] & os.O_CREAT
    if creates or event in ("os.rename", "os.link", "os.remove"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal)
sys.addaudithook(strike)
main()
"""


def struck(root, step, *arguments, by=signal.SIGKILL):
    command = [sys.executable, "-B", "-c", STRUCK, str(step), str(int(by)), *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, check=False)


def leftovers(root):
    return [path.name for path in root.rglob(".*infx-*")]
