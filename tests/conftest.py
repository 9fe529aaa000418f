"""Settings for the whole test run."""

import gc
import os

# The command turns the collector off. Tests call it in their own process, where scanning the same
# long-lived trees again and again would take a large part of the run.
gc.set_threshold(100_000, 20, 20)


def pytest_xdist_auto_num_workers():
    """One more than the cores, because the tests that use Slurm mostly wait."""
    return (os.cpu_count() or 1) + 1
