#pragma once

#include "tessera/banded/lines/factor.hpp"
#include "tessera/banded/lines/spec.hpp"
#include "tessera/banded/tridiagonal/spec.hpp"
#include "tessera/core/concepts.hpp"
#include "tessera/core/until_finalize.hpp"
#include "tessera/exec/parallel_steps.hpp"

// Solves along one axis of a field, in place.
namespace tessera {
namespace detail {

/// A field that a matrix of T can solve: one of T, or of complex numbers if T is real.
template <class Field, class Exec, class T>
concept FieldFor = ViewOfRank<Field, 1, 2, 3, 4, 5, 6> && Output<Field, Exec> &&
                   (Holds<Field, T> || std::same_as<real_t<scalar_of<Field>>, T>);

template <class T, class Field>
Lines<T> lines_as(const LineAxes& axes, const Field& field) {
  const auto lines = axes.lines_of(field.data(), FieldShape(field));
  if constexpr (Holds<Field, T>) {
    return lines;
  } else {
    return parts_of(lines);
  }
}

}  // namespace detail

/// One band matrix, factored once, that solves along any axis of a field. Making it waits for exec,
/// and throws std::invalid_argument if the matrix is singular. It keeps nothing of the caller's.
template <ExecutionSpace Exec, Scalar T>
class LineSolver {
 public:
  /// A tridiagonal matrix: dl(i) is entry (i + 1, i) and du(i) entry (i, i + 1), modulo n if
  /// periodic.
  template <ViewOfRank<1> DLView, ViewOfRank<1> DView, ViewOfRank<1> DUView>
    requires Input<DLView, Exec, T> && Input<DView, Exec, T> && Input<DUView, Exec, T>
  LineSolver(const Exec& exec, const DLView& dl, const DView& d, const DUView& du,
             const LineOptions& options = {}) {
    using namespace detail;
    const Index n = extent_of(d, 0);
    require_off_diagonals(routine, n, extent_of(dl, 0), extent_of(du, 0), options.periodic);
    const std::vector<T> given[] = {on_host(exec, dl), on_host(exec, d), on_host(exec, du)};
    HostBand<T> band(n, 1, 1, options.periodic);
    band.add_diagonal(1, [&](Index j) { return given[0][j]; });
    band.add_diagonal(0, [&](Index j) { return given[1][j]; });
    band.add_diagonal(-1, [&](Index j) { return given[2][(j + n - 1) % n]; });
    const bool splits = kernel::is_gpu<Exec> && n > longest_whole_line && band.dominates();
    Held& held = hold(exec, band, options);
    for (int k = 0; k < 3 && splits; ++k) held.diagonals[k] = on_device(exec, given[k]);
  }

  /// A band with kl diagonals below and ku above. AB is (kl + ku + 1, n), and AB(ku + k, j) is
  /// entry (j + k, j), modulo n if periodic.
  template <ViewOfRank<2> ABView>
    requires Input<ABView, Exec, T>
  LineSolver(const Exec& exec, int kl, int ku, const ABView& AB, const LineOptions& options = {}) {
    using namespace detail;
    require(kl >= 0 && ku >= 0 && extent_of(AB, 0) == Index{kl} + ku + 1, routine, "kl is ", kl,
            " and ku is ", ku, " but AB is ", matrix_ref(AB).shape(),
            "; they must not be negative, and it needs kl + ku + 1 rows");
    HostBand<T> band(extent_of(AB, 1), kl, ku, options.periodic);
    for (int k = -ku; k <= kl && AB.extent(1) > 0; ++k) {
      const std::vector<T> given = on_host(exec, Kokkos::subview(AB, ku + k, Kokkos::ALL));
      band.add_diagonal(k, [&](Index j) { return given[j]; });
    }
    hold(exec, band, options);
  }

  /// Overwrites each line of `field` along `axis` with its solution. The field has rank 1 to 6 and
  /// any layout, and may be complex for a real matrix. It only queues kernels.
  template <detail::FieldFor<Exec, T> Field>
  void solve(const Field& field, int axis) const {
    using namespace detail;
    constexpr const char* solving = LineProblem<T>::routine;
    const Held& held = held_.or_fail(solving);
    const FieldShape shape(field);
    Lines<T> lines = lines_as<T>(LineAxes(solving, axis, {shape}), field);
    const Index n = held.factors.n;
    require(lines.rows == n, solving, "the matrix has order ", n, " but the field is ", shape,
            ", with ", lines.rows, " along axis ", axis);
    if (lines.cols ==
        lines.batch_stride) {  // The parts of complex entries are lines like any other.
      lines.count *= std::exchange(lines.cols, 1);
      lines.batch_stride = 1;
    }
    if (held.diagonals[1].size() == 0)
      return spec::run(held.exec, LineProblem<T>{held.factors, lines}, held.options);
    const auto shared = [&](int k) {
      return Lines<const T>{{matrix_ref(held.diagonals[k]).as_const(), lines.count, 0},
                            {lines.slab_extents[0], lines.slab_extents[1], lines.slab_extents[2],
                             lines.slab_extents[3]}};
    };
    spec::run(
        held.exec,
        GtsvProblem<T>{solving, held.factors.periodic, shared(0), shared(1), shared(2), lines},
        held.options);
  }

 private:
  static constexpr const char* routine = "LineSolver";
  /// A GPU splits longer tridiagonal lines among its threads, as gtsv does.
  static constexpr detail::Index longest_whole_line = 1024;

  struct Held {
    Exec exec;
    Options options;
    detail::ArrayOn<T, Exec> steps;
    detail::ArrayOn<int, Exec> swaps;
    detail::LineFactors<T> factors{};
    detail::ArrayOn<T, Exec> diagonals[3]{};
  };

  template <class View>
  static std::vector<T> on_host(const Exec& exec, const View& view) {
    std::vector<T> values(view.extent(0));
    detail::fetch_elements(exec, detail::contiguous(exec, view).data(), std::ssize(values),
                           values.data());
    return values;
  }

  template <class Value>
  static auto on_device(const Exec& exec, const std::vector<Value>& values) {
    auto array =
        detail::uninitialized_array<Value, Exec>(exec, "tessera::LineSolver", std::ssize(values));
    detail::store_elements(exec, values.data(), std::ssize(values), array.data());
    exec.fence("tessera::LineSolver");
    return array;
  }

  Held& hold(const Exec& exec, detail::HostBand<T>& band, const LineOptions& options) {
    band.factor(routine);
    const auto held = std::make_shared<Held>(Held{exec,
                                                  {options.backend, options.explain},
                                                  on_device(exec, band.steps),
                                                  on_device(exec, band.swaps)});
    held->factors = band.factors_in(held->steps.data(), held->swaps.data());
    held_ = detail::UntilFinalize<Held>(held);
    return *held;
  }

  detail::UntilFinalize<Held> held_;
};

/// Takes the types from the arguments.
template <class Exec, ViewOfRank<1> DLView, class DView, class DUView>
LineSolver(const Exec&, const DLView&, const DView&, const DUView&, const LineOptions& = {})
    -> LineSolver<Exec, scalar_of<DLView>>;
/// Takes the types from the arguments.
template <class Exec, class ABView>
LineSolver(const Exec&, int, int, const ABView&, const LineOptions& = {})
    -> LineSolver<Exec, scalar_of<ABView>>;

/// batched::gtsv along one axis of a field, with a matrix for each line. The diagonals have the
/// field's extents, but for 1 along any other axis on which they do not depend; DL and DU may be
/// one shorter along `axis` unless periodic. A singular matrix fills its line with NaN.
template <ExecutionSpace Exec, class DLView, class DView, class DUView,
          detail::FieldFor<Exec, scalar_of<DView>> Field>
  requires ViewOfRank<DLView, Field::rank> && ViewOfRank<DView, Field::rank> &&
           ViewOfRank<DUView, Field::rank> && Input<DLView, Exec, scalar_of<DView>> &&
           AccessibleFrom<DView, Exec> && Input<DUView, Exec, scalar_of<DView>>
void solve_lines(const Exec& exec, const DLView& DL, const DView& D, const DUView& DU,
                 const Field& field, int axis, const LineOptions& options = {}) {
  using namespace detail;
  using T = scalar_of<DView>;
  constexpr const char* routine = "solve_lines";
  const FieldShape shape(field);
  const FieldShape lower = FieldShape(DL).spread_over(routine, "DL", shape, axis);
  const FieldShape main = FieldShape(D).spread_over(routine, "D", shape, axis);
  const FieldShape upper = FieldShape(DU).spread_over(routine, "DU", shape, axis);
  const LineAxes axes(routine, axis, {shape, lower, main, upper});
  spec::run(exec,
            GtsvProblem<T>{routine, options.periodic, axes.lines_of<const T>(DL.data(), lower),
                           axes.lines_of<const T>(D.data(), main),
                           axes.lines_of<const T>(DU.data(), upper), lines_as<T>(axes, field)},
            {options.backend, options.explain});
}

}  // namespace tessera
