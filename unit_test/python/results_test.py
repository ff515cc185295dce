"""Every dense and band call, in every library and dtype, against NumPy and SciPy in double."""

import numpy as np
import pytest
import scipy.linalg
import tessera
from support import DTYPES, LIBRARIES, adjoint, assert_close, band_of, definite, random, regular

pytestmark = pytest.mark.parametrize("dtype", DTYPES)


@pytest.fixture(params=LIBRARIES, ids=lambda library: library.name)
def call(request, dtype):
    """Makes a call on the library's arrays, and sees that it keeps them and returns their kind."""
    library = request.param

    def run(function, *arguments, **options):
        given = []

        def put(x):
            if isinstance(x, np.ndarray):
                given.append((x, library.put(x)))
                return given[-1][1]
            return tuple(map(put, x)) if isinstance(x, tuple) else x

        def get(x):
            if isinstance(x, tuple):
                return tuple(map(get, x))
            assert type(x) is type(given[0][1]) and x.device == given[0][1].device
            x = library.get(x)
            assert x.dtype in (np.dtype(dtype), np.finfo(dtype).dtype, np.int32)
            return x

        result = get(function(*map(put, arguments), **options))
        for before, after in given:
            np.testing.assert_array_equal(library.get(after), before)
        return result

    return run


def exact(a, b):
    return np.linalg.solve(a.astype(complex), b)


def test_products(call, dtype):
    for left, right in [
        ((2, 1, 3, 4), (5, 4, 2)),
        ((3, 4), (9, 4, 5)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((2, 3, 0), (0, 3)),
    ]:
        a, b = random(left, dtype), random(right, dtype)
        assert_close(call(tessera.matmul, a, b), a.astype(complex) @ b, dtype)


@pytest.mark.parametrize(
    ("batch", "sides"), [((11,), (11, 5, 2)), ((), (3, 4, 5, 1)), ((2, 1), (3, 5, 2)), ((4,), (5,))]
)
def test_dense_solves(call, dtype, batch, sides):
    a, h, b = regular(batch, 5, dtype), definite(batch, 5, dtype), random(sides, dtype)
    assert_close(call(tessera.solve, a, b), exact(a, b), dtype)
    assert_close(call(tessera.inv, a), exact(a, np.eye(5)), dtype)
    factors = call(tessera.lu_factor, a)
    first = (0,) * len(batch)
    for found, expected in zip(factors, scipy.linalg.lu_factor(a[first]), strict=True):
        assert_close(found[first], expected, dtype)
    for trans, turn in enumerate([np.asarray, lambda x: x.swapaxes(-1, -2), adjoint]):
        assert_close(call(tessera.lu_solve, factors, b, trans), exact(turn(a), b), dtype)
        assert_close(call(tessera.solve_triangular, h, b, trans), exact(turn(np.triu(h)), b), dtype)
    unit = np.tril(h / 9, -1) + np.eye(5)
    assert_close(
        call(tessera.solve_triangular, h / 9, b, lower=True, unit_diagonal=True),
        exact(unit, b),
        dtype,
    )
    for lower, triangle in [(True, np.tril), (False, np.triu)]:
        c = call(
            tessera.cholesky, triangle(h) + 7 * (triangle(h) == 0).astype(dtype), upper=not lower
        )
        assert_close(c if lower else adjoint(c), np.linalg.cholesky(h.astype(complex)), dtype)
        assert_close(call(tessera.cho_solve, (c, lower), b), exact(h, b), dtype)


@pytest.mark.parametrize("count", [1, 37])
def test_every_kind_of_dense_kernel(call, dtype, count):
    for n, k in [(1, 1), (2, 1), (4, 1), (6, 3), (8, 32), (13, 33), (24, 5), (32, 32), (33, 1)]:
        a, h, b = (
            regular((count,), n, dtype),
            definite((count,), n, dtype),
            random((count, n, k), dtype),
        )
        assert_close(call(tessera.solve, a, b), exact(a, b), dtype)
        assert_close(call(tessera.inv, a), exact(a, np.eye(n)), dtype)
        for upper in (False, True):
            expected = np.linalg.cholesky(h.astype(complex), upper=upper)
            assert_close(call(tessera.cholesky, h, upper=upper), expected, dtype)


@pytest.mark.parametrize(("m", "n"), [(3, 3), (7, 4), (2, 6)])
def test_decompositions(call, dtype, m, n):
    a, k = random((2, 5, m, n), dtype), min(m, n)
    for mode in ("reduced", "complete"):
        for found, expected in zip(call(tessera.qr, a, mode), np.linalg.qr(a, mode), strict=True):
            assert_close(found, expected, dtype)
    values = np.linalg.svd(a.astype(complex), compute_uv=False)
    assert_close(call(tessera.svd, a, compute_uv=False), values, dtype)
    for full in (True, False):
        u, s, vh = call(tessera.svd, a, full)
        assert (u.shape[-1], vh.shape[-2]) == ((m, n) if full else (k, k))
        assert_close(s, values, dtype)
        assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, dtype)
    h = definite((6,), n, dtype)
    w, v = call(tessera.eigh, np.triu(h), "U")
    assert_close(w, np.linalg.eigvalsh(h.astype(complex)), dtype)
    assert_close(h @ v, v * w[..., None, :], dtype)

    a = (a + 3 * np.eye(m, n)).astype(dtype)
    b = random((m, 2), dtype)
    for found, expected in zip(
        call(tessera.lstsq, a, b), np.linalg.lstsq(a[1, 2].astype(complex), b), strict=True
    ):
        assert_close(found[1, 2], np.asarray(expected), dtype)


@pytest.mark.parametrize(("batch", "sides"), [((9,), (9, 8, 2)), ((), (3, 8, 1)), ((2,), (8,))])
def test_band_solves(call, dtype, batch, sides):
    b = random(sides, dtype)
    for below, above in [(2, 1), (0, 3), (1, 9)]:
        a = np.tril(
            np.triu(random((*batch, 8, 8), dtype) + 9 * np.eye(8, dtype=dtype), -below), above
        )
        assert_close(
            call(tessera.solve_banded, (below, above), band_of(a, below, above), b),
            exact(a, b),
            dtype,
        )
    h = np.tril(np.triu(definite(batch, 8, dtype), -2), 2)
    for lower in (True, False):
        ab = band_of(h, 2 * lower, 2 * (not lower))
        assert_close(call(tessera.solveh_banded, ab, b, lower=lower), exact(h, b), dtype)
        cb = call(tessera.cholesky_banded, ab, lower=lower)
        c = np.linalg.cholesky(h.astype(complex))
        expected = band_of(c, 2, 0) if lower else band_of(adjoint(c), 0, 2)
        assert_close(np.nan_to_num(cb), np.nan_to_num(expected), dtype)
        assert_close(call(tessera.cho_solve_banded, (cb, lower), b), exact(h, b), dtype)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_tridiagonal_solves(call, dtype, axis, periodic):
    n, beside = 6, 5 + periodic
    dl, d, du = (
        random((beside,), dtype),
        random((3, 1, n), dtype) + 4,
        random((3, 4, beside), dtype),
    )
    b = random((3, 4, n), dtype, seed=1)
    a = np.zeros((3, 4, n, n), dtype)
    i = np.arange(beside)
    a[..., range(n), range(n)], a[..., (i + 1) % n, i], a[..., i, (i + 1) % n] = d, dl, du
    x = call(
        tessera.solve_tridiagonal,
        dl,
        *(np.moveaxis(v, -1, axis) for v in (d, du, b)),
        axis,
        periodic,
    )
    assert_close(np.moveaxis(x, axis, -1), exact(a, b[..., None])[..., 0], dtype)
