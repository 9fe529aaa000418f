"""A stand-in for SGLang, with just enough of it to meet each path of the probe."""

import os

__version__ = "0.5.15"

READ_AT_IMPORT = os.environ.get("SGLANG_READ_AT_IMPORT")
