"""Race the Python package against the array libraries that are installed.

Each figure is the best of several whole calls, with their allocations, in double. Tessera's result
is compared with each peer's first. A tiny call is timed as the mean of many in a row.
Usage: scripts/python perf_test/python/bench.py [--gpu]
"""

import argparse
import importlib
import importlib.util
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import tessera

Function = Callable[..., Any]


class Peer(NamedTuple):
    name: str
    put: Function
    get: Function
    wait: Function
    routines: dict[str, Function]


def peers_on(gpu: bool) -> Iterator[Peer]:
    """Tessera takes the first one's arrays."""

    def dense(module: Any) -> dict[str, Function]:
        return {
            name: getattr(module.linalg, name)
            for name in ("solve", "inv", "cholesky", "eigh", "svd")
        }

    if not gpu:
        scipy = importlib.import_module("scipy.linalg")
        bands = {
            "solve_banded": lambda ab, b: scipy.solve_banded((2, 2), ab, b, check_finite=False),
            "solveh_banded": lambda ab, b: scipy.solveh_banded(ab, b, check_finite=False),
        }
        yield Peer("NumPy, SciPy", np.array, np.asarray, lambda _: None, dense(np) | bands)
        return
    torch = importlib.import_module("torch")

    def eigh(a: Any) -> Any:
        """In parts, since it takes half a megabyte of workspace for each matrix."""
        return (torch.cat([torch.linalg.eigh(part)[0] for part in a.split(32768)]),)

    yield Peer(
        "PyTorch",
        lambda x: torch.tensor(x, device="cuda"),
        lambda x: x.cpu().numpy(),
        lambda _: torch.cuda.synchronize(),
        dense(torch) | {"eigh": eigh},
    )
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        routines = {name: dense(cupy)[name] for name in ("solve", "inv", "cholesky")}
        yield Peer(
            "CuPy", cupy.array, cupy.asnumpy, lambda _: cupy.cuda.Device().synchronize(), routines
        )
    if importlib.util.find_spec("jax"):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax = importlib.import_module("jax")
        jax.config.update("jax_enable_x64", True)

        def tridiagonal(dl: Any, d: Any, du: Any, b: Any) -> Any:
            dl, du = jax.numpy.pad(dl, ((0, 0), (1, 0))), jax.numpy.pad(du, ((0, 0), (0, 1)))
            return jax.lax.linalg.tridiagonal_solve(dl, d, du, b[..., None])[..., 0]

        routines = {name: dense(jax.numpy)[name] for name in ("solve", "inv", "cholesky")}
        routines["solve_tridiagonal"] = tridiagonal
        yield Peer(
            "JAX",
            jax.device_put,
            np.asarray,
            jax.block_until_ready,
            {name: jax.jit(f) for name, f in routines.items()},
        )


def operands_of(routine: str, n: int, size: int) -> list[Any]:
    uniform = np.random.default_rng(n).uniform
    if routine == "solve_tridiagonal":
        count = size // (32 * n)
        return [
            uniform(low, low + 1, (count, n - less))
            for low, less in ((0, 1), (3, 0), (0, 1), (0, 0))
        ]
    if "banded" in routine:
        ab = uniform(-1, 1, (size // (40 * n), 5 if routine == "solve_banded" else 3, n))
        ab[:, 2] += 6
        return [ab, uniform(-1, 1, (len(ab), n, 1))]
    a = uniform(-1, 1, (max(size // (8 * n * n), 1), n, n))
    a = a + a.swapaxes(1, 2) + (0 if routine in ("eigh", "svd") else 2 * n * np.eye(n))
    return [a, uniform(-1, 1, (len(a), n, 1))] if routine == "solve" else [a]


def measure(peer: Peer, routine: str, function: Function, operands: list[Any]) -> tuple[float, Any]:
    """The seconds, and the part of the result that is unique."""
    arrays = [peer.put(x) for x in operands]
    calls = 100 if len(operands[0]) == 1 else 1
    times: list[float] = []
    while len(times) < 3 or (len(times) < 20 and sum(times[1:]) < 0.2):  # The first may compile.
        peer.wait(arrays)
        start = time.perf_counter()
        for _ in range(calls):
            result = function(*arrays)
        peer.wait(result)
        times.append(time.perf_counter() - start)
    return min(times) / calls, peer.get(
        result[0] if routine == "eigh" else result[1] if routine == "svd" else result
    )


def race(peers: list[Peer], routine: str, n: int, size: int) -> None:
    operands = operands_of(routine, n, size)
    function = getattr(tessera, routine)
    own = (lambda *given: function((2, 2), *given)) if routine == "solve_banded" else function
    seconds, found = measure(peers[0], routine, own, operands)
    ratios = []
    for peer in peers:
        if routine in peer.routines:
            try:
                theirs, expected = measure(peer, routine, peer.routines[routine], operands)
            except RuntimeError as error:
                ratios.append(f"{peer.name} failed ({str(error)[:40]})")
                continue
            if not np.abs(found - expected).max() <= 1e-11 * np.abs(expected).max():
                raise SystemExit(f"{routine} with n = {n} differs from {peer.name}'s")
            ratios.append(f"{theirs / seconds:.1f} times {peer.name}")
    case = f"{routine:18} n = {n:<4} batch = {len(found):<8}"
    print(f"{case} {1e6 * seconds:9.1f} us  {', '.join(ratios)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="race on CUDA, which needs PyTorch")
    parser.add_argument("--megabytes", type=int, default=128, help="of each batch of matrices")
    arguments = parser.parse_args()
    peers, size = list(peers_on(arguments.gpu)), arguments.megabytes << 20
    for routine in ("solve", "inv", "cholesky"):
        for n in (3, 4, 6, 8, 12, 16, 24, 32):
            race(peers, routine, n, size)
        race(peers, routine, 3, 0)
    for routine in ("solve_tridiagonal",) if arguments.gpu else ("solve_banded", "solveh_banded"):
        for n in (32, 256, 1000):
            race(peers, routine, n, size)
    for routine in ("eigh", "svd"):
        for n in (3, 4, 6, 8):
            race(peers, routine, n, size)


if __name__ == "__main__":
    main()
