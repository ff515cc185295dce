from collections.abc import Callable, Sequence
from enum import Enum

_Shaped = tuple[object, int, int]

largest_out_of_place: int

class Singular(ValueError): ...

class PlanKind(Enum):
    solver = 0
    multigrid = 1
    ilu = 2

class Matrix:
    def multiply(self, stream: int, x: _Shaped, y: _Shaped, /) -> None: ...

class Plan:
    def refactor(self, stream: int, a: Matrix, /) -> None: ...
    def apply(self, stream: int, r: _Shaped, z: _Shaped, /) -> None: ...
    def solve(
        self,
        stream: int,
        b: _Shaped,
        x: _Shaped,
        rtol: float | None,
        atol: float,
        maxiter: int,
        null_space: _Shaped | None,
        callback: Callable[[int, float], object] | None,
        /,
    ) -> tuple[bool, int, float, str]: ...

def finalize() -> None: ...
def wait() -> None: ...
def run(
    routine: str,
    stream: int,
    count: int,
    operands: Sequence[_Shaped],
    settings: Sequence[float],
    checks: bool,
    /,
) -> tuple[int, int] | None: ...
def make_matrix(
    stream: int,
    rows: int,
    cols: int,
    block_size: int,
    offsets: object,
    columns: object,
    values: object,
    /,
) -> Matrix: ...
def make_plan(
    kind: PlanKind,
    stream: int,
    a: Matrix,
    modes: _Shaped | None,
    fill: int,
    coloured: bool,
    single_precision: bool,
    /,
) -> Plan: ...
