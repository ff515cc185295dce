"""Shapes, strides, dtypes, overwriting and errors."""

import contextlib

import numpy as np
import pytest
import tessera
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import LIBRARIES, assert_close, band_of, definite, random, regular

repeatable = settings(deadline=None, derandomize=True, database=None, max_examples=150)
every_library = pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library.name)


@st.composite
def scattered(draw, x):
    """The same values with other strides, perhaps unaligned, read-only or byte-swapped."""
    order = draw(st.permutations(range(x.ndim)))
    steps = [draw(st.sampled_from([1, 1, 2, -1, -3])) for _ in order]
    dtype = x.dtype.newbyteorder(draw(st.sampled_from("==S")))
    shape = [x.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    offset = draw(st.sampled_from([0, 0, 1, 8]))
    memory = np.zeros(int(np.prod(shape)) * dtype.itemsize + offset, np.uint8)[offset:]
    view = memory.view(dtype).reshape(shape)[tuple(slice(None, None, step) for step in steps)]
    view = view.transpose(np.argsort(order))
    view[...] = x
    view.flags.writeable = draw(st.booleans())
    return view


@repeatable
@given(
    st.data(),
    arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=3),
    st.integers(0, 9),
    st.integers(0, 3),
    st.sampled_from(["float64", "complex128"]),
    st.booleans(),
)
def test_any_batches_and_strides(data, batches, n, k, dtype, overwrite):
    a, b = regular(batches[0][0], n, dtype), random((*batches[0][1], n, k), dtype)
    own_a, own_b = data.draw(scattered(a)), data.draw(scattered(b))
    assert_close(tessera.matmul(own_a, own_b), a @ b)
    x = tessera.solve(own_a, own_b, overwrite_a=overwrite, overwrite_b=overwrite)
    assert_close(x, np.linalg.solve(a, b))
    for own, before in [(own_a, a), (own_b, b)]:
        assert (overwrite and own.flags.writeable) or np.array_equal(own, before)


@repeatable
@given(
    st.lists(
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3), min_size=2, max_size=2
    ),
    st.sampled_from([0, 1, np.nan, np.inf]),
    st.integers(-1, 2),
    st.booleans(),
)
def test_any_shapes_give_a_result_or_a_value_error(shapes, value, number, flag):
    a, b = (np.full(shape, value) for shape in shapes)
    calls = [
        *(
            lambda f=f: f(a)
            for f in (
                tessera.inv,
                tessera.cholesky,
                tessera.lu_factor,
                tessera.qr,
                tessera.eigh,
                tessera.svd,
                tessera.cholesky_banded,
            )
        ),
        *(
            lambda f=f: f(a, b)
            for f in (
                tessera.matmul,
                tessera.solve,
                tessera.solve_triangular,
                tessera.lstsq,
                tessera.solveh_banded,
            )
        ),
        *(lambda f=f: f((a, flag), b) for f in (tessera.cho_solve, tessera.cho_solve_banded)),
        lambda: tessera.lu_solve((a, np.full(a.shape[:-1], number * 2**32 + number)), b),
        lambda: tessera.solve_banded((number, int(flag)), a, b),
        lambda: tessera.solve_tridiagonal(a, b, a, b, number, flag),
    ]
    for call in calls:
        try:
            with np.errstate(all="ignore"):
                assert call() is not None
        except ValueError as error:
            assert str(error).startswith("tessera.")


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("i4", "i8", "f8"),
        ("f4", "u1", "f8"),
        ("f4", "f4", "f4"),
        ("f4", "c8", "c8"),
        ("f8", "c8", "c16"),
        ("?", "?", "f8"),
    ],
)
def test_promotion(left, right, result):
    x = tessera.solve(np.eye(2, dtype=left), np.ones(2, right))
    assert x.dtype == result and x.tolist() == [1, 1]


def test_lists_and_named_results():
    assert tessera.solve([[2, 0], [0, 4]], [1, 1]).tolist() == [0.5, 0.25]
    assert tessera.eigh([[2, 0], [0, 1]]).eigenvalues.tolist() == [1, 2]
    x, residuals, rank, s = tessera.lstsq(np.ones((3, 2)), [2, 2, 2])
    assert_close(x, np.ones(2))
    assert (residuals.shape, rank, s.shape) == ((0,), 1, (2,))


@every_library
def test_overwriting_takes_the_memory_where_the_library_allows(library):
    a = library.put(np.diag([2.0, 4.0]))
    inverse = tessera.inv(a, overwrite_a=True)
    assert library.get(inverse)[1, 1] == 0.25
    assert (inverse is a) != library.name.startswith("jax")


@every_library
def test_a_failed_member_is_named(library):
    a = definite((3, 4), 3)
    a[2, 1, 1] = a[2, 1, :, 1] = 0
    b = library.put(np.ones(3))
    for function in (
        tessera.inv,
        tessera.cholesky,
        tessera.lu_factor,
        lambda a, **more: tessera.solve(a, b, **more),
        lambda a, **more: tessera.solve_triangular(a, b, **more),
    ):
        with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[2, 1\] is .*pivot 2"):
            function(library.put(a))
        info = library.get(function(library.put(a), check=False)[-1])
        assert info.dtype == np.int32 and np.argwhere(info).tolist() == [[2, 1]]
    a[0, 3, 0, 0] = np.nan
    with pytest.raises(tessera.LinAlgError, match=r"\[0, 3\] holds a NaN"):
        tessera.svd(library.put(a))


@every_library
def test_a_batch_of_bands_that_the_host_takes_in_parts(library, monkeypatch):
    monkeypatch.setattr("tessera._call._CACHED_ENTRIES", 0)
    monkeypatch.setattr("tessera._call._LEAST_PART", 64)
    a, b = regular((3, 101), 3), random((3,))
    x = tessera.solve_banded((2, 2), library.put(band_of(a, 2, 2)), library.put(b))
    assert_close(library.get(x), np.linalg.solve(a, b))
    a[2, 99] = 0
    with pytest.raises(tessera.LinAlgError, match=r"\[2, 99\]"):
        tessera.solve_banded((2, 2), library.put(band_of(a, 2, 2)), library.put(b))


@every_library
@pytest.mark.parametrize("count", [1, 1024, 1025])
def test_the_first_failure_is_named_in_a_batch_of_any_size(library, count):
    a, b = (
        np.tile(np.eye(3) + [[0], [4], [0]] + np.eye(3)[::-1] / 2, (count, 1, 1)),
        library.put(np.ones(3)),
    )
    a[count // 2] = a[-1] = 0
    for function in (
        tessera.inv,
        lambda a: tessera.cholesky(a @ a.swapaxes(1, 2)),
        lambda a: tessera.solve(a, b),
        lambda a: tessera.solveh_banded(a[:, :2], b),
        lambda a: tessera.solve_banded((1, 1), a, b),
        lambda a: tessera.solve_tridiagonal(a[:, 0, 1:], a[:, 1], a[:, 2, 1:], b),
    ):
        with pytest.raises(tessera.LinAlgError, match=rf"matrix \[{count // 2}\]"):
            function(library.put(a))


def test_errors_show_the_values():
    a = np.eye(3)
    for kind, words, call in [
        (ValueError, r"\(2, 3\)", lambda: tessera.inv(a[:2])),
        (ValueError, r"\(2,\).*\(3,\)", lambda: tessera.solve(a, a[0, :2])),
        (
            ValueError,
            r"\(2,\) and \(4,\)",
            lambda: tessera.solve(np.ones((2, 3, 3)), np.ones((4, 3, 1))),
        ),
        (ValueError, r"\(1, 2\).*3 rows", lambda: tessera.solve_banded((1, 2), a, a)),
        (ValueError, "need 2, 3 and 2", lambda: tessera.solve_tridiagonal(a, a, a, a)),
        (ValueError, "'X'", lambda: tessera.solve_triangular(a, a, "X")),
        (TypeError, "float16", lambda: tessera.inv(a.astype("f2"))),
        (TypeError, "object", lambda: tessera.inv(None)),
        (TypeError, "float64", lambda: tessera.lu_solve((a, a[0]), a)),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert np.isnan(tessera.lu_solve((a, np.array([0, 2**32 + 1, 2])), a)).all()


def test_libraries_and_devices_do_not_mix():
    for first in LIBRARIES:
        for second in LIBRARIES:
            refusal = pytest.raises((TypeError, ValueError), match="one library and one device")
            with contextlib.nullcontext() if first is second else refusal:
                tessera.matmul(first.put(np.eye(2)), second.put(np.eye(2)))
