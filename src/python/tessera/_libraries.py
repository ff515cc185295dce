"""What differs among the array libraries. Each allocates the results for its own arrays.

A dtype goes by NumPy's character for it: f, d, F, D, or i for int32.
"""

import functools
import importlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from tessera import _core

Array = Any
Shape = tuple[int, ...]


class NumPy:
    name = "NumPy"

    def __init__(self, device: Any) -> None:
        self.module: Any = np
        self.device = device
        self.is_on_host = True

    @staticmethod
    def device_of(x: Array) -> Hashable:
        return "cpu"

    def convert(self, x: Any) -> Array:
        """One of this library's arrays, or a nested list, as an array."""
        return self.module.asarray(x)

    def dtype_of(self, x: Array) -> str:
        """Any integer counts as i. A dtype that no kernel takes gives something else."""
        return "i" if x.dtype.kind in "biu" else str(x.dtype.char)

    def promoted(self, dtype: str) -> str:
        return dtype

    def empty(self, shape: Shape, dtype: str) -> Array:
        return np.empty(shape, dtype)

    def copy(self, x: Array, shape: Shape, dtype: str) -> Array:
        """A new contiguous array, to which x is broadcast."""
        result = self.empty(shape, dtype)
        result[...] = x
        return result

    def is_plain(self, x: Array, dtype: str) -> bool:
        """Whether a kernel can take it as it lies."""
        flags = x.flags
        if not (flags.c_contiguous and flags.aligned and x.dtype == dtype):
            return False
        return dtype not in "FD" or x.ctypes.data % x.itemsize == 0

    def may_overwrite(self, x: Array) -> bool:
        return bool(x.flags.writeable)

    def needs_gradient(self, x: Array) -> bool:
        return False

    def export(self, x: Array) -> object:
        """For DLPack."""
        return x

    def stream(self) -> int:
        return 0

    def finish(self) -> None:
        """Follows each call."""


class CuPy(NumPy):
    name = "CuPy"

    def __init__(self, device: Any) -> None:
        self.module = importlib.import_module("cupy")
        self.device = self.module.cuda.Device(device)
        self.is_on_host = False

    @staticmethod
    def device_of(x: Array) -> Hashable:
        return int(x.device.id)

    def convert(self, x: Any) -> Array:
        if isinstance(x, self.module.ndarray):
            return x
        with self.module.cuda.Device(self.device.id):
            return self.module.asarray(x)

    def empty(self, shape: Shape, dtype: str) -> Array:
        with self.module.cuda.Device(self.device.id):  # Threads cannot share one.
            return self.module.empty(shape, dtype)

    def is_plain(self, x: Array, dtype: str) -> bool:
        return bool(x.flags.c_contiguous and x.dtype == dtype and x.data.ptr % x.itemsize == 0)

    def may_overwrite(self, x: Array) -> bool:
        return True

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=-1)  # The module orders the streams itself.

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream(self.device.id).ptr)


class PyTorch(NumPy):
    name = "PyTorch"

    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise ValueError(f"tessera: the tensors are on {device}, not on the CPU or CUDA")
        self.module = torch = importlib.import_module("torch")
        self.device = device
        self.is_on_host = device.type == "cpu"
        dtypes = (torch.float32, torch.float64, torch.complex64, torch.complex128, torch.int32)
        self.dtypes = dict(zip("fdFDi", dtypes, strict=True))
        self.characters = dict(zip(dtypes, "fdFDi", strict=True))
        self.unpack_dual = torch.autograd.forward_ad.unpack_dual
        self.export = torch.utils.dlpack.to_dlpack  # type: ignore[method-assign]

    @staticmethod
    def device_of(x: Array) -> Hashable:
        return x.device  # type: ignore[no-any-return]

    def convert(self, x: Any) -> Array:
        if not isinstance(x, self.module.Tensor):
            return self.module.as_tensor(np.asarray(x), device=self.device)
        if x.layout != self.module.strided or x.is_nested or x.is_quantized:
            raise TypeError(f"tessera: a tensor has the layout {x.layout}; it must be a dense one")
        return x

    def dtype_of(self, x: Array) -> str:
        dtype = x.dtype
        return self.characters.get(dtype) or (
            "?" if dtype.is_floating_point or dtype.is_complex else "i"
        )

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.module.empty(size=shape, dtype=self.dtypes[dtype], device=self.device)

    def copy(self, x: Array, shape: Shape, dtype: str) -> Array:
        return self.empty(shape, dtype).copy_(x)

    def is_plain(self, x: Array, dtype: str) -> bool:
        is_lazy = x.is_conj() or x.is_neg()
        is_aligned = x.data_ptr() % x.element_size() == 0
        return bool(
            x.dtype == self.dtypes[dtype] and x.is_contiguous() and is_aligned and not is_lazy
        )

    def may_overwrite(self, x: Array) -> bool:
        if x.requires_grad or x.is_inference():
            return False
        self.module.autograd.graph.increment_version(x)  # A graph may have saved it.
        return True

    def needs_gradient(self, x: Array) -> bool:
        if self.unpack_dual(x).tangent is not None:
            raise ValueError("tessera: a tensor has a tangent, but there is no forward mode")
        return bool(x.requires_grad and self.module.is_grad_enabled())

    def stream(self) -> int:
        # As Triton asks for it. torch.cuda.current_stream makes an object at each call.
        return 0 if self.is_on_host else self.module._C._cuda_getCurrentRawStream(self.device.index)


class Jax(NumPy):
    """JAX has no current stream, so a call waits before and after. It writes only new arrays."""

    name = "JAX"

    def __init__(self, device: Any) -> None:
        self.jax = importlib.import_module("jax")
        self.module = self.jax.numpy
        self.device = device
        self.is_on_host = device.platform == "cpu"

    @staticmethod
    def device_of(x: Array) -> Hashable:
        if isinstance(x, importlib.import_module("jax").core.Tracer):
            raise TypeError("tessera: JAX arrays work only outside jit, vmap and grad")
        if len(x.devices()) != 1:
            raise ValueError(f"tessera: a JAX array is spread over {x.devices()}")
        return next(iter(x.devices()))  # type: ignore[no-any-return]

    def convert(self, x: Any) -> Array:
        return x if isinstance(x, self.jax.Array) else self.module.asarray(x, device=self.device)

    def promoted(self, dtype: str) -> str:
        return str(self.jax.dtypes.canonicalize_dtype(dtype).char)

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.module.zeros(shape, dtype, device=self.device)

    def copy(self, x: Array, shape: Shape, dtype: str) -> Array:
        return self.module.array(self.module.broadcast_to(x, shape), dtype, copy=True)

    def is_plain(self, x: Array, dtype: str) -> bool:
        return bool(x.dtype == dtype)

    def may_overwrite(self, x: Array) -> bool:
        return False

    def export(self, x: Array) -> object:
        return x.block_until_ready().__dlpack__()

    def finish(self) -> None:
        _core.wait()


@functools.cache
def _library_on(kind: type[NumPy], device: Hashable) -> NumPy:
    return kind(device)


@functools.cache
def _library_of(kind: type) -> type[NumPy] | None:
    """None for a number or a list, which joins the library of the other arguments."""
    known = {"torch": PyTorch, "cupy": CuPy, "jax": Jax, "jaxlib": Jax}
    for base in kind.__mro__:
        if (library := known.get(base.__module__.partition(".")[0])) is not None:
            return library
    return NumPy if issubclass(kind, np.ndarray) else None


def library_of(routine: str, *arguments: Any) -> NumPy:
    """The one library and device of all the arrays."""
    found: NumPy | None = None
    for x in arguments:
        kind = _library_of(type(x))  # type: ignore[arg-type]
        if kind is None:
            continue
        own = _library_on(kind, kind.device_of(x))  # type: ignore[arg-type]
        if found is None:
            found = own
        elif own is not found:
            raise (ValueError if type(found) is kind else TypeError)(
                f"tessera.{routine}: one array is {found.name}'s on {found.device}, and another is "
                f"{own.name}'s on {own.device}; they must have one library and one device"
            )
    return found or _library_on(NumPy, "cpu")
