"""The manual is true: its commands run, its output is real, and its links and generated parts hold."""

import inspect
import json
import os
import re
import runpy
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

import infx_recipes
from support import (
    CORPUS,
    RECIPE,
    REPOSITORY,
    commit,
    copy_of_repository,
    errors,
    needs_corpus,
    project,
    write,
)

PAGES = [REPOSITORY / "README.md", REPOSITORY / "RECIPES.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in fenced if language in languages]


def shell(root, script):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-ec", script], cwd=root, env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
    return result.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "console")], ids=lambda page: page.name
)
def test_commands_run_in_the_example_project(tmp_path, page):
    root = commit(copy_of_repository(tmp_path))
    for language, text in blocks(page, "sh", "console"):
        if language == "sh":
            shell(root, text)
        else:
            commands = re.findall(r"^\$ (.*\n)", text, re.MULTILINE)
            assert shell(root, "".join(commands)) == re.sub(r"^\$ .*\n", "", text, flags=re.MULTILINE)


def test_library_example_runs_and_every_public_name_is_documented(capsys, monkeypatch):
    page = REPOSITORY / "docs/library.md"
    monkeypatch.chdir(REPOSITORY)
    exec(blocks(page, "python")[0][1])
    assert capsys.readouterr().out.count("recipes/nvidia-master.yaml:") == 4
    members = [name for cls in (infx_recipes.Project, infx_recipes.BoundRecipe) for name in vars(cls)]
    public = [name for name in (*infx_recipes.__all__, *members) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", page.read_text())] == []


def test_library_page_names_every_parameter():
    page = (REPOSITORY / "docs/library.md").read_text()
    for name, method in inspect.getmembers(infx_recipes.Project, inspect.isroutine):
        if not name.startswith("_"):
            documented = re.search(rf"`(?:Project\.)?{name}\((.*?)\)`", page)[1]
            parameters = [word for word in inspect.signature(method).parameters if word != "self"]
            assert re.findall(r"(?:^|, )\*?(\w+)", documented) == parameters
    assert [field.name for field in fields(infx_recipes.Sweep) if f"`{field.name}`" not in page] == []


def test_recipe_of_the_guide_compiles(tmp_path):
    write(project(copy_of_repository(tmp_path)), {RECIPE: blocks(REPOSITORY / "RECIPES.md", "yaml")[0][1]})
    assert errors(tmp_path) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        text = (page.parent / (file or page.name)).read_text("utf-8")
        headings = [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
            for each in re.findall(r"^#+ (.*)", text, re.M)
        ]
        assert not anchor or anchor in headings, target


def test_generated_files_are_fresh():
    generated = runpy.run_path(str(REPOSITORY / "scripts/regenerate.py"))["generated"]()
    stale = [name for name, text in generated.items() if (REPOSITORY / name).read_text("utf-8") != text]
    assert stale == [], "run make docs"


def test_wheel_lists_every_package():
    listed = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [
        path.parent.relative_to(REPOSITORY / "compiler")
        for path in REPOSITORY.glob("compiler/**/__init__.py")
    ]
    assert {".".join(["infx_recipes", *folder.parts]) for folder in folders} <= set(listed)


def editor_schema(name):
    return Draft202012Validator(json.loads((REPOSITORY / f"schemas/{name}.schema.json").read_text()))


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("schemas/*.json")), ids=lambda path: path.name)
def test_schemas_are_valid_json_schemas(path):
    metaschema = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    assert list(metaschema.iter_errors(json.loads(path.read_text()))) == []


@pytest.mark.parametrize(
    ("name", "root", "patterns"),
    [
        ("fragment", REPOSITORY, ["recipes/*/**/*.yaml", "fragments/**/*.yaml"]),
        ("master", REPOSITORY, ["recipes/*-master.yaml"]),
        ("cluster", REPOSITORY, ["clusters/*.yaml"]),
        pytest.param(
            "fragment", CORPUS / "current", ["benchmarks/**/*.yaml", "configs/*/*.yaml"], marks=needs_corpus
        ),
        pytest.param("fragment-v1", CORPUS / "fleet", ["benchmarks/**/*.yaml"], marks=needs_corpus),
    ],
)
def test_editor_accepts_sound_files(name, root, patterns):
    validator, paths = editor_schema(name), [path for pattern in patterns for path in root.glob(pattern)]
    assert paths
    assert [
        path for path in paths if not validator.is_valid(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    ] == []


@pytest.mark.parametrize(
    "text",
    ["model: {path: x}", "base: {benchmark: {env: {CONC: '1'}}}", "{base: {}, override_x: {frontnd: {}}}"],
)
def test_editor_marks_pins_and_slips(text):
    assert not editor_schema("fragment").is_valid(yaml.safe_load(text))
