"""The least that any generator must do: parse each input once and write each output once, with libyaml.

usage: floor.py JOB.pickle OUTPUT_DIR, where the pickle holds the input paths and the output values.
"""

import pickle
import sys
from pathlib import Path

import yaml

inputs, outputs = pickle.loads(Path(sys.argv[1]).read_bytes())
for path in inputs:
    yaml.load(Path(path).read_bytes(), yaml.CSafeLoader)
folder = Path(sys.argv[2])
folder.mkdir()
for number, recipe in enumerate(outputs):
    (folder / f"{number}.yaml").write_text(
        yaml.dump(recipe, Dumper=yaml.CSafeDumper, sort_keys=False), "utf-8"
    )
