"""infx replaces a file of its own making only while nobody has corrected it."""

import gzip
import json
import re

import pytest

from infx_recipes.files.write.atomic import write_file
from infx_recipes.files.write.own import write_own_file
from infx_recipes.model.diagnostics import CompileError
from support import contents, infx, project

FORMS = {
    "a.yaml": (lambda size: f"size: {size}\n".encode(), lambda data: data.replace(b"size", b"rank")),
    "a.json": (lambda size: json.dumps({"size": size}).encode(), lambda data: data.replace(b"size", b"rank")),
    "a.json.gz": (
        lambda size: gzip.compress(b"%d" % size, mtime=0),
        lambda data: gzip.compress(gzip.decompress(data) + b"0", mtime=0),
    ),
}
JOB = "qwen3-fp8-h200-sglang/1k1k-tp1-c4"


@pytest.mark.parametrize("name", FORMS)
def test_own_file_is_replaced_until_it_is_corrected(tmp_path, name):
    (made, corrected), path = FORMS[name], tmp_path / name
    write_own_file(path, made(1))
    write_own_file(path, made(2))
    path.write_bytes(mine := corrected(path.read_bytes()))
    with pytest.raises(CompileError, match="move it away"):
        write_own_file(path, made(2))
    assert contents(tmp_path) == {name: mine}


def test_line_endings_that_git_changed_are_no_correction(tmp_path):
    write_own_file(path := tmp_path / "a.yaml", b"size: 1\n")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write_own_file(path, b"size: 2\n")
    assert path.read_bytes().startswith(b"size: 2\n# infx-seal ")


def test_unsealed_file_of_an_earlier_release_is_replaced_and_kept(tmp_path):
    (path := tmp_path / "a.yaml").write_bytes(b"# ours\nsize: 1\n")
    write_own_file(path, b"size: 2\n", earlier=re.compile(b"# ours"))
    assert (tmp_path / ".a.yaml.earlier").read_bytes() == b"# ours\nsize: 1\n"
    assert path.read_bytes().startswith(b"size: 2\n")


@pytest.mark.parametrize("name", ["recipe.yaml", "srtslurm.yaml", "submit.sh"])
def test_bind_keeps_a_corrected_job_folder(tmp_path, name):
    infx(tmp_path, "init", ".")
    assert [infx(tmp_path, "bind", job, "--output-dir", "job").code for job in (JOB[:-1] + "16", JOB)] == [
        0,
        0,
    ]
    with (tmp_path / "job" / name).open("a") as stream:
        stream.write("# mine\n")
    before = contents(tmp_path / "job")
    result = infx(tmp_path, "bind", JOB, "--output-dir", "job")
    assert (result.code, len(before), contents(tmp_path / "job")) == (1, 3, before)
    assert f"{name} has been edited since infx wrote it" in result.err


def test_schemas_keeps_a_corrected_schema(tmp_path):
    infx(tmp_path, "init", ".")
    assert [infx(tmp_path, "schemas").code for _ in range(2)] == [0, 0]
    path = tmp_path / ".infx/schemas/master.schema.json"
    path.write_text(mine := json.dumps(json.loads(path.read_text()) | {"title": "ours"}))
    assert (infx(tmp_path, "schemas").code, path.read_text()) == (1, mine)


def test_replaced_file_keeps_its_mode_unless_one_is_given(tmp_path):
    write_file(path := tmp_path / "a", b"1", 0o600)
    write_file(path, b"2")
    assert path.stat().st_mode & 0o777 == 0o600
    write_file(path, b"3", 0o700)
    assert path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [('{"mine": 1}', True), ('{"version": 2, "findings": []}', True), ("<<<<<<< HEAD", False)],
)
def test_update_baseline_replaces_only_a_baseline(tmp_path, text, is_kept):
    (path := project(tmp_path) / "infx-baseline.json").write_text(text)
    assert (infx(tmp_path, "check", "--update-baseline").code, path.read_text() == text) == (is_kept, is_kept)
