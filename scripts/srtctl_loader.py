"""Put every job of a folder of plain recipes through srtctl's own loader. Run it with srtctl's Python."""

import re
import sys
from pathlib import Path

import yaml
from srtctl.core.config import validate_config_file
from srtctl.core.sweep import generate_sweep_configs

for name in Path(sys.argv[1]).read_text("utf-8").splitlines():
    text = Path(name).read_text("utf-8")
    if re.search(r"^sweep:", text, re.MULTILINE):  # in v1.0.68, validate_config_file refuses a sweep
        generate_sweep_configs(yaml.safe_load(text))
    elif errors := validate_config_file(name):
        sys.exit("\n".join(errors))
