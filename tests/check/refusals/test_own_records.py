"""A project's own records, and what is said about faulty ones."""

import pytest

from support import findings, project, write

FILE = "refusals/incidents.yaml"
RECORDS = """\
version: 1
engine: sglang
refusals:
  symmetric-memory:
    when: [--enable-symm-mem, tp > 4]
    reason: symmetric memory hangs at TP {tp} on our fabric
    fix: delete enable-symm-mem
    example: {args: {enable-symm-mem: true, tp-size: 8}}
"""


def checked(root, text, args=None, image="lmsysorg/sglang:day-zero"):
    recipe = {"roles": {"agg": {"args": args or {"enable-symm-mem": True}}}}
    project(root, entry={"image": image}, recipe=recipe, files={FILE: text})
    return [finding for finding in findings(root) if finding["severity"] != "note"]


def test_record_is_an_error_on_any_image(tmp_path):
    (finding,) = checked(tmp_path, RECORDS)
    assert (finding["rule"], finding["severity"]) == ("startup-refusal", "error")
    assert finding["message"] == "symmetric memory hangs at TP 8 on our fabric"


def test_record_as_a_windows_editor_saves_it(tmp_path):
    checked(tmp_path, RECORDS)
    (tmp_path / FILE).write_bytes(RECORDS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(findings(tmp_path, rule="startup-refusal")) == 1


@pytest.mark.parametrize(("tag", "count"), [("day-zero@sha256:" + "0" * 64, 1), ("v0.5.15", 0)])
def test_record_for_some_images(tmp_path, tag, count):
    text = RECORDS.replace("    fix:", "    images: ['*:day-zero']\n    fix:")
    assert len(checked(tmp_path, text, image=f"lmsysorg/sglang:{tag}")) == count


def test_project_ignores_or_replaces_a_shipped_record(tmp_path):
    args = {"enable-hierarchical-cache": True, "disable-radix-cache": True}
    assert len(checked(tmp_path, RECORDS, args)) == 1
    assert checked(tmp_path, RECORDS + "ignore: {sglang-hicache-without-radix: we patch it}\n", args) == []
    assert checked(tmp_path, RECORDS.replace("symmetric-memory", "sglang-hicache-without-radix"), args) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("version: 1", "version: 2", 1, "the only version"),
        ("sglang", "sglnag", 2, "did you mean sglang?"),
        ("tp > 4", "tp = 4", 5, "equality as =="),
        ("tp > 4", "gpu.nmae == 'h200'", 5, "did you mean gpu.name?"),
        ("tp > 4", "4", 5, "must be an expression"),
        ("tp > 4", "--tp > 4", 5, "write --tp-size"),
        ("{tp}", "{tpp}", 6, "tpp is not a fact or a term"),
        ("    fix:", "    fixx:", 7, "did you mean fix?"),
        ("    fix:", "    releases: {from: 0.5}\n    fix:", 7, "three numbers"),
        ("    fix:", "    releases: {from: 0.5.9, before: 0.5.9}\n    fix:", 7, "no release is"),
        ("[--enable-symm-mem", "[--enable-sym-mem", 8, "does not fire on its own example"),
        ("tp > 4]", "tp > 4", 6, "expected"),
    ],
)
def test_faulty_record_is_an_error_at_its_line(tmp_path, old, new, line, words):
    (finding,) = checked(tmp_path, RECORDS.replace(old, new))
    assert (finding["rule"], finding["severity"]) == ("refusal-record", "error")
    assert (finding["file"], finding["line"]) == (FILE, line)
    assert words in finding["message"] + finding["fix"]


def test_faulty_record_leaves_the_others_at_work(tmp_path):
    rules = [finding["rule"] for finding in checked(tmp_path, RECORDS + "  broken: 3\n")]
    assert sorted(rules) == ["refusal-record", "startup-refusal"]


def test_name_is_taken_once(tmp_path):
    checked(tmp_path, RECORDS)
    write(tmp_path, {"refusals/more.yaml": RECORDS})
    (finding,) = findings(tmp_path, rule="refusal-record")
    assert (finding["file"], finding["related"][0]["file"]) == ("refusals/more.yaml", FILE)


def test_checking_the_file_checks_every_point(tmp_path):
    checked(tmp_path, RECORDS)
    assert len(findings(tmp_path, FILE, rule="startup-refusal")) == 1


def test_record_in_a_subfolder_applies(tmp_path):
    checked(tmp_path, RECORDS)
    write(tmp_path, {FILE: None, "refusals/sglang/incidents.yaml": RECORDS})
    assert len(findings(tmp_path, rule="startup-refusal")) == 1
