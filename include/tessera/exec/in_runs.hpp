#pragma once

#include "tessera/arch/element.hpp"
#include "tessera/exec/simd_groups.hpp"

/// Substitution on a CPU with interleaved factors that are too large to copy. It is SIMD across the
/// batch: each entry of a group's factors is one run of memory, which is read where it lies, and
/// only the unknowns go to the workspace.
namespace tessera::detail::kernel {

/// How many runs a prefetch should lie ahead.
inline constexpr Index runs_ahead = 8;

/// One right-hand side of each member of a group of whole Packs.
template <class T>
class RunUnknowns {
  using P = Pack<T>;

 public:
  RunUnknowns(const SimdGroup<T>& group, Index n)
      : x_{group.work, n, group.packs, group.packs, 1} {}

  MatrixRef<P>& rows() { return x_; }

  /// x_i = x_i - entry x_j. It prefetches the run that lies `ahead` of the entry's.
  [[gnu::always_inline]] void subtract(Index i, const T& entry, bool conjugate, Index j,
                                       Index ahead) const {
    update(i, entry, ahead, [&](const P& own, const P& factor, Index pack) {
      return own - conj_if(conjugate, factor) * x_(j, pack);
    });
  }

  /// x_i = updated(x_i, entry, pack).
  template <class Update>
  [[gnu::always_inline]] void update(Index i, const T& entry, Index ahead,
                                     const Update& updated) const {
    arch::Prefetcher next(&entry, ahead * Index{sizeof(T)});
    for (Index pack = 0; pack < x_.cols; ++pack) {
      next.fetch_and_skip(sizeof(P));
      x_(i, pack) = updated(x_(i, pack), load_pack<P>(&entry + pack * P::size), pack);
    }
  }

  /// In one member.
  void swap(Index member, Index i, Index j) const {
    P& one = x_(i, member / P::size);
    P& other = x_(j, member / P::size);
    const auto lane = static_cast<int>(member % P::size);
    const T value = lane_value(one, lane);
    set_lane(one, lane, lane_value(other, lane));
    set_lane(other, lane, value);
  }

 private:
  MatrixRef<P> x_;
};

/// Calls solve(group, unknowns) for each right-hand side of each group, or if the group does not
/// `suit`, job.member for each of its members. False, with nothing done, if there is no workspace.
template <class Exec, class Job, class T, class Suits, class Solve>
bool solve_in_runs(const Exec& exec, const Job& job, const BatchRef<T>& b, Index factor_bytes,
                   const Suits& suits, const Solve& solve) {
  const auto solve_group = [=](SimdGroup<T> group) {
    if (group.present < Pack<T>::size || !suits(group)) {
      for (Index p = group.first; p < group.first + group.present; ++p) job.member(OneThread{}, p);
      return;
    }
    group.spacing = 1;  // The Packs of a row lie side by side.
    for (Index k = 0; k < b.cols; ++k) {
      RunUnknowns<T> x(group, b.rows);
      const BatchRef<T> column = b.with(b.columns(k, 1));
      group.template copy<false>(column, x.rows());
      solve(group, x);
      group.template copy<true>(column, x.rows());
    }
  };
  return run_in_simd_groups(job.routine, "tessera::solve_in_runs", exec,
                            SimdLayout<T>{b.count, b.rows, run_packs<Pack<T>>}, factor_bytes,
                            solve_group);
}

}  // namespace tessera::detail::kernel
