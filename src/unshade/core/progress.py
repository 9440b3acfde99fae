"""The progress bar of every long job."""

import threading

from tqdm import tqdm


class Bar(tqdm):
    """tqdm's own lock spans processes. It starts a helper, which complains when a job is killed."""


Bar.set_lock(threading.RLock())
