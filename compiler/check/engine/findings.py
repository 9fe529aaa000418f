"""From the engine's refusal to a finding, at the line of the flag that its words name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...catalog.flags.frontends import match_frontend
from ...catalog.flags.programs import DYNAMO
from ...compile.job import Job
from ...model.diagnostics import Diagnostic, see
from ...model.tree import Node
from ..rule import error
from ..views.certainty import rated
from ..views.worker import Worker
from .arguments import visible_devices_option
from .probe.protocol import Answer

_RELATED_LINES = 3
_LONGEST_WORDS = 700
_SHORTEST_VALUE = 4
_ONLY_DEVICE_IDS = re.compile(r"unrecognized arguments: --device-ids [\d,]+")
_STAGES = {"parse": " in its parser", "build": " while building its model"}


def finding_of(job: Job, worker: Worker, answer: Answer, *, ran_the_image: bool) -> Diagnostic:
    role = worker.role
    engine = f"{role.engine.title} {answer['version']}".strip()
    words = " ".join(answer["text"].split())
    words = words if len(words) <= _LONGEST_WORDS else f"{words[:_LONGEST_WORDS]}..."
    message = f"{engine} refuses the {role.name} worker{_STAGES.get(answer['stage'], '')}: {words}"
    at, *others = _named_lines(worker, answer["text"]) or [role.at("args")]
    related = [see("with", node) for node in others[:_RELATED_LINES]]
    fix = f"the engine's check is at {role.engine.name}/{answer['site']}" if answer["site"] else ""
    finding = error(message, at, key=True, related=related, fix=fix)
    if answer["stage"] == "parse" and _ONLY_DEVICE_IDS.fullmatch(words) and "device-ids" not in role.keys:
        fix = f"srtctl adds that flag, unless you set {visible_devices_option(role)}: true beside the type"
        # A recipe in the older layout may be meant for a srtctl from before that flag.
        finding = replace(finding, fix=fix, severity="error" if role.recipe.schema == 2 else "warning")
    elif role.recipe.has_dynamo_workers and words.startswith("unrecognized arguments"):
        # Dynamo takes its own flags first, and a build that has no table may have more of them.
        dynamo, _ = match_frontend(job.workspace.catalog, DYNAMO, role.recipe, worker.image)
        finding = rated(finding, [dynamo], None)
    if ran_the_image or _is_release_of_image(worker, answer["version"]):
        return rated(finding, [], worker.around.setup_script)
    doubt = see("its build may differ", worker.image, worker.image.value)
    return replace(finding, severity="warning", related=(*finding.related, doubt))


def _is_release_of_image(worker: Worker, version: str) -> bool:
    match, release = worker.match, version.partition("+")[0]  # such as +cu130
    if match.certain:
        return not match.tables[0].image and match.tables[0].release == release
    return bool(release) and match.missing_release == release


def _named_lines(worker: Worker, text: str) -> list[Node]:
    """The settings that a text names: the plainest mentions first, and among those the earliest."""
    mentions = []
    for doubt, name, node in _names(worker):
        pattern = "[-_]".join(map(re.escape, re.split("[-_]", name)))
        if found := re.search(rf"(?<!\w)(?<!\w-){pattern}(?![\w-])", text, re.IGNORECASE if doubt else 0):
            mentions.append((doubt, found.start(), node))
    return list(dict.fromkeys(node for *_, node in sorted(mentions, key=lambda mention: mention[:2])))


def _names(worker: Worker) -> Iterator[tuple[int, str, Node]]:
    """What the engine may call each setting, with how easily that word could mean something else."""
    role = worker.role
    for name, key in role.spellings.items():
        if role.flag_name(key) not in worker.passed:
            continue
        node = role.args[key]
        yield 0, f"--{name}", node
        yield 0 if "-" in name else 1, name, node
        for inner in (*name.split(".")[1:], *(worker.mapping(name) or ())):
            yield 0 if "_" in str(inner) else 2, str(inner), node
        if name.startswith("enable-"):
            yield 1, name.removeprefix("enable-").replace("-", " "), node
        if isinstance(node.value, str) and _SHORTEST_VALUE <= len(node.value) <= 100:
            yield 1, node.value, node
    for size in role.engine.settings:
        if setting := role.setting(size):
            yield 0, f"{size}_size", setting
    for variable, node in worker.env.items():
        yield 0, str(variable), node
