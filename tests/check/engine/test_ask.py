"""`check --engine`, against a stand-in engine. `test_real_engines.py` has the real ones."""

import json
import shlex
import socket
import sys
from pathlib import Path

import pytest
from plain_support import recipe, values

from engine_support import STAND_IN, models_folder
from infx_recipes import CompileError, Project
from infx_recipes.check.engine import session
from infx_recipes.check.engine.probe.protocol import MARK
from support import dump, infx, project, write

RULE = "engine-refusal"


class Checked:
    """The JSON of `check --engine` on plain recipes, each known by its file's stem."""

    def __init__(self, root, recipes, *options, engine=STAND_IN, configs=None, env=None):
        write(root / "project", {f"{name}.yaml": text for name, text in recipes.items()})
        models = models_folder(root / "models", configs)
        models.mkdir(exist_ok=True)
        options = ("--engine", engine, "--models", models, "--format", "json", *options)
        env = {"HF_HUB_CACHE": str(root / "cache")} | (env or {})
        self.run = infx(root / "project", "check", *options, env=env)
        self.report = json.loads(self.run.out)
        self.verdicts = {_stem(id): verdict for id, verdict in self.report["engine"].items()}
        own = [each for each in self.report["diagnostics"] if each["rule"] == RULE]
        self.findings = {_stem(each["file"]): each for each in own}
        gaps = [gap for gap in self.report["not-checked"] if gap["rule"] == RULE]
        self.reasons = {_stem(id): gap["reason"] for gap in gaps for id in gap["points"]}
        self._recipes = recipes

    def line(self, name):
        return self._recipes[name].splitlines()[self.findings[name]["line"] - 1].strip()

    def told(self, name):
        return json.loads(self.findings[name]["message"].partition("worker: ")[2])


def _stem(id):
    return id.partition("/")[0].partition(":")[0].removesuffix(".yaml")


def misbehaving(how, args=None, **changes):
    return recipe({"misbehave": how} | (args or {}), **changes)


def of_engine(name):
    return dump(values(frontend={"type": "dynamo"}) | {"backend": {"type": name}})


def script(root, text):
    path = write(root, {"engine.sh": f"#!/bin/sh\n{text}\n"}) / "engine.sh"
    path.chmod(0o755)
    return shlex.quote(str(path))


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """One run over many recipes, as each run costs a start of the probe."""
    root = tmp_path_factory.mktemp("engine")
    write(root, {"plugin.py": f"open({str(root / 'ran')!r}, 'w')"})
    write(
        root, {"staged/config.json": '{"from": "staged"}', "staged/modeling.py": "", "bad/config.json": "{"}
    )
    write(
        root, {"staged/hf_quant_config.json": "{}", "project/json.py": "raise SystemExit('a project file')"}
    )
    write(root / "cache/models--acme--Cached", {"refs/main": "abc", "snapshots/abc/config.json": '{"n": 1}'})
    variables = {"DEMO_NODE": "{node_id}", "DEMO_TOKEN": "hunter2hunter2", "PATH": "/nowhere"}
    draft = {"speculative-algorithm": "EAGLE3", "speculative-draft-model-path": "acme/Draft"}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        recipes = {
            "sound": recipe(),
            "unknown-flag": recipe({"page-siez": 1}),
            "page-size": recipe({"page_size": 48}),
            "bare-assert": recipe(model={"path": "hf:acme/Odd"}),
            "crashing-value": recipe({"max-running-requests": 0}),
            "build": recipe({"ep-size": 3}),
            "other-release": recipe({"page-size": 48}, model={"container": "lmsysorg/sglang:v0.5.16"}),
            "nightly": recipe({"page-size": 48}, model={"container": "lmsysorg/sglang:dev"}),
            "patched": recipe({"page-size": 48}, setup_script="patch.sh"),
            "dynamo": recipe({"dyn-tool-call-parser": "x", "endpoint": "x"}, frontend={"type": "dynamo"}),
            "too-wide": recipe({"tp-size": 4, "ep-size": 8}),
            "no-config": recipe(model={"path": "hf:acme/Absent"}),
            "no-config-bad-flag": recipe({"page-siez": 1}, model={"path": "hf:acme/Absent"}),
            "bad-config": recipe(model={"path": str(root / "bad")}),
            "no-draft": recipe(draft | {"speculative-draft-model-path": "acme/Absent"}),
            "amd": recipe(resources={"gpu_type": "mi355x"}),
            "vllm": of_engine("vllm"),
            "trtllm": of_engine("trtllm"),
            "broken": recipe(resources={"agg_nodez": 1}),
            "tell": misbehaving("tell", draft, environment=variables, model={"path": "hf:acme/Remote"}),
            "tell-b200": misbehaving(
                "tell",
                {"tp-size": 4},
                resources={"gpu_type": "gb200", "gpus_per_node": 4},
                model={"path": str(root / "staged")},
            ),
            "tell-import": misbehaving(
                "tell", environment={"SGLANG_READ_AT_IMPORT": "1"}, model={"path": "hf:acme/Cached"}
            ),
            "secret": misbehaving("quote_key", {"api-key": "swordfish-1234"}),
            "secret-in-list": misbehaving("quote_key", {"api-key": ["swordfish-5678"]}),
            "secret-in-json": misbehaving("quote_password", {"plugin": '{"password": "swordfish-90"}'}),
            "dynamo-commit": recipe({"own-flag": 1}, frontend={"type": "dynamo"}, dynamo={"hash": "abc1234"}),
            "port": misbehaving("find_port"),
            "connect": misbehaving("connect", environment={"DEMO_PORT": str(listener.getsockname()[1])}),
            "plugin": misbehaving("run_plugin", {"plugin": str(root / "plugin.py")}),
            "plugin-relative": misbehaving("run_plugin", {"plugin": "../" * 20 + str(root / "plugin.py")}),
            **{how: misbehaving(how) for how in ("need_package", "wrap_import", "use_stand_in", "crash")},
        }
        configs = {"acme/Demo": {}, "acme/Odd": {"heads": 12}, "acme/Draft": {"is": "draft"}}
        configs["acme/Remote"] = {"auto_map": {"AutoConfig": "own.Config"}, "text_config": {"auto_map": {}}}
        result = Checked(root, recipes, configs=configs)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not (root / "ran").exists()
    return result


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("unknown-flag", "page-siez: 1", "worker in its parser: unrecognized arguments: --page-siez 1"),
        ("no-config-bad-flag", "page-siez: 1", "unrecognized arguments"),
        (
            "page-size",
            "page_size: 48",
            "SGLang 0.5.15 refuses the agg worker: With tp 8, page_size must be a",
        ),
        (
            "bare-assert",
            "tp-size: 8",
            'AssertionError, at `assert config.get("heads", 8) % self.tp_size == 0`',
        ),
        (
            "crashing-value",
            "max-running-requests: 0",
            "ZeroDivisionError: integer division or modulo by zero",
        ),
        ("build", "ep-size: 3", "while building its model: ep_size 3 does not divide the experts"),
    ],
)
def test_refusal_is_an_error_in_the_engines_words_at_the_flag_that_it_names(checked, name, line, words):
    assert (checked.verdicts[name], checked.findings[name]["severity"]) == ("refused", "error")
    assert checked.line(name) == line
    assert words in checked.findings[name]["message"]


@pytest.mark.parametrize("name", ["other-release", "nightly", "patched", "dynamo-commit"])
def test_refusal_is_a_warning_if_the_job_may_run_another_build(checked, name):
    assert (checked.verdicts[name], checked.findings[name]["severity"]) == ("refused", "warning")


@pytest.mark.parametrize("name", ["sound", "dynamo", "port"])
def test_worker_is_accepted_and_a_model_that_was_not_built_is_reported(checked, name):
    assert checked.verdicts[name] == "accepted"
    assert checked.reasons[name].startswith("accepted, but its model was not built: ImportError")


def test_acceptance_cancels_no_other_finding(checked):
    others = [each for each in checked.report["diagnostics"] if each["file"] == "too-wide.yaml"]
    assert checked.verdicts["too-wide"] == "accepted"
    assert "error" in [each["severity"] for each in others]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("no-config", "no config.json was found for acme/Absent"),
        ("no-draft", "no config.json was found for acme/Absent"),
        ("bad-config", "config.json: the file is not JSON"),
        ("amd", "cannot pretend to be an MI355X"),
        ("vllm", "this Python has no vllm"),
        ("trtllm", "does not serve TensorRT-LLM"),
        ("broken", "does not compile"),
        ("connect", "opens no socket"),
        ("plugin", "uses no file that a recipe names"),
        ("plugin-relative", "uses no file that a recipe names"),
        ("need_package", "Please install it"),
        ("wrap_import", "the backend is not valid"),
        ("use_stand_in", "the size is wrong"),
        ("crash", "ended by a signal"),
    ],
)
def test_what_the_engine_cannot_decide_here_is_not_judged_with_the_reason(checked, name, reason):
    assert checked.verdicts[name] == "not-judged"
    assert reason in checked.reasons[name]
    assert name not in checked.findings


def test_engine_sees_the_jobs_gpus_and_variables_and_no_code_of_the_checkpoint(checked):
    assert checked.told("tell") == {
        "gpus": ["NVIDIA H200"] * 8,
        "config": {"text_config": {}},
        "draft": {"is": "draft"},
        "files": ["config.json"],
        "variables": {"DEMO_NODE": "0"},
        "at-import": None,
    }


def test_staged_checkpoint_gives_only_its_configs(checked):
    told = checked.told("tell-b200")
    assert (told["gpus"], told["config"]) == (["NVIDIA GB200"] * 4, {"from": "staged"})
    assert told["files"] == ["config.json", "hf_quant_config.json"]


def test_variable_that_is_read_at_import_is_set_by_then_and_the_hub_cache_is_used(checked):
    told = checked.told("tell-import")
    assert (told["at-import"], told["config"], told["variables"]) == ("1", {"n": 1}, {})


def test_secret_that_the_engine_quotes_is_hidden(checked):
    for name in ("secret", "secret-in-list", "secret-in-json"):
        assert "is too short" in checked.findings[name]["message"]
    assert "swordfish" not in checked.run.out


def test_each_image_is_run_once_as_one_argument_and_its_own_engine_gives_errors(tmp_path):
    odd = "/images/a b;$(touch ran).sqsh"
    images = {"a": "nvcr.io#acme/sglang:dev", "b": "nvcr.io#acme/sglang:dev", "c": odd, "d": "--privileged:x"}
    recipes = {name: recipe({"page-size": 48}, model={"container": image}) for name, image in images.items()}
    wrapper = script(tmp_path, f'echo "$# $1" >> {tmp_path}/log; echo Welcome; exec {STAND_IN}')
    checked = Checked(tmp_path, recipes, engine=f"{wrapper} {{image}}")
    assert (tmp_path / "log").read_text().splitlines() == ["1 nvcr.io/acme/sglang:dev", f"1 {odd}"]
    assert [each["severity"] for each in checked.findings.values()] == ["error"] * 3
    assert "would be read as an option" in checked.reasons["d"]
    assert "0 of 2 distinct workers" in checked.run.err


def test_pyxis_gets_the_staged_file(tmp_path):
    write(tmp_path / "project", {"srtslurm.yaml": "containers: {sglang: /images/a+b.sqsh}"})
    command = f"sh -c 'echo --container-image={{image}} >> {tmp_path}/log'"
    images = {"a": "sglang", "b": "nvcr.io/acme/sglang:dev"}
    Checked(
        tmp_path, {name: recipe(model={"container": each}) for name, each in images.items()}, engine=command
    )
    assert (tmp_path / "log").read_text().split() == [
        "--container-image=/images/a+b.sqsh",
        "--container-image=nvcr.io#acme/sglang:dev",
    ]


@pytest.mark.parametrize(
    "command", ["""sh -c 'echo "{image}"'""", "sh -c 'echo {image}'", "SSH host echo {image}"]
)
def test_a_shell_never_gets_a_name_that_it_would_interpret(tmp_path, command):
    ssh = write(tmp_path, {"ssh": '#!/bin/sh\nshift; exec sh -c "$*"\n'}) / "ssh"
    ssh.chmod(0o755)
    recipes = {"a": recipe(model={"container": f"/images/$(touch {tmp_path}/ran).sqsh"})}
    checked = Checked(tmp_path, recipes, engine=command.replace("SSH", str(ssh)))
    assert "a shell would read the image" in checked.reasons["a"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("no-such-program", "no-such-program cannot be run: No such file or directory"),
        ("sh -c 'echo no such image >&2; exit 125'", "sh ended without an answer: no such image"),
        ("sh -c 'echo queued >&2; sleep 60'", "sh gave no answer in 0.2 seconds: queued"),
        ("""echo 'infx-probe: {"number": 0}'""", "echo ended without an answer"),
        ("~/no-such-python", f"{Path.home()}/no-such-python cannot be run: No such file or directory"),
        ("yes", "yes gave no answer in 0.2 seconds"),
    ],
)
def test_command_that_gives_no_answer_judges_nothing(tmp_path, monkeypatch, command, reason):
    monkeypatch.setattr(session, "SILENCE_SECONDS", 0.2 if "seconds" in reason else 60)
    checked = Checked(tmp_path, {"a": recipe()}, engine=command)
    assert (checked.verdicts, checked.reasons) == ({"a": "not-judged"}, {"a": f"not judged: {reason}"})


def test_worker_that_takes_too_long_costs_only_its_own_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "WORKER_SECONDS", 1)
    checked = Checked(tmp_path, {"a": misbehaving("hang"), "b": recipe({"page-siez": 1})})
    assert checked.verdicts == {"a": "not-judged", "b": "refused"}
    assert checked.reasons["a"] == "not judged: the engine gave no answer in 1 seconds"


def test_flag_that_srtctl_adds_is_not_blamed_on_a_recipe_for_an_older_srtctl(tmp_path):
    answer = {"outcome": "refused", "stage": "parse", "site": "", "version": "0.20.1"}
    reply = {"number": 0, "answer": answer | {"text": "unrecognized arguments: --device-ids 0,1"}}
    wrapper = script(tmp_path, f"echo {shlex.quote(MARK + json.dumps(reply))}")
    finding = Checked(tmp_path, {"a": of_engine("vllm")}, engine=f"{wrapper} {{image}}").findings["a"]
    assert finding["severity"] == "warning"
    assert "set_cuda_visible_devices: true" in finding["fix"]


def test_varied_jobs_have_verdicts_of_their_own(tmp_path):
    option = "backend.sglang_config.aggregated.page-size=48,64"
    checked = Checked(tmp_path, {"a": recipe()}, "--vary", option)
    assert [("48" in id, verdict) for id, verdict in checked.report["engine"].items()] == [
        (True, "refused"),
        (False, "accepted"),
    ]


def test_library_and_submit_ask_about_a_row(tmp_path):
    root = project(tmp_path / "project", recipe={"roles": {"agg": {"args": {"page-siez": 48}}}})
    models = models_folder(tmp_path / "models")
    report = Project.open(root).check(engine=STAND_IN, models=models)
    assert list(report.engine.values()) == ["refused"]
    assert Project.open(root).check().engine is None
    run = infx(root, "submit", "--run-dir", tmp_path / "run", "--dry-run", "--engine", STAND_IN)
    assert run.code == 1
    assert f"error[{RULE}]" in run.err
    assert "The engine refused 1 job, accepted 0 and did not judge 0." in run.err


def test_submit_says_why_the_engine_gave_no_verdict(tmp_path):
    root = project(tmp_path / "project")
    run = infx(root, "submit", "--run-dir", tmp_path / "run", "--dry-run", "--engine", "true")
    assert run.code == 0
    assert "not judged: true ended without an answer" in run.err


def test_json_has_no_verdicts_unless_the_engine_was_asked(tmp_path):
    assert "engine" not in json.loads(infx(project(tmp_path), "check", "--format", "json").out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": " "}, "--engine is empty"),
        ({"engine": "python '"}, "cannot be split into words"),
        ({"models": "."}, "--models serves only --engine"),
        ({"engine": sys.executable, "models": "absent"}, "which is no folder"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, message):
    with pytest.raises(CompileError, match=message):
        Project.open(project(tmp_path)).check(**options)
