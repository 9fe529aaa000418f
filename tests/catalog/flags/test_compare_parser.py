"""The script that compares a table with the real parser."""

import subprocess
import sys

from infx_recipes.catalog.flags.table import encode
from infx_recipes.catalog.make.extract import extract
from support import REPOSITORY, write

ROUTER = """
    from rust_extension import Policy

    class RouterArgs:
        def add_cli_args(parser):
            parser.add_argument("--policy", choices=["near"], default=Policy.NEAR)
            {}
"""


def compared(root, more):
    write(root, {"vllm_router/router_args.py": ROUTER.format(more)})
    (root / "table.json.gz").write_bytes(encode(extract(root, release="9.0.0")))
    command = [sys.executable, REPOSITORY / "scripts/compare_parser.py", root, root / "table.json.gz"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.splitlines()


def test_a_table_that_agrees_passes(tmp_path):
    assert compared(tmp_path, "") == (0, ["table.json.gz: 0 wrong, 0 lenient"])


def test_what_only_running_shows_fails_the_table(tmp_path):
    code, lines = compared(tmp_path, 'parser._actions[-1].choices.append("far")')
    assert (code, lines[0]) == (1, "WRONG: policy also takes ['far']")
