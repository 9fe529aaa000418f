"""Run by srtctl's own Python: prints what it would start for each role's first process, in each recipe."""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from srtctl.cli.do_sweep import SweepOrchestrator
from srtctl.core.config import load_config
from srtctl.core.runtime import Nodes, RuntimeContext

LOOPBACK = "127.0.0.1"


def commands(file):
    config = load_config(file)
    names = ("localhost", *(f"node{number}" for number in range(1, 500)))
    runtime = RuntimeContext(
        job_id="1",
        run_name="demo",
        nodes=Nodes(head=names[0], bench=names[0], infra=names[0], worker=names),
        head_node_ip=LOOPBACK,
        infra_node_ip=LOOPBACK,
        log_dir=Path("logs"),
        model_path=Path(config.model.path.removeprefix("hf:")),
        is_hf_model=config.model.path.startswith("hf:"),
        container_image=Path("image"),
        gpus_per_node=config.resources.gpus_per_node,
        network_interface=None,
        environment=dict(config.environment),
    )
    orchestrator = SweepOrchestrator(config, runtime)
    started = {}
    for role in ("prefill", "decode", "agg"):
        processes = orchestrator.backend_processes
        first_worker = [each for each in processes if (each.endpoint_mode, each.endpoint_index) == (role, 0)]
        if first_worker:
            with patch("srtctl.cli.mixins.worker_stage.start_srun_process") as srun:
                orchestrator.start_worker(first_worker[0], first_worker)
            call = srun.call_args.kwargs
            unset = call["env_to_unset"] or ()
            variables = {name: value for name, value in call["env_to_set"].items() if name not in unset}
            started[role] = {"command": call["command"], "variables": variables}
    return started


with (
    patch("srtctl.core.slurm.get_hostname_ip", return_value=LOOPBACK),
    patch("srtctl.cli.mixins.worker_stage.get_hostname_ip", return_value=LOOPBACK),
):
    json.dump({file: commands(file) for file in sys.argv[1:]}, sys.stdout)
