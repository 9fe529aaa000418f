"""`infx rule` with the name of a record."""

from support import findings, infx, project, write

NAME = "sglang-deepep-graph-tokens"


def test_shipped_record_is_shown_outside_a_project_with_its_terms(tmp_path):
    run = infx(tmp_path, "rule", NAME)
    assert "graph_tokens > deepep_buffer" in run.out, run
    assert "#   deepep_buffer: $SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 128" in run.out
    assert NAME in infx(tmp_path, "rule", NAME[:-1]).err


def test_what_is_shown_is_a_sound_file_for_a_project(tmp_path):
    project(tmp_path)
    write(tmp_path, {"refusals/own.yaml": infx(tmp_path, "rule", NAME).out.replace(NAME, "own-buffer")})
    assert findings(tmp_path, rule="refusal-record") == []
    assert "in refusals/own.yaml" in infx(tmp_path, "rule", "own-buffer").out
    listed = [line.split()[0] for line in infx(tmp_path, "rule", "--records").out.splitlines()]
    assert {NAME, "own-buffer"} <= set(listed)
