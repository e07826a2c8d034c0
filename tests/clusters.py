"""A real Dask scheduler and real workers, all on 127.0.0.1."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
from support import wait_until

LOOPBACK_FLAGS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster(ExitStack):
    """Kills the processes that it started when its block ends."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.environment = dict(os.environ)
        self.log_path = directory / "dask.log"

    def _start_dask(self, *arguments, **variables):
        command = [sys.executable, "-P", "-m", "dask", *arguments, *LOOPBACK_FLAGS]
        log = self.enter_context(self.log_path.open("a"))
        environment = self.environment | variables
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return psutil.Process(process.pid)

    def _count_registrations(self):
        return self.log_path.read_text().count("Registered to")

    def start_scheduler(self, protocol="tcp"):
        """Set `address`, and return the scheduler's process."""
        info_path = self.directory / "scheduler.json"
        flags = ["--port=0", f"--protocol={protocol}", f"--scheduler-file={info_path}"]
        process = self._start_dask("scheduler", *flags)
        wait_until(lambda: info_path.exists() and info_path.read_text().endswith("}"))
        self.address = json.loads(info_path.read_text())["address"]
        return process

    def start_worker(self, **variables):
        """Return the worker's process, once it has registered with the scheduler."""
        registration_count = self._count_registrations()
        flags = ["--nthreads=1", "--no-nanny", f"--local-directory={self.directory}"]
        process = self._start_dask("worker", self.address, *flags, **variables)
        wait_until(lambda: self._count_registrations() > registration_count)
        return process
