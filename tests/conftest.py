"""Settings for the whole test run."""

import gc

# The command turns the collector off. Tests call it in their own process, where scanning the same
# long-lived trees again and again would take a large part of the run.
gc.set_threshold(100_000, 20, 20)
