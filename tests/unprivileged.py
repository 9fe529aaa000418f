"""Running infx as someone whom a folder's mode binds, even where the tests run as root."""

import os
import shutil
import subprocess

import pytest

from interruptions import INFX
from support import Run

_AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] if os.geteuid() == 0 else []


def unprivileged(root, *arguments):
    if _AS_A_USER and (not shutil.which("setpriv") or subprocess.call([*_AS_A_USER, "true"])):
        pytest.skip("root ignores file modes, and setpriv cannot drop that here")
    done = subprocess.run(
        [*_AS_A_USER, *INFX, *arguments], cwd=root, capture_output=True, text=True, check=False
    )
    return Run(done.returncode, done.stdout, done.stderr)
