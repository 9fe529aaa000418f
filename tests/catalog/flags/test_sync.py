"""Tables from squashed images and git commits, and `infx catalog sync`. Every source is on this machine."""

import gzip
import json
import shutil
import subprocess
import zipfile

import pytest

from infx_recipes.catalog.flags.table import decode
from support import commit, findings, git, infx, project, write

needs_squashfs = pytest.mark.skipif(not shutil.which("mksquashfs"), reason="squashfs-tools is not installed")
SERVER_ARGS = "sglang/srt/server_args.py"
KNOWN_MODEL = "deepseek-ai/DeepSeek-R1-0528"


def flags(*names):
    return "\n".join(f'parser.add_argument("--{name}")' for name in ("tensor-parallel-size", *names))


def with_image(root, image, **parts):
    recipe = {"roles": {"agg": {"args": {"house-flag": 1, "page-size": 64}}}}
    return project(root, entry={"image": image, "model": KNOWN_MODEL}, recipe=recipe, **parts)


def flag_faults(root):
    return [(each["severity"], each["message"].split()[0]) for each in findings(root, rule="engine-flag")]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def upstream(tmp_path):
    """A repository, and its first commit, which alone has `house-flag`."""
    root = commit(write(tmp_path / "upstream", {f"python/{SERVER_ARGS}": flags("house-flag")}))
    first = git(root, "rev-parse", "HEAD").decode().strip()
    git(root, "tag", "v9.0.0")
    commit(write(root, {f"python/{SERVER_ARGS}": flags("page-size")}))
    return root, first


@pytest.fixture
def squashed(tmp_path):
    packages = "usr/lib/python3/dist-packages"
    files = {
        f"{packages}/{SERVER_ARGS}": flags("house-flag"),
        f"{packages}/sglang/odd [name]*.py": "SGLANG_ODD",
        f"{packages}/sglang-9.0.0+local.dist-info/METADATA": "Version: 9.0.0+local",
        f"{packages}/sglang_router/router_args.py": flags(),
        f"src/{SERVER_ARGS}": flags("page-size"),
    }
    root = write(tmp_path / "root", files)
    (root / packages / "sglang/link.py").symlink_to(write(tmp_path, {"secret": "SGLANG_SECRET"}) / "secret")
    subprocess.run(["mksquashfs", root, tmp_path / "engine.sqsh", "-quiet"], check=True, capture_output=True)
    return tmp_path / "engine.sqsh"


@pytest.mark.parametrize("form", ["{}", "file://{}"])
@pytest.mark.parametrize("length", [8, 40])
def test_add_reads_the_commit_that_the_tag_names(tmp_path, upstream, form, length):
    image = f"lmsysorg/sglang:nightly-dev-20260707-{upstream[1][:length]}"
    root = with_image(tmp_path / "project", image)
    assert infx(root, "catalog", "add", form.format(upstream[0]), "--image", image).code == 0
    assert flag_faults(root) == [("error", "page-size")]


def test_a_git_tag_names_the_release_and_a_hash_does_not(tmp_path, upstream):
    root = project(tmp_path / "project")
    assert "sglang-9.0.0.json.gz" in infx(root, "catalog", "add", upstream[0], "--commit", "v9.0.0").out
    assert "--image" in infx(root, "catalog", "add", upstream[0], "--commit", upstream[1]).err
    assert "has no commit abcdef12" in infx(root, "catalog", "add", upstream[0], "--commit", "abcdef12").err
    assert "which commit" in infx(root, "catalog", "add", f"file://{upstream[0]}").err


@pytest.mark.parametrize("form", ["{}", "file://{}"])
def test_in_a_git_hook_the_named_repository_is_read_and_not_the_hooks(tmp_path, upstream, monkeypatch, form):
    root = commit(project(tmp_path / "project"))
    monkeypatch.setenv("GIT_DIR", str(root / ".git"))
    run = infx(root, "catalog", "add", form.format(upstream[0]), "--commit", "v9.0.0")
    assert "sglang-9.0.0.json.gz" in run.out
    assert not (root / ".git/shallow").exists()


def test_a_partial_clone_runs_no_command_of_its_config(tmp_path, upstream):
    git(upstream[0], "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", f"file://{upstream[0]}", "partial")
    git(tmp_path / "partial", "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran; git-upload-pack")
    run = infx(tmp_path, "catalog", "add", "partial", "--commit", "v9.0.0", "--output-dir", "out")
    assert (run.code, "lacks files of the commit" in run.err, (tmp_path / "ran").exists()) == (1, True, False)


@needs_squashfs
def test_add_reads_each_installed_program_of_a_squashed_image(tmp_path, squashed):
    root = with_image(tmp_path / "project", str(squashed))
    out = infx(root, "catalog", "add", squashed).out
    assert ("2 flags and 1 variable of the SGLang" in out, "of the sglang-router" in out) == (True, True)
    assert flag_faults(root) == [("error", "page-size")]


@needs_squashfs
def test_a_file_that_is_no_image_is_named(tmp_path):
    run = infx(project(tmp_path, files={"a.sqsh": "text"}), "catalog", "add", "a.sqsh")
    assert (run.code, "unsquashfs failed" in run.err) == (1, True)


def test_a_missing_unsquashfs_is_named(tmp_path):
    run = infx(
        project(tmp_path, files={"a.sqsh": ""}), "catalog", "add", "a.sqsh", env={"PATH": str(tmp_path)}
    )
    assert (run.code, "install squashfs-tools" in run.err) == (1, True)


def test_sync_gets_a_nightlys_commit_once(tmp_path, upstream):
    root = with_image(
        tmp_path / "project", f"lmsysorg/sglang:nightly-dev-20260707-{upstream[1][:8]}@sha256:ab"
    )
    sync = ("catalog", "sync", "--repository", f"sglang={upstream[0]}")
    out = infx(root, *sync, "--dry-run").out
    assert "Would get the SGLang of" in out
    assert "0 judged exactly, 1 with warnings only" in out
    assert not (root / "catalog").exists()
    assert "1 judged exactly" in infx(root, *sync).out
    assert flag_faults(root) == [("error", "page-size")]
    assert "No table or model record is lacking" in infx(root, *sync).out


def test_sync_gets_a_releases_wheel_through_pip(tmp_path):
    with zipfile.ZipFile(tmp_path / "sglang-9.0.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(SERVER_ARGS, flags("house-flag"))
        wheel.writestr(
            "sglang-9.0.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: sglang\nVersion: 9.0.0"
        )
        wheel.writestr("sglang-9.0.0.dist-info/WHEEL", "Wheel-Version: 1.0")
    root = with_image(tmp_path / "project", "lmsysorg/sglang:v9.0.0", files={"pip.py": "raise SystemExit(9)"})
    assert "sglang-9.0.0.json.gz" in infx(root, "catalog", "sync", env={"PIP_FIND_LINKS": str(tmp_path)}).out
    assert flag_faults(root) == [("error", "page-size")]


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        ("lmsysorg/sglang:kimi-k3", "its name gives no release"),
        ("lmsysorg/sglang:nightly-dev-20260707-abcdef12", "has no commit abcdef12"),
    ],
)
def test_sync_lists_what_it_cannot_get_with_the_command_for_it(tmp_path, upstream, image, reason):
    root = project(tmp_path / "project", entry={"image": image, "model": "/models/demo"})
    run = infx(root, "catalog", "sync", "--repository", f"sglang={upstream[0]}")
    assert (run.code, reason in run.out, f"--image {image}" in run.out) == (0, True, True)
    assert "infx catalog model /models/demo --from DIR" in run.out


def version_1(**changes):
    stored = {
        "version": 1, "engine": "sglang", "release": "9.0.0", "built": "", "image": "", "old_prefix": "",
        "flags": {"tensor-parallel-size": {"values": "1", "type": "size"}, "house-flag": {"values": "1"}},
        "variables": {}, "removed_variables": {}, "architectures": {},
    }  # fmt: skip
    return gzip.compress(json.dumps(stored | changes).encode())


@pytest.mark.parametrize(("release", "is_paired"), [("0.32.0", False), ("0.36.0", True)])
def test_a_version_1_table_of_vllm_gains_its_pairs(release, is_paired):
    switches = {"enable-x": {"values": "0"}, "no-enable-x": {"values": "0"}}
    table = decode(f"vllm-{release}.json.gz", version_1(engine="vllm", release=release, flags=switches))
    assert ("disable-x" in table.flags) == is_paired


def test_a_version_1_table_still_judges(tmp_path):
    root = with_image(tmp_path, "lmsysorg/sglang:v9.0.0")
    (root / "catalog").mkdir()
    (root / "catalog/sglang-9.0.0.json.gz").write_bytes(version_1())
    assert flag_faults(root) == [("error", "page-size")]
