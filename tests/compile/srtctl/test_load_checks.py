"""What srtctl refuses at load is refused here, and its nearest valid neighbour is accepted."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from infx_recipes.compile.srtctl.judge import LoadJudge
from infx_recipes.files.read.allowances import Allowances
from infx_recipes.files.read.schema import SchemaChecker, schema, wants_string
from infx_recipes.model.recipe import Recipe
from infx_recipes.model.tree import merge
from infx_recipes.model.values import parse_path
from support import CORPUS, needs_corpus, tree

COMMON = "name: demo\nmodel: {path: 'hf:acme/tiny', container: 'acme/engine:1', precision: fp8}\n"
BASES = {
    "agg": "schema: 2\nresources: {gpus_per_node: 8}\nroles: {agg: {nodes: 1, workers: 1}}",
    "disagg": "schema: 2\nresources: {gpus_per_node: 8}\n"
    "roles: {prefill: {nodes: 1, workers: 1}, decode: {nodes: 1, workers: 1}}",
    "old": "resources: {gpu_type: h200, agg_nodes: 1, agg_workers: 1}",
    "old-disagg": "resources:\n"
    "  {gpu_type: h200, prefill_nodes: 1, prefill_workers: 1, decode_nodes: 1, decode_workers: 1}",
}
POWER = """
telemetry: {enabled: true, dcgm_exporter: {container_image: dcgm, port: 9401}}
benchmark: {type: sa-bench, concurrencies: [4, 8]}
"""
BASES |= {
    "power": BASES["agg"] + POWER,
    "old-power": BASES["old"] + POWER,
    "mixed": """schema: 2
resources: {gpus_per_node: 8}
frontend: {type: tilert-router, enable_multiple_frontends: false}
roles:
  prefill: {nodes: 1, workers: 1, engine: vllm, args: {served-model-name: tiny}}
  decode: {nodes: 1, workers: 1, engine: tilert}""",
    "router": BASES["disagg"] + "\nengine: {type: vllm}\nfrontend: {type: vllm-router}",
    "failover": BASES["agg"] + "\nengine: {type: vllm, failover: {}}",
    "colocated": """schema: 2
resources: {gpus_per_node: 8}
roles: {prefill: {nodes: 1, workers: 1, gpus: 4}, decode: {nodes: colocate, workers: 1, gpus: 4}}""",
}
BASES["moriio"] = BASES["disagg"] + (
    "\nengine: {type: vllm, connector: moriio}"
    "\nfrontend: {type: vllm-router, enable_multiple_frontends: false}"
)
CHECKER = SchemaChecker()


def faults(base, edits, allowed=(), together=()):
    """The faults of a base recipe under `edits`: YAML whose keys are dotted paths."""
    recipe = tree(COMMON + BASES[base], "base.yaml")
    for path, node in tree(f"{{{edits}}}", "edit.yaml").entries.items():
        for step in reversed(parse_path(path)):
            node = node.holding({step: node})
        recipe = merge(recipe, node)
    return LoadJudge(CHECKER, Allowances(allowed, together=together)).recipe(Recipe(recipe)).faults


# base | what is refused | words of the message | what is accepted. A line that starts with a space continues.
SHAPES = """
agg | benchmark.concurency: '8' | unknown key concurency | benchmark.concurrencies: '8'
agg | benchmark.concurrencies: 8 | a list of integers | benchmark.concurrencies: 4x8
agg | benchmark.type: agentic | must be one of | benchmark.type: lm-eval
old | benchmark.type: 1 | a string | benchmark: {type: agentic, isl: 8}
agg | frontend.type: other | must be one of | frontend.type: llm-d
old | frontend.numa_bind: true | unknown key | frontend.type: other
agg | schema: '2' | the integer 2 | schema: 2
agg | schema: 1 | the integer 2 | schema: 2
agg | schema: true | the integer 2 | schema: 2
agg | backend: {} | unknown key backend | engine: tokenspeed
agg | engine: sglan | one of sglang | engine: {}
old | roles: {} | unknown key roles | backend: {}
old | resources.gpu_type: null | a string | resources.gpus_per_agg: null
agg | frontend: null | a mapping | frontend: {env: null, args: null}
agg | environment.A: 1 | a string | environment.A: '1'
agg | roles.agg.env.A: null | a string | roles.agg.args.a: null
agg | roles.agg.args: {on: 1} | is not text | roles.agg.args: {'on': 1}
agg | slurm.time_limit: 4:00:00 | 14400 | slurm.time_limit: 04:00:00
agg | roles.agg.workers: true | an integer | roles.agg.workers: '8'
agg | roles.agg.workers: '8.7' | an integer | roles.agg.workers: 8.7
agg | roles.agg.nodes: 0 | 1 or more | roles.agg.nodes: null
agg | roles.agg.nodes: '0' | 1 or more | roles.agg.nodes: '1'
old-disagg | resources.decode_nodes: colocate | an integer | resources.decode_nodes: 0
agg | dynamo.install: maybe | true or false | dynamo.install: 'yes'
agg | dynamo.install: 2 | true or false | dynamo.install: 1
agg | roles.agg.critical: 'yes' | true or false | roles.agg: {critical: false, restart: {}, gpu_indices: [0]}
agg | telemetry.request_timeout_seconds: soon | a number | telemetry.request_timeout_seconds: 1e-5
old | telemetry.provider: dcgm-power | unknown key provider | telemetry.default_frequency: 1
agg | override_big: {} | no base beside it | lock: {anything: [1]}
agg | host_setup.commands: [' '] | not blank | host_setup.commands: [ls]
agg | post_eval.passthrough_env: [a-b] | variable's name | post_eval.passthrough_env: [A_B]
agg | post_eval.command: [] | non-empty | post_eval.command: null
agg | services: [{type: etcd}] | name is missing | services: [{name: e, type: etcd, metrics: [{port: 1}]}]
agg | sweep.n: [1, many], roles.agg.workers: '{n}' | an integer | sweep.n: [1, 2], roles.agg.workers: '{n}'
power | telemetry.startup_timeout_seconds: .inf | finite | telemetry.startup_timeout_seconds: 0.1
old | benchmark.req_rate: .inf | finite | benchmark.req_rate: inf
old | resources.agg_nodes: .nan | finite | resources.agg_nodes: 1.0
old | benchmark.sweep: {n: 1} | a list | benchmark.sweep: {mode: zip, n: [1]}
old | frontend.type: dynamoo | loads but cannot run | frontend.type: vllm-router
old | benchmark.type: sa_bench | loads but cannot run | benchmark.type: sa-bench
old | profiling.type: nsys_time | loads but cannot run | profiling.type: perf
agg | roles.agg.restart: sometimes | never, on-failure | roles.agg.restart: {policy: always, max_restarts: 2}
agg | roles.agg.gpu_indices: 0 | a list of GPU numbers | roles.agg.gpu_indices: [[0], [1]]
power | telemetry.cpu_power.source: rapl | must be one of | telemetry.cpu_power_exporter.source: rapl
power | telemetry.dcgm_exporter.kind: amd | must be one of | telemetry.dcgm_exporter.kind: custom
agg | sweep.n: 1 | a list | sweep.c: [[1, 2]], benchmark.concurrencies: '{c}'
"""
CROSS_CHECKS = """
agg | schema: 2.0 | the integer 2 | schema: 2
agg | engine: {connector: nixl} | belongs to atom or vllm | engine: {type: vllm, connector: nixl}
old | backend.vllm_config: {} | belongs to vllm | backend: {type: vllm, vllm_config: {}}
agg | engine: {type: atom, connector: nixl} | only connector | engine: {type: atom, connector: mooncake}
agg | engine: {type: trtllm, numa_memory_bind: local} | needs numa_cpu_bind
  | engine: {type: trtllm, numa_memory_bind: local, numa_cpu_bind: true}
agg | roles.agg.extra_args: [-x] | only for trtllm | roles.agg.extra_args: []
agg | engine: trtllm, roles.agg.kv_events: false | only for sglang and vllm | roles.agg.kv_events: false
mixed | engine: vllm | beside the top-level | name: other
disagg | frontend.type: smg, roles.prefill.engine: sglang | roles.decode has no engine
  | frontend.type: smg, roles.prefill.engine: sglang, roles.decode.engine: sglang
mixed | frontend.type: dynamo | dynamo frontend cannot | frontend.type: smg
mixed | resources.het_jobs: true | het_jobs cannot | resources.het_jobs: false
mixed | profiling: {type: nsys, prefill: {}, decode: {}} | profiling cannot | profiling.type: none
mixed | observability.enabled: true | nsys cannot | observability: {enabled: true, nsys: {enabled: false}}
mixed | services: [{name: m, type: mooncake-master}] | Mooncake master cannot
  | services: [{name: m, type: mooncake-master, enabled: false}]
mixed | roles.prefill.args.connector: moriio | connector cannot | roles.prefill.args.connector: nixl
mixed | roles.prefill.engine: {type: vllm, failover: {}} | failover cannot
  | roles.prefill.engine: {type: vllm}
mixed | dynamo.sidecar: true | sidecar cannot | dynamo.sidecar: false
mixed | frontend.type: smg, roles.decode: {engine: sglang, args: {grpc_mode: true}} | gRPC
  | frontend.type: smg, roles.decode.engine: sglang
mixed | roles.prefill: {nodes: 2, gpus: 12} | must fill its nodes | roles.prefill: {nodes: 2, gpus: 16}
mixed | frontend.type: smg, roles.decode: {nodes: 2, engine: trtllm} | must fit one node
  | frontend.type: smg, roles.decode.engine: trtllm
agg | engine: vllm, roles.agg.args.data_parallel_size: 0 | 1 or more | roles.agg.args.data_parallel_size: 0
agg | engine: vllm, roles.agg.args: {data-parallel-size: 8, headless: true} | headless
  | engine: {type: vllm, dp_launch_mode: per_gpu}, roles.agg.args: {data-parallel-size: 8, headless: true}
moriio | frontend.type: dynamo | needs the vllm-router | name: other
moriio | frontend.enable_multiple_frontends: true | several frontends | name: other
moriio | roles.decode.args.connector: nixl | both prefill and decode | roles.decode.args.connector: null
moriio | frontend.placement.node: dedicated | placed on head | frontend.placement.node: head
failover | frontend.type: vllm-router | needs the dynamo frontend | frontend.type: dynamo
failover | roles.agg.sidecar: true | with a sidecar | roles.agg.sidecar: false
failover | roles.agg.args.data-parallel-size: 2 | data parallelism | roles.agg.args.data-parallel-size: 1
failover | roles.agg.args.load-format: auto | load-format gms | roles.agg.args.load-format: gms
agg | roles.agg.nodes: colocate | only decode | roles.agg.nodes: 2
colocated | roles.prefill.workers: 0 | needs a prefill role | roles.prefill.workers: 1
colocated | roles.decode.gpus: null | gpus written out | roles.decode.gpus: 2
colocated | roles.decode.workers: 2 | need 2 nodes | roles.decode.workers: 2, roles.prefill.nodes: 2
colocated | roles.prefill: {nodes: 2, workers: 2, gpus: 6} | need 3 nodes
  | roles.prefill: {nodes: 2, workers: 2, gpus: 6}, roles.decode.gpus: 2
agg | resources.het_jobs: true | one prefill node | resources.het_jobs: null
old-disagg | resources: {het_jobs: true, decode_nodes: 0} | one prefill node | resources.het_jobs: true
disagg | resources.het_jobs: true, engine: vllm | only for sglang | resources.het_jobs: true
disagg | resources.het_jobs: true, benchmark.placement.node: dedicated | dedicated client
  | benchmark.placement.node: dedicated
old-disagg | resources.het_jobs: true, frontend.dedicated_node: true | dedicated frontend
  | resources.het_jobs: true, infra.etcd_nats_dedicated_node: true
disagg | resources.het_jobs: true, services: [{name: r, type: ray, nodes: 1}] | own nodes
  | services: [{name: r, type: ray, nodes: 1}]
agg | dynamo.sidecar_port: '70000' | no port | dynamo.sidecar_port: 65535
agg | dynamo.sidecar: true, frontend.type: sglang-router | dynamo frontend | dynamo.sidecar: true
agg | dynamo.sidecar: true, roles.agg.sidecar: false | is false | roles.agg.sidecar: false
disagg | roles.prefill.sidecar: true, roles.decode.sidecar: false | is false | roles.prefill.sidecar: true
agg | dynamo.sidecar: true, engine: mocker | has no sidecar | dynamo.sidecar: true, engine: trtllm
agg | dynamo.sidecar: true, engine: {type: vllm, dp_launch_mode: per_gpu} | per_node
  | dynamo.sidecar: true, engine: vllm
agg | dynamo.source: {} | has none | dynamo.source: null
agg | dynamo.source: {pypi: '1', wheel: '2'} | pypi and wheel | dynamo.source: {pypi: '1', wheel: null}
agg | dynamo.source.git: url | needs a rev | dynamo.source: {git: url, rev: abc}
agg | dynamo.source.rev: main | which moves | dynamo.source.rev: v1.0
agg | dynamo: {top_of_tree: true, source: {pypi: '1'}} | both choose | dynamo.top_of_tree: true
agg | frontend: {type: sglang-router, worker_selection: {a: 1}} | only for the dynamo
  | frontend.worker_selection: {a: 1}
agg | frontend: {worker_selection: {a: 1}, env: {DYN_ROUTER_POLICY_CONFIG: x}} | both set
  | frontend.env.DYN_ROUTER_POLICY_CONFIG: x
agg | frontend.type: atomesh | needs the atom engine | frontend.type: atomesh, engine: atom
agg | frontend.type: sglang | several frontends | frontend: {type: sglang, enable_multiple_frontends: 'no'}
disagg | frontend: {type: sglang, enable_multiple_frontends: false} | exactly one agg
  | frontend.type: sglang-router
old-disagg | backend.type: vllm, frontend: {type: vllm, enable_multiple_frontends: false} | exactly one agg
  | frontend.type: sglang
old
  | backend.type: trtllm, frontend: {type: trtllm_serve, enable_multiple_frontends: 0},
  resources.agg_workers: 2
  | exactly one agg | backend.type: trtllm, frontend: {type: trtllm_serve, enable_multiple_frontends: 0}
agg | frontend.type: none | need a frontend | frontend.type: none, roles.agg.workers: 0
agg | frontend: {type: none, placement: {node: dedicated}}, roles.agg.workers: 0 | no frontend
  | frontend.placement.node: dedicated
router | roles.decode.args.data-parallel-size: 4 | PCP is 4 | roles.decode.args.tensor-parallel-size: 8
router | roles.decode.args.data-parallel-size: 8 | prefill has 1 and decode has 8
  | roles.decode.args.data-parallel-size: 8, roles.prefill.args.data-parallel-size: 8
router | engine.dp_launch_mode: per_gpu, roles.decode.args.data-parallel-size: 8 | per_node
  | engine.dp_launch_mode: per_gpu
router | frontend.args.intra-node-data-parallel-size: 8 | have 1 data-parallel rank
  | frontend.args.intra-node-data-parallel-size: 1
mixed | roles.decode.engine: vllm | tilert engine for decode | roles.decode.workers: 2
mixed | roles.prefill.workers: 0 | at least one prefill | roles.prefill.workers: 2
agg | services: [{name: a, type: otel-collector, container: x}] | takes no container
  | services: [{name: a, type: otel-collector, container: x, enabled: false}]
agg | services: [{name: a, type: otel-collector, start: after_frontend}] | must start as
  | services: [{name: a, type: otel-collector, start: before_workers, options: {port: 4317}}]
agg | services: [{name: a, type: otel-collector, placement: {node: workers}}] | must run on head
  | services: [{name: a, type: otel-collector, placement: {node: head}}]
mixed | roles.decode.nodes: 2 | must fit one node | roles.decode: {nodes: 2, workers: 2}
mixed | frontend.args.vllm_url: x | sets vllm_url | frontend.args.parser: x
mixed | roles.decode.engine: {type: tilert, served_model_name: big} | prefill as "tiny"
  | roles.decode.engine: {type: tilert, served_model_name: tiny}
agg | services: [{name: a, type: etcd}, {name: a, type: nats}] | two services
  | services: [{name: a, type: etcd}, {name: b, type: nats}]
agg | services: [{name: a}] | no command | services: [{name: a, command: [sleep]}]
agg | services: [{name: a, type: etcd, options: {port: 1}}] | no option port
  | services: [{name: a, type: lmcache-server, options: {anything: 1}}]
agg | services: [{name: a, type: ray, readiness: {port: 1, tcp: {port: 1}}}] | exactly one of port
  | services: [{name: a, type: ray, readiness: {port: 1}}]
power | services: [{name: a, type: ray, terminal: true}] | type manual
  | services: [{name: a, type: ray, terminal: true}], benchmark.type: manual
agg | services: [{name: a, type: ray, placement: {node: dedicated}}] | dedicated node is only
  | services: [{name: a, type: etcd, placement: {node: dedicated}}]
agg | services: [{name: a, type: ray, external: h}] | external is only
  | services: [{name: a, type: nats, external: h}]
agg | services: [{name: a, command: [x], nodes: 1}] | placed on workers
  | services: [{name: a, command: [x], nodes: 1, placement: {node: workers}}]
agg | services: [{name: a, type: ray, placement: {pool: b}}] | no service named b
  | services: [{name: a, type: ray, placement: {pool: b}}, {name: b, type: ray, nodes: 1}]
agg | services: [{name: a, type: etcd, placement: {node: dedicated}}, {name: b, type: nats}]
  | only one of them
  | services: [{name: a, type: etcd, placement: {node: infra}}, {name: b, type: nats}]
agg | services: [{name: a, type: mooncake-master}, {name: b, type: mooncake-master}]
  | only one mooncake-master
  | services: [{name: a, type: mooncake-master}]
agg | services: [{name: a, type: mooncake-store}] | needs a master
  | services: [{name: a, type: mooncake-store}, {name: b, type: mooncake-master}]
disagg | services: [{name: a, type: mooncake-master}] | neither prefill nor decode
  | services: [{name: a, type: mooncake-master}], roles.decode.args.disaggregation_transfer_backend: mooncake
old-disagg | backend: {type: vllm, mooncake_kv_store: {}} | neither prefill nor decode
  | backend: {type: vllm, mooncake_kv_store: {}, vllm_config: {prefill: {kv-transfer-config: MooncakeStore}}}
old | backend.mooncake_kv_store.store_config: {} | belongs to vllm
  | backend: {type: vllm, mooncake_kv_store: {store_config: {}}}
agg | benchmark: {type: custom, isl: 8} | belongs to type sa-bench
  | benchmark: {type: custom, isl: null, req_rate: inf, use_chat_template: 'yes'}
agg | benchmark: {type: mmlu, env: {A: b}} | belongs to type custom | benchmark: {type: mmlu, env: {}}
old | benchmark: {client_dedicated_node: true, client_placement: last_decode} | different nodes
  | benchmark.client_dedicated_node: true
agg | health_check.extra_fatal_log_patterns: ['(a'] | not a regular
  | health_check.extra_fatal_log_patterns: ['[[a]']
agg | profiling: {type: nsys-time, delay_secs: 1} | duration_secs
  | profiling: {type: nsys-time, delay_secs: 1, duration_secs: 1}
old-disagg | profiling: {type: torch, prefill: {}} | profiling.decode
  | profiling: {type: torch, prefill: {}, decode: {}}
agg | profiling: {type: torch, aggregated: {}, decode: {}} | no decode workers
  | profiling: {type: torch, aggregated: {}}
agg | engine: trtllm, profiling: {type: torch, aggregated: {}} | no torch
  | engine: trtllm, profiling: {type: nsys, aggregated: {}}
agg | engine: vllm, profiling: {type: nsys, aggregated: {}}, roles.agg.args.profiler_config: x
  | sets profiler-config
  | engine: vllm, profiling: {type: torch, aggregated: {}}, roles.agg.args.profiler_config: x
old | telemetry.enabled: true | without a dcgm_exporter | telemetry.enabled: false
power | telemetry.dcgm_exporter.container_image: '' | is empty | telemetry.dcgm_exporter: null
power | telemetry.dcgm_exporter: {container_image: '', binary: null} | is empty
  | telemetry.dcgm_exporter: {container_image: '', binary: bin/exporter}
power | telemetry.dcgm_exporter.port: 0 | no port | telemetry: {enabled: false, dcgm_exporter: {port: 0}}
power | observability.tachometer.dcgm_exporter: {container_image: a, port: 1} | each start
  | observability.tachometer.node_exporter: {container_image: a, port: 1}
power | benchmark.type: mmlu | not mmlu | benchmark: {type: custom, placement: {node: last_decode}}
old-power | benchmark.type: custom | not custom | benchmark.type: sa-bench
power | benchmark.concurrencies: 4x4 | different integers | benchmark.concurrencies: 4x8
power | benchmark.concurrencies: null | different integers | benchmark.concurrencies: ['4']
power | benchmark.concurrencies: [0] | above 0 | benchmark.concurrencies: [1]
power | services: [{name: e, type: etcd, placement: {node: dedicated}}] | dedicated node for etcd
  | frontend.placement.node: dedicated
old-power | infra.etcd_nats_dedicated_node: true | dedicated node for etcd
  | infra.etcd_nats_dedicated_node: false
old-power | benchmark.client_placement: last_decode | client on head | benchmark.client_placement: head
power | telemetry.collect_interval_ms: 3001 | at most 3000 | telemetry.collect_interval_ms: '3000'
old-power | telemetry.default_frequency: 3.5 | at most 3, | telemetry.default_frequency: 0.5
power | telemetry.startup_timeout_seconds: -1 | above 0 | telemetry.startup_timeout_seconds: 0.1
power | telemetry.request_timeout_seconds: 0 | above 0 | telemetry.request_timeout_seconds: 60
power | telemetry.collector_join_timeout_seconds: 10 | above 10
  | telemetry.collector_join_timeout_seconds: 10.5
power | telemetry.storage_subdir: a/../b | inside the log folder | telemetry.storage_subdir: a/b
power | telemetry.storage_subdir: tachometer | are both | observability.tachometer.storage_subdir: other
agg | telemetry.cpu_power.enabled: true | telemetry is not
  | telemetry: {enabled: true, cpu_power: {enabled: true}}
power | telemetry.cpu_power.source: acpi | not enabled | telemetry.cpu_power: {enabled: true, source: acpi}
power | telemetry.cpu_power.required: true | not enabled | telemetry.cpu_power.required: false
power | telemetry.cpu_power: {enabled: true, storage_subdir: power} | are both
  | telemetry.cpu_power.enabled: true
old | resources.gpus_per_node: 0 | 1 or more | resources.gpus_per_node: 1
agg | resources.gpus_per_node: '-4' | 1 or more | resources.gpus_per_node: '4'
old | dynamo: {hash: abc, wheel: '1.2'} | each choose | dynamo: {hash: abc, version: '1.2'}
old | dynamo: {hash: abc, top_of_tree: true} | each choose | dynamo: {hash: abc, top_of_tree: false}
old | dynamo.wheel: dynamo-1.2.whl | must be a version | dynamo.wheel: '1.2'
old | dynamo.cargo_patches: [a] | from source | dynamo: {hash: abc, cargo_patches: [a]}
old | observability.tachometer.enabled: true | observability is not
  | observability: {enabled: true, tachometer: {enabled: true}}
old | observability: {enabled: true, tachometer: {enabled: true, default_frequency: 0}} | above 0
  | observability.tachometer.default_frequency: 0
old | observability: {enabled: true, tachometer: {enabled: true, sync_interval_secs: -1}} | negative
  | observability: {enabled: true, tachometer: {enabled: true, sync_interval_secs: 0}}
old-power | observability: {enabled: true, tachometer: {enabled: true, storage_subdir: power}} | are both
  | telemetry.storage_subdir: tachometer
old | observability.tachometer: {enabled: true, sync_interval_secs: 1} | observability is not
  | observability.tachometer: {enabled: true, collect_interval_ms: 500}
old-power | telemetry.storage_subdir: . | inside the log folder | telemetry.storage_subdir: ./a
old | profiling: {type: torch, aggregated: {}}, resources.agg_workers: 0 | one agg worker
  | resources.agg_workers: 0
old
  | backend: {type: vllm, dp_launch_mode: per_node,
  vllm_config: {aggregated: {data-parallel-size: 2, headless: false}}}
  | headless | backend: {type: vllm, vllm_config: {aggregated: {data-parallel-size: 2, headless: true}}}
agg | roles.agg.gpu_indices: [[0, 1], [1, 2]] | GPU 1 twice | roles.agg.gpu_indices: [[0, 2], [1, 3]]
agg | roles.agg.gpu_indices: [8] | does not have | roles.agg.gpu_indices: [7]
agg | roles.agg.gpu_indices: [0, [1]] | mixes | roles.agg.gpu_indices: []
agg | roles.agg: {gpus: 2, gpu_indices: [0]} | gpus is 2 | roles.agg: {gpus: 2, gpu_indices: [0, 2]}
agg | engine: {type: trtllm, numa_memory_bind: preferred} | needs numa_cpu_bind
  | engine: {type: trtllm, numa_memory_bind: preferred, numa_cpu_bind: true}
agg | frontend.type: infera, engine: vllm | needs the sglang engine | frontend.type: infera
agg | services: [{name: a, type: ray, readiness: {port: 1, file: {path: a}}}] | exactly one of port
  | services: [{name: a, type: ray, readiness: {file: {path: a}}}]
mixed | roles.decode: {nodes: 2, engine: {type: tilert, multi_node_launch: null}} | must fit one node
  | roles.decode: {nodes: 2, engine: {type: tilert, multi_node_launch: torchrun}}
mixed | roles.prefill.args.served-model-name: [a], roles.decode.engine: {type: tilert, served_model_name: b}
  | prefill as ["a"]
  | roles.prefill.args.served-model-name: [b, a], roles.decode.engine: {type: tilert, served_model_name: b}
power | telemetry.cpu_power_exporter.port: 9401 | both listen | telemetry.cpu_power_exporter: {}
"""


def cases(table, rule):
    rows = [
        [cell.strip() for cell in row.split(" | ")] for row in table.replace("\n ", "").strip().split("\n")
    ]
    return [pytest.param(rule, *row, id=f"{row[0]}: {row[1]}") for row in rows]


@pytest.mark.parametrize(
    ("rule", "base", "refused", "words", "accepted"), cases(SHAPES, "schema") + cases(CROSS_CHECKS, "srtctl")
)
def test_a_recipe_is_refused_and_its_valid_neighbour_loads(rule, base, refused, words, accepted):
    (found,) = [each for each in faults(base, refused) if words in each.message]
    assert found.rule == rule
    assert found.line > 0
    assert found.fix or rule == "schema"
    assert faults(base, accepted) == []
    if found.rule == "srtctl" and "allow-keys" not in found.fix:
        assert found not in faults(base, refused, together=offered_cases([found]))


def test_a_conflict_shows_both_lines_and_a_fix():
    (found,) = faults("power", "benchmark.type: gsm8k")
    assert (found.file, found.line) == ("edit.yaml", 1)
    assert [(other.file, other.line) for other in found.related] == [("base.yaml", 6)]
    assert found.fix.splitlines()[0] == "change the type, or do not measure power"


def test_a_bad_default_is_blamed_on_the_line_that_makes_it_bad():
    (found,) = faults("agg", "frontend.type: sglang")
    assert (found.file, found.column) == ("edit.yaml", 17)


@pytest.mark.parametrize(
    ("base", "edits", "fix"),
    [
        ("agg", "resources.agg_nodes: 1", "write roles.agg.nodes"),
        ("old", "engine: vllm", "add schema: 2"),
        ("old", "backend.sglang_config.agg: {}", "write aggregated"),
    ],
)
def test_a_key_of_the_other_layout_is_told_where_it_goes(base, edits, fix):
    (found,) = faults(base, edits)
    assert fix in found.fix


@pytest.mark.parametrize(
    ("edits", "key"),
    [
        ("post_eval.patched_image: x", "post_eval.patched_image"),
        ("benchmark: {type: custom, isl: 8}", "benchmark.isl"),
        ("engine: {type: sglang, connector: x}", "engine.*"),
        ("services: [{name: a, type: etcd, options: {quota: 1}}]", "services.options.quota"),
    ],
)
def test_allow_keys_admits_what_a_patched_srtctl_has(edits, key):
    assert len(faults("agg", edits)) == 1
    assert faults("agg", edits, [key]) == []


def offered_cases(found):
    lines = (each.fix.partition("add to infx.yaml: allow-together: ")[2] for each in found)
    return [case for line in filter(None, lines) for case in yaml.safe_load(line)]


def test_the_offered_line_admits_its_case_and_no_other():
    edits = "frontend: {type: vllm-router}, engine: sglang"
    cases = offered_cases(faults("agg", edits))
    assert cases == [{"frontend.type": "vllm-router", "engine": "sglang"}]
    assert faults("agg", edits, together=cases) == []
    assert len(faults("agg", edits.replace("sglang", "atom"), together=cases)) == 1


def test_a_huge_sweep_is_refused_before_it_is_expanded():
    axes = ", ".join(f"sweep.{name}: {list(range(10))}" for name in "abcdefgh")
    assert [each.rule for each in faults("agg", axes)] == ["limit"]


@pytest.mark.parametrize("name", ["recipe-v1", "recipe-v2", "srtslurm-v1", "srtslurm-v2"])
def test_editors_get_valid_json_schemas(name):
    Draft202012Validator.check_schema(schema(name))
    assert schema(name)["additionalProperties"] is False


def test_an_expression_can_tell_where_text_is_wanted():
    assert wants_string("recipe-v2", ("roles", "agg", "env", "A"))
    assert wants_string("recipe-v2", ("services", 0, "args", 0))
    assert wants_string("recipe-v1", ("backend", "decode_environment", "A"))
    assert not wants_string("recipe-v2", ("roles", "agg", "args", "a"))
    assert not wants_string("recipe-v2", ("roles", "agg", "gpus"))


def test_cluster_settings_of_the_newer_srtctl_are_refused_for_the_older():
    settings = tree("{gpus_per_node: '8', default_host_setup: null, containers: null}")
    assert CHECKER.check("srtslurm-v2", settings) == []
    assert [each.message for each in CHECKER.check("srtslurm-v1", settings)] == [
        "unknown key default_host_setup"
    ]


@needs_corpus
@pytest.mark.parametrize("project", ["current", "fleet", "november"])
def test_every_real_recipe_loads(project):
    for each in json.loads((CORPUS / project / "expected.json").read_text())["recipes"]:
        recipe = Recipe(tree(yaml.dump(each["recipe"], Dumper=yaml.CSafeDumper)))
        assert LoadJudge(CHECKER, Allowances()).recipe(recipe).faults == []
