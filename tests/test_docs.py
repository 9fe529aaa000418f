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
    infx,
    needs_corpus,
    project,
    write,
)

PAGES = [REPOSITORY / "README.md", REPOSITORY / "RECIPES.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
START = REPOSITORY / "docs/start.md"


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in fenced if language in languages]


def named_files(page):
    """The YAML blocks whose first line is a comment that names a file."""
    named = [re.fullmatch(r"# (\S+\.yaml)\n.*", text, re.DOTALL) for _, text in blocks(page, "yaml")]
    return [(match[1], match[0]) for match in named if match]


def shell(folder, script, *, may_fail=False):
    """What the script prints, and the folder that it ends in."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env |= {f"GIT_{who}_{what}": "tests" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    command = ["bash", "-c" if may_fail else "-ec", f"{{\n{script}}} 2>&1\npwd >&2"]
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{script}\n{result.stdout}"
    return result.stdout, Path(result.stderr.strip())


def follow(page, folder):
    """Do what the page says, in order, and compare what it shows."""
    for name, text in named_files(page):
        write(folder, {name: text})
    for language, text in blocks(page, "sh", "console"):
        if language == "sh":
            _, folder = shell(folder, text)
            continue
        printed, folder = shell(folder, "".join(re.findall(r"^\$ (.*\n)", text, re.MULTILINE)), may_fail=True)
        shown = re.sub(r"^\$ .*\n", "", text, flags=re.MULTILINE)
        pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)))
        assert re.fullmatch(pattern, printed), f"{page.name} shows:\n{shown}\nbut infx prints:\n{printed}"


def test_first_page_can_be_followed_in_an_empty_folder(tmp_path):
    follow(START, tmp_path)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != START and blocks(page, "sh", "console")],
    ids=lambda page: page.name,
)
def test_commands_run_in_the_example_project(tmp_path, page):
    follow(page, commit(copy_of_repository(tmp_path)))


def test_master_and_cluster_file_of_the_reference_give_jobs_that_can_be_submitted(tmp_path):
    assert infx(tmp_path, "init", ".").code == 0
    for page in ("masters", "clusters"):
        write(tmp_path, dict(named_files(REPOSITORY / f"docs/reference/{page}.md")))
    opened = infx_recipes.Project.open(tmp_path)
    assert [str(each) for each in opened.check().diagnostics if each.severity != "note"] == []
    limits = [opened.bind(point).srtslurm()["default_time_limit"] for point in opened.points()]
    assert limits == [*["120"] * 5, *["8:00:00"] * 3, "4:00:00"]


@pytest.mark.parametrize(("name", "text"), named_files(REPOSITORY / "docs/extend.md"))
def test_extensions_of_the_manual_load(tmp_path, name, text):
    write(project(tmp_path), {name: text})
    findings = infx_recipes.Project.open(tmp_path).check().diagnostics
    assert [
        str(each) for each in findings if each.severity == "error" and each.rule != "unused-setting"
    ] == []


@pytest.mark.parametrize("page", sorted(REPOSITORY.glob("docs/guide/*.md")), ids=lambda page: page.name)
def test_guide_is_short_and_listed(page):
    assert len(page.read_text("utf-8").splitlines()) < 80
    assert f"(docs/guide/{page.name})" in (REPOSITORY / "README.md").read_text("utf-8")


def test_every_reference_page_is_listed():
    index = REPOSITORY / "docs/reference/README.md"
    others = [page.name for page in index.parent.glob("*.md") if page != index]
    assert [name for name in others if f"({name})" not in index.read_text("utf-8")] == []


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
            assert re.findall(r"(?:^|, )\**(\w+)", documented) == parameters
    assert [field.name for field in fields(infx_recipes.Sweep) if f"`{field.name}`" not in page] == []


def test_recipe_of_the_guide_compiles(tmp_path):
    write(project(copy_of_repository(tmp_path)), {RECIPE: blocks(REPOSITORY / "RECIPES.md", "yaml")[0][1]})
    assert errors(tmp_path) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        path = page.parent / (file or page.name)
        assert path.exists(), target
        text = path.read_text("utf-8") if anchor else ""
        headings = [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
            for each in re.findall(r"^#+ (.*)", text, re.M)
        ]
        assert not anchor or anchor in headings, target


def test_generated_files_are_fresh(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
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
