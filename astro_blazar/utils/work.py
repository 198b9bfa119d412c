"""Threads and progress bars."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar, in a terminal or notebook, once the loop has run for a second."""
    from tqdm import tqdm

    # A notebook's stderr is no terminal, so tqdm's own test would hide the bar there.
    disable = False if "JPY_PARENT_PID" in os.environ else None
    return tqdm(items, desc=label, total=total, delay=1, leave=False, disable=disable)


def thread_map(
    function: Callable[[Item], Output],
    items: Sequence[Item],
    *,
    label: str | None = None,
    workers: int | None = None,
) -> list[Output]:
    """Apply ``function`` to each item in threads (by default one a core), keeping the order."""
    # In another pool's thread, or a Dask worker's, the cores are shared out already.
    is_nested = threading.current_thread() is not threading.main_thread()
    if len(items) <= 1 or (is_nested and workers is None):
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers or os.cpu_count())
    try:
        outputs = pool.map(function, items)
        return list(progress(outputs, label, len(items)) if label else outputs)
    finally:
        pool.shutdown(cancel_futures=True)
