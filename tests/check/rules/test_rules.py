"""Faults that `infx check` must report, and accepted conventions on which it must stay silent.

Each case is the YAML of the changes to a sound project; see `support.project`.
"""

import textwrap

import pytest
import yaml

from infx_recipes.check.run import check
from infx_recipes.compile.workspace import open_folder
from support import CORPUS, MASTER, RECIPE, edit, needs_corpus, project

ENGINE_RULES = ("engine-flag", "deprecated-flag", "engine-variable", "memory-floor", "prefill-graphs")

ANNEX = """
gpus-per-node: SIZE
labels: [h200]
slurm: {partition: batch, exclusive: true, srt-slurm: {network-interface: eth0}}
"""
AGG = "row: {worker: {}}"
DISAGG = "row: {prefill: {}}"
AGENTX = "row: {kv-offloading: none}"
VLLM = "entry: {framework: dynamo-vllm}\nrecipe: {engine: vllm}"
TRT = "entry: {framework: dynamo-trt}\nrecipe: {engine: trtllm}"
ATOM = """
entry: {framework: atom}
recipe: {engine: atom, frontend: {type: atomesh}, roles: {agg: {args: {tensor-parallel-size: null}}}}
"""
MTP = "row: {spec-decoding: mtp}\nrecipe: {roles: {agg: {args: {speculative-algorithm: EAGLE}}}}"
DEP4 = "recipe: {roles: {agg: {gpus: 4, args: {tensor-parallel-size: 1, data-parallel-size: 4}}}}"
ROUTER = "entry: {router: {name: dynamo-router, version: '%s'}}"
EVAL = "row: {worker: {}, eval-srt-recipe: eval.yaml}"
HUGE = 10**350
COMMIT = "0123456789abcdef0123456789abcdef01234567"
SERVER = """schema: 2
name: demo
resources: {}
roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8}}}
"""
BUNDLE = "base:\n" + textwrap.indent(SERVER, "  ")


def args(text, role="agg"):
    return f"recipe: {{roles: {{{role}: {{args: {{{text}}}}}}}}}"


def env(text):
    return f"recipe: {{roles: {{agg: {{env: {{{text}}}}}}}}}"


def files(**texts):
    """Files named by keyword: `tuning` is a fragment that the recipe names, and the rest are recipes."""
    changes = {
        "files": {f"recipes/demo/{name}.yaml": text for name, text in texts.items() if name != "tuning"}
    }
    if "tuning" in texts:
        changes["files"]["fragments/tuning.yaml"] = texts["tuning"]
        changes["recipe"] = {"fragments": ["tuning"]}
    return changes


def image(tag):
    return f"entry: {{image: '{tag if ':' in tag else f'lmsysorg/sglang:{tag}'}'}}"


def combined(lower, upper):
    """As `support.over`, but a null is kept, to delete a key of the sound project."""
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: combined(lower.get(key), value) for key, value in upper.items()}
    return upper


def run(root, *patterns):
    report = check(open_folder(root)[1], patterns)
    report.diagnostics = [each for each in report.diagnostics if each.rule not in ENGINE_RULES]
    return report


def checked(root, *changes):
    parts = {}
    for each in changes:
        parts = combined(parts, yaml.safe_load(each) if isinstance(each, str) else each)
    return run(project(root, **parts))


def gaps(report, rule):
    return [each.reason for each in report.not_checked if each.rule == rule]


# The finding, as "severity rule: words of the message", and the changes that cause it.
FAULTS = {
    "error gpu-count: 1 of the 4 GPUs that its workers use (ratio 0.25)": [
        *(AGENTX, VLLM, DEP4),
        "row: {worker: {tp: 1, dp-attn: true}}",
    ],
    "warning gpu-count: counts 24 GPUs, and its workers use 16": ["row: {decode: {num-worker: 2}}"],
    "warning gpu-count: prefill counts 4 and uses 8; decode counts 12 and uses 8": [
        "row: {prefill: {tp: 4}, decode: {tp: 12}}"
    ],
    "warning gpu-count: 4 of the 8": ["row: {worker: {tp: 4}}", args("tensor-parallel-size: 4, dp-size: 2")],
    "error parallel-label: ep is 8, but the agg workers have expert parallel size 1": [
        "row: {worker: {ep: 8}}"
    ],
    "error parallel-label: ep is 1, but the agg workers have expert parallel size 8": [
        *(AGG, VLLM),
        args("enable-expert-parallel: true"),
    ],
    "error parallel-label: dp-attn is false": [
        AGG,
        TRT,
        args("tensor_parallel_size: 8, enable_attention_dp: true"),
    ],
    "warning parallel-label: dcp-size is 1": [args("dcp-size: 8")],
    "error speculation-label: the recipe speculates": [DISAGG, args("speculative-algo: EAGLE", "decode")],
    "warning disagg-label: has prefill and decode workers": [
        AGG,
        "recipe: {roles: {agg: null, prefill: &r {nodes: 1, workers: 2, args: {tp: 2}}, decode: *r}}",
    ],
    "error framework-label: run vllm": [AGG, "recipe: {engine: vllm}"],
    "warning node-count: asks for 1 node": [AGG, "row: {num-nodes: 3}"],
    "error worker-gpus: given 2 GPUs, but its engine uses 8": [
        DISAGG,
        "recipe: {roles: {decode: {gpus: 2}}}",
    ],
    "warning worker-gpus: given 8 GPUs, but its engine uses 4": [
        "row: {worker: {tp: 4}}",
        args("tensor-parallel-size: 4"),
    ],
    "error worker-gpus: given 8 GPUs, but its engine uses 4": [
        *(VLLM, DEP4, "recipe: {roles: {agg: {gpus: 8}}}"),
        "row: {worker: {tp: 4, dp-attn: true}}",
    ],
    "error worker-nodes: take 2 nodes of 8 GPUs, but the recipe reserves 1": [
        "row: {worker: {num-worker: 2, tp: 2}}",
        "recipe: {resources: {spread_workers: true}, roles: {agg: {workers: 2, gpus: 2}}}",
        args("tensor-parallel-size: 2"),
    ],
    "warning worker-nodes: reserves 3": [DISAGG, "recipe: {roles: {decode: {nodes: 2}}}"],
    "error runner-label: no cluster has the label h100": ["entry: {runner: h100}"],
    "error cluster-gpus: takes 8 GPUs on each node, but lab has 4": ["cluster: {gpus-per-node: 4}"],
    "error cluster-gpus: for h200, but b200-east has b200": [
        "entry: {runner: h200}",
        {"files": {"clusters/b200-east.yaml": ANNEX.replace("SIZE", "8")}},
    ],
    "error cluster-capacity: 3145728 MiB": ["recipe: {srun_options: {mem: 3T}}"],
    "error cluster-capacity: 160 CPUs": [
        "recipe: {sbatch_directives: {cpus-per-gpu: '20'}}\ncluster: {cpus-per-node: 144}"
    ],
    "warning moving-image: nightly-cu130": ["entry: {image: 'acme/engine:nightly-cu130'}"],
    "warning moving-image: host:5000/engine": ["entry: {image: 'host:5000/engine'}"],
    "error role-image: the decode workers run": [
        DISAGG,
        "recipe: {roles: {decode: {container: 'acme/e:2'}}}",
    ],
    "error container-alias: no container alias exporter": [
        *(AGG, "row: {power: true}"),
        "recipe: {telemetry: {dcgm_exporter: {container_image: exporter}}}",
    ],
    "warning dynamo-version: installs Dynamo 0.8.0": [AGG, ROUTER % "1.0.0"],
    "warning dynamo-version: identity.frameworks.dynamo is abcdef1": [
        AGG,
        f"recipe: {{dynamo: {{source: {{rev: {COMMIT}}}}}, identity: {{frameworks: {{dynamo: abcdef1}}}}}}",
    ],
    "note checkpoint: no checkpoint of acme/Other": [AGG, "entry: {model: acme/Other}"],
    'error served-model-name: serve "Demo", but the client asks for "acme/Demo"': [
        AGENTX,
        args("served-model-name: null"),
    ],
    'error served-model-name: client asks for "other"': [
        *(AGENTX, AGG),
        "recipe: {benchmark: {env: {SERVED_MODEL_NAME: other}}}",
    ],
    "error context-length: decode workers need 9216": [DISAGG, args("context-length: 9215", "decode")],
    "error context-length: prefill workers need 8193": [DISAGG, args("context_length: 8192", "prefill")],
    "warning decode-slots: concurrency 120 is 3.0 times the 40 slots": [
        *(VLLM, DEP4, args("max-num-seqs: 10")),
        "row: {worker: {tp: 4, dp-attn: true}, conc-list: [120, 4]}",
    ],
    "note decode-slots: concurrency 11 is 2.2 times": [
        "row: {conc-list: [11]}",
        args("max-running-requests: 5"),
    ],
    "note decode-slots: concurrency 4 is 4.0 times": [AGENTX, args("max-running-requests: 1")],
    "error attention-ranks: 3 attention ranks do not divide TP 8": [
        "row: {worker: {dp-attn: true}}",
        args("attn-dp-size: 3"),
    ],
    "error attention-ranks: max-running-requests is 4": [
        "row: {dp-attn: true}",
        args("enable-dp-attention: true, dp-size: 8, max-running-requests: 4"),
    ],
    'warning role-mismatch: kv_cache_config.dtype is "nvfp4" on decode': [
        *(DISAGG, TRT),
        args("tensor_parallel_size: 8, kv_cache_config: {dtype: fp8}", "prefill"),
        args("tensor_parallel_size: 8, kv_cache_config: {dtype: nvfp4}", "decode"),
    ],
    "error chat-template: template off": [
        MTP,
        "recipe: {benchmark: {type: sa-bench, use_chat_template: 'no'}}",
    ],
    "error synthetic-acceptance: a fixed-sequence run": [
        *(AGG, VLLM, "row: {spec-decoding: mtp}"),
        args("""speculative-config: '{"method": "mtp", "rejection_sample_method": "synthetic"}'"""),
    ],
    "error synthetic-acceptance: an accuracy run": [
        *(AGG, AGENTX, "row: {eval-srt-recipe: eval.yaml}"),
        files(eval=SERVER + "environment: {SGLANG_SIMULATE_ACC_LEN: '3'}"),
    ],
    "error schema: unknown key slurn": [
        AGG,
        "row: {eval-srt-recipe: eval.yaml}",
        files(eval=SERVER + "slurn: {}"),
    ],
    "error worker-gpus: given 4 GPUs, but its engine uses 16": [
        EVAL,
        files(eval=SERVER.replace("gpus: 8, args: {tp-size: 8", "gpus: 4, args: {tp-size: 16")),
    ],
    "error schema: unknown key benchmrak": [
        *(EVAL, "settings: {rules: {synthetic-acceptance: 'off'}}"),
        files(eval=SERVER + "benchmrak: {}"),
    ],
    'error duplicate-key: "demo" is lost': [EVAL, files(eval=SERVER + "name: other")],
    "error duplicate-flag: speculative-draft-model-path and speculative-draft-model are": [
        args("speculative-draft-model: a, speculative-draft-model-path: b")
    ],
    "error duplicate-flag: cuda-graph-max-bs-decode and cuda-graph-max-bs are": [
        image("v0.5.17"),
        args("cuda-graph-max-bs: 8, cuda-graph-max-bs-decode: 16"),
    ],
    "error duplicate-flag: mem-fraction-static and mem_fraction are": [
        image("some-branch"),
        args("mem_fraction: 0.8, mem-fraction-static: 0.9"),
    ],
    "error duplicate-flag: no-async-sched and async-scheduling are both on": [
        *(AGG, VLLM, args("async-scheduling: true, no-async-sched: true"))
    ],
    "error context-length: is 100, but": [args("context-len: 100")],
    "warning gpu-count: and its workers use 8 (ratio 125000": [f"row: {{worker: {{tp: {HUGE}}}}}"],
    "error cluster-capacity: mem-per-cpu asks for 2097152 MiB": [
        "recipe: {sbatch_directives: {cpus-per-task: '128'}, srun_options: {mem-per-cpu: 16G}}"
    ],
    "error cluster-capacity: mem-per-cpu asks for 2621440 MiB": [
        "recipe: {sbatch_directives: {cpus-per-gpu: '20', mem-per-cpu: 16G}}"
    ],
    'error served-model-name: the decode workers serve "other"': [
        *(AGENTX, DISAGG, VLLM, args("served-model-name: other", "decode"))
    ],
    'warning served-model-name: decode serves "other"': [
        DISAGG,
        VLLM,
        args("served-model-name: other", "decode"),
    ],
    "error duplicate-key: 5 is lost": [files(tuning="roles: {agg: {args: {seed: 5, seed: 50}}}")],
    "warning duplicate-key: the values agree": [files(tuning="roles: {agg: {args: {seed: 5, seed: 5}}}")],
    "error duplicate-flag: tensor-parallel-size and tp-size": [
        files(tuning="roles: {agg: {args: {tp-size: 4}}}")
    ],
    "error duplicate-flag: skip-warmup and skip_warmup": [args("skip_warmup: true, skip-warmup: false")],
    "error duplicate-flag: both on": [AGG, VLLM, args("async-scheduling: true, no-async-scheduling: true")],
    "error ambiguous-scalar: reads 6:30:00 as 23400": [files(tuning="roles: {agg: {args: {a: 6:30:00}}}")],
    "error ambiguous-scalar: reads 0755 as 493": [files(tuning="roles: {agg: {args: {a: [0755]}}}")],
    'error ambiguous-scalar: reads 1e-5 as "1e-5"': [files(tuning="roles: {agg: {args: {a: 1e-5}}}")],
    "error ambiguous-scalar: reads No as false": [files(tuning="dynamo: {install: No}")],
    "error flag-value: a holds a mapping": [args("a: [{b: 1}]")],
    "error flag-value: a is not valid JSON": [args("""a: '{"b": True}'""")],
    "error flag-value: b is not valid JSON": ["""recipe: {frontend: {args: {b: "{'c': 1}"}}}"""],
    "warning flag-value: only some srtctl": [AGG, VLLM, args("kv-transfer-config: {kv_role: kv_both}")],
    'warning workflow-variable: CONC is "8" here': [AGENTX, AGG, "recipe: {frontend: {env: {CONC: '8'}}}"],
    'warning workflow-variable: PRECISION is "fp4"': ["recipe: {environment: {PRECISION: fp4}}"],
    "note workflow-variable: MODEL repeats": [env("MODEL: acme/Demo")],
    'warning shadowed-variable: "1" wins': ["recipe: {environment: {A: '1'}}", env("A: '2'")],
    'error setting-name: "VERBOSE" does not set': ["row: {decode: {additional-settings: [VERBOSE]}}"],
    "error role-mix: both agg and prefill": [AGG, "recipe: {roles: {prefill: {nodes: 1}}}"],
    "error role-mix: has no decode workers": [DISAGG, "recipe: {roles: {decode: null}}"],
    "error role-mix: agg role has no nodes": [AGG, "recipe: {roles: {agg: {nodes: null}}}"],
    "error role-mix: no workers": [AGG, "recipe: {roles: null}"],
    "error engine-launch: atom's server_port": [ATOM, args("server_port: 1")],
    "error engine-launch: only behind the atomesh": [ATOM, "recipe: {frontend: {type: dynamo}}"],
    "error engine-launch: atomesh's backend": [ATOM, "recipe: {frontend: {args: {backend: x}}}"],
    "error engine-launch: must fit one node": [
        *(ATOM, "row: {worker: {tp: 16}, num-nodes: 2}"),
        "recipe: {roles: {agg: {nodes: 2, gpus: 16}}}",
    ],
    "error engine-launch: tilert's http-port": [
        *(AGG, "entry: {framework: tilert}\nrecipe: {engine: tilert}"),
        args("http-port: 1"),
    ],
    "error placeholder: braces in A": [env("""A: '{"a": "b"}'""")],
    "error placeholder: braces in B": [env("B: '${HOME:-/root}'")],
    "error placeholder: braces in C": ["recipe: {environment: {C: 'a}'}}"],
    "error placeholder: braces in D": [env("D: '{}'")],
    "note placeholder: {job_id} is not filled in": [env("A: '/tmp/{job_id}'")],
    "error placeholder: {HOME} is not a placeholder": ["recipe: {container_mounts: {'${HOME}/a': /a}}"],
    "error placeholder: has no partner": ["recipe: {output: {log_dir: 'logs/{job_id'}}"],
    "warning unused-variant: zip_override_z[0], [2]": [
        "row: {srt-recipe: 'recipe.yaml:zip_override_z[1]'}",
        files(recipe=BUNDLE + "zip_override_z: {name: [a, b, c]}"),
    ],
    "warning unused-variant: override_c8": [
        files(
            recipe=BUNDLE
            + "".join(f"override_c{n}: {{benchmark: {{env: {{CONC: '{n}'}}}}}}\n" for n in (4, 8))
        )
    ],
    "warning ignored-block: zip-override-a is not a variant": [
        files(recipe=BUNDLE + "override_a: {}\nzip-override-a: {name: [a]}")
    ],
    "warning ignored-block: environment is beside base": [
        files(recipe=BUNDLE + "override_a: {}\nenvironment: {}")
    ],
    "warning orphan-recipe: no row selects": [files(broken="a: [")],
}

CONVENTIONS = {
    "C1 a vLLM DEP worker is labelled by its width": [
        *(VLLM, DEP4, args("enable-expert-parallel: true")),
        "row: {worker: {tp: 4, ep: 4, dp-attn: true}}",
    ],
    "C2 TRT-LLM attention DP and EP add no GPUs": [
        *(TRT, "row: {worker: {ep: 4, dp-attn: true}}"),
        args("tensor_parallel_size: 8, moe_expert_parallel_size: 4, enable_attention_dp: true"),
    ],
    "C2 SGLang attention DP and DCP add no GPUs": [
        "row: {worker: {dp-attn: true, dcp-size: 2}}",
        args("enable-dp-attention: true, data-parallel-size: 4, dcp-size: 2"),
    ],
    "C3 an aggregated worker's idle decode block is filler": [AGENTX, AGG],
    "C4 one vLLM worker is labelled as its DP ranks": [
        *(AGENTX, VLLM, "row: {worker: {num-worker: 4, dp-attn: true}, num-nodes: 4}"),
        "recipe: {roles: {agg: {nodes: 4, gpus: 32, args: {data-parallel-size: 4}}}}",
    ],
    "C5 SGLang prefill context parallel is labelled pcp-size": [
        "row: {prefill: {tp: 1, pcp-size: 8}}",
        args("attn-cp-size: 8", "prefill"),
    ],
    "C6 concurrencies come in any order": [AGG, "row: {conc-list: [16, 4, 8], power: true}"],
    "C7 # and / spell one image": [
        "entry: {image: 'nvcr.io#acme/engine:1.0'}",
        "recipe: {identity: {container: {}}, roles: {agg: {container: 'nvcr.io/acme/engine:1.0'}}}",
    ],
    "C7 the cluster defines the alias": [
        "recipe: {roles: {agg: {container: engine}}}",
        "cluster: {slurm: {srt-slurm: {container-aliases: [engine]}}}",
    ],
    "C8 a key overrides a merge key and a lower layer": [
        files(tuning="roles: {agg: {args: {<<: {seed: 1}, seed: 2}}}"),
        args("seed: 3"),
    ],
    "C9 SGLang's short names count": [
        "row: {worker: {ep: 8, dp-attn: true}, spec-decoding: mtp}",
        args("tensor-parallel-size: null, tp-size: 8, dp-size: 8, ep-size: 8"),
        args("enable-dp-attention: true, speculative-algo: EAGLE"),
    ],
    "C10 half a node is asked for": [
        "row: {worker: {tp: 4}}\nrecipe: {resources: {gpus_per_node: 4}, roles: {agg: {gpus: 4}}}",
        args("tensor-parallel-size: 4"),
    ],
    "C11 a fixed-sequence recipe serves mxfp4 under another name": [
        "entry: {precision: fp4}",
        args("quantization: mxfp4, served-model-name: other"),
    ],
    "C12 a rare flag may be new": [args("seen-nowhere-else: 1")],
    "C13 prefill needs little more than isl, and decode isl + osl": [
        *(DISAGG, TRT),
        args("tensor_parallel_size: 8, max_seq_len: 8232", "prefill"),
        args("tensor_parallel_size: 8, max_seq_len: 9216", "decode"),
    ],
    "InferenceX's client counts the chat template within isl": [MTP, args("context-length: 9216")],
    "so does sa-bench": ["recipe: {benchmark: {type: sa-bench}}", args("context-length: 9216")],
    "C14 concurrency is at most twice the slots": [
        *(TRT, "row: {worker: {dp-attn: true}, conc-list: [32]}"),
        args("tensor_parallel_size: 8, enable_attention_dp: true, max_batch_size: 2"),
    ],
    "C15 04:00:00 is text, and false omits a flag": [
        files(tuning="slurm: {time_limit: 04:00:00}\nroles: {agg: {args: {b: 1_000, c: 00}}}"),
        args("a: false, no-a: true"),
    ],
    "C16 a variant that stops speculating keeps its label": [
        "row: {spec-decoding: mtp}\nrecipe: {benchmark: {env: {SPEC_DECODING: mtp}}}"
    ],
    "an eval recipe has its own shape and limits": [
        EVAL,
        files(
            eval=SERVER.replace(
                "8, args: {tp-size: 8", "4, args: {tp: 4, ep: 4, context-length: 99, max-running-requests: 1"
            )
        ),
    ],
    "SGLang's size is written as a prefix": [AGG, args("tensor-parallel-size: null, tensor-parallel: 8")],
    "vLLM's switch is written as a prefix": [
        *(VLLM, image("vllm/vllm-openai:v0.27.1"), "row: {worker: {ep: 8}}"),
        args("enable-expert: true"),
    ],
    "dotted keys set different parts of one flag": [
        *(AGG, VLLM, args("compilation-config.mode: 3, compilation-config.backend: eager"))
    ],
    "a flag's name begins another's": [
        args("chat-template: a, quantization: fp8, quantization-param-path: b")
    ],
    "SGLang drops decode's served name": [AGENTX, DISAGG, args("served-model-name: other", "decode")],
    "a name says nothing": [DISAGG, "recipe: {name: 7p3d-tp2}"],
    "decode alone speculates": [
        DISAGG,
        "row: {spec-decoding: mtp}",
        args("speculative-algo: EAGLE", "decode"),
    ],
    "an all-to-all backend implies EP": ["row: {worker: {ep: 8}}", args("moe-a2a-backend: deepep")],
    "etcd has a node of its own": [
        *(AGG, "row: {num-nodes: 2}"),
        "recipe: {services: [{name: etcd, type: etcd, placement: {node: dedicated}}]}",
    ],
    "the node size comes from clusters that agree": [
        "entry: {runner: h200}\nrecipe: {resources: {gpus_per_node: null}}",
        {"files": {"clusters/annex.yaml": ANNEX.replace("SIZE", "8")}},
    ],
    "mem 0 is all the memory": ["recipe: {sbatch_directives: {mem: '0'}}"],
    "a dated nightly is one build": ["entry: {image: 'acme/engine:nightly-dev-cu13-20260707-b4155233'}"],
    "a digest pins latest": ["entry: {image: 'acme/engine:latest@sha256:abc'}"],
    "a version has a leading v": [
        AGG,
        ROUTER % "v1.3.0-dev.1",
        "recipe: {dynamo: {source: {wheel: 1.3.0.dev1}}}",
    ],
    "a commit is shortened": [
        AGG,
        ROUTER % COMMIT[:12],
        f"recipe: {{dynamo: {{source: {{rev: {COMMIT}}}}}}}",
    ],
    "one role leaves a value unset, or spells it otherwise": [
        DISAGG,
        args("page-size: 64, kv-cache-dtype: fp8", "prefill"),
        args("kv-cache-dtype: fp8_e4m3", "decode"),
    ],
    "null removes a lower layer's spelling": [
        files(tuning="roles: {agg: {args: {tensor_parallel_size: null, tp-size: null}}}")
    ],
    "TRT-LLM keys are not flags": [AGG, TRT, args("tensor_parallel_size: 8, kv_cache_config: {dtype: fp8}")],
    "ATOM's connectors are srtctl's key": [ATOM, args("extra-kv-connectors: [{name: a}]")],
    "a template is not JSON": [args("chat-template: '{{ messages }}', pattern: '[a-z]+', url: '{port}'")],
    "AgentX throughput forces acceptance": [AGENTX, MTP, env("SGLANG_SIMULATE_ACC_LEN: '3'")],
    "a worker has its own cache, and derives its copy": [
        AGENTX,
        env("HF_HUB_CACHE: /a, CONC: '${{ point.conc }}'"),
    ],
    "braces that survive": [env("""A: '${HOME}/{node}/{node_id:02d}', B: '{{"a": 1}}'""")],
    "the cluster chooses the Hub": [AGG, "cluster: {checkpoints: [{entry: null}]}"],
    "a key beside base holds an anchor": [files(recipe="environment: &e {}\n" + BUNDLE + "override_a: {}")],
    "an eval recipe and its fragment are in use": [
        *(AGG, "row: {eval-srt-recipe: eval.yaml}"),
        files(eval=SERVER + "fragments: [a]"),
        {"files": {"fragments/a.yaml": "fragments: [b]", "fragments/b.yaml": "{}"}},
    ],
    "a YAML file is not a recipe": [files(dataset="prompts: 8")],
}

UNKNOWN = {
    "gpu-count: sizes cannot be read": [AGG, args("config: /configs/engine.yaml")],
    "worker-nodes: GPUs of a node": [
        "entry: {runner: h200}\nrecipe: {resources: {gpus_per_node: null}}",
        {"files": {"clusters/annex.yaml": ANNEX.replace("SIZE", "4")}},
    ],
    "cluster-gpus: no gpu key": ["cluster: {gpu: null}"],
    "cluster-capacity: no cpus-per-node": ["recipe: {sbatch_directives: {cpus-per-task: '9999'}}"],
    "cluster-capacity: left to Slurm": ["recipe: {sbatch_directives: {mem-per-cpu: 16G}}"],
    "worker-gpus: sizes cannot be read": [AGG, VLLM, args("tensor-parallel-size: 4, data-parallel: 2")],
    "runner-label: describes no cluster": [{"files": {"clusters/lab.yaml": None}}],
    "dynamo-version: from the image": [AGG, ROUTER % "1.0.0", "recipe: {dynamo: {install: false}}"],
    "dynamo-version: compared with a commit": [AGG, ROUTER % COMMIT],
    "checkpoint: lists no checkpoints": [AGG, "cluster: {models: null}"],
    "served-model-name: where the cluster keeps": [AGENTX, AGG, args("served-model-name: null")],
    "context-length: not a plain number": [AGG, VLLM, args("max-model-len: auto")],
    "decode-slots: left to the engine": [],
    "synthetic-acceptance: no golden": [AGENTX, MTP],
}


@pytest.mark.parametrize("expected", FAULTS)
def test_fault_is_reported_at_a_line_with_a_fix(tmp_path, expected):
    heading, _, words = expected.partition(": ")
    report = checked(tmp_path, *FAULTS[expected])
    (found,) = [each for each in report.diagnostics if words in each.message]
    assert f"{found.severity} {found.rule}" == heading
    assert found.line > 0
    assert found.fix


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_accepted_convention_raises_no_alarm(tmp_path, convention):
    assert checked(tmp_path, *CONVENTIONS[convention]).diagnostics == []


@pytest.mark.parametrize("expected", UNKNOWN)
def test_missing_fact_is_counted_as_not_checked(tmp_path, expected):
    rule, _, words = expected.partition(": ")
    report = checked(tmp_path, *UNKNOWN[expected])
    assert report.diagnostics == []
    assert words in " ".join(gaps(report, rule))


def test_miscounted_row_shows_the_master_and_the_recipe(tmp_path):
    report = checked(tmp_path, AGENTX, VLLM, DEP4, "row: {worker: {tp: 1, dp-attn: true}, conc-list: [4, 8]}")
    (found,) = report.diagnostics
    assert (found.file, found.excerpt.strip(), len(found.points)) == (MASTER, "tp: 1", 2)
    assert [(each.file, each.text) for each in found.related] == [
        (RECIPE, "1 worker of 4 GPUs"),
        (RECIPE, "DP 4"),
    ]


def test_eval_recipe_is_judged_by_the_rows_image(tmp_path):
    checked(tmp_path, EVAL, files(eval=SERVER.replace("tp-size: 8", "tp-size: 8, bogus: 1")))
    (found,) = check(open_folder(tmp_path)[1]).diagnostics
    assert (found.rule, found.severity, found.file) == ("engine-flag", "error", "recipes/demo/eval.yaml")


@pytest.mark.parametrize(
    "change",
    [
        args(f"tensor-parallel-size: {HUGE}, mem-fraction-static: 0.9"),
        args(f"dp-size: -{HUGE}, tp-size: {HUGE}, max-running-requests: 1"),
        f"recipe: {{resources: {{gpus_per_node: {HUGE}}}, srun_options: {{mem-per-gpu: 1K}}}}",
        f"recipe: {{resources: {{gpus_per_node: {HUGE}}}, srun_options: {{mem-per-gpu: 1G}}}}",
        f"row: {{worker: {{num-worker: {HUGE}}}, kv-offloading: none}}",
    ],
    ids=range(5),
)
def test_size_too_large_for_a_float_is_reported(tmp_path, change):
    assert checked(tmp_path, AGG, "entry: {model: deepseek-ai/DeepSeek-R1}", change).failed


def test_older_layout_is_checked_too(tmp_path):
    older = """
        name: older
        resources: {gpu_type: h200, agg_nodes: 1, agg_workers: 1, gpus_per_agg: 8}
        frontend: {args: {model-name: [a, b]}}
        dynamo: {version: 1.1.0}
        backend: {sglang_config: {aggregated: {tp-size: 8}}}
    """
    report = checked(tmp_path, AGG, ROUTER % "1.0.0", files(recipe=older))
    assert sorted(each.message for each in report.diagnostics) == [
        "the frontend would get model-name as Python prints it",
        "the router's version is 1.0.0, but a recipe installs Dynamo 1.1.0",
        "the workers take 2 nodes of 4 GPUs, but the recipe reserves 1",
    ]


def test_repeated_key_in_a_master_row_is_an_error(tmp_path):
    edit(project(tmp_path) / MASTER, "  precision: fp8\n", "  precision: fp4\n  precision: fp8\n")
    assert [(each.rule, each.severity) for each in run(tmp_path).diagnostics] == [("duplicate-key", "error")]


@pytest.mark.parametrize(
    "row",
    ["{srt-recipe: old.yaml}", "{prefill: {additional-settings: [CONFIG_FILE=recipes/demo/old.yaml]}}"],
    ids=["selector", "older form"],
)
def test_recipe_of_a_deprecated_entry_is_no_orphan(tmp_path, row):
    project(tmp_path, files={"recipes/demo/old.yaml": "fragments: [old]", "fragments/old.yaml": "{}"})
    assert {each.rule for each in run(tmp_path).diagnostics} == {"orphan-recipe", "unused-fragment"}
    entry = f"gone: {{srt-recipe-dir: demo, scenarios: {{fixed-seq-len: [{{search-space: [{row}]}}]}}}}"
    project(tmp_path, files={"recipes/deprecated/gone-master.yaml": entry})
    assert run(tmp_path).diagnostics == []


def test_run_of_some_keys_calls_nothing_unused(tmp_path):
    project(tmp_path, files={"recipes/demo/other.yaml": SERVER, "fragments/other.yaml": "{}"})
    report = run(tmp_path, "demo")
    assert report.diagnostics == []
    assert all(gaps(report, rule) for rule in ("orphan-recipe", "unused-variant", "unused-fragment"))


@needs_corpus
def test_real_fleet_has_three_undercounted_agentx_rows_and_no_other_error():
    found = [each for each in run(CORPUS / "fleet").diagnostics if each.severity == "error"]
    assert [(each.rule, each.message.partition(" GPUs")[0]) for each in found] == [
        ("gpu-count", "the row counts 13 of the 16"),
        ("gpu-count", "the row counts 4 of the 16"),
        ("gpu-count", "the row counts 4 of the 16"),
    ]
