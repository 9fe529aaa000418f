"""Taking one worker through the engine's stages, and telling its refusal from the probe's own fault."""

from __future__ import annotations

import argparse
import dis
import linecache
import re
import sysconfig
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any, NoReturn, Protocol

from .protocol import Answer, Outcome, Question, Stage
from .stand_ins import is_stand_in

_LONGEST_TEXT = 2000
_SOMETHING_MISSING = re.compile(
    r"""pip\ install | (not|be|please)\ install | No\ module\ named | failed\ to\ be\ inspected | ImportError
    | (package|library|plugin|module)\b[^.]*\b(not\ (available|found)|missing|unavailable)
    | No\ such\ file | (file|path|directory)\b.*\b(not\ exist|not\ found)
    | not\ an?\ (existing\ )?(file|directory)
    | Invalid\ repository\ ID | environment\ variable\b.*\bnot\ set | the\ probe\ """,
    re.VERBOSE | re.IGNORECASE,
)
"""An engine refuses as firmly what only this machine lacks: a package, a file, or a launcher's variable."""
_UNKNOWN_MODEL = re.compile(
    "not supported for now|no SGLang implementation|find model module|not recognize|trust.remote.code"
)
"""An engine that does not know a model might have loaded it by the checkpoint's own code."""
_CRASHES = (TypeError, ValueError, ZeroDivisionError)
"""What a bad value causes in code that did not expect it."""


class Driver(Protocol):
    """How the probe runs one engine."""

    @property
    def package(self) -> ModuleType: ...

    def resolve(self, question: Question) -> Any:
        """Parse and check the arguments, and return the engine's settings."""

    def build(self, settings: Any, /) -> None:
        """Build the first rank's model."""


class ParserRefusal(SystemExit):
    """Raised where argparse would print its usage and exit."""


def _refuse(_: argparse.ArgumentParser, message: str) -> NoReturn:
    raise ParserRefusal(message)


def judge(driver: Driver, question: Question, *, had_code: bool) -> Answer:
    """`had_code` says that the model's config named code of its own, which the engine did not get."""
    argparse.ArgumentParser.error = _refuse  # type: ignore[method-assign, assignment]
    engine_folder = Path(str(driver.package.__file__)).parent

    def answer(outcome: Outcome, stage: Stage, text: str = "", site: str = "") -> Answer:
        version = str(getattr(driver.package, "__version__", ""))
        return Answer(outcome=outcome, stage=stage, text=text[:_LONGEST_TEXT], site=site, version=version)

    stage: Stage = "resolve"
    try:
        settings = driver.resolve(question)
        if not question["has_configs"]:
            return answer("not-judged", "parse")
        stage = "build"
        driver.build(settings)
    except (Exception, SystemExit) as raised:
        error = _unwrapped(raised)
        lacks_something = _lacks_something(error) or (had_code and _UNKNOWN_MODEL.search(str(error)))
        if isinstance(error, ParserRefusal) and not _lacks_something(error):
            return answer("refused", "parse", str(error))
        if not question["has_configs"]:
            return answer("not-judged", "parse")
        site = "" if lacks_something else _refusing_line(error, engine_folder, stage)
        if site:
            return answer("refused", stage, _words(error), site)
        return answer("accepted" if stage == "build" else "not-judged", stage, described(error))
    return answer("accepted", stage)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_LONGEST_TEXT]


def _is_pydantic(error: BaseException) -> bool:
    return type(error).__name__ == "ValidationError" and hasattr(error, "errors")


def _complaints(error: Any) -> list[dict[str, Any]]:
    return list(error.errors()) if _is_pydantic(error) else []


def _unwrapped(error: BaseException) -> BaseException:
    """What a validator raised, if pydantic has wrapped it."""
    for complaint in _complaints(error):
        if isinstance(inner := complaint.get("ctx", {}).get("error"), Exception):
            return _unwrapped(inner)
    return error


def _with_causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _lacks_something(error: BaseException) -> bool:
    return any(
        isinstance(cause, (ImportError, OSError, MemoryError)) or _SOMETHING_MISSING.search(str(cause))
        for cause in _with_causes(error)
    )


def _refusing_line(error: BaseException, engine_folder: Path, stage: Stage) -> str:
    """The line of the engine that refused, or that a value made crash. Empty if the fault lies elsewhere."""
    while error.__cause__:
        error = _unwrapped(error.__cause__)
    last = _last_step(error)
    if last is None or not Path(last.tb_frame.f_code.co_filename).is_relative_to(engine_folder):
        return ""
    frame = last.tb_frame
    if any(map(is_stand_in, frame.f_locals.values())) or "StandIn" in str(error):
        return ""
    is_deliberate = dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS" or _is_pydantic(error)
    # While building, a crash is more likely the meta device's doing.
    if not is_deliberate and not (stage == "resolve" and isinstance(error, _CRASHES)):
        return ""
    return f"{Path(frame.f_code.co_filename).relative_to(engine_folder)}:{last.tb_lineno}"


def _last_step(error: BaseException) -> TracebackType | None:
    """The innermost call, leaving out the standard library's and pydantic's, which only convert values."""
    last, step = None, error.__traceback__
    while step:
        file = step.tb_frame.f_code.co_filename
        is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages/" not in file
        if not is_standard and "/pydantic/" not in file:
            last = step
        step = step.tb_next
    return last


def _words(error: BaseException) -> str:
    """The error's text. Where that is empty or Python's own, the line that failed says more."""
    if complaints := _complaints(error):
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in complaints)
    last = _last_step(error)
    assert last is not None
    line = linecache.getline(last.tb_frame.f_code.co_filename, last.tb_lineno).strip()
    if str(error) and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS":
        return str(error)
    return f"{described(error).removesuffix(': ')}, at `{line}`"
