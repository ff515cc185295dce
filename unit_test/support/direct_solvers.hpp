#pragma once

#include <list>

#include "support/line_suite.hpp"
#include "support/unkind_systems.hpp"
#include "tessera/tessera.hpp"

/// Every direct solver behind one call, for the tests that hold them all to one property.
namespace kernel_tests {

struct Outcome {
  int info;
  Dense x;
};

/// `count` copies of one system.
struct DirectCall {
  Kind kind;
  const Dense& a;
  Dense b;
  BandPattern pattern;
  Index count;
  mutable std::list<Array> arrays{};

  /// An operand whose members are all entry(i, j). It lasts as long as the call.
  Array& array(Index rows, Index cols, const std::function<Exact(Index, Index)>& entry,
               const Kind* other = nullptr) const {
    Array& made = arrays.emplace_back(other ? *other : kind, Triple{count, rows, cols});
    made.for_each([&](const Triple& at) { made.set(at, entry(at[1], at[2])); });
    made.send();
    return made;
  }
  Array& integers(Index rows) const {
    const Kind integer = kind_of<int>();
    return array(rows, 1, [](Index, Index) { return Exact{}; }, &integer);
  }
  /// Entry (j + k, j) for each j, modulo the order. Where two diagonals meet, one gets the entry.
  Exact on_diagonal(Index k, Index j) const {
    const Index n = a.rows;
    const bool wraps = j + k < 0 || j + k >= n;
    if (wraps && (!pattern.periodic || n - std::abs(k) <= pattern.width)) return {};
    return a((j + k + n) % n, j);
  }
  /// As gtsv takes it.
  Array& diagonal(Index k, const Kind* other = nullptr) const {
    return array(
        a.rows, 1, [&](Index i, Index) { return on_diagonal(k, k < 0 ? (i + 1) % a.rows : i); },
        other);
  }
  Array& band(Index above) const {
    return array(above + pattern.width + 1, a.rows, [&](Index k, Index j) {
      return above - k > pattern.width ? Exact{} : on_diagonal(k - above, j);
    });
  }

  /// Of the last member, once solve(B, info) has run.
  Outcome outcome(const std::function<void(const Array&, const Array&)>& solve) const {
    Array& B = array(b.rows, 1, b);
    Array& info = integers(1);
    solve(B, info);
    EXPECT_TRUE(receive_all(B, info));
    return {static_cast<int>(info.received({count - 1, 0, 0}).re),
            Dense::of(a.cols, 1, [&](Index i, Index) { return B.received({count - 1, i, 0}); })};
  }
};

template <class T>
struct SerialGtsv {
  Strided<T**> dl, d, du, B;
  bool periodic;

  KOKKOS_FUNCTION int operator()(int p) const {
    const auto own = [p](const auto& batch) { return Kokkos::subview(batch, p, Kokkos::ALL); };
    return tessera::serial::gtsv(own(dl), own(d), own(du), own(B), {.periodic = periodic});
  }
};

template <class T>
struct TeamGels {
  Strided<T***> A, B;

  template <class... Member>
  KOKKOS_FUNCTION int operator()(int p, const Member&... member) const {
    if constexpr (sizeof...(Member) == 0) {
      return tessera::serial::gels(matrix_of(A, p), matrix_of(B, p));
    } else {
      return tessera::team::gels(member..., matrix_of(A, p), matrix_of(B, p));
    }
  }
};

template <class T, class Space = Exec>
struct DirectSolvers {
  static Outcome gtsv(const DirectCall& call) {
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::gtsv(Space(), call.diagonal(1).matrix<T>(), call.diagonal(0).matrix<T>(),
                             call.diagonal(-1).matrix<T>(), B.matrix<T>(), info.vector<int>(),
                             {.periodic = call.pattern.periodic});
    });
  }

  static Outcome serial_gtsv(const DirectCall& call) {
    const Array &dl = call.diagonal(1), &d = call.diagonal(0), &du = call.diagonal(-1);
    return call.outcome([&](const Array& B, const Array& info) {
      run_in_kernel(Workers::serial,
                    SerialGtsv<T>{dl.matrix<T>(), d.matrix<T>(), du.matrix<T>(), B.matrix<T>(),
                                  call.pattern.periodic},
                    info);
    });
  }

  static Outcome line_solver(const DirectCall& call) {
    const auto width = static_cast<int>(call.pattern.width);
    const Array& AB = call.band(width);
    try {
      const tessera::LineSolver solver(Exec(), width, width, AB.matrix<T>(1),
                                       {.periodic = call.pattern.periodic});
      return call.outcome([&](const Array& B, const Array&) { solver.solve(B.matrix<T>(), 1); });
    } catch (const std::invalid_argument&) {
      return {1, {}};
    }
  }

  static Outcome ptsv(const DirectCall& call) {
    using Real = tessera::detail::real_t<T>;
    const Kind real = kind_of<Real>();
    const Array &D = call.diagonal(0, &real), &E = call.diagonal(1);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::pttrf(Space(), D.matrix<Real>(), E.matrix<T>(), info.vector<int>());
      tessera::batched::pttrs(Space(), tessera::Uplo::lower, D.matrix<Real>(), E.matrix<T>(),
                              B.matrix<T>());
    });
  }

  /// In blocks as wide as the band, which must divide the order.
  static Outcome btsv(const DirectCall& call) {
    const Index size = call.pattern.width;
    const Index n = call.a.rows;
    const auto blocks = [&](Index down, Index across) -> const Array& {
      return call.array(n, size, [&](Index i, Index j) {
        const Index column = i / size * size + across + j;
        return i + down < n && column < n ? call.a(i + down, column) : Exact{};
      });
    };
    const Array &L = blocks(size, 0), &D = blocks(0, 0), &U = blocks(0, size),
                &pivots = call.integers(n);
    const auto split = [&]<class Entry>(const Array& array, Entry /*type*/) {
      return Strided<Entry****>(
          array.data<Entry>(),
          Kokkos::LayoutStride(call.count, array.stride(0), n / size, size * array.stride(1), size,
                               array.stride(1), array.extent(2), array.stride(2)));
    };
    const auto steps = Kokkos::subview(split(pivots, 0), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, 0);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::bttrf(Space(), split(L, T{}), split(D, T{}), split(U, T{}), steps,
                              info.vector<int>());
      tessera::batched::bttrs(Space(), split(L, T{}), split(D, T{}), split(U, T{}), steps,
                              split(B, T{}));
    });
  }

  static Outcome gbsv(const DirectCall& call) {
    const auto width = static_cast<int>(call.pattern.width);
    const Array &AB = call.band(2 * call.pattern.width), &pivots = call.integers(call.a.rows);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::gbsv(Space(), width, width, AB.batch<T>(), pivots.matrix<int>(),
                             B.matrix<T>(), info.vector<int>());
    });
  }

  static Outcome pbsv(const DirectCall& call) {
    const Array& AB = call.band(0);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::pbsv(Space(), tessera::Uplo::lower, AB.batch<T>(), B.matrix<T>(),
                             info.vector<int>());
    });
  }

  static Outcome gesv(const DirectCall& call) {
    const Array &A = call.array(call.a.rows, call.a.cols, call.a),
                &pivots = call.integers(call.a.rows);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::gesv(Space(), A.batch<T>(), pivots.matrix<int>(), B.matrix<T>(),
                             info.vector<int>());
    });
  }

  static Outcome posv(const DirectCall& call) {
    const Array& A = call.array(call.a.rows, call.a.cols, call.a);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::posv(Space(), tessera::Uplo::lower, A.batch<T>(), B.matrix<T>(),
                             info.vector<int>());
    });
  }

  static Outcome gels(const DirectCall& call) {
    const Array& A = call.array(call.a.rows, call.a.cols, call.a);
    return call.outcome([&](const Array& B, const Array& info) {
      tessera::batched::gels(Space(), A.batch<T>(), B.matrix<T>(), info.vector<int>());
    });
  }

  template <Workers Who>
  static Outcome gels_in_kernel(const DirectCall& call) {
    const Array& A = call.array(call.a.rows, call.a.cols, call.a);
    return call.outcome([&](const Array& B, const Array& info) {
      run_in_kernel(Who, TeamGels<T>{A.batch<T>(), B.batch<T>()}, info);
    });
  }
};

/// One solver, for one scalar, and the matrices that it takes.
struct DirectSolver {
  Kind kind;
  const char* name;
  Outcome (*run)(const DirectCall&);
  Index widest = 3;
  bool periodic = false;
  bool definite = false;

  Outcome solve(const UnkindSystem& system, BandPattern pattern, Index count = 9) const {
    return run({kind, system.a, system.b(), pattern, count});
  }

  friend std::ostream& operator<<(std::ostream& out, const DirectSolver& solver) {
    return out << solver.kind.name << '_' << solver.name;
  }
};

}  // namespace kernel_tests
