"""A fix is tried on the worker, so that following it runs into no other refusal."""

import pytest

from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.check.refusals.advice import Adviser, of_record
from infx_recipes.check.refusals.example import example_worker
from infx_recipes.check.refusals.judge import RefusalJudge
from infx_recipes.check.refusals.store import shipped
from infx_recipes.check.refusals.ways import alternatives
from infx_recipes.compile.workspace import Workspace
from infx_recipes.files.read.files import Folder
from support import findings, project

CATALOG = Catalog()


@pytest.fixture
def judge(tmp_path):
    return RefusalJudge(Workspace(Folder(project(tmp_path))))


def advice(judge, name, release, **example):
    engine = name.partition("-")[0]
    worker = example_worker(engine, {"image": f"v{release}"} | example, CATALOG)
    return Adviser(judge, CATALOG).fix_for(worker, of_record(judge.verdict(worker, shipped(engine)[name])))


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_every_way_that_is_offered_mends_the_records_example(judge, engine):
    adviser, followed = Adviser(judge, CATALOG), set()
    for record in shipped(engine).values():
        unknown = example_worker(engine, {"image": "custom", **record.fields.example}, CATALOG)
        releases = record.refusing(unknown, tuple(CATALOG.versions(engine)))
        for release in dict.fromkeys(releases[:1] + releases[-1:]):
            worker = example_worker(engine, {"image": f"v{release}", **record.fields.example}, CATALOG)
            obstacle = of_record(judge.verdict(worker, record))
            fix = adviser.fix_for(worker, obstacle)
            assert "change more than this setting" not in fix, record.name
            trials = [trial for part in alternatives(fix) for trial in adviser.trials(worker, obstacle, part)]
            assert all(met.message in fix for trial in trials for met in trial.met), record.name
            followed.update(record.name for _ in trials)
    assert len(followed) > len(shipped(engine)) // 3


def test_a_value_that_this_gpu_lacks_is_not_offered(judge):
    example = dict(shipped("sglang")["sglang-gpt-oss-backend"].fields.example)
    fixes = [
        advice(judge, "sglang-gpt-oss-backend", "0.5.8", **example | {"gpu": gpu}) for gpu in ("h200", "b200")
    ]
    assert ["trtllm_mha" in fix for fix in fixes] == [False, True]


def test_a_way_that_another_setting_forbids_is_not_offered(judge):
    args = {"enable-hierarchical-cache": True, "disable-radix-cache": True}
    assert advice(judge, "sglang-hicache-without-radix", "0.5.17", args=args) == "delete one of the two"
    fix = advice(judge, "sglang-hicache-without-radix", "0.5.17", args=args | {"enable-hisparse": True})
    assert fix == "delete enable-hierarchical-cache"


def test_a_fix_that_needs_a_second_step_names_it_and_never_the_way_back(tmp_path):
    args = {"kv-transfer-config": '{"kv_connector": "LMCacheConnectorV1", "kv_role": "kv_both"}'}
    project(
        tmp_path,
        entry={"model": "Qwen/Qwen3.5-27B", "image": "vllm/vllm-openai:v0.20.1", "framework": "vllm"},
        recipe={"engine": "vllm", "frontend": {"type": "vllm"}, "roles": {"agg": {"args": args}}},
    )
    (fix,) = [
        each["fix"] for each in findings(tmp_path, rule="startup-refusal") if "hybrid" in each["message"]
    ]
    assert fix.splitlines()[0].endswith("so also use another connector")
    assert "delete no-disable" not in fix
