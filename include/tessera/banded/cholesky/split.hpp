#pragma once

#include <cmath>

#include "tessera/banded/cholesky/problem.hpp"
#include "tessera/banded/cholesky/tuning.hpp"
#include "tessera/dense/triangular/diagonal.hpp"
#include "tessera/exec/queued_memory.hpp"

namespace tessera::detail::kernel {

/// One sweep of a few long, narrow systems on a GPU, with a thread for each piece of each *line*:
/// a right-hand side. As in RelaySolve, a piece needs only a baton from the one before: what its
/// first kd rows are owed. The baton that it passes on is an affine map of that one. So the pieces
/// find their maps, a thread for each line chains them, and the pieces run with their batons.
template <class T>
struct SplitSweep {
  static constexpr int width = 4;
  enum class Pass { map, chain, finish };

  struct Piece {
    T baton[width];            ///< That it passes on for one of zeros. Then, that it gets.
    T response[width][width];  ///< To each entry of the one that it gets.
  };

  BandSweeps<T> problem;
  Sweep sweep;
  /// The chain of pieces is then about as long as each.
  int length = static_cast<int>(std::sqrt(problem.ab.n())) / width * width + width;
  Index per_line = ceil_div(problem.ab.n(), length);
  Index lines = problem.count() * problem.vectors();
  Pass pass = Pass::map;
  Piece* pieces = nullptr;
  bool* in_order = nullptr;  ///< Of each line: a map magnifies errors, so it is not split.
  static constexpr const char* routine = "band::split";

  template <class Exec>
  static bool suits(const Exec& exec, const BandSweeps<T>& problem) {
    return problem.ab.kd() <= width && problem.ab.n() >= arch::shortest_split_band &&
           problem.count() * problem.vectors() * arch::idle_threads_of_a_split_line <=
               exec.concurrency();
  }

  template <class Exec>
  static void run(const Exec& exec, const BandSweeps<T>& problem) {
    SplitSweep job{problem, problem.first};
    const Index all = job.lines * job.per_line;
    with_queued_memory(
        problem.routine, exec, all * Index{sizeof(Piece)} + job.lines, [&](char* memory) {
          job.pieces = reinterpret_cast<Piece*>(memory);
          job.in_order = reinterpret_cast<bool*>(job.pieces + all);
          for (int done = 0; done < problem.sweep_count; ++done, job.sweep = problem.second) {
            for (const Pass next : {Pass::map, Pass::chain, Pass::finish}) {
              job.pass = next;
              EachMember::run(exec, job);
            }
          }
        });
  }

  KOKKOS_FORCEINLINE_FUNCTION Index count() const {
    return pass == Pass::chain ? lines : lines * per_line;
  }

  KOKKOS_FORCEINLINE_FUNCTION void member(OneThread /*workers*/, Index item) const {
    if (pass == Pass::chain) return chain(item);
    const Index place = index_quotient(item, lines);
    const Index line = item - place * lines;
    const Index p = index_quotient(line, problem.vectors());
    MatrixRef<const T> band = problem.ab.lower(p);
    MatrixRef<T> x = problem.b[p].columns(line - p * problem.vectors(), 1);
    if (sweep.backward) {
      band = reversed_band(band);
      x = x.upside_down();
    }
    const Index first = place * length;
    const Index end = lesser(first + length, band.cols);
    Piece own{};
    if (pass == Pass::map) {
      unrolled<width>([&](auto d) { own.response[d][d] = 1; });
      substitute<true>(band, x, first, end, own);
      pieces[item] = own;
    } else if (!in_order[line] || place == 0) {
      unrolled<width>([&](auto d) { own.baton[d] = pieces[item].baton[d]; });
      substitute<false>(band, x, first, in_order[line] ? band.cols : end, own);
    }
  }

 private:
  /// With `Maps` it leaves x alone.
  template <bool Maps>
  KOKKOS_FORCEINLINE_FUNCTION void substitute(const MatrixRef<const T>& band, const MatrixRef<T>& x,
                                              Index begin, Index end, Piece& piece) const {
    constexpr int few = sizeof(T) < 16 ? 4 : 2;  // Columns whose loads are in flight together.
    TESSERA_NO_UNROLL
    for (Index first = begin; first < end; first += few) {
      T values[few];
      T columns[few][width + 1];
      unrolled<few>([&](auto c) {
        const Index j = lesser(first + c, end - 1);
        values[c] = x(j, 0);
        unrolled<width + 1>(
            [&](auto d) { columns[c][d] = d < band.rows && j + d < band.cols ? band(d, j) : T{}; });
      });
      unrolled<few>([&](auto c) {
        if (first + c >= end) return;
        const T diagonal = sweep.divisor == Divisor::entry ? conj_if(sweep.conjugate, columns[c][0])
                                                           : T(real_part(columns[c][0]));
        const Divider<T> divider(sweep.divisor == Divisor::one ? T{1} : diagonal);
        const auto pass_on = [&](T(&baton)[width], T unknown) {
          unrolled<width>([&](auto d) {
            baton[d] = less_product(d + 1 < width ? baton[(d + 1) % width] : T{},
                                    conj_if(sweep.conjugate, columns[c][d + 1]), unknown);
          });
        };
        const T unknown = divider(values[c] + piece.baton[0]);
        pass_on(piece.baton, unknown);
        if constexpr (Maps) {
          unrolled<width>(
              [&](auto e) { pass_on(piece.response[e], divider(piece.response[e][0])); });
        } else {
          x(first + c, 0) = unknown;
        }
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void chain(Index line) const {
    constexpr int most_response = 2;
    T baton[width] = {};
    bool tame = true;
    Piece next = pieces[line];
    TESSERA_NO_UNROLL
    for (Index place = 0; place < per_line; ++place) {
      Piece own = next;
      next = pieces[lesser(place + 1, per_line - 1) * lines + line];
      unrolled<width * width>([&](auto entry) {
        const T response = own.response[entry / width][entry % width];
        T& sum = own.baton[entry % width];
        sum = multiply_add(response, baton[entry / width], sum);
        tame &= pivot_size(response) <= most_response;
      });
      unrolled<width>([&](auto d) {
        pieces[place * lines + line].baton[d] = baton[d];
        baton[d] = own.baton[d];
      });
    }
    in_order[line] = !tame;
  }
};

}  // namespace tessera::detail::kernel
