"""What `check` prints for a person: short text, `--format concise` and `--rule`."""

import json
import re
import shlex

from support import CORPUS, RECIPE, edit, infx, needs_corpus, project

ORPHANS = {f"recipes/demo/old{number:02}.yaml": "name: old\n" for number in range(45)}
UNKNOWN_FLAG = {"roles": {"agg": {"args": {"no-such-flag": 2}}}}
PINNED = {"model": {"precision": "fp8"}}


def with_unknown_keys(root, count):
    return project(root, recipe={f"colour{number}": 1 for number in range(count)})


def test_past_three_of_a_rule_each_error_takes_one_line(tmp_path):
    root = with_unknown_keys(tmp_path, 6)
    out = infx(root, "check").out
    assert len(re.findall(r"^ +\d+ \| colour", out, re.MULTILINE)) == 3
    assert len(re.findall(rf"^  {RECIPE}:\d+:1  .*colour[345]", out, re.MULTILINE)) == 3
    rule = re.search(r"error\[(.*)\]: 3 more", out)[1]
    assert len(re.findall(r"^ +\d+ \| colour", infx(root, "check", "--rule", rule).out, re.MULTILINE)) == 6


def test_long_report_counts_the_places_of_a_warning_and_names_the_command_that_lists_them(tmp_path):
    root = project(tmp_path, files=ORPHANS)
    out = infx(root, "check").out
    assert out.count("recipes/demo/old") == 3
    assert "42 more places, which infx check --rule orphan-recipe lists" in out
    listed = infx(root, "check", "--rule", "orphan-recipe").out
    assert (listed.count("warning["), [name for name in ORPHANS if name not in listed]) == (1, [])
    assert len(json.loads(infx(root, "check", "--format", "json").out)["diagnostics"]) >= len(ORPHANS)


def test_command_that_lists_the_places_checks_the_same_folder(tmp_path):
    project(tmp_path / "there", files=ORPHANS)
    (command,) = re.findall(r"more places, which infx (.*) lists", infx(tmp_path, "check", "there").out)
    assert infx(tmp_path, *shlex.split(command)).out.count("there/recipes/demo/old") == len(ORPHANS)


def test_long_report_gives_the_place_of_every_error(tmp_path):
    root = project(tmp_path, recipe={"roles": {"agg": {"args": {f"no-such-{n}": 1 for n in range(45)}}}})
    out = infx(root, "check").out
    found = json.loads(infx(root, "check", "--format", "json").out)["diagnostics"]
    errors = [f"{each['file']}:{each['line']}:" for each in found if each["severity"] == "error"]
    assert (len(errors) > 5, [place for place in errors if place not in out]) == (True, [])


def test_not_checked_is_one_line_with_a_command_that_gives_the_detail(tmp_path):
    project(tmp_path / "my project")
    out = infx(tmp_path, "-C", "my project", "check", "--config-key", "de*").out
    (command,) = re.findall(r"^Not checked: .*; list with infx (.*)$", out, re.MULTILINE)
    assert "model-shape" not in out
    assert (
        "  model-shape, startup-refusal: the model has no record" in infx(tmp_path, *shlex.split(command)).out
    )


def test_summary_says_what_no_engine_and_no_rule_has_seen(tmp_path):
    out = infx(with_unknown_keys(tmp_path, 1), "check").out
    assert "No engine was asked" in out
    assert "Checked 1 job, of which 1 cannot be compiled: 1 error." in out


def test_concise_is_one_line_for_each_finding_and_nothing_else(tmp_path):
    run = infx(project(tmp_path, recipe=PINNED, files=ORPHANS), "check", "--format", "concise")
    lines = run.out.splitlines()
    assert (run.code, len(lines), "1 error, 45 warnings" in run.err) == (1, 46, True)
    assert all(
        re.fullmatch(r"[\w/.]+:[1-9]\d*:[1-9]\d*: (error|warning)\[[a-z-]+\]: .+", each) for each in lines
    )


def test_varied_value_is_not_taken_for_a_file(tmp_path):
    project(tmp_path / "there")
    command = ["check", "there", "--vary", "roles.agg.args.no-such-flag=1"]
    assert "\n  --vary roles.agg.args.no-such-flag=1\n" in infx(tmp_path, *command).out
    assert infx(tmp_path, *command, "--format", "concise").out.startswith("infx: error[engine-flag]: --vary ")


def test_rule_decides_the_exit_status_and_other_errors_are_counted(tmp_path):
    root = project(tmp_path, recipe=UNKNOWN_FLAG, files=ORPHANS)
    (rule, *_) = re.findall(r"^error\[(.*?)\]", infx(root, "check").out, re.MULTILINE)
    run = infx(root, "check", "--rule", "orphan-recipe")
    assert (run.code, "error[" in run.out) == (0, False)
    assert re.search(r"Other rules have \d errors?", run.out)
    both = infx(root, "check", "--rule", "orphan-recipe", "--rule", rule, "--format", "json")
    rules = {each["rule"] for each in json.loads(both.out)["diagnostics"]}
    assert (both.code, rules) == (1, {"orphan-recipe", rule})


def test_rule_does_not_pass_a_project_that_does_not_compile(tmp_path):
    root = project(tmp_path, recipe=PINNED)
    run = infx(root, "check", "--rule", "gpu-count")
    assert (run.code, "error[bound-key]" in run.out) == (1, True)
    edit(root / RECIPE, "schema: 2", "schema: [")
    assert infx(root, "check", "--rule", "gpu-count", "--format", "concise").code == 1


def test_rule_that_is_turned_off_does_not_pass_in_silence(tmp_path):
    root = project(tmp_path, files=ORPHANS, settings={"rules": {"orphan-recipe": "off"}})
    assert "orphan-recipe: the rule is off in infx.yaml" in infx(root, "check", "--rule", "orphan-recipe").out


def test_misspelt_rule_gets_a_suggestion(tmp_path):
    run = infx(project(tmp_path), "check", "--rule", "gpu-cont")
    assert (run.code, "did you mean gpu-count?" in run.err) == (2, True)


@needs_corpus
def test_real_folder_of_recipes_fits_a_few_screens():
    assert infx(CORPUS / "plain", "check").out.count("\n") < 300
