#pragma once

#include "tessera/dense/driver/systems.hpp"
#include "tessera/exec/fit_team.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/exec/launch.hpp"
#include "tessera/exec/member_stage.hpp"

namespace tessera::detail::kernel {

/// Where a member's operands lie in scratch, in entries.
template <class T>
struct MemberLayout {
  static constexpr int banks = 128 / sizeof(T);

  int a_pitch;  ///< Odd, so that both rows and columns spread over the banks.
  int b_pitch;
  int b_start;
  int pivots_or_tau_start;
  int spacing;

  MemberLayout(Shape a, Shape b, Index step_bytes, MemberGrid grid)
      : a_pitch(static_cast<int>(a.cols | 1)),
        b_pitch(static_cast<int>(b.cols | 1)),
        b_start(static_cast<int>(a.rows * a_pitch)),
        pivots_or_tau_start(b_start + static_cast<int>(b.rows * b_pitch)) {
    // An odd multiple of this starts the members that are read together in different banks.
    const int unit = grid.members >= banks ? 1
                     : grid.lanes < banks  ? grid.lanes
                                           : banks / grid.members;
    const auto entries = static_cast<int>(pivots_or_tau_start + ceil_div(step_bytes, sizeof(T)));
    spacing = odd_multiple(entries, unit);
  }

  /// Where the spacing is odd, the groups that read together take members `lanes` apart.
  KOKKOS_FORCEINLINE_FUNCTION static int member_of(int rank, MemberGrid grid, int lane_shift) {
    const int group = rank >> lane_shift;
    if (grid.members < banks || grid.lanes >= banks) return group;
    const int spread = (group & (banks - 1)) << lane_shift;
    return (group & -banks) + (spread & (banks - 1)) + spread / banks;
  }
};

/// The GPU kernel of the dense solvers. A team copies a few members to scratch, gives each some
/// lanes to run the algorithm there, and copies the results back. Memory is passed over once.
template <class Algorithm, class Entry, class PivotOrTau, Blocking Tiling, int MinTeams>
class StagedSystems {
  using T = std::remove_const_t<Entry>;
  using Operands = Systems<Entry, PivotOrTau>;
  using StagedPivotOrTau = std::conditional_t<Operands::has_taus, T, int>;

 public:
  static constexpr int max_threads = 256;
  static constexpr int min_teams = MinTeams;

  static bool suits(const Operands& systems) {
    return MemberStage<Entry>::suits(systems.a) && MemberStage<T>::suits(systems.b) &&
           MemberStage<PivotOrTau>::suits(systems.pivots_or_tau);
  }

  static MemberLayout<T> layout_of(const Operands& systems, MemberGrid grid) {
    const Index steps = min(systems.a.rows, systems.a.cols);
    return {systems.a.shape(), systems.b.shape(),
            holds_pivots_or_tau<Algorithm>(systems) ? steps * Index{sizeof(StagedPivotOrTau)} : 0,
            grid};
  }

  StagedSystems(const Algorithm& algorithm, const Operands& systems, MemberGrid grid)
      : algorithm_(algorithm),
        systems_(systems),
        grid_(grid),
        lane_shift_(std::countr_zero(static_cast<unsigned>(grid.lanes))),
        layout_(layout_of(systems, grid)),
        a_(systems.a, grid.members, layout_.spacing, layout_.a_pitch, threads_),
        b_(systems.b, grid.members, layout_.spacing, layout_.b_pitch, threads_),
        a_written_(systems.a_written(), grid.members, layout_.spacing, layout_.a_pitch, threads_,
                   systems.is_out_of_place()),
        b_written_(systems.b_written(), grid.members, layout_.spacing, layout_.b_pitch, threads_),
        pivots_or_tau_(
            systems.pivots_or_tau.with(
                systems.pivots_or_tau.top_rows(min(systems.pivots_or_tau.rows, step_count()))),
            grid.members,
            layout_.spacing * (Operands::has_taus ? 1 : int{sizeof(T)} / int{sizeof(int)}), 1,
            threads_) {}

  template <class Exec>
  void launch(const char* label, const Exec& exec) const {
    launch_raw_teams(label, exec,
                     {ceil_div(systems_.count(), grid_.members), threads_,
                      Index{sizeof(T)} * grid_.members * layout_.spacing, systems_.a.concurrent},
                     *this);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    T* const scratch = static_cast<T*>(team.scratch);
    auto* const steps = reinterpret_cast<StagedPivotOrTau*>(scratch + layout_.pivots_or_tau_start);
    const Index p = team.index * grid_.members;
    const int present = count_before(systems_.count(), p, grid_.members);
    T* const rhs = scratch + layout_.b_start;
    a_.load(team.rank, threads_, scratch, p, present);
    b_.load(team.rank, threads_, rhs, p, present);
    if constexpr (!Operands::factors) pivots_or_tau_.load(team.rank, threads_, steps, p, present);
    arch::commit_copies();
    arch::await_copies<0>();
    team.barrier();

    const int member = MemberLayout<T>::member_of(team.rank, grid_, lane_shift_);
    const Lanes<Team> lanes{team, grid_.lanes, arch::pinned(team.rank & (grid_.lanes - 1))};
    T* const own = arch::pinned(scratch + member * layout_.spacing);
    const auto staged = [](auto* data, const auto& like, int pitch) {
      return MatrixRef<std::remove_pointer_t<decltype(data)>, int>{
          data, static_cast<int>(like.rows), static_cast<int>(like.cols), pitch, 1};
    };
    auto* const own_pivots_or_tau =
        reinterpret_cast<StagedPivotOrTau*>(own + layout_.pivots_or_tau_start);
    const auto info = algorithm_.template run<Tiling>(
        lanes, staged(own, systems_.a, layout_.a_pitch),
        staged(own + layout_.b_start, systems_.b, layout_.b_pitch),
        staged(own_pivots_or_tau,
               Shape{step_count(), has_own_pivots<Algorithm> ? 1 : pivot_columns_}, 1));
    if (systems_.info.present && lanes.rank == 0 && member < present)
      systems_.info[p + member](0, 0) = info.of[0];
    team.barrier();

    if (Operands::factors && Algorithm::lower_triangle && systems_.a_result.present) {
      zero_above_diagonal(lanes, staged(own, systems_.a, layout_.a_pitch));
      team.barrier();
    }
    if constexpr (Operands::factors) a_written_.store(team.rank, threads_, scratch, p, present);
    b_written_.store(team.rank, threads_, rhs, p, present);
    if constexpr (Operands::factors) pivots_or_tau_.store(team.rank, threads_, steps, p, present);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Index step_count() const {
    return min(systems_.a.rows, systems_.a.cols);
  }

  Algorithm algorithm_;
  Operands systems_;
  MemberGrid grid_;
  int threads_ = grid_.threads();
  int pivot_columns_ = holds_pivots_or_tau<Algorithm>(systems_) ? 1 : 0;
  int lane_shift_;
  MemberLayout<T> layout_;
  MemberStage<Entry, Algorithm::lower_triangle> a_;
  MemberStage<T> b_;
  MemberStage<T, Algorithm::lower_triangle> a_written_;
  MemberStage<T> b_written_;
  MemberStage<PivotOrTau> pivots_or_tau_;
};

}  // namespace tessera::detail::kernel
