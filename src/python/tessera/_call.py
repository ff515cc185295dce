"""One batched call: its library, its dtype, the shape of its batch, and its operands."""

import functools
import math
import os
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from tessera import _core
from tessera._libraries import Array, Shape, library_of

# A contiguous array, with the rows and the columns of each of its matrices.
Operand = tuple[Array, int, int]

SINGULAR = "is singular, or holds a NaN: pivot {} fails"
INDEFINITE = "is not positive definite: pivot {} fails"
_ANY_DIAGONAL = 1 << 52
# So many entries stay in the caches of the host's cores.
_CACHED_ENTRIES = (1 << 16) * (os.cpu_count() or 1)
# So many members fill their vector registers.
_LEAST_PART = 16 * (os.cpu_count() or 1)


@functools.cache
def _common_dtype(dtypes: str) -> str:
    """Integers count as doubles, as in numpy.linalg."""
    dtype = "d" if "d" in dtypes or "D" in dtypes or "i" in dtypes else "f"
    return dtype.upper() if "F" in dtypes or "D" in dtypes else dtype


class Call:
    def __init__(
        self, routine: str, *given: Any, check: bool = True, differentiable: bool = False
    ) -> None:
        self.routine = routine
        self.check = check
        self.library = library = library_of(routine, *given)
        self.arrays = []
        self.needs_gradient = False
        dtypes = ""
        for each in given:
            x = library.convert(each)
            dtype = library.dtype_of(x)
            if dtype not in "fdFDi":
                raise TypeError(
                    f"tessera.{routine}: an array has the dtype {x.dtype}; it must hold integers, "
                    "float32, float64, complex64 or complex128"
                )
            dtypes += dtype
            self.arrays.append(x)
            self.needs_gradient |= library.needs_gradient(x)
        self.dtype = library.promoted(_common_dtype(dtypes))
        self.batch: Shape = ()
        self.stream = library.stream()
        if self.needs_gradient and not differentiable:
            raise ValueError(
                f"tessera.{routine} has no gradient, but a tensor requires one. Detach it, or "
                "make the call under torch.no_grad()."
            )

    def fail(self, cause: str) -> ValueError:
        return ValueError(f"tessera.{self.routine}: {cause}")

    def include(self, batch: Shape) -> None:
        """Broadcasts the call's batch with another."""
        if not self.batch or batch == self.batch:
            self.batch = tuple(batch)
        elif batch:
            try:
                self.batch = np.broadcast_shapes(self.batch, batch)
            except ValueError:
                raise self.fail(
                    f"the batch shapes {self.batch} and {tuple(batch)} do not broadcast"
                ) from None

    def matrices(self, name: str, a: Array, *, square: bool = False) -> tuple[int, int]:
        """Their rows and columns. Their batch joins the call's."""
        shape = a.shape
        if len(shape) < 2 or (square and shape[-1] != shape[-2]):
            # As NumPy does. It is a ValueError too.
            raise LinAlgError(
                f"tessera.{self.routine}: {name} has the shape {tuple(shape)}; it must be "
                f"(..., {'n' if square else 'm'}, n)"
            )
        self.include(shape[:-2])
        return shape[-2], shape[-1]

    def sides(self, b: Array, rows: int) -> int:
        """The number of right-hand sides. As in NumPy, b is a vector only if it has one axis."""
        shape = b.shape
        if not shape or shape[-min(len(shape), 2)] != rows:
            raise self.fail(
                f"b has the shape {tuple(shape)}; it must be ({rows},) or (..., {rows}, k)"
            )
        self.include(shape[:-2])
        return int(shape[-1]) if len(shape) > 1 else 1

    def shares(self, x: Array) -> bool:
        """Whether one matrix serves a larger batch."""
        return x.shape[:-2] != self.batch and math.prod(x.shape[:-2]) == 1

    def input(self, x: Array, axes: int = 2, dtype: str = "") -> Operand:
        """Matrices or vectors that are only read. One that serves the whole batch stays one."""
        dtype = dtype or self.dtype
        shape = tuple(x.shape)
        core = shape[-axes:]
        if shape[:-axes] != self.batch and math.prod(shape[:-axes]) != 1:
            x = self.library.copy(x, self.batch + core, dtype)
        elif not self.library.is_plain(x, dtype):
            x = self.library.copy(x, shape, dtype)
        return x, core[0], core[1] if axes == 2 else 1

    def work(self, x: Array, overwrite: bool = False, axes: int = 2) -> Operand:
        """The same for the whole batch, to be overwritten."""
        library = self.library
        core = tuple(x.shape[-axes:])
        shape = self.batch + core
        if not (
            overwrite
            and x.shape == shape
            and library.is_plain(x, self.dtype)
            and library.may_overwrite(x)
        ):
            x = library.copy(x, shape, self.dtype)
        return x, core[0], core[1] if len(core) == 2 else 1

    def output(self, *core: int, dtype: str = "") -> Operand:
        rows, cols = (*core, 1, 1)[:2]
        return self.library.empty(self.batch + core, dtype or self.dtype), rows, cols

    def integers(self) -> Operand:
        """One for each member."""
        return self.library.empty(self.batch, "i"), 1, 1

    def place(self, x: Operand, to: Operand, down: int = 0, part: str = "all") -> Operand:
        """Fills `to` with x's matrices, moved `down`, and zeros elsewhere.

        The part is "all", "lower" or "upper". With "identity" it takes nothing of x.
        """
        first = 0 if part == "lower" else _ANY_DIAGONAL if part == "identity" else -_ANY_DIAGONAL
        last = 0 if part == "upper" else _ANY_DIAGONAL
        self.run("place", (x, to), (down, first, last, part == "identity"))
        return to

    def part(self, entries: int) -> "Call":
        """The same call over as many members of this size as are best copied at once."""
        count = math.prod(self.batch)
        if self.library.is_on_host:
            count = min(
                count, max(_CACHED_ENTRIES // max(entries * _LEAST_PART, 1), 1) * _LEAST_PART
            )
        return self._over((count,))

    def alone(self, x: Array) -> "Call":
        """The same call over the batch of x."""
        return self._over(tuple(x.shape[:-2]))

    def _over(self, batch: Shape) -> "Call":
        own = Call.__new__(Call)
        own.__dict__.update(self.__dict__, batch=batch)
        return own

    def run(
        self,
        routine: str,
        operands: tuple[Operand, ...],
        settings: tuple[float, ...] = (),
        cause: str | tuple[str, ...] = "",
    ) -> Array | None:
        """A routine that can fail takes its `cause`, or a tuple with one for each info.

        With `check` it then waits, and raises for the first member that failed. Without, it
        returns the info.
        """
        info = None
        if cause and not self.check:
            operands = (*operands, self.integers())
            info = operands[-1][0]
        export = self.library.export
        failure = _core.run(
            routine,
            self.stream,
            math.prod(self.batch),
            [(export(x), rows, cols) for x, rows, cols in operands],
            settings,
            bool(cause) and info is None,
        )
        self.library.finish()
        if failure is not None:
            place, code = failure
            index = ", ".join(map(str, np.unravel_index(place, self.batch)))
            raise LinAlgError(
                f"tessera.{self.routine}: {f'matrix [{index}]' if index else 'the matrix'} "
                + (cause.format(code) if isinstance(cause, str) else cause[code - 1])
            )
        return info

    def result(self, result: Any, info: Array | None) -> Any:
        """The result, or its parts and then the info."""
        if info is None:
            return result
        if info.shape != self.batch:
            info = self.library.copy(info, self.batch, "i")
        return (*result, info) if isinstance(result, tuple) else (result, info)
