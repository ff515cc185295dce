"""Band and tridiagonal solves, in SciPy's storage."""

import operator
from typing import Any

from tessera import _gradients
from tessera._call import INDEFINITE, SINGULAR, Call
from tessera._libraries import Array


def _hermitian_band(call: Call, name: str, ab: Array) -> int:
    """Its order."""
    rows, n = call.matrices(name, ab)
    if rows == 0:
        raise call.fail(f"{name} has the shape {tuple(ab.shape)}; it needs a row for the diagonal")
    return n


def solve_banded(
    l_and_u: tuple[int, int],
    ab: Array,
    b: Array,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """The x of a x = b, where ab[..., u + i - j, j] is a[i, j], by LU with pivoting.

    ab is (..., l + u + 1, n), and is never overwritten. b is (n,) or (..., n, k).
    """
    below, above = map(operator.index, l_and_u)
    call = Call("solve_banded", ab, b, check=check, differentiable=True)
    ab, b = call.arrays
    rows, n = call.matrices("ab", ab)
    if min(below, above) < 0 or rows != below + above + 1 or rows >= 1 << 30:
        raise call.fail(f"(l, u) is {(below, above)}, but ab has {rows} rows; it needs l + u + 1")
    call.sides(b, n)
    if call.needs_gradient:
        return _gradients.solution(
            call,
            lambda ab, b: solve_banded((below, above), ab, b, check=check),
            lambda ab, x: _gradients.band_product(ab, above, x),
            lambda ab, g: solve_banded(
                (above, below), _gradients.band_adjoint(ab, above), g, check=False
            )[0],
        )
    x = call.work(b, overwrite_b)
    if call.shares(ab):
        own = call.alone(ab)
        lu = own.place(own.input(ab), own.output(rows + below, n), below)
        pivots = own.output(n, dtype="i")
        info = own.run("gbtrf", (lu, pivots), (below, above), SINGULAR)
        call.run("gbtrs", (lu, pivots, x), (below, above))
    else:
        part = call.part((rows + below) * n)
        lu, pivots = part.output(rows + below, n), part.output(n, dtype="i")
        info = call.run("gbsv", (call.input(ab), x, lu, pivots), (below, above), SINGULAR)
    return call.result(x[0], info)


def solveh_banded(
    ab: Array,
    b: Array,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """The x of a x = b, for a positive definite band ab (..., u + 1, n) and b (n,) or (..., n, k).

    a[i, j] is ab[..., u + i - j, j] for i <= j, or with `lower` ab[..., i - j, j] for i >= j.
    """
    call = Call("solveh_banded", ab, b, check=check, differentiable=True)
    ab, b = call.arrays
    call.sides(b, _hermitian_band(call, "ab", ab))
    if call.needs_gradient:
        return _gradients.solution(
            call,
            lambda ab, b: solveh_banded(ab, b, lower=lower, check=check),
            lambda ab, x: _gradients.hermitian_band_product(ab, lower, x),
            lambda ab, g: solveh_banded(ab, g, lower=lower, check=False)[0],
        )
    x = call.work(b, overwrite_b)
    factoring = call.alone(ab) if call.shares(ab) else call
    factor = factoring.work(ab, overwrite_ab)
    if factoring is call:
        info = call.run("pbsv", (factor, x), (bool(lower),), INDEFINITE)
    else:
        info = factoring.run("pbtrf", (factor,), (bool(lower),), INDEFINITE)
        call.run("pbtrs", (factor, x), (bool(lower),))
    return call.result(x[0], info)


def cholesky_banded(
    ab: Array,
    overwrite_ab: bool = False,
    lower: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """The Cholesky factor of a band ab (..., u + 1, n), in the storage of solveh_banded."""
    call = Call("cholesky_banded", ab, check=check)
    (ab,) = call.arrays
    _hermitian_band(call, "ab", ab)
    factor = call.work(ab, overwrite_ab)
    return call.result(factor[0], call.run("pbtrf", (factor,), (bool(lower),), INDEFINITE))


def cho_solve_banded(
    cb_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The x of a x = b, given cholesky_banded's cb (..., u + 1, n), for b (n,) or (..., n, k)."""
    cb, lower = cb_and_lower
    call = Call("cho_solve_banded", cb, b, differentiable=True)
    cb, b = call.arrays
    call.sides(b, _hermitian_band(call, "cb", cb))
    if call.needs_gradient:
        return _gradients.solution(
            call,
            lambda cb, b: cho_solve_banded((cb, lower), b),
            lambda cb, x: _gradients.factored_band_product(cb, lower, x),
        )
    x = call.work(b, overwrite_b)
    call.run("pbtrs", (call.input(cb), x), (bool(lower),))
    return x[0]


def solve_tridiagonal(
    dl: Array,
    d: Array,
    du: Array,
    b: Array,
    axis: int = -1,
    periodic: bool = False,
    *,
    overwrite_b: bool = False,
    check: bool = True,
) -> Any:
    """Solves a tridiagonal system on each line of b along `axis`, which has n entries.

    d has the diagonal, and dl and du have the n - 1 entries a[i + 1, i] and a[i, i + 1]. If the
    matrix is periodic they have n, and the indices count modulo n. A diagonal with one axis serves
    every line, and any other broadcasts against b. `info` has b's other axes.
    """
    call = Call("solve_tridiagonal", dl, d, du, b, check=check, differentiable=True)
    axis = operator.index(axis)
    rank = max(x.ndim for x in call.arrays)
    if min(x.ndim for x in call.arrays) == 0 or not -rank <= axis < rank:
        raise call.fail(
            f"axis is {axis}, but the shapes are {[tuple(x.shape) for x in call.arrays]}"
        )
    axis %= rank
    move = call.library.module.moveaxis
    if axis != rank - 1:
        call.arrays = [
            x if x.ndim == 1 else move(x[(None,) * (rank - x.ndim)], axis, -1) for x in call.arrays
        ]
    x, info = _along_last_axis(call, periodic, overwrite_b)
    if axis != rank - 1:
        x = move(x, -1, axis)
    return call.result(x, info)


def _along_last_axis(call: Call, periodic: bool, overwrite: bool) -> tuple[Array, Array]:
    dl, d, du, b = call.arrays
    n = b.shape[-1]
    beside = n if periodic else max(n - 1, 0)
    if (dl.shape[-1], d.shape[-1], du.shape[-1]) != (beside, n, beside):
        raise call.fail(
            f"along the axis, dl, d and du have {dl.shape[-1]}, {d.shape[-1]} and {du.shape[-1]} "
            f"entries, but b has {n}; they need {beside}, {n} and {beside}"
        )
    for x in (dl, d, du, b):
        call.include(x.shape[:-1])
    if call.needs_gradient:
        call.arrays = [dl, d, du, b[..., None]]

        def solved(dl: Array, d: Array, du: Array, b: Array, check: bool = call.check) -> Any:
            found = solve_tridiagonal(dl, d, du, b[..., 0], periodic=periodic, check=check)
            return found[..., None] if check else (found[0][..., None], found[1])

        found = _gradients.solution(
            call,
            solved,
            _gradients.tridiagonal_product,
            lambda dl, d, du, g: solved(du.conj(), d.conj(), dl.conj(), g, check=False)[0],
        )
        return (found[..., 0], None) if call.check else (found[0][..., 0], found[1])
    x = call.work(b, overwrite, axes=1)
    operands = call.input(dl, 1), call.input(d, 1), call.input(du, 1), x
    return x[0], call.run("gtsv", operands, (bool(periodic),), SINGULAR)
