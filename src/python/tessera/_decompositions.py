"""QR, eigenvalues, the SVD and least squares."""

from typing import Any, NamedTuple

from tessera._call import Call
from tessera._dense import matmul
from tessera._libraries import Array

_CAUSES = ("holds a NaN or an infinity", "did not converge", "has a result that overflows")


class QRResult(NamedTuple):
    Q: Array
    R: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def qr(a: Array, mode: str = "reduced", *, overwrite_a: bool = False) -> Any:
    """Q (..., m, k) and R (..., k, n) for a (..., m, n), with k = min(m, n).

    The mode "complete", or SciPy's "full", makes k = m. The mode "r" gives R alone.
    """
    call = Call("qr", a)
    (a,) = call.arrays
    m, n = call.matrices("a", a)
    if mode not in ("reduced", "economic", "complete", "full", "r"):
        raise call.fail(f"mode is {mode!r}; it must be 'reduced', 'complete' or 'r'")
    k = m if mode in ("complete", "full") else min(m, n)
    factors, tau = call.work(a, overwrite_a), call.output(min(m, n))
    call.run("geqrf", (factors, tau))
    r = call.place(factors, call.output(k, n), part="upper")
    if mode == "r":
        return r[0]
    q = call.place(factors, call.output(m, k), part="identity")
    call.run("unmqr", (factors, tau, q))
    return QRResult(q[0], r[0])


def eigh(a: Array, UPLO: str = "L", *, overwrite_a: bool = False, check: bool = True) -> Any:
    """The rising eigenvalues (..., n) and the vectors (..., n, n) of a Hermitian a (..., n, n).

    UPLO names the triangle that is read. The largest entry of each vector is real and positive.
    """
    call = Call("eigh", a, check=check)
    (a,) = call.arrays
    n, _ = call.matrices("a", a, square=True)
    if UPLO not in ("L", "U", "l", "u"):
        raise call.fail(f"UPLO is {UPLO!r}; it must be 'L' or 'U'")
    vectors, values = call.work(a, overwrite_a), call.output(n, dtype=call.dtype.lower())
    info = call.run("heev", (vectors, values), (UPLO in "Ll",), _CAUSES)
    return call.result(EighResult(values[0], vectors[0]), info)


def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    *,
    overwrite_a: bool = False,
    check: bool = True,
) -> Any:
    """U (..., m, m), the falling S (..., k) and Vh (..., n, n) for a (..., m, n); k = min(m, n).

    Without full_matrices, U has k columns and Vh has k rows. Without compute_uv, it gives S alone.
    """
    call = Call("svd", a, check=check)
    (a,) = call.arrays
    m, n = call.matrices("a", a)
    k = min(m, n)
    work, s = call.work(a, overwrite_a), call.output(k, dtype=call.dtype.lower())
    if not compute_uv:
        return call.result(s[0], call.run("singular_values", (work, s), (), _CAUSES))
    u = call.output(m, m if full_matrices else k)
    vh = call.output(n if full_matrices else k, n)
    info = call.run("gesvd", (work, s, u, vh), (), _CAUSES)
    return call.result(SVDResult(u[0], s[0], vh[0]), info)


def lstsq(a: Array, b: Array, rcond: float | None = None, *, check: bool = True) -> Any:
    """(x, residuals, rank, s): the x of least norm that minimizes |a x - b|.

    a is (..., m, n), and b is (m,) or (..., m, k). Singular values s up to rcond times the largest
    count as zero; the default is (max(m, n) + 16) eps. `residuals` (..., k) has the squared norms.
    As in NumPy it is empty if m <= n, or for one checked matrix whose rank is below n.
    """
    call = Call("lstsq", a, b, check=check)
    a, b = call.arrays
    m, n = call.matrices("a", a)
    k = call.sides(b, m)
    sides = call.input(b[:, None] if b.ndim == 1 else b)
    work, rank = call.place(sides, call.output(max(m, n), k)), call.integers()
    cutoff = -1 if rcond is None else max(rcond, 0)
    info = call.run("gelss", (call.work(a), work, rank), (cutoff,), _CAUSES)
    x = call.place(work, call.output(n, k))[0]
    s = call.output(min(m, n), dtype=call.dtype.lower())
    call.run("singular_values", (call.work(a), s, call.integers()))
    if m <= n or (check and not call.batch and int(rank[0]) < n):
        residuals = call.output(0, dtype=call.dtype.lower())[0]
    else:
        residuals = (abs(matmul(call.input(a)[0], x) - sides[0]) ** 2).sum(-2)
    return call.result((x[..., 0] if b.ndim == 1 else x, residuals, rank[0][()], s[0]), info)
