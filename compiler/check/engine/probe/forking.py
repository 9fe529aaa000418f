"""Doing a piece of work in a forked process, so that nothing of it stays behind."""

from __future__ import annotations

import json
import os
import signal
import tempfile
import traceback
from collections.abc import Callable
from typing import Any


class ChildFailed(Exception):
    """Its text completes a sentence such as "the engine ..."."""


def in_child(work: Callable[[], Any], seconds: int = 0) -> Any:
    """What `work` returns, by way of JSON. With `seconds`, it is stopped after that long."""
    with tempfile.TemporaryFile("w+") as result:
        child = os.fork()
        if child == 0:
            try:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(seconds)
                json.dump(work(), result)
                result.flush()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        result.seek(0)
        text = result.read()
    if status == -signal.SIGALRM:
        raise ChildFailed(f"gave no answer in {seconds} seconds")
    if status < 0:
        raise ChildFailed(f"was ended by a signal ({signal.strsignal(-status)})")
    if status or not text:
        raise ChildFailed(f"ended with status {status} and no answer")
    return json.loads(text)
