"""Files as people save them give the same output, and hostile ones a located refusal."""

import codecs
import contextlib
import json
import os
import random
import resource
import subprocess
import sys

import pytest
import yaml

from infx_recipes import CompileError, Project
from infx_recipes.files.read.files import Folder
from support import (
    CLUSTER,
    MASTER,
    RECIPE,
    commit,
    contents,
    copy_of_repository,
    dump,
    edit,
    errors,
    infx,
    project,
    write,
)

DRAM = {"prefill": {"pp": 1}, "kv-offloading": "dram", "kv-offload-backend": {"name": "hicache"}}


def generated(root):
    assert errors(root) == []
    return contents(root / "generated")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"%YAML 1.1\n---\n{text}...\n".encode(),
        lambda text: f"# größe 日本語 😀\n{text.rstrip()}".encode(),
        lambda text: json.dumps(yaml.safe_load(text), indent=1).encode(),
    ],
    ids=["bom", "crlf", "header", "comment", "json"],
)
def test_every_file_saved_another_way(tmp_path, save):
    expected = generated(project(tmp_path / "clean", row=DRAM))
    for path in project(tmp_path / "mein Projekt é", row=DRAM).rglob("*.yaml"):
        path.write_bytes(save(path.read_text()))
    assert generated(tmp_path / "mein Projekt é") == expected


def test_quoted_and_grouped_numbers(tmp_path):
    expected = generated(project(tmp_path, row=DRAM))
    for plain, quoted in [
        (": 8\n", ': "8"\n'),
        (": 1\n", ": '1'\n"),
        ("- 4", '- "4"'),
        ("0.8", '"0.8"'),
        ("false", '"false"'),
    ]:
        edit(tmp_path / MASTER, plain, quoted, -1)
    edit(tmp_path / CLUSTER, "2000000", "2_000_000")
    assert generated(tmp_path) == expected


def run(root, *arguments, memory=None, **env):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    command = [sys.executable, "-m", "infx_recipes", *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=root,
        env=os.environ | env,
        capture_output=True,
        preexec_fn=cap if memory else None,
        check=False,
    )


def test_output_is_the_same_in_any_locale_hash_seed_and_directory(tmp_path):
    root = copy_of_repository(tmp_path / "プロジェクト 1")
    project(root, row={"srt-recipe": "größe.yaml"}, recipe={"name": "größe"})
    (root / RECIPE).rename(root / "recipes/demo/größe.yaml")
    edit(root / "fragments/telemetry-dcgm.yaml", "{", "{enabled: true, ")
    assert (
        run(root, "generate", "--output-dir", tmp_path / "a", PYTHONHASHSEED="1", LC_ALL="C").returncode == 0
    )
    assert run(tmp_path, "-C", root, "generate", "--output-dir", "b", PYTHONHASHSEED="2").returncode == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))
HOSTILE = {
    "alias bomb": (BOMB, "more than 1,000,000 values"),
    "long text behind aliases": (
        f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 5000}]",
        "16 MB once its aliases expand",
    ),
    "recursive alias": ("a: &a [*a]", "recursive"),
    "recursive merge": ("a: &a {<<: *a}", "recursive"),
    "deep flow": ("a: " + "[" * 200_000, "100 levels"),
    "deep block": ("a:\n" + "- " * 200_000, "100 levels"),
    "deep through aliases": (ALIAS_CHAIN, "100 levels"),
    "python tag": ("a: !!python/object/apply:os.getcwd []", "is not allowed"),
    "huge number": ("a: " + "1:" * 100_000 + "1", "cannot read it"),
    "large file": ("#" * (16 * 2**20 + 1), "larger than 16 MB"),
    "many variants": (f"base: {{}}\nzip_override_a: {{name: [{'a, ' * 10_001}]}}", "10,000 variants"),
    "two merge keys": ("a: &a {x: 1}\nb: {<<: *a, <<: {y: 1}}", "two << keys"),
    "two documents": ("a: 1\n---\nb: 2", "second YAML document"),
    "control character": ("a: 1\nb: \x00", "not valid YAML"),
    "template braces": ("a: {{ x }}", "used as a key"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_recipe(tmp_path, name):
    text, message = HOSTILE[name]
    (project(tmp_path) / RECIPE).write_text(text)
    result = run(tmp_path, "generate", memory=2 * 2**30 if sys.platform == "linux" else None)
    assert (result.returncode, message in result.stderr.decode()) == (1, True)
    assert f"\n  {RECIPE}:".encode() in result.stderr


def test_endless_chain_of_fragments(tmp_path):
    chain = {f"fragments/f{number}.yaml": f"fragments: [f{number + 1}]" for number in range(300)}
    (error,) = errors(project(tmp_path, recipe={"fragments": ["f0"]}, files=chain))
    assert (error.rule, error.file) == ("limit", "fragments/f199.yaml")


def test_no_break_space_is_named(tmp_path):
    write(project(tmp_path), {RECIPE: "schema: 2\nname:\xa0demo\nengine: sglang\n"})
    assert "no-break space" in errors(tmp_path)[0].fix


def test_file_in_another_encoding_is_named(tmp_path):
    (project(tmp_path) / RECIPE).write_bytes("name: x\n# größe\n".encode("latin-1"))
    assert [(e.message, e.line) for e in errors(tmp_path)] == [("the file is not UTF-8 text", 2)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"conc-list": None, "conc-start": 1, "conc-end": 10**30}, "at most 1,000,000"),
        ({"conc-list": list(range(1, 100_002))}, "more than 100,000 jobs"),
    ],
)
def test_too_much_concurrency(tmp_path, row, message):
    (error,) = errors(project(tmp_path, row=row))
    assert (message in error.message, error.file) == (True, MASTER)


@pytest.mark.parametrize("linked", [RECIPE, "recipes/demo", "fragments", CLUSTER, MASTER])
def test_symlink_that_leaves_the_project_is_not_followed(tmp_path, linked):
    root = project(tmp_path / "project")
    (root / linked).symlink_to((root / linked).rename(tmp_path / "project-outside"))
    assert ["outside the project" in error.message for error in errors(root)] == [True]
    assert "base revision does not compile" in infx(commit(root), "diff", "--base", "HEAD").out


def test_folder_that_becomes_a_link_while_the_project_is_open_is_not_followed(tmp_path):
    write(tmp_path, {"project/recipes/a.yaml": "a", "outside/a.yaml": "b"})
    folder = Folder(tmp_path / "project")
    assert folder.read("recipes/a.yaml") == b"a"
    (folder.root / "recipes").rename(folder.root / "former")
    (folder.root / "recipes").symlink_to("../outside")  # as a checkout of another branch may do
    with pytest.raises(PermissionError, match="outside the project"):
        folder.read("recipes/a.yaml")


def test_symlink_within_the_project_is_followed(tmp_path):
    (project(tmp_path) / RECIPE).rename(tmp_path / "recipes/real.yaml")
    (tmp_path / RECIPE).symlink_to("../real.yaml")
    assert infx(commit(tmp_path), "diff", "--base", "HEAD").out.startswith(
        "None of 1 job changed; none added"
    )


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a/../../x", ".hidden", ""])
def test_names_cannot_leave_their_folders(tmp_path, name):
    assert [error.rule for error in errors(project(tmp_path, recipe={"fragments": [name]}))] == ["fragment"]
    edit(project(tmp_path) / MASTER, "demo:", f'"{name}":')
    assert [error.rule for error in errors(tmp_path)] == ["master"]


ODD = [
    None,
    True,
    0,
    -1,
    10**30,
    0.5,
    float("nan"),
    "",
    "x",
    "8",
    "a\nb",
    "${{ 1 }}",
    "@dram.total-gb",
    [],
    [None],
    [[1]],
    {},
]
ODD += [{"x": None}, {1: 2}, [{"x": 1}], "colocate", "dedicated", "{", '{"method": 1}', "../x"]


def damage(value, chance, donors):
    """One structural mutation somewhere in `value`."""
    holders = [value]
    for holder in holders:
        children = holder.values() if isinstance(holder, dict) else holder
        holders += [child for child in children if child and isinstance(child, dict | list)]
    holder = chance.choice(holders)
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    action = chance.randrange(6)
    if action == 0:
        del holder[key]
    elif action == 1 and isinstance(holder, dict):
        holder[chance.choice([*donors, 1, None])] = holder.pop(key)
    elif action == 2:
        holder[key] = chance.choice([[holder[key]], {"x": holder[key]}, str(holder[key])])
    else:
        holder[key] = chance.choice(ODD)


@pytest.mark.parametrize("seed", range(int(os.environ.get("INFX_FUZZ_SEEDS", "1"))))
def test_damaged_project_gives_success_or_diagnostics(tmp_path, seed):
    """Set INFX_FUZZ_SEEDS for a longer run."""
    chance, root = random.Random(seed), copy_of_repository(tmp_path)
    settings = {
        "allow-keys": ["a.b"],
        "rules": {"gpu-count": "warning"},
        "waivers": [{"rule": "gpu-count", "reason": "x"}],
    }
    write(root, {"infx.yaml": dump(settings), "perf-changelog.yaml": ""})
    infx(root, "generate")
    infx(root, "check", "--update-baseline")
    commit(root)
    write(root, {"perf-changelog.yaml": dump([{"config-keys": ["*"], "description": ["x"], "pr-link": "x"}])})
    stored = [root / name for name in ("generated/manifest.json", "infx-baseline.json")]
    sources = sorted(path for path in root.rglob("*.yaml") if "generated" not in path.parts)
    sources += stored + 4 * [path for path in sources if path.name.endswith("-master.yaml")]
    ids = [point.id for point in Project.open(root).points()]
    donors = [
        "base",
        "override_x",
        "zip_override_x",
        "fragments",
        "schema",
        "env",
        "args",
        "type",
        "nodes",
        "model",
    ]
    for _ in range(3):
        path = chance.choice(sources)
        original = path.read_bytes()
        value = json.loads(json.dumps(yaml.load(original, yaml.CSafeLoader)))
        damage(value, chance, donors)
        path.write_text(
            json.dumps(value)
            if path in stored
            else yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False)
        )
        commands = [
            ["check", "--fix", "--format", "sarif"],
            [
                "diff",
                "--base",
                "HEAD",
                "--require-changelog",
                "--format",
                chance.choice(["text", "json", "markdown"]),
            ],
            ["generate", "--check"],
            ["bind", chance.choice(ids), "--output-dir", "job"],
        ]
        for command in commands:
            assert infx(root, *command).code in (0, 1)
        path.write_bytes(original)


def test_damaged_environment_gives_success_or_diagnostics(tmp_path):
    chance, opened = random.Random(0), Project.open(copy_of_repository(tmp_path))
    points, successes = opened.points(), 0
    odd = [
        "",
        "0",
        "-1",
        "x",
        "9" * 50,
        "[1]",
        '{"name": 1}',
        "null",
        "a\nb",
        "\udcff",
        "../x",
        "[" * 5000,
        "٣",
    ]
    for _ in range(120):
        job = chance.choice(points).environment()
        job[chance.choice([*job, "RUNNER_NAME", "MODEL_PATH"])] = chance.choice(odd)
        with contextlib.suppress(CompileError):
            opened.bind_environment(job).write_job(tmp_path / "job")
            successes += 1
    assert 0 < successes < 120


@pytest.mark.parametrize("option", ["path", "runner_config", "srtslurm"])
def test_path_with_a_nul_is_refused(tmp_path, option):
    with pytest.raises(CompileError, match="NUL"):
        Project.open(**{"path": project(tmp_path), option: "a\0b"})
