"""A real Dask scheduler and worker processes on loopback, started as the manual says."""

import json
import subprocess
import sys
import time
from pathlib import Path

import distributed
import psutil

# Without a dashboard Dask still serves a few pages, so those too are bound to loopback.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LocalCluster:
    def __init__(self, folder):
        self.folder, self.workers = Path(folder), {}
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        self.address = wait_for(
            lambda: file.exists() and file.read_text().endswith("}") and json.loads(file.read_text())
        )["address"]

    def _start(self, name, *arguments):
        with (self.folder / f"{name}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK]
            return psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)

    def add_workers(self, **memory):
        """Each keyword is a worker's name, with its limit of memory. No nanny starts one again if it dies."""
        for name, limit in memory.items():
            options = ["--name", name, "--nthreads", 1, "--memory-limit", limit, "--local-directory", self.folder]
            self.workers[name] = self._start(name, "worker", self.address, "--no-nanny", *options)
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(each.poll() is None for each in self.workers.values()), timeout=120)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in *self.workers.values(), self.scheduler:
            if process.poll() is None:
                process.kill()
                process.wait()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return value
