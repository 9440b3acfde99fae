"""Runs `unshade decompose --ray` on a cluster of its own, and kills a worker in mid-job.

test_cluster.py starts this in namespaces of its own: only loopback, and no other process.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import ray

cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)
address = cluster.address_info["address"]
job = subprocess.Popen([sys.executable, "-m", "unshade", *sys.argv[1:], "--ray", address])
killed = False
while not killed and job.poll() is None:
    time.sleep(0.02)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            busy = (process / "cmdline").read_bytes().startswith(b"ray::_work")
            if busy and not killed and any(Path("spread").glob("*.npz")):
                os.kill(int(process.name), signal.SIGKILL)
                killed = True
print(f"killed={killed} status={job.wait()}")
ray.shutdown()
