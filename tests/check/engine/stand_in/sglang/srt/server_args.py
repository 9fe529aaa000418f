"""Takes a few flags. `--misbehave` has it do what the probe must guard against."""

import argparse
import json
import os
import runpy
import signal
import socket
import subprocess
import time
from pathlib import Path

import sglang

PARSED = []

_WORDS = """model-path served-model-name host port nccl-port disaggregation-mode disaggregation-bootstrap-port
    speculative-algorithm speculative-draft-model-path api-key misbehave plugin"""
_NUMBERS = "tp-size ep-size page-size max-running-requests"


class ServerArgs(argparse.Namespace):
    def check_server_args(self):
        config = json.loads(Path(self.model_path, "config.json").read_text())
        if self.page_size == 48:
            raise ValueError(f"With tp {self.tp_size}, page_size must be a power of two")
        assert config.get("heads", 8) % self.tp_size == 0
        self.share = 100 // self.max_running_requests
        if self.misbehave:
            getattr(self, self.misbehave)(config)

    def tell(self, config):
        gpu = subprocess.run(["nvidia-smi", "--query-gpu=name"], capture_output=True, text=True).stdout
        draft = self.speculative_draft_model_path
        told = {
            "gpus": gpu.splitlines(),
            "config": config,
            "draft": draft and json.loads(Path(draft, "config.json").read_text()),
            "files": sorted(path.name for path in Path(self.model_path).iterdir()),
            "variables": {name: value for name, value in os.environ.items() if name.startswith("DEMO_")},
            "at-import": sglang.READ_AT_IMPORT,
        }
        raise ValueError(json.dumps(told))

    def quote_key(self, _):
        raise ValueError(f"{self.api_key} is too short")

    def quote_password(self, _):
        raise ValueError(f"{json.loads(self.plugin)['password']} is too short")

    def find_port(self, _):
        with socket.socket() as listener:
            listener.bind(("", 0))
            assert listener.getsockname()[1] > 0

    def connect(self, _):
        socket.create_connection(("127.0.0.1", int(os.environ["DEMO_PORT"])))

    def run_plugin(self, _):
        runpy.run_path(self.plugin)

    def need_package(self, _):
        raise ValueError("This needs the package kernels. Please install it.")

    def wrap_import(self, _):
        try:
            import absent_package  # noqa: F401
        except ImportError:
            raise ValueError("the backend is not valid") from None

    def use_stand_in(self, _):
        import sgl_kernel

        size = sgl_kernel.largest_size()
        if size != 128:
            raise ValueError("the size is wrong")

    def crash(self, _):
        os.kill(os.getpid(), signal.SIGKILL)

    def hang(self, _):
        time.sleep(60)


def prepare_server_args(argv):
    parser = argparse.ArgumentParser()
    for name in _WORDS.split():
        parser.add_argument(f"--{name}")
    for name in _NUMBERS.split():
        parser.add_argument(f"--{name}", type=int, default=1)
    parser.add_argument("--enable-metrics", action="store_true")
    os.write(1, b"an engine prints as it pleases")
    PARSED.append(parser.parse_args(argv, ServerArgs()))
    return PARSED[-1]
