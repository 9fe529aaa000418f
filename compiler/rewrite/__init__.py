"""The commands that write a person's project: `init`, `schemas`, `bump`, `migrate` and `check --fix`."""
