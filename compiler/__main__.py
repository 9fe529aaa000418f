"""The `infx` process. `python -m infx_recipes` is the same."""

import gc
import sys


def main() -> None:
    gc.disable()  # a run builds many small objects that live until it ends, so scanning them is wasted
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from .cli import cli

        cli(prog_name="infx")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:  # such as a full disk under redirected output
        sys.stdout = None
        sys.exit(f"infx: {error}")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
