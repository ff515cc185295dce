"""Products, and solves by LU, Cholesky and substitution.

The `check_finite` of SciPy's calls is taken, and has no effect.
"""

from typing import Any

from tessera import _core, _gradients
from tessera._call import INDEFINITE, SINGULAR, Call
from tessera._libraries import Array, library_of

_TRANSPOSES = {0: 0, "N": 0, 1: 1, "T": 1, 2: 2, "C": 2}


def _transpose_code(call: Call, trans: int | str) -> int:
    if trans not in _TRANSPOSES:
        raise call.fail(f"trans is {trans!r}; it must be 0, 1, 2, 'N', 'T' or 'C'")
    return _TRANSPOSES[trans]


def matmul(a: Array, b: Array) -> Array:
    """The products of a (..., m, k) and b (..., k, n). Either may be one vector (k,)."""
    call = Call("matmul", a, b, differentiable=True)
    a, b = call.arrays
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise call.fail(f"the shapes {tuple(a.shape)} and {tuple(b.shape)} do not multiply")
    if a.ndim == 1:
        return matmul(a[None], b)[(..., 0, slice(None)) if b.ndim > 1 else 0]
    if b.ndim == 1:
        return matmul(a, b[:, None])[..., 0]
    if call.needs_gradient:
        return _gradients.product(call, matmul)
    product = call.output(call.matrices("a", a)[0], call.matrices("b", b)[1])
    call.run("gemm", (call.input(a), call.input(b), product))
    return product[0]


def solve(
    a: Array, b: Array, *, overwrite_a: bool = False, overwrite_b: bool = False, check: bool = True
) -> Any:
    """The x of a x = b, for a (..., n, n) and b (n,) or (..., n, k), by LU with pivoting."""
    call = Call("solve", a, b, check=check, differentiable=True)
    a, b = call.arrays
    n, _ = call.matrices("a", a, square=True)
    k = call.sides(b, n)
    if call.needs_gradient:
        return _gradients.solution(
            call,
            lambda a, b: solve(a, b, check=check),
            lambda a, x: a @ x,
            lambda a, g: solve(a.mH, g, check=False)[0],
        )
    if call.shares(a):
        x, own = call.work(b, overwrite_b), call.alone(a)
        lu, pivots = own.work(a, overwrite_a), own.output(n, dtype="i")
        info = own.run("getrf", (lu, pivots), (), SINGULAR)
        call.run("getrs", (lu, pivots, x), (0,))
    elif max(n, k) <= _core.largest_out_of_place and not overwrite_b:
        x = call.output(n, k) if b.ndim > 1 else call.output(n)
        info = call.run("solution", (call.input(a), call.input(b, min(b.ndim, 2)), x), (), SINGULAR)
    else:
        x, lu = call.work(b, overwrite_b), call.work(a, overwrite_a)
        info = call.run("gesv", (lu, call.output(n, dtype="i"), x), (), SINGULAR)
    return call.result(x[0], info)


def inv(a: Array, *, overwrite_a: bool = False, check: bool = True) -> Any:
    """The inverses of a (..., n, n)."""
    call = Call("inv", a, check=check)
    (a,) = call.arrays
    n, _ = call.matrices("a", a, square=True)
    if n <= _core.largest_out_of_place and not overwrite_a:
        inverse = call.output(n, n)
        info = call.run("inverse", (call.input(a), inverse), (), SINGULAR)
    else:
        inverse = call.work(a, overwrite_a)
        info = call.run("invert", (inverse,), (), SINGULAR)
    return call.result(inverse[0], info)


def cholesky(
    a: Array, *, upper: bool = False, lower: bool | None = None, check: bool = True
) -> Any:
    """The factor L of a = L L^H, for a (..., n, n), from its lower triangle.

    NumPy's upper=True, or SciPy's lower=False, gives the U of a = U^H U from the upper one.
    """
    call = Call("cholesky", a, check=check)
    (a,) = call.arrays
    n, _ = call.matrices("a", a, square=True)
    if upper and lower:
        raise call.fail("both upper and lower are True")
    lower = not upper if lower is None else bool(lower)
    given, factor = call.input(a), call.output(n, n)
    if n <= _core.largest_out_of_place:
        info = call.run("cholesky", (given, factor), (lower,), INDEFINITE)
    else:
        call.place(given, factor, part="lower" if lower else "upper")
        info = call.run("potrf", (factor,), (lower,), INDEFINITE)
    return call.result(factor[0], info)


def cho_solve(
    c_and_lower: tuple[Array, bool], b: Array, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The x of a x = b, given a's Cholesky factor c (..., n, n), for b (n,) or (..., n, k)."""
    c, lower = c_and_lower
    call = Call("cho_solve", c, b, differentiable=True)
    c, b = call.arrays
    call.sides(b, call.matrices("c", c, square=True)[0])
    if call.needs_gradient:

        def product(c: Array, x: Array) -> Array:
            factor = c.tril() if lower else c.triu().mH
            return factor @ (factor.mH @ x)

        return _gradients.solution(call, lambda c, b: cho_solve((c, lower), b), product)
    x = call.work(b, overwrite_b)
    call.run("potrs", (call.input(c), x), (bool(lower),))
    return x[0]


def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True, *, check: bool = True
) -> Any:
    """(lu, piv) for a (..., m, n). Step i swapped rows i and piv[..., i], counted from 0."""
    call = Call("lu_factor", a, check=check)
    (a,) = call.arrays
    steps = min(call.matrices("a", a))
    lu, pivots = call.work(a, overwrite_a), call.output(steps, dtype="i")
    return call.result((lu[0], pivots[0]), call.run("getrf", (lu, pivots), (), SINGULAR))


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The x of a x = b, given lu_factor's (lu, piv), for b (n,) or (..., n, k).

    With trans 1 or 2, a is transposed or its adjoint. A pivot that is not a row gives NaN.
    """
    lu, piv = lu_and_piv
    call = Call("lu_solve", lu, b, differentiable=True)
    lu, b = call.arrays
    piv = library_of("lu_solve", lu, piv).convert(piv)
    n, _ = call.matrices("lu", lu, square=True)
    code = _transpose_code(call, trans)
    if call.library.dtype_of(piv) != "i":
        raise TypeError(f"tessera.lu_solve: piv has the dtype {piv.dtype}; it must hold integers")
    if tuple(piv.shape) != tuple(lu.shape[:-1]):
        raise call.fail(f"lu has the shape {tuple(lu.shape)}, but piv has {tuple(piv.shape)}")
    call.sides(b, n)
    if call.needs_gradient:

        def matrix(lu: Array) -> Array:
            p, lower, upper = call.library.module.lu_unpack(lu, piv.int() + 1)
            return p @ lower @ upper

        return _gradients.turned_solution(
            call, code, matrix, lambda lu, b, turn: lu_solve((lu, piv), b, turn)
        )
    if piv.dtype.itemsize > 4:  # Narrowing must not turn a bad pivot into a row.
        piv = call.library.module.where((piv < 0) | (piv > n), n, piv)
    x = call.work(b, overwrite_b)
    call.run("getrs", (call.input(lu), call.input(piv, 1, "i"), x), (code,))
    return x[0]


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """The x of a x = b, for one triangle of a (..., n, n) and b (n,) or (..., n, k).

    With trans 1 or "T" a is transposed, and with 2 or "C" it is the adjoint.
    """
    call = Call("solve_triangular", a, b, check=check, differentiable=True)
    a, b = call.arrays
    n, _ = call.matrices("a", a, square=True)
    code = _transpose_code(call, trans)
    call.sides(b, n)

    def matrix(a: Array) -> Array:
        skipped = int(bool(unit_diagonal))
        triangle = a.tril(-skipped) if lower else a.triu(skipped)
        return triangle + skipped * a.new_ones(n).diag()

    own = call.alone(a)
    triangles = own.input(a)
    if unit_diagonal:
        info = None if check else own.library.copy(own.library.convert(0), own.batch, "i")
    else:
        info = own.run("find_zero_on_diagonal", (triangles,), (), SINGULAR)
    if call.needs_gradient:
        x = _gradients.turned_solution(
            call,
            code,
            matrix,
            lambda a, b, turn: solve_triangular(a, b, turn, lower, unit_diagonal, check=False)[0],
        )
    else:
        sides = call.work(b, overwrite_b)
        call.run(
            "trsm", (call.input(triangles[0]), sides), (bool(lower), code, bool(unit_diagonal))
        )
        x = sides[0]
    return call.result(x, info)
