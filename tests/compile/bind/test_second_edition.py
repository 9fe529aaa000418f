"""Edition 2: sizes, memory, power, speculation and versions all come from the row."""

import json

import pytest

from infx_recipes import CompileError, Project
from support import CORPUS, RECIPE, bound, errors, findings, infx, needs_corpus, over, project, write

NATIVE = {"fragments/telemetry-native.yaml": "telemetry: {enabled: true, storage_subdir: power}\n"}
EXPORTER = {"extra": {"default_gpu_exporter": {"container_image": "a/exporter:1", "port": 9401}}}
SINGLE = {"gpus-per-worker": 8}
AGGREGATED = {"worker": SINGLE, "num-nodes": None}
AGENTX = {"kv-offloading": "none"}
EAGLE = {"speculative-algorithm": "EAGLE", "speculative-num-steps": 3}


def second(root, row=SINGLE, *, srt=None, cluster=None, recipe=None, files=None, **parts):
    """The sound project in edition 2, whose recipe leaves its roles' sizes to the row."""
    unsized = {"workers": None, "gpus": None}
    roles = {"prefill": unsized, "decode": unsized} if "prefill" in row else {"agg": unsized}
    changes = {
        "roles": {name: role | (recipe or {}).get("roles", {}).get(name, {}) for name, role in roles.items()}
    }
    return project(
        root,
        row=row,
        scenario={"dram-utilization": None} | parts.pop("scenario", {}),
        recipe=(recipe or {}) | changes,
        cluster={"slurm": {"srt-slurm": EXPORTER | (srt or {})}} | (cluster or {}),
        files=NATIVE | (files or {}),
        **parts,
    )


def agg(**args):
    return {"roles": {"agg": {"args": {key.replace("_", "-"): value for key, value in args.items()}}}}


def messages(root):
    return [error.message for error in errors(root)]


def test_edition_follows_the_native_fragment_unless_it_is_stated(tmp_path):
    assert "telemetry" in bound(second(tmp_path)).recipe
    assert "telemetry" not in bound(second(tmp_path, settings={"edition": 1})).recipe


def test_edition_1_row_gives_its_roles_their_sizes_and_nothing_more(tmp_path):
    row = {"prefill": {"gpus-per-worker": 4, "tp": 4, "num-worker": 2}, "decode": SINGLE}
    roles = bound(second(tmp_path, row, settings={"edition": 1})).recipe["roles"]
    assert [(role["workers"], role["gpus"]) for role in roles.values()] == [(2, 4), (1, 8)]
    assert "srun_options" not in roles["decode"]


def test_memory_is_each_steps_share_of_the_node(tmp_path):
    four = {"gpus-per-worker": 4, "tp": 4}
    second(
        tmp_path,
        {"prefill": four, "decode": four | {"num-worker": 2}},
        cluster={"available-cpu-dram-mib": 3079397},
    )
    recipe = bound(tmp_path).recipe
    assert [role["srun_options"] for role in recipe["roles"].values()] == [{"mem": "1539698M"}] * 2
    env = recipe["benchmark"]["env"]
    assert (env["INFERENCEX_WORKER_MEMORY_MIB"], env["INFERENCEX_DECODE_MEMORY_MIB"]) == (
        "4619094",
        "3079396",
    )


def test_worker_across_nodes_has_a_step_on_each_and_loses_its_own_memory_options(tmp_path):
    role = {"nodes": 2, "srun_options": {"mem-per-gpu": "1G", "cpu-bind": "none"}}
    recipe = {"roles": {"agg": role}, "resources": {"gpus_per_node": None}}
    job = bound(second(tmp_path, AGGREGATED | {"worker": {"gpus-per-worker": 16}}, recipe=recipe))
    assert job.recipe["roles"]["agg"]["srun_options"] == {"cpu-bind": "none", "mem": "2000000M"}
    assert job.recipe["benchmark"]["env"]["INFERENCEX_WORKER_MEMORY_MIB"] == "4000000"
    assert (job.recipe["resources"]["gpus_per_node"], job.point.matrix["node-count"]) == (8, 2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"row": {}}, "gpus-per-worker is missing"),
        ({"row": SINGLE | AGENTX, "scenario": {"dram-utilization": 0.5}}, "has no dram-utilization"),
        ({"row": SINGLE | {"conc-list": [4, 4]}}, "conc-list repeats 4"),
        ({"row": SINGLE | {"conc-end": 8}}, "conc-list or a range"),
        ({"row": {"prefill": SINGLE, "decode": SINGLE | {"num-worker": 0}}}, "at least one decode worker"),
        ({"recipe": {"resources": {"gpus_per_node": 16}}}, "must be from 1 to 8"),
        ({"recipe": {"srun_options": {"mem-per-cpu": "1G"}}}, "conflicts with the memory limit"),
        ({"cluster": {"available-cpu-dram-mib": None}}, "has no available-cpu-dram-mib"),
        ({"row": SINGLE | {"cpu-power": True}}, "needs a cpu-power-exporter"),
        ({"row": AGGREGATED | {"power": True}, "srt": {"extra": {}}}, "needs a GPU exporter"),
        ({"row": AGGREGATED | {"spec-decoding": "mtp"}}, "the agg role does not speculate"),
        ({"recipe": {"setup_script": "vllm-router.sh"}}, "needs a router of that name"),
        ({"recipe": {"telemetry": {"required": True}}}, "sets telemetry.required"),
        ({"recipe": {"benchmark": {"env": {"SPEC_DECODING": "none"}}}}, "sets benchmark.env.SPEC_DECODING"),
        ({"recipe": {"frontend": {"env": {"ROUTER_VERSION": "1"}}}}, "sets ROUTER_VERSION"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, changes, words):
    (message,) = messages(second(tmp_path, **changes))
    assert words in message


def test_roles_must_be_the_rows(tmp_path):
    second(tmp_path, AGGREGATED)
    (tmp_path / RECIPE).write_text((tmp_path / RECIPE).read_text().replace("agg:", "prefill:"))
    assert messages(tmp_path) == ["the row describes agg workers, but its recipe has prefill"]


DEDICATED = {"services": [{"name": "etcd", "type": "etcd", "placement": {"node": "dedicated"}}]}


@pytest.mark.parametrize(
    ("changes", "telemetry"),
    [
        ({}, {"storage_subdir": "power", "required": False}),
        ({"scenario": {"require-power": True}}, {"storage_subdir": "power", "required": True}),
        (
            {"srt": {"cpu-power-exporter": {"source": "rapl"}}},
            {"storage_subdir": "power", "required": False, "cpu_power_exporter": {"source": "rapl"}},
        ),
        (
            {"row": AGGREGATED | {"power": True}},
            {"dcgm_exporter": {"container_image": "dcgm-exporter", "port": 9401}, "required": True},
        ),
        (
            {"row": AGGREGATED, "srt": {"power-exporter-port": None}},
            {"storage_subdir": "power", "required": False},
        ),
        ({"row": AGGREGATED, "srt": {"extra": {}}}, None),
        ({"row": AGGREGATED, "recipe": DEDICATED}, None),
    ],
    ids=["single-node", "required", "CPU", "DCGM", "no port", "no exporter", "dedicated etcd"],
)
def test_telemetry(tmp_path, changes, telemetry):
    recipe = bound(second(tmp_path, **changes)).recipe
    assert recipe.get("telemetry") == (telemetry and {"enabled": True} | telemetry)
    assert recipe["benchmark"].get("concurrencies") == (telemetry and [4])


def test_eval_job_measures_no_power(tmp_path):
    opened = Project.open(second(tmp_path, AGGREGATED | AGENTX | {"power": True}))
    recipe = opened.bind_environment(opened.points()[0].environment() | {"EVAL_ONLY": "true"}).recipe
    assert ("telemetry" in recipe, recipe["benchmark"]["env"]["ENABLE_AGENTX_POWER"]) == (False, "0")


def test_fingerprint_does_not_depend_on_the_clusters_telemetry(tmp_path):
    clusters = [{}, {"power-exporter-port": None}, {"extra": {}}]
    assert len({bound(second(tmp_path, AGGREGATED, srt=srt)).fingerprint for srt in clusters}) == 1


@pytest.mark.parametrize(
    ("prefix", "draft", "names"),
    [
        ("demo", None, ("mtp", "native")),
        ("minimaxm3", "/hub/models--acme--Draft-1/snapshots/0a", ("eagle3", "acme/Draft-1")),
    ],
)
def test_client_is_told_how_the_job_speculates(tmp_path, prefix, draft, names):
    recipe = agg(**EAGLE, speculative_draft_model_path=draft)
    second(tmp_path, SINGLE | {"spec-decoding": "mtp"}, entry={"model-prefix": prefix}, recipe=recipe)
    env = bound(tmp_path).recipe["benchmark"]["env"]
    assert (env["SPEC_ALGORITHM"], env["SPEC_DRAFT_MODEL"]) == names


def test_installers_get_the_rows_version(tmp_path):
    service = {"name": "proxy", "command": ["run"], "preamble": "bash /configs/ours.sh"}
    second(
        tmp_path,
        entry={"router": {"name": "vllm-router", "version": "0.1.16"}},
        recipe={"setup_script": "vllm-router.sh", "services": [service]},
        settings={"installers": {"ours.sh": {"field": "router", "name": "vllm-router"}}},
    )
    recipe = bound(tmp_path).recipe
    assert recipe["environment"] == recipe["services"][0]["env"] == {"ROUTER_VERSION": "0.1.16"}


@pytest.mark.parametrize(
    ("word", "faults"), [("vLLM_Router==0.1.16", 0), ("vllm-router==0.1.15", 1), ("vllm-router", 1)]
)
def test_router_from_pip_has_the_rows_version(tmp_path, word, faults):
    recipe = {"environment": {"SETUP_PIP_PACKAGES": f"numpy {word}"}}
    second(tmp_path, entry={"router": {"name": "vllm-router", "version": "0.1.16"}}, recipe=recipe)
    assert len(errors(tmp_path)) == faults


def with_curves(root, selects, recipe, **parts):
    """Curve `cN` has the acceptance length `2.N`, and the N-th of `selects`."""
    prefix = parts.get("entry", {}).get("model-prefix", "demo")
    identities = {
        f"c{n}": {"select": {"model_prefixes": [prefix]} | select} for n, select in enumerate(selects)
    }
    files = {
        f"fragments/acceptance/c{n}.yaml": f"collection: {{a: b}}\ndemo: {{thinking_on: {{3: 2.{n}}}}}"
        for n in range(len(selects))
    }
    files["fragments/acceptance/identities.yaml"] = json.dumps(identities)
    return second(root, SINGLE | AGENTX | {"spec-decoding": "mtp"}, recipe=recipe, files=files, **parts)


def test_curve_with_the_most_matching_keys_wins(tmp_path):
    selects = [{"method": "dflash"} | keys for keys in ({}, {"verify": "block"}, {"verify": "standard"})]
    recipe = agg(
        speculative_algorithm="DFLASH",
        speculative_num_draft_tokens=4,
        speculative_use_block_verification=True,
    )
    env = bound(with_curves(tmp_path, selects, recipe)).recipe["roles"]["agg"]["env"]
    assert env["SGLANG_SIMULATE_ACC_LEN"] == "2.1"


@pytest.mark.parametrize(
    ("selects", "words"),
    [
        ([{"method": "mtp"}, {"method": "mtp"}], "2 curves"),
        ([{"method": "dspark"}], "no curves"),
        ([{"method": "mtp", "topology": "tree"}], "cannot select a curve by topology"),
    ],
)
def test_curve_is_never_guessed(tmp_path, selects, words):
    (message,) = messages(with_curves(tmp_path, selects, agg(**EAGLE)))
    assert words in message


def vllm(config, **args):
    config = json.dumps({"method": "mtp", "num_speculative_tokens": 3} | config)
    return {"engine": "vllm", "frontend": {"type": "vllm"}} | agg(speculative_config=config, **args)


def test_adaptive_verification_needs_no_curve(tmp_path):
    recipe = vllm({"enable_adaptive_verification": True})
    with_curves(tmp_path, [{"method": "dspark"}], recipe, entry={"framework": "vllm"})
    assert "synthetic" not in bound(tmp_path).to_yaml()


def test_kimi_loses_its_parsers_when_a_length_is_forced(tmp_path):
    entry = {"framework": "vllm", "model-prefix": "kimik3"}
    with_curves(tmp_path, [{"method": "mtp"}], vllm({}, tool_call_parser="kimi"), entry=entry)
    assert "tool-call-parser" not in bound(tmp_path).recipe["roles"]["agg"]["args"]


def test_tokenspeed_samples_greedily_only_when_forced(tmp_path):
    sizes = {"attn_tp_size": 8, "data_parallel_size": 1, "ep_size": 1, "pipeline_parallel_size": 1}
    draft = {"speculative_num_steps": 3, "speculative_num_draft_tokens": 4, "speculative_eagle_topk": 1}
    recipe = {"engine": "tokenspeed", "frontend": {"type": "smg"}} | agg(
        speculative_algorithm="MTP", **sizes, **draft
    )
    opened = Project.open(
        with_curves(tmp_path, [{"method": "mtp"}], recipe, entry={"framework": "tokenspeed"})
    )
    environment = opened.points()[0].environment()
    results = [
        opened.bind_environment(environment | {"EVAL_ONLY": word}).recipe for word in ("false", "true")
    ]
    args = [result["roles"]["agg"]["args"] for result in results]
    assert [(a["sampling-backend"], a.get("synthetic-acceptance-length")) for a in args] == [
        ("greedy", 2),
        ("flashinfer", None),
    ]
    with_curves(
        tmp_path,
        [{"method": "mtp"}],
        over(recipe, agg(speculative_eagle_topk=2)),
        entry={"framework": "tokenspeed"},
    )
    assert messages(tmp_path) == [
        "speculative-eagle-topk must be 1 for a golden acceptance length at 3 steps"
    ]


@pytest.mark.parametrize(
    "override", ["roles.agg.gpus=4", "roles.agg.srun_options.mem=1G", "telemetry.required=true"]
)
def test_set_cannot_replace_what_the_row_gives(tmp_path, override):
    with pytest.raises(CompileError, match="--set cannot replace"):
        bound(second(tmp_path), overrides=[override])


def test_glob_narrows_the_variants(tmp_path):
    base = (second(tmp_path, SINGLE | {"srt-recipe": "recipe.yaml:override_fast*"}) / RECIPE).read_text()
    blocks = "override_fast_a: {}\noverride_slow: {}\n"
    write(tmp_path, {RECIPE: "base:\n  " + base.replace("\n", "\n  ").rstrip() + "\n" + blocks})
    assert bound(tmp_path).variant == "override_fast_a"


def test_video_entry_is_listed_and_skipped(tmp_path):
    scenario = {
        "spec": "h3.yaml",
        "set": "v1",
        "search-space": [{"gpus": 2, "conc-list": [1], "srt-recipe": "v.yaml"}],
    }
    second(
        tmp_path,
        entry={"scenarios": {"video-generation": [scenario]}},
        files={"recipes/demo/v.yaml": "name: v"},
    )
    listed = json.loads(infx(tmp_path, "matrix", "--format", "json").out)
    assert (listed[1]["id"], listed[1]["exp-name"]) == ("demo/video-h3-v1-g2", "demo_video_h3_v1_g2")
    assert "conc" not in listed[1]
    assert [infx(tmp_path, "matrix", *options).code for options in ([], ["--format", "json", "--env"])] == [
        0,
        0,
    ]
    run = infx(tmp_path, "generate")
    assert (run.code, "note[skipped]" in run.err, run.out.startswith("Wrote 1 recipe")) == (0, True, True)
    assert "does not bind them" in infx(tmp_path, "bind", listed[1]["id"], "--output-dir", "job").err
    assert findings(tmp_path, rule="orphan-recipe") == []
    assert infx(tmp_path, "graph", "recipes/demo/v.yaml").out == "demo/video-h3-v1-g2\n"


def test_llmd_entry_with_recipes_is_bound(tmp_path):
    second(tmp_path, AGGREGATED, entry={"framework": "llmd-vllm"}, recipe={"engine": "vllm"})
    assert bound(tmp_path).recipe["roles"]["agg"]["gpus"] == 8


def test_missing_setup_script_is_found_only_where_scripts_are_kept(tmp_path):
    second(tmp_path, recipe={"setup_script": "a.sh"})
    assert findings(tmp_path, rule="setup-script") == []
    write(tmp_path, {"recipes/configs/b.sh": "", "utils/srt-slurm/configs/c.sh": ""})
    assert [finding["severity"] for finding in findings(tmp_path, rule="setup-script")] == ["error"]
    write(tmp_path, {"utils/srt-slurm/configs/patches/a.sh": ""})
    assert findings(tmp_path, rule="setup-script") == []


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize(
    "row", [SINGLE, SINGLE | AGENTX, AGGREGATED | AGENTX, {"prefill": SINGLE, "decode": SINGLE}]
)
def test_environment_binds_the_same_recipe(tmp_path, row, edition):
    assert_environment_agrees(second(tmp_path, row, settings={"edition": edition}))


@needs_corpus
def test_environment_binds_the_same_recipe_on_the_real_tree():
    assert_environment_agrees(CORPUS / "november")


def assert_environment_agrees(root):
    opened = Project.open(root)
    for point in opened.points():
        ours, theirs = opened.bind(point), opened.bind_environment(point.environment())
        assert (theirs.to_yaml(), theirs.fingerprint) == (ours.to_yaml(), ours.fingerprint), point.id


def test_sizes_beside_gpus_per_worker_are_judged_as_labels(tmp_path):
    second(tmp_path, AGGREGATED | {"worker": SINGLE | {"tp": 4}})
    (finding,) = findings(tmp_path, rule="parallel-label")
    assert (finding["severity"], "the row's tp is 4" in finding["message"]) == ("warning", True)
    assert findings(tmp_path, rule="gpu-count") == []


@pytest.mark.parametrize(("digest", "severity"), [("", "warning"), ("@sha256:bb", "error")])
def test_role_image_of_the_entrys_tag_is_an_error_only_with_another_digest(tmp_path, digest, severity):
    image = "lmsysorg/sglang:v0.5.15"
    second(
        tmp_path,
        entry={"image": f"{image}@sha256:aa"},
        recipe={"roles": {"agg": {"container": image + digest}}},
    )
    assert [finding["severity"] for finding in findings(tmp_path, rule="role-image")] == [severity]


def test_aggregated_job_needs_no_decode_variables(tmp_path):
    opened = Project.open(second(tmp_path, AGGREGATED))
    (point,) = opened.points()
    variables = {name: text for name, text in point.environment().items() if not name.startswith("DECODE_")}
    assert opened.bind_environment(variables).recipe == opened.bind(point).recipe
