"""vLLM's registry of architectures, the interfaces that their classes have, and the classes of drafts."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from ....flags.declared import CUDA, ROCM, Declarations
from ..ancestry import whole_ancestry
from ..syntax import Definition, Package, as_class, class_constants, entries, last_name, strings_in
from .classes import forward_parameters, is_for, names_parameter, outlines
from .groups import by_lacks

_FLAT, _BY_PLATFORM = "model_executor/models/", "models/"
_REGISTRY = f"{_FLAT}registry.py"
_INTERFACES = f"{_FLAT}interfaces.py"
_SPECULATION = "config/speculative.py"
_MARKS = {
    "pipeline": "supports_pp",
    "lora": "supports_lora",
    "replayssm": "supports_replayssm",
    "hc-sp": "supports_hc_sp",
}
"""The class attribute, usually inherited from an interface, that shows each ability."""
_OWN_BACKEND = re.compile(rb"\battn_backend=[A-Z]")
_REFUSES_OTHER_DRAFTS = b"Unsupported speculative method"
_DRAFT_NAMES = ("eagle3", "dflash", "dspark", "medusa")
"""Methods whose name is part of the architecture of each of their drafts."""


def read(package: Package) -> Declarations:
    registered = _registered(package)
    if not registered:
        return {}
    classes = outlines(package, (_FLAT, _BY_PLATFORM))
    interfaces = package.files.get(_INTERFACES, b"")
    marks = {ability: mark for ability, mark in _MARKS.items() if mark.encode() in interfaces}
    choosing = {platform: _naming_backends(package, platform) for platform in (CUDA, ROCM)}
    models = {}
    for architecture, (path, name) in registered.items():
        models[architecture] = {
            platform: _lacking(_classes(classes, path, name, platform), marks)
            + (["backend-choice"] if _home(path) in choosing[platform] else [])
            for platform in (CUDA, ROCM)
        }
    return {"models": by_lacks(models)} | _drafts(package, list(registered))


def _registered(package: Package) -> dict[str, tuple[str, str]]:
    """Each architecture's module, as a path without its ending, and class. Empty if a list is unread."""
    registered: dict[str, tuple[str, str]] = {}
    for module in package.modules(_REGISTRY):
        match module.definition_of("_VLLM_MODELS"):
            case ast.Dict(keys, parts) if not any(keys):
                for part in parts:
                    listing = module.definition_of(last_name(part))
                    if not isinstance(listing, ast.Dict):
                        return {}
                    for architecture, value in entries(listing).items():
                        home, name = (*module.texts(value), "", "")[:2]
                        path = home.removeprefix("vllm.") if home.startswith("vllm.") else _FLAT + home
                        registered[architecture] = path.replace(".", "/"), name
    return registered


def _classes(package: Package, path: str, name: str, platform: str) -> list[Definition | None]:
    """The classes that a registered name may be. A model's package imports one for each platform."""
    declarations = []
    for module in package.modules(f"{path}.py", f"{path}/__init__.py"):
        imports = [
            node
            for node in (module.nodes if module.path.endswith("__init__.py") else ())
            if isinstance(node, ast.ImportFrom) and name in [item.asname or item.name for item in node.names]
        ]
        own = [node for node in imports if is_for(platform, (node.module or "").split("."))]
        declarations += [module.follow(node, name) for node in own] if imports else [module.lookup(name)]
    return list(map(as_class, declarations))


def _lacking(classes: list[Definition | None], marks: dict[str, str]) -> list[str]:
    families = [whole_ancestry(*definition) if definition else [] for definition in classes]
    if not families or not all(families):
        return []
    return [
        ability
        for ability, mark in marks.items()
        if not any(
            _has(family, mark) and (ability != "pipeline" or _passes_on(family)) for family in families
        )
    ]


def _has(family: list[Definition], mark: str) -> bool:
    """Whether the attribute is there at all. vLLM's test of an interface does not look at its value."""
    return any(mark in class_constants(definition) for _, definition in family)


def _passes_on(family: list[Definition]) -> bool:
    """Whether `forward` may take the tensors of an earlier pipeline stage."""
    parameters = forward_parameters(family)
    return parameters is None or bool(parameters.kwarg) or names_parameter(parameters, "intermediate_tensors")


def _naming_backends(package: Package, platform: str) -> set[str]:
    """The models that give some layer a backend of their own choice, whatever the flag says."""
    return {
        _home(path.removesuffix(".py"))
        for path, source in package.files.items()
        if path.startswith((_FLAT, _BY_PLATFORM))
        and is_for(platform, path.split("/"))
        and _OWN_BACKEND.search(source)
    }


def _home(path: str) -> str:
    """The module, or the package, that holds the whole of one model."""
    return "/".join(path.split("/")[:2]) if path.startswith(_BY_PLATFORM) else path


def _drafts(package: Package, architectures: list[str]) -> Declarations:
    for module in package.modules(_SPECULATION):
        methods = {node.name: node for node in module.nodes if isinstance(node, ast.FunctionDef)}
        if not {"hf_config_override", "create_draft_parallel_config"} <= methods.keys():
            continue
        drafts = {
            method: {"": names}
            for method in _DRAFT_NAMES
            if (names := sorted(name for name in architectures if method in name.lower()))
        }
        if _REFUSES_OTHER_DRAFTS in package.files[_SPECULATION]:
            drafts["mtp"] = _built_in_drafts(methods["hf_config_override"], set(architectures))
        if "DSparkDraftModel" in architectures:
            drafts["dspark"]["deepseek_v4"] = ["DSparkDraftModel"]
        has_pipeline = any(
            isinstance(node, ast.keyword)
            and node.arg == "pipeline_parallel_size"
            and last_name(node.value) == node.arg
            for node in ast.walk(methods["create_draft_parallel_config"])
        )
        return {"drafts": drafts, "draft_has_pipeline": has_pipeline}
    return {}


def _built_in_drafts(override: ast.FunctionDef, architectures: set[str]) -> dict[str, list[str]]:
    """The MTP classes that the function puts in place of each target that one of its tests names.

    One branch may change the model's type, and a later one give that type its class.
    """
    drafts: dict[str, set[str]] = defaultdict(set)
    branches = [node for node in ast.walk(override) if isinstance(node, ast.If)]
    for branch in sorted(branches, key=lambda node: -node.lineno):
        written = {text for statement in branch.body for text in strings_in(statement)}
        later = {name for text in written if "mtp" in text for name in drafts.get(text, ())}
        for target in strings_in(branch.test):
            drafts[target] |= (written & architectures) | later
    return {target: sorted(names) for target, names in drafts.items() if target}
