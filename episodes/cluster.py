"""Workers on a Ray cluster, whose nodes share no disk with the driver."""

import hashlib
import logging
import math
import os
import pickle
import secrets
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, redirect_stdout, suppress
from functools import lru_cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from filelock import FileLock
from ray._private.services import get_ray_address_from_environment
from ray._raylet import GcsClient  # pyright: ignore[reportAttributeAccessIssue]
from ray.cloudpickle import cloudpickle
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..recordings.errors import NavLensError
from .jobs import Files, Job, WorkerDied, no_room
from .luggage import files_of

PATIENCE_S = 5
Parcel = dict[str, Any]  # each file's place in Ray's object store, by its path within the parcel


@contextmanager
def ray_cluster(address: str, most: int | None, environment: dict[str, str], cuda: bool) -> Iterator[Cluster]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # or Ray uploads the working folder, and installs it
    with redirect_stdout(sys.stderr):  # Ray prints a notice for each dead worker
        try:
            _join(address, environment)
            with closing(Cluster(most, cuda)) as cluster:
                yield cluster
        finally:
            ray.shutdown()


def _join(address: str, environment: dict[str, str]) -> None:
    options = {"runtime_env": {"env_vars": environment}, "log_to_driver": False}
    try:
        found = _answering(address)
        if not found.startswith("ray://"):
            _require_a_node_here(found)
        ray.init(found, logging_level=logging.ERROR, **options)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        raise NavLensError(
            f"Cannot join the Ray cluster at {address}: {str(error.__cause__ or error).rstrip('.')}. "
            "Run navlens on one of its nodes, with the same Python and Ray."
        ) from error


def _answering(address: str) -> str:
    """Ray tries a wrong address for minutes, so first see that something there speaks HTTP/2, as it does."""
    with suppress(OSError, ValueError):
        found = get_ray_address_from_environment(address, None) if address == "auto" else address
        place = urlsplit(f"//{found.removeprefix('ray://')}")
        if place.hostname and place.port:
            with socket.create_connection((place.hostname, place.port), PATIENCE_S) as connection:
                connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                if connection.recv(9)[3:4] == b"\x04":  # a SETTINGS frame
                    return found
    raise NavLensError(
        f"No Ray cluster answers at {address!r}. Give --ray the HOST:PORT that `ray start --head` printed, "
        "or leave it out to work on this machine."
    )


def _require_a_node_here(address: str) -> None:
    """Without one, Ray aborts the process."""
    nodes = GcsClient(address=address).get_all_node_info().values()
    if not any(os.path.exists(node.raylet_socket_name) for node in nodes):
        raise NavLensError(
            f"This machine is no node of the Ray cluster at {address}. Run navlens on one that is, "
            f"or join first with `ray start --address {address} --num-cpus 0`."
        )


class Cluster:
    def __init__(self, most: int | None, cuda: bool) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cores = int(sum(node.get("CPU", 0) for node in nodes if node.get("GPU") or not cuda))
        if not cores:
            raise NavLensError(
                "The Ray cluster has no node with a GPU. Add one, or leave out --device cuda."
                if cuda
                else "The Ray cluster has no CPUs. Add a node with `ray start --address`."
            )
        self.size = min(most or cores, cores)
        per_gpu = math.ceil(self.size / sum(node.get("GPU", 0) for node in nodes)) if cuda else math.inf
        # Without max_calls, Ray ends a worker that has a GPU after every job.
        options = {"num_cpus": 1, "num_gpus": 1000 // per_gpu / 1000, "max_retries": 0, "max_calls": 0}
        self._task: Any = ray.remote(**options)(_doorway(metadata.version("navlens")))
        self._name = f"navlens-{secrets.token_hex(8)}"  # of this run's folder on every node
        self._pack = lru_cache(maxsize=3)(_pack)  # an agent, its trajectory head and the current scene
        self._running: dict[Future[Any], Any] = {}

    def submit(self, job: Job[Any]) -> Future[Any]:
        parcels = {path: self._pack(path) for path in job.needs}
        task = self._task.remote(cloudpickle.dumps(partial(_perform, job, self._name)), parcels)
        self._running[future := task.future()] = task
        return future

    def outcome(self, future: Future[Any]) -> tuple[Any, Files]:
        del self._running[future]
        try:
            return future.result()
        except RayTaskError as error:
            if isinstance(error.cause, NavLensError | ImportError):
                raise NavLensError(str(error.cause)) from error
            raise error.cause from error
        except RayError as error:
            raise WorkerDied from error

    def close(self) -> None:
        for task in self._running.values():
            ray.cancel(task, force=True)
        name = self._name
        sweep: Any = ray.remote(num_cpus=0)(
            lambda: shutil.rmtree(Path(tempfile.gettempdir(), name), ignore_errors=True)
        )
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        sweeps = [sweep.options(scheduling_strategy=place).remote() for place in places]
        ray.wait(sweeps, num_returns=len(sweeps), timeout=PATIENCE_S)


def _doorway(version: str) -> Callable[..., Any]:
    """Ray sends an inner function's own code, so this runs whichever NavLens a node has, if any."""

    def enter(call: bytes, parcels: dict[str, Any]) -> Any:
        found = next((each.version for each in metadata.distributions(name="navlens")), None)
        if found != version:
            raise ImportError(
                f"The Ray node {socket.gethostname()} has {f'NavLens {found}' if found else 'no NavLens'}, "
                f"and this is {version}. Install the same version on every node."
            )
        return pickle.loads(call)(parcels)

    return enter


def _pack(name: str) -> Parcel:
    path = Path(name)
    root = path if path.is_dir() else path.parent
    return {file.relative_to(root).as_posix(): ray.put(file.read_bytes()) for file in files_of(path)}


def _perform(job: Job[Any], name: str, parcels: dict[str, Parcel]) -> tuple[Any, Files]:
    folder = Path(tempfile.gettempdir(), name)
    try:
        folder.mkdir(0o700, exist_ok=True)
        copies = {path: str(_unpack(path, parcel, folder)) for path, parcel in parcels.items()}
    except OSError as error:
        raise no_room(folder) from error
    try:
        return job.perform(folder, copies)
    except NavLensError as error:
        message = str(error)
        for path, copy in copies.items():
            message = message.replace(copy, path)
        if isinstance(error.__cause__, ModuleNotFoundError | FileNotFoundError) and message == str(error):
            message += f" The Ray node {socket.gethostname()} needs it too: it is not sent there."
        raise NavLensError(message) from error


def _unpack(path: str, parcel: Parcel, folder: Path) -> Path:
    """This node's copy. The first worker to need it fetches it, and the others wait."""
    copy = folder / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    with FileLock(copy.with_suffix(".lock")):
        if not copy.exists():
            unfinished = copy.with_suffix(".partial")
            unfinished.mkdir(exist_ok=True)
            for name, stored in parcel.items():
                (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
                (unfinished / name).write_bytes(ray.get(stored))
            unfinished.rename(copy)
    return copy / Path(path).name if Path(path).name in parcel else copy
