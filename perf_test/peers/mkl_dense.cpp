#include <mkl.h>

#include "peers/solvers.hpp"
#include "peers/vendors.hpp"

namespace tessera::bench::peers {
namespace {

/// MKL's three ways through some members of a batch.
template <ScalarType Type>
struct MklDense {
  using T = MklScalar<Type>;
  static constexpr Kind<Type> kind{};
  static constexpr int unit = 1;

  DenseProblem problem;
  Array inverses = problem.parts[0].a;
  int n = to_int(problem.shape.n);
  int sides = to_int(problem.shape.nrhs);
  const char* uplo = problem.shape.upper ? "U" : "L";
  T one = Coefficient(Type, 1).template as<T>();

  void loop(Solver solver, Index first, Index end) const {
    using enum Solver;
    const int length = 64 * (n + sides) + 4160;  // Enough for LAPACK's blocked QR.
    std::vector<T> work(length);
    for (Index p = first; p < end; ++p) {
      T* const a = member<T>(problem.a, p);
      T* const b = member<T>(problem.b, p);
      T* const tau = member<T>(problem.steps, p);
      int* const pivots = member<int>(problem.steps, p);
      int* const info = &problem.info[p];
      if (solver == getrf || solver == invert)
        pick(kind, sgetrf, dgetrf, cgetrf, zgetrf)(&n, &n, a, &n, pivots, info);
      if (solver == getrs)
        pick(kind, sgetrs, dgetrs, cgetrs, zgetrs)("N", &n, &sides, a, &n, pivots, b, &n, info);
      if (solver == gesv)
        pick(kind, sgesv, dgesv, cgesv, zgesv)(&n, &sides, a, &n, pivots, b, &n, info);
      if (solver == invert)
        pick(kind, sgetri, dgetri, cgetri, zgetri)(&n, a, &n, pivots, work.data(), &length, info);
      if (solver == potrf || solver == posv)
        pick(kind, spotrf, dpotrf, cpotrf, zpotrf)(uplo, &n, a, &n, info);
      if (solver == potrs || solver == posv)
        pick(kind, spotrs, dpotrs, cpotrs, zpotrs)(uplo, &n, &sides, a, &n, b, &n, info);
      if (solver == trsm)
        pick(kind, strsm, dtrsm, ctrsm, ztrsm)("L", uplo, "N", "N", &n, &sides, &one, a, &n, b, &n);
      if (solver == gemv)
        pick(kind, sgemv, dgemv, cgemv, zgemv)("N", &n, &n, &one, a, &n, member<T>(problem.x, p),
                                               &unit, &one, b, &unit);
      if (solver == geqrf)
        pick(kind, sgeqrf, dgeqrf, cgeqrf, zgeqrf)(&n, &n, a, &n, tau, work.data(), &length, info);
      if (solver == unmqr)
        pick(kind, sormqr, dormqr, cunmqr, zunmqr)("L", is_complex(Type) ? "C" : "T", &n, &sides,
                                                   &n, a, &n, tau, b, &n, work.data(), &length,
                                                   info);
      if (solver == gels)
        pick(kind, sgels, dgels, cgels, zgels)("N", &n, &n, &sides, a, &n, b, &n, work.data(),
                                               &length, info);
    }
  }

  void strided(Solver solver, Index first, Index end) const {
    using enum Solver;
    T* const a = member<T>(problem.a, first);
    T* const b = member<T>(problem.b, first);
    int* const pivots = member<int>(problem.steps, first);
    int* const info = &problem.info[first];
    const int count = to_int(end - first);
    const int a_step = n * n;
    const int b_step = n * sides;
    if (solver == getrf || solver == gesv || solver == invert)
      pick(kind, sgetrf_batch_strided, dgetrf_batch_strided, cgetrf_batch_strided,
           zgetrf_batch_strided)(&n, &n, a, &n, &a_step, pivots, &n, &count, info);
    if (solver == getrs || solver == gesv)
      pick(kind, sgetrs_batch_strided, dgetrs_batch_strided, cgetrs_batch_strided,
           zgetrs_batch_strided)("N", &n, &sides, a, &n, &a_step, pivots, &n, b, &n, &b_step,
                                 &count, info);
    if (solver == invert)
      pick(kind, sgetri_oop_batch_strided, dgetri_oop_batch_strided, cgetri_oop_batch_strided,
           zgetri_oop_batch_strided)(&n, a, &n, &a_step, pivots, &n, member<T>(inverses, first), &n,
                                     &a_step, &count, info);
    if (solver == trsm)
      pick(kind, strsm_batch_strided, dtrsm_batch_strided, ctrsm_batch_strided,
           ztrsm_batch_strided)("L", uplo, "N", "N", &n, &sides, &one, a, &n, &a_step, b, &n,
                                &b_step, &count);
    if (solver == gemv)
      pick(kind, sgemv_batch_strided, dgemv_batch_strided, cgemv_batch_strided,
           zgemv_batch_strided)("N", &n, &n, &one, a, &n, &a_step, member<T>(problem.x, first),
                                &unit, &n, &one, b, &unit, &n, &count);
    if (solver == gels)
      pick(kind, sgels_batch_strided, dgels_batch_strided, cgels_batch_strided,
           zgels_batch_strided)("N", &n, &n, &sides, a, &n, &a_step, b, &n, &b_step, &count, info);
  }

  /// Packs, works on and unpacks 16 members at a time, which then stay in the cache.
  void compact(Solver solver, Index first, Index end) const
    requires(!is_complex(Type))
  {
    using enum Solver;
    constexpr int group = 16;
    const auto real = [](auto for_float, auto for_double) {
      return pick(kind, for_float, for_double, 0, 0);
    };
    const MKL_COMPACT_PACK format = mkl_get_format_compact();
    const MKL_UPLO triangle = problem.shape.upper ? MKL_UPPER : MKL_LOWER;
    const int room = group * n * std::max(n, sides);
    const std::unique_ptr<void, void (*)(void*)> memory(mkl_malloc(sizeof(T) * 3 * room, 64),
                                                        mkl_free);
    T* const a = static_cast<T*>(memory.get());
    T* const b = a + room;
    for (Index p = first; p < end; p += group) {
      const auto count = static_cast<int>(std::min<Index>(group, end - p));
      const auto move = [&](auto routine, const Array& batch, T* packed) {
        T* each[group];
        for (int q = 0; q < count; ++q) each[q] = member<T>(batch, p + q);
        routine(MKL_COL_MAJOR, n, to_int(batch.cols), each, n, packed, n, format, count);
      };
      const auto pack = real(mkl_sgepack_compact, mkl_dgepack_compact);
      const auto unpack = real(mkl_sgeunpack_compact, mkl_dgeunpack_compact);
      const auto substitute = [&](bool transposed) {
        real(mkl_strsm_compact, mkl_dtrsm_compact)(
            MKL_COL_MAJOR, MKL_LEFT, triangle, transposed ? MKL_TRANS : MKL_NOTRANS, MKL_NONUNIT, n,
            sides, 1, a, n, b, n, format, count);
      };
      move(pack, problem.a, a);
      if (solver == potrf || solver == posv)
        real(mkl_spotrf_compact, mkl_dpotrf_compact)(MKL_COL_MAJOR, triangle, n, a, n,
                                                     &problem.info[p], format, count);
      if (solver == geqrf) {
        real(mkl_sgeqrf_compact, mkl_dgeqrf_compact)(MKL_COL_MAJOR, n, n, a, n, b, b + room, room,
                                                     &problem.info[p], format, count);
        move(unpack, problem.steps, b);
      } else if (solver != potrf) {
        move(pack, problem.b, b);
        substitute(solver != trsm && problem.shape.upper);
        if (solver != trsm) substitute(!problem.shape.upper);
        move(unpack, problem.b, b);
      }
      if (solver != trsm && solver != potrs) move(unpack, problem.a, a);
    }
  }
};

enum class MklWay { loop, strided, compact };

template <ScalarType Type>
Entry mkl_solver(Kind<Type> /*kind*/, MklWay way, Solver routine, const SolverCase& shape) {
  DenseProblem problem(routine, shape, 1);
  if (routine == Solver::invert && way == MklWay::strided)
    problem.parts[0].a = device::allocate(Type, shape.batch, shape.n, shape.n, shape.layout);
  return problem.entry([way, mkl = MklDense<Type>{problem}, count = shape.batch](Solver solver) {
    over_threads(count, [&](Index first, Index end) {
      if (way == MklWay::loop) mkl.loop(solver, first, end);
      if (way == MklWay::strided) mkl.strided(solver, first, end);
      if constexpr (!is_complex(Type)) {
        if (way == MklWay::compact) mkl.compact(solver, first, end);
      }
    })();
  });
}

}  // namespace

Contenders mkl_dense(Solver solver, const SolverCase& shape) {
  using enum Solver;
  Contenders all;
  const auto add = [&](const char* variant, MklWay way, std::initializer_list<Solver> served) {
    if (way != MklWay::loop && std::ranges::count(served, solver) == 0) return;
    all.push_back({"mkl", variant, [=] {
                     return for_kind(shape.type, [&](auto kind) {
                       return mkl_solver(kind, way, solver, shape);
                     });
                   }});
  };
  add("loop", MklWay::loop, {});
  add("strided", MklWay::strided, {getrf, getrs, gesv, invert, trsm, gemv, gels});
  // Its compact LU does not pivot.
  if (!is_complex(shape.type)) add("compact", MklWay::compact, {potrf, potrs, posv, trsm, geqrf});
  return all;
}

}  // namespace tessera::bench::peers
