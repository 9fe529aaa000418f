"""Video entries. They are listed and not bound: InferenceX binds them by running code outside the project."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...files.read.layout import Layout
from ...model.diagnostics import Diagnostic, Severity, fault
from ...model.point import Point
from ...model.tree import Node
from ..load.master_rules import VIDEO, video_rows
from .names import safe_name

_ENTRY_FIELDS = ("image", "model", "model-prefix", "precision", "framework", "runner")


class VideoPoint(Point):
    """One row of a `video-generation` scenario."""

    def skipped(self, severity: Severity = "note") -> Diagnostic:
        message = f"{self.config_key} is skipped: infx lists {VIDEO} jobs, and does not bind them"
        return fault("skipped", message, self.fields["scenario-type"], severity=severity)


def video_points(key: str, entry: Node, layout: Layout) -> Iterator[VideoPoint]:
    """The video points of a sound entry."""
    names: list[str] = []
    for scenario, row in video_rows(entry):
        spec, gpus = PurePosixPath(scenario.read("spec")).stem, int(row.read("gpus"))
        recipe = f"{layout.single_node}/{entry.read('srt-recipe-dir')}/{row.read('srt-recipe')}"
        fields = {name: entry[name] for name in _ENTRY_FIELDS} | {
            "scenario-type": entry["scenarios"][VIDEO].giving(VIDEO),
            "spec": scenario["spec"],
            "set": scenario["set"],
            "gpus": row["gpus"].giving(gpus),
            "conc-list": row["conc-list"].giving([int(conc) for conc in row.read("conc-list")]),
            "srt-recipe": row["srt-recipe"].giving(recipe),
            "exp-name": row.giving(
                f"{entry.read('model-prefix')}_video_{spec}_{scenario.read('set')}_g{gpus}"
            ),
        }
        name = safe_name(f"video-{spec}-{scenario.read('set')}-g{gpus}")
        names.append(name)
        suffix = f"-{names.count(name)}" if names.count(name) > 1 else ""
        yield VideoPoint(f"{key}/{name}{suffix}", key, row.holding(fields))
