#pragma once

#include "tessera/banded/tridiagonal/pieces.hpp"
#include "tessera/exec/queued_memory.hpp"

/// A segment is as many pieces of a line as one team or CPU thread holds. A line of one segment is
/// solved in a single pass. A longer one is read twice: to sum up its segments, and to finish them.
namespace tessera::detail::kernel {

template <class Problem>
struct Segments {
  using Span = typename Piece<Problem>::Span;
  enum class Pass { only, first, last };

  Problem problem;
  int pieces;  ///< Of a full segment.
  int rows_each = pieces * piece_rows<std::remove_pointer_t<decltype(Problem::b.data)>>;
  int per_line = static_cast<int>(ceil_div(problem.b.rows, rows_each));
  Pass pass = Pass::only;
  Span* spans = nullptr;

  /// Takes the joined span of a segment, and but for the first of two passes gives it its ends.
  KOKKOS_FORCEINLINE_FUNCTION void exchange(Span& whole, Index p, Index column, int segment) const {
    if (pass == Pass::only) return whole.close();
    Span& stored = spans[(p * problem.b.cols + column) * per_line + segment];
    pass == Pass::first ? stored = whole : whole = stored;
  }

  /// One thread calls this for each line.
  KOKKOS_FORCEINLINE_FUNCTION void conclude(bool safe, Index p, Index column) const {
    if (!safe) {
      problem.solve_in_order(p, column);
    } else if (column == 0) {
      problem.report(p, 0);
    }
  }

  /// Between the passes, as a job for the batch driver.
  const char* routine = problem.routine;
  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return problem.count() * problem.b.cols; }
  Index team_width() const { return per_line / 2; }
  template <class Workers>
  KOKKOS_FORCEINLINE_FUNCTION void member(const Workers& workers, Index line) const {
    const SpanTree<Span> tree{spans + line * per_line, per_line};
    tree.join(workers);
    workers.for_each(1, [&](Index /*one*/) { tree.spans->close(); });
    workers.barrier();
    tree.split(workers);
  }

  /// launch(segments) makes one pass.
  template <class Exec, class Launch>
  void run(const Exec& exec, const Launch& launch) {
    if (per_line == 1) return launch(*this);
    with_queued_memory(routine, exec, count() * per_line * Index{sizeof(Span)}, [&](char* memory) {
      spans = reinterpret_cast<Span*>(memory);
      pass = Pass::first;
      launch(*this);
      EachMember::run(exec, *this);
      pass = Pass::last;
      launch(*this);
    });
  }
};

}  // namespace tessera::detail::kernel
