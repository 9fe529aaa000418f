"""What the row and the cluster write, and what recipes may therefore not."""

import pytest
import yaml

from infx_recipes import CompileError
from infx_recipes.compile.bind.ownership import owned_for
from support import RECIPE, bound, dump, errors, over, project, write

ROWS = {
    "SF": {},
    "MF": {"worker": {}},
    "SA": {"kv-offloading": "none"},
    "MA": {"worker": {}, "kv-offloading": "none"},
}
CLIENT_PATHS = {
    "RESULT_DIR": "/logs/agentic",
    "AIPERF_DATASET_MMAP_CACHE_DIR": "/aiperf_mmap_cache",
    "HF_HUB_CACHE": "/hf_hub_cache",
}
LENGTHS = {"ISL": "8192", "OSL": "1024"}
SERVER = {"MODEL": "acme/Demo", "CONC": "4"}


def nested(path, value):
    return {path[0]: nested(path[1:], value)} if path else value


def client_env(root, **parts):
    return bound(project(root, **parts)).recipe["benchmark"]["env"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("SF", LENGTHS | SERVER | {"RANDOM_RANGE_RATIO": "0.8", "USE_CHAT_TEMPLATE": "false"}),
        ("MF", LENGTHS),
        ("SA", SERVER),
        ("MA", CLIENT_PATHS | {"IS_MULTINODE": "true", "ENABLE_AGENTX_POWER": "0", "REQUIRE_POWER": "0"}),
    ],
)
def test_client_variables_of_each_kind(tmp_path, kind, expected):
    assert client_env(tmp_path, row=ROWS[kind]) == expected


def test_identity_is_filled_only_where_the_recipe_has_it(tmp_path):
    project(tmp_path, entry={"image": "nvcr.io#a/b:1"}, recipe={"identity": {"container": {}}})
    recipe = bound(tmp_path).recipe
    assert recipe["model"] == {"path": "hf:acme/Demo", "container": "nvcr.io#a/b:1", "precision": "fp8"}
    assert recipe["identity"] == {"container": {"image": "nvcr.io/a/b:1"}}


@pytest.mark.parametrize(
    ("rule", "row", "expected"),
    [
        ({}, {}, ("0", "0")),
        ({"adapter": True}, {}, ("1", "0")),
        ({"agentx": True, "require": True}, {}, ("1", "1")),
        ({}, {"require-power": True}, ("0", "1")),
    ],
)
def test_first_matching_power_rule_decides(tmp_path, rule, row, expected):
    lanes = [
        {"when": {"framework": ["dynamo-vllm"]}},
        {"power": [{"when": {"agentic": False}, "require": True}, {"when": {"model-glob": "acme/*"}} | rule]},
    ]
    recipe = bound(project(tmp_path, row=ROWS["MA"] | {"power": True} | row, cluster={"lanes": lanes})).recipe
    env = recipe["benchmark"]["env"]
    assert (env["ENABLE_AGENTX_POWER"], env["REQUIRE_POWER"]) == expected
    assert (recipe["telemetry"]["enabled"], recipe["telemetry"]["dcgm_exporter"]["port"]) == (True, 9401)
    assert recipe["benchmark"]["concurrencies"] == [4]


def test_client_paths_follow_the_lane_and_its_mounts(tmp_path):
    cluster = {
        "lanes": [{"agentic-result-dir": "/out", "mounts": [{"volume": "aiperf-cache"}]}],
        "slurm": {
            "volumes": {"aiperf-cache": {"path": "/scratch/aiperf"}},
            "srt-slurm": {"volume-mounts": {"aiperf-cache": "/early", "shared-hf-hub-cache": "/hub"}},
        },
    }
    env = client_env(tmp_path, row=ROWS["MA"], cluster=cluster)
    assert [env[name] for name in CLIENT_PATHS] == ["/out", "/scratch/aiperf", "/hub"]


def test_hf_home_replaces_the_hub_cache(tmp_path):
    assert "HF_HUB_CACHE" not in client_env(
        tmp_path, row=ROWS["MA"], recipe={"benchmark": {"env": {"HF_HOME": "/h"}}}
    )


def test_cluster_needs_nothing_but_its_node_size(tmp_path):
    env = client_env(tmp_path, row=ROWS["MA"], files={"clusters/lab.yaml": "gpus-per-node: 8"})
    assert CLIENT_PATHS.items() <= env.items()


@pytest.mark.parametrize("kind", ["SF", "MF"])
def test_sa_bench_takes_keys_and_nothing_from_the_lane(tmp_path, kind):
    project(tmp_path, row=ROWS[kind], recipe={"benchmark": {"type": "sa-bench"}})
    assert bound(tmp_path).recipe["benchmark"] == {
        "type": "sa-bench",
        "concurrencies": [4],
        "isl": 8192,
        "osl": 1024,
    }


@pytest.mark.parametrize("owned", owned_for(None), ids=lambda owned: ".".join(owned.path))
def test_every_owned_key_is_refused_for_its_kinds_and_only_those(tmp_path, owned):
    for kind, row in ROWS.items():
        project(
            tmp_path,
            row=row,
            recipe={"fragments": ["a"]},
            files={"fragments/a.yaml": dump(nested(owned.path, "x"))},
        )
        pins = [
            (e.file, ".".join(owned.path) in e.message) for e in errors(tmp_path) if e.rule == "bound-key"
        ]
        assert pins == [("fragments/a.yaml", True)] * (kind in owned.owned_for)


@pytest.mark.parametrize(
    "blocks",
    [
        "override_unused: {model: {precision: fp8}}",
        "override_unused: {model: {path: null}}",
        "zip_override_unused: {model: [{container: a}]}",
        "anchors: &pins {MODEL: x}\noverride_unused: {benchmark: {env: {<<: *pins}}}",
        "override_unused: {benchmark: {env: {CONC: '4'}}}",
    ],
)
def test_pin_is_found_in_a_variant_that_no_row_selects(tmp_path, blocks):
    base = yaml.safe_load(
        (project(tmp_path, row={"worker": {}, "srt-recipe": "recipe.yaml:base"}) / RECIPE).read_text()
    )
    write(tmp_path, {RECIPE: dump({"base": base}) + blocks})
    assert [error.rule for error in errors(tmp_path)] == ["bound-key"]


def test_owned_names_are_legal_in_a_roles_env(tmp_path):
    assert errors(project(tmp_path, recipe={"roles": {"agg": {"env": {"MODEL": "x", "CONC": "1"}}}})) == []


def test_allow_keys_admits_a_patched_key(tmp_path):
    recipe = {"post_eval": {"patched": "x"}}
    assert errors(project(tmp_path, recipe=recipe))
    assert errors(project(tmp_path, recipe=recipe, settings={"allow-keys": ["post_eval.patched"]})) == []


def test_set_reads_yaml_but_gives_text_where_only_text_fits(tmp_path):
    assignments = [
        "slurm.time_limit=4:00:00",
        "roles.agg.env.N=1",
        "roles.agg.args.bs=[1, 2]",
        'roles.agg.args."a.b"={"x": 1}',
    ]
    result = bound(project(tmp_path), overrides=[*assignments, "name=${{ 1 }}"])
    role = result.recipe["roles"]["agg"]
    assert (result.recipe["slurm"]["time_limit"], role["env"], result.recipe["name"]) == (
        "4:00:00",
        {"N": "1"},
        "${{ 1 }}",
    )
    assert (role["args"]["bs"], role["args"]["a.b"]) == ([1, 2], '{"x": 1}')
    assert (result.origin("name").layer, result.origin("name").replaced[0].file) == ("--set", RECIPE)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.container=x", "the row owns"),
        ("model=x", "the row owns"),
        ("benchmark.env=null", "the row owns"),
        ("benchmark.env.CONC=1", "the row owns"),
        ("services[0].name=x", "no item 0"),
        ("name.x=1", "not a mapping"),
        ("name", "PATH=VALUE"),
        ("slurm.acount=x", "unknown key acount"),
    ],
)
def test_set_is_refused(tmp_path, assignment, message):
    with pytest.raises(CompileError, match=message):
        bound(project(tmp_path), overrides=[assignment])


def test_fingerprint_ignores_concurrency_cluster_and_names_but_no_tuning(tmp_path):
    base = {
        "row": {
            "worker": {},
            "kv-offloading": "dram",
            "kv-offload-backend": {"name": "hicache"},
            "power": True,
        },
        "recipe": {
            "roles": {"agg": {"args": {"max-running": "${{ point.conc * 2 }}", "host": "@dram.total-gb"}}}
        },
    }

    def fingerprint(**changes):
        return bound(project(tmp_path, **over(base, changes))).fingerprint

    other_cluster = {"available-cpu-dram-mib": 999999, "slurm": {"srt-slurm": {"power-exporter-port": 1}}}
    same = {fingerprint(), fingerprint(row={"conc-list": [64]}), fingerprint(cluster=other_cluster)}
    same.add(fingerprint(recipe={"name": "renamed"}))
    different = {
        fingerprint(entry={"image": "other:1"}),
        fingerprint(row={"worker": {"ep": 8}}),
        fingerprint(recipe={"roles": {"agg": {"args": {"max-running": "${{ point.conc * 3 }}"}}}}),
        fingerprint(recipe={"roles": {"agg": {"args": {"tensor-parallel-size": 8.0}}}}),
    }
    assert (len(same), len(same | different)) == (1, 5)


PINNED = "model: {path: x}"


@pytest.mark.parametrize(
    "parts",
    [
        {"row": {"worker": {}, "eval-srt-recipe": "eval.yaml"}, "files": {"recipes/demo/eval.yaml": PINNED}},
        {"recipe": {"benchmark": {"env": "${{ {'TP': '2'} }}"}}},
        {
            "row": {"worker": {}, "srt-recipe": "recipe.yaml:base"},
            "files": {
                RECIPE: "base: {schema: 2, name: x, resources: {}}\noverride_x: {fragments: [a]}",
                "fragments/a.yaml": PINNED,
            },
        },
    ],
    ids=["eval recipe", "expression", "fragment of an unselected variant"],
)
def test_pin_cannot_hide(tmp_path, parts):
    assert [error.rule for error in errors(project(tmp_path, **parts))] == ["bound-key"]


def test_home_folder_is_no_path_for_a_container(tmp_path):
    cluster = {
        "lanes": [{"mounts": [{"volume": "hf-hub-cache"}]}],
        "slurm": {"volumes": {"hf-hub-cache": {"path": "~/hub"}}},
    }
    assert "absolute target" in errors(project(tmp_path, row=ROWS["MA"], cluster=cluster))[0].message


def test_set_keeps_text_whole(tmp_path):
    assert bound(project(tmp_path), overrides=["name=a #b"]).recipe["name"] == "a #b"
