"""Running a function over many arguments under Dask, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import dask
from dask.system import CPU_COUNT
from tqdm.dask import TqdmCallback

from astro_blazar.errors import AstroBlazarError, InputError

#: ``run(label, function, arguments)`` calls the function once for each tuple of arguments.
Runner = Callable[[str, Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]

_CONNECT_SECONDS = 15


@contextmanager
def runner(scheduler: Any) -> Iterator[Runner]:
    """``scheduler`` is an address, a client, or None for this machine's threads."""
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            from distributed import Client

            try:
                client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"cannot use the scheduler {scheduler}: {error}") from error
            scheduler = stack.enter_context(client)
        yield partial(_run, scheduler)


def _run(
    scheduler: Any, label: str, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]
) -> list[Any]:
    jobs = [dask.delayed(partial(function, *each), traverse=False)() for each in arguments]
    if scheduler is None:
        # Dask's own pool would go on writing after an error, beside the run that resumes.
        pool = ThreadPoolExecutor(dask.config.get("num_workers", None) or CPU_COUNT)
        with pool, TqdmCallback(desc=label, delay=1, leave=False, disable=None):
            return list(dask.compute(*jobs, scheduler="threads", pool=pool))
    from distributed import KilledWorker

    try:
        return list(dask.compute(*jobs, scheduler=scheduler))
    except AstroBlazarError:
        raise
    except Exception as error:
        # A client that has lost its scheduler raises errors of many types.
        is_running = getattr(scheduler, "status", "running") == "running"
        if is_running and not isinstance(error, CancelledError | KilledWorker | OSError):
            raise
        raise AstroBlazarError(
            f"lost the cluster while {label} ({type(error).__name__}); the finished parts are "
            "kept, so run the scan again to resume"
        ) from error
