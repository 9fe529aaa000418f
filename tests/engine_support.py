"""What the tests of `--engine` share: a stand-in for SGLang, and folders of model configs."""

import json
import shlex
import sys

from support import REPOSITORY, write

_STAND_IN = REPOSITORY / "tests" / "check" / "engine" / "stand_in"

STAND_IN = shlex.join(["env", f"PYTHONPATH={_STAND_IN}", sys.executable, "-S"])
"""A command for `--engine`."""


def models_folder(root, configs=None):
    """A folder for `--models`, with these configs by the models' names."""
    configs = {"acme/Demo": {}} if configs is None else configs
    return write(root, {f"{name}/config.json": json.dumps(config) for name, config in configs.items()})
