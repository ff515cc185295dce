#include <vector>

#include "banded/cholesky/problem.hpp"
#include "device/operations.hpp"
#include "peers/solvers.hpp"

namespace tessera::bench::peers {
namespace {

/// A band system as cuSPARSE takes it: one array for each diagonal, from the lowest to the highest.
class DiagonalSystem {
 public:
  DiagonalSystem(SolverCase shape, Layout layout) {
    if (shape.nrhs != 1) throw Refusal("it takes one right-hand side");
    if (shape.n < 3) throw Refusal("it needs n of at least 3");
    shape.layout = layout;
    problem = allocate_systems(shape);
    for (Index d = 0; d <= 2 * shape.kd; ++d) {
      diagonals.push_back(device::allocate(shape.type, shape.batch, shape.n, 1, layout));
    }
  }

  /// The solvers overwrite the diagonals, so a reset restores those too.
  Check check() const {
    Check result = prepare(problem);
    result.reset = [*this, reset = result.reset] {
      reset();
      fill_diagonals();
    };
    return result;
  }

  BandProblem problem;
  std::vector<Array> diagonals;

 private:
  /// Entry i of a diagonal lies in row i. Those outside the matrix must be zero.
  void fill_diagonals() const {
    const Index kd = problem.kd();
    device::copy(problem.subdiagonal(0), diagonals[kd]);
    for (Index distance = 1; distance <= kd; ++distance) {
      const Array given = problem.subdiagonal(distance);
      const Array& below = diagonals[kd - distance];
      const Array& above = diagonals[kd + distance];
      device::fill_zero(below);
      device::fill_zero(above);
      device::copy(given, below.window(distance, given.rows, 0, 1));
      device::copy(given.under({.conjugates = true}), above.window(0, given.rows, 0, 1));
    }
  }
};

/// `call(routine, last)` passes all but the last argument, which is a buffer or its size.
template <class Call, class SizeRoutine, class SolveRoutine>
Entry with_buffer(const DiagonalSystem& system, Call call, SizeRoutine size, SolveRoutine solve) {
  std::size_t bytes = 0;
  require_cusparse(call(size, &bytes));
  return {[=, buffer = device::allocate_bytes(bytes)] { require_cusparse(call(solve, buffer)); },
          system.check()};
}

template <ScalarType Type>
Entry tridiagonal_strided(Kind<Type> kind, const SolverCase& shape) {
  using T = CudaScalar<Type>;
  const DiagonalSystem system(shape, Layout::right);
  const std::vector<Array> d = system.diagonals;
  const Array x = system.problem.b;
  const auto call = [=](auto routine, auto* last) {
    return routine(cusparse_handle(), to_int(shape.n), d[0].as<T>(), d[1].as<T>(), d[2].as<T>(),
                   x.as<T>(), to_int(shape.batch), to_int(shape.n), last);
  };
  return with_buffer(
      system, call,
      pick(kind, cusparseSgtsv2StridedBatch_bufferSizeExt, cusparseDgtsv2StridedBatch_bufferSizeExt,
           cusparseCgtsv2StridedBatch_bufferSizeExt, cusparseZgtsv2StridedBatch_bufferSizeExt),
      pick(kind, cusparseSgtsv2StridedBatch, cusparseDgtsv2StridedBatch, cusparseCgtsv2StridedBatch,
           cusparseZgtsv2StridedBatch));
}

template <ScalarType Type>
Entry one_tridiagonal(Kind<Type> kind, const SolverCase& shape) {
  using T = CudaScalar<Type>;
  const DiagonalSystem system(shape, Layout::right);
  const std::vector<Array> d = system.diagonals;
  const Array x = system.problem.b;
  const auto call = [=](auto routine, auto* last) {
    return routine(cusparse_handle(), to_int(shape.n), 1, d[0].as<T>(), d[1].as<T>(), d[2].as<T>(),
                   x.as<T>(), to_int(shape.n), last);
  };
  return with_buffer(
      system, call,
      pick(kind, cusparseSgtsv2_nopivot_bufferSizeExt, cusparseDgtsv2_nopivot_bufferSizeExt,
           cusparseCgtsv2_nopivot_bufferSizeExt, cusparseZgtsv2_nopivot_bufferSizeExt),
      pick(kind, cusparseSgtsv2_nopivot, cusparseDgtsv2_nopivot, cusparseCgtsv2_nopivot,
           cusparseZgtsv2_nopivot));
}

template <ScalarType Type>
Entry tridiagonal_interleaved(Kind<Type> kind, const SolverCase& shape) {
  using T = CudaScalar<Type>;
  const DiagonalSystem system(shape, Layout::left);
  const std::vector<Array> d = system.diagonals;
  const Array x = system.problem.b;
  const auto call = [=](auto routine, auto* last) {
    constexpr int thomas_without_pivoting = 0;
    return routine(cusparse_handle(), thomas_without_pivoting, to_int(shape.n), d[0].as<T>(),
                   d[1].as<T>(), d[2].as<T>(), x.as<T>(), to_int(shape.batch), last);
  };
  return with_buffer(
      system, call,
      pick(kind, cusparseSgtsvInterleavedBatch_bufferSizeExt,
           cusparseDgtsvInterleavedBatch_bufferSizeExt, cusparseCgtsvInterleavedBatch_bufferSizeExt,
           cusparseZgtsvInterleavedBatch_bufferSizeExt),
      pick(kind, cusparseSgtsvInterleavedBatch, cusparseDgtsvInterleavedBatch,
           cusparseCgtsvInterleavedBatch, cusparseZgtsvInterleavedBatch));
}

template <ScalarType Type>
Entry pentadiagonal(Kind<Type> kind, const SolverCase& shape) {
  using T = CudaScalar<Type>;
  const DiagonalSystem system(shape, Layout::left);
  const std::vector<Array> d = system.diagonals;
  const Array x = system.problem.b;
  const auto call = [=](auto routine, auto* last) {
    constexpr int qr = 0;  // Its only algorithm.
    return routine(cusparse_handle(), qr, to_int(shape.n), d[0].as<T>(), d[1].as<T>(), d[2].as<T>(),
                   d[3].as<T>(), d[4].as<T>(), x.as<T>(), to_int(shape.batch), last);
  };
  return with_buffer(
      system, call,
      pick(kind, cusparseSgpsvInterleavedBatch_bufferSizeExt,
           cusparseDgpsvInterleavedBatch_bufferSizeExt, cusparseCgpsvInterleavedBatch_bufferSizeExt,
           cusparseZgpsvInterleavedBatch_bufferSizeExt),
      pick(kind, cusparseSgpsvInterleavedBatch, cusparseDgpsvInterleavedBatch,
           cusparseCgpsvInterleavedBatch, cusparseZgpsvInterleavedBatch));
}

}  // namespace

Contenders cusparse_band(const SolverCase& shape) {
  return for_kind(shape.type, [&](auto kind) -> Contenders {
    if (shape.kd == 1) {
      const Contender strided{"cusparse", "gtsv2_strided",
                              [=] { return tridiagonal_strided(kind, shape); }};
      // The interleaved call gives each system one thread.
      if (shape.batch == 1)
        return {{"cusparse", "gtsv2_nopivot", [=] { return one_tridiagonal(kind, shape); }},
                strided};
      return {
          {"cusparse", "gtsv_interleaved", [=] { return tridiagonal_interleaved(kind, shape); }},
          strided};
    }
    if (shape.kd == 2) {
      return {{"cusparse", "gpsv_interleaved", [=] { return pentadiagonal(kind, shape); }}};
    }
    return {};
  });
}

}  // namespace tessera::bench::peers
