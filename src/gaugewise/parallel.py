"""Run independent tasks in this process, in local processes or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from gaugewise.errors import GaugewiseError

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Workers:
    """Where tasks run. A task carries all it needs, as workers may share no disk."""

    jobs: int = 1
    cluster: str | None = None

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """Yield `function(task)` for each task, in order, with the same numbers wherever it ran."""
        work = partial(_on_one_thread, function)
        if self.cluster is not None:
            return _on_cluster(self.cluster, work, tasks)
        run = Parallel(n_jobs=self.jobs, return_as="generator", batch_size=1, max_nbytes=None)
        return iter(run(delayed(work)(task) for task in tasks))


def _on_one_thread(function: Callable[[Task], Answer], task: Task) -> Answer:
    # Threaded BLAS adds in an order that depends on the number of threads.
    with threadpool_limits(limits=1):
        return function(task)


def _on_cluster(
    address: str, function: Callable[[Task], Answer], tasks: Iterable[Task]
) -> Iterator[Answer]:
    try:
        from distributed import Client
    except ImportError:
        raise GaugewiseError('--cluster needs Dask: pip install "dask[distributed]"') from None
    with Client(address, set_as_default=False) as client:
        for future in client.map(function, list(tasks), pure=False):
            yield future.result()
