#pragma once

#include "tessera/dense/driver/stage.hpp"
#include "tessera/exec/lanes.hpp"
#include "tessera/exec/launch.hpp"

namespace tessera::detail::kernel {

/// How a team stands on its members. Both are powers of two.
struct Crew {
  int lanes;  ///< For each member.
  int members;
};

/// Where a member's operands lie in scratch, in entries.
template <class T>
struct MemberLayout {
  static constexpr int banks = 128 / sizeof(T);

  int a_pitch;  ///< Odd, so that both rows and columns spread over the banks.
  int b_pitch;
  int b_start;
  int steps_start;
  int spacing;

  MemberLayout(Shape a, Shape b, Index step_bytes, Crew crew)
      : a_pitch(static_cast<int>(a.cols | 1)),
        b_pitch(static_cast<int>(b.cols | 1)),
        b_start(static_cast<int>(a.rows * a_pitch)),
        steps_start(b_start + static_cast<int>(b.rows * b_pitch)) {
    // An odd multiple of this starts the members that are read together in different banks.
    const int unit = crew.members >= banks ? 1
                     : crew.lanes < banks  ? crew.lanes
                                           : banks / crew.members;
    const auto entries = static_cast<int>(steps_start + ceil_div(step_bytes, sizeof(T)));
    spacing = (ceil_div(entries, unit) | 1) * unit;
  }
};

/// The GPU kernel of the dense solvers. A team copies a few members to scratch, gives each some
/// lanes to run the algorithm there, and copies the results back. Memory is passed over once.
template <class Algorithm, class Entry, class Step, Blocking Cut, int MinTeams>
class StagedSystems {
  using T = std::remove_const_t<Entry>;
  using StagedStep = std::conditional_t<Scalar<Step>, T, int>;
  static constexpr int banks = MemberLayout<T>::banks;

 public:
  static constexpr int max_threads = 256;
  static constexpr int min_teams = MinTeams;

  static bool suits(const Systems<Entry, Step>& systems) {
    return MemberStage<Entry>::suits(systems.a) && MemberStage<T>::suits(systems.b) &&
           MemberStage<Step>::suits(systems.steps);
  }

  static MemberLayout<T> layout_of(const Systems<Entry, Step>& systems, Crew crew) {
    const Index steps = lesser(systems.a.rows, systems.a.cols);
    const bool has_steps = has_own_pivots<Algorithm> || systems.steps.cols > 0;
    return {systems.a.shape(), systems.b.shape(), has_steps ? steps * Index{sizeof(StagedStep)} : 0,
            crew};
  }

  StagedSystems(const Algorithm& algorithm, const Systems<Entry, Step>& systems, Crew crew)
      : algorithm_(algorithm),
        systems_(systems),
        crew_(crew),
        lane_shift_(std::countr_zero(static_cast<unsigned>(crew.lanes))),
        layout_(layout_of(systems, crew)),
        a_(systems.a, crew.members, layout_.spacing, layout_.a_pitch, threads_),
        b_(systems.b, crew.members, layout_.spacing, layout_.b_pitch, threads_),
        steps_(systems.steps.with(systems.steps.top_rows(lesser(systems.steps.rows, step_count()))),
               crew.members,
               layout_.spacing * (Scalar<Step> ? 1 : int{sizeof(T)} / int{sizeof(int)}), 1,
               threads_) {}

  template <class Exec>
  void launch(const char* label, const Exec& exec) const {
    launch_lean_teams(label, exec,
                      {ceil_div(systems_.count(), crew_.members), threads_,
                       Index{sizeof(T)} * crew_.members * layout_.spacing, systems_.a.overlap},
                      *this);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    T* const scratch = static_cast<T*>(team.scratch);
    auto* const steps = reinterpret_cast<StagedStep*>(scratch + layout_.steps_start);
    const Index p = team.index * crew_.members;
    const int present = count_before(systems_.count(), p, crew_.members);
    T* const sides = scratch + layout_.b_start;
    a_.load(team.rank, threads_, scratch, p, present);
    b_.load(team.rank, threads_, sides, p, present);
    if constexpr (std::is_const_v<Step>) steps_.load(team.rank, threads_, steps, p, present);
    arch::commit_copies();
    arch::await_copies<0>();
    team.barrier();

    const int member = member_of(team.rank >> lane_shift_);
    const Lanes<Team> lanes{team, crew_.lanes, arch::pinned(team.rank & (crew_.lanes - 1))};
    T* const own = arch::pinned(scratch + member * layout_.spacing);
    const auto staged = [](auto* data, const auto& like, int pitch) {
      return MatrixRef<std::remove_pointer_t<decltype(data)>, int>{
          data, static_cast<int>(like.rows), static_cast<int>(like.cols), pitch, 1};
    };
    auto* const own_steps = reinterpret_cast<StagedStep*>(own + layout_.steps_start);
    const auto info = algorithm_.template run<Cut>(
        lanes, staged(own, systems_.a, layout_.a_pitch),
        staged(own + layout_.b_start, systems_.b, layout_.b_pitch),
        staged(own_steps, Shape{step_count(), has_own_pivots<Algorithm> ? 1 : systems_.steps.cols},
               1));
    if (systems_.info.data && lanes.rank == 0 && member < present)
      systems_.info[p + member](0, 0) = info.of[0];
    team.barrier();

    if constexpr (!std::is_const_v<Entry>) a_.store(team.rank, threads_, scratch, p, present);
    b_.store(team.rank, threads_, sides, p, present);
    if constexpr (!std::is_const_v<Step>) steps_.store(team.rank, threads_, steps, p, present);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Index step_count() const {
    return lesser(systems_.a.rows, systems_.a.cols);
  }

  /// Where the spacing is odd, the groups that read together take members `lanes` apart.
  KOKKOS_FORCEINLINE_FUNCTION int member_of(int group) const {
    if (crew_.members < banks || crew_.lanes >= banks) return group;
    const int spread = (group & (banks - 1)) << lane_shift_;
    return (group & -banks) + (spread & (banks - 1)) + spread / banks;
  }

  Algorithm algorithm_;
  Systems<Entry, Step> systems_;
  Crew crew_;
  int threads_ = crew_.lanes * crew_.members;
  int lane_shift_;
  MemberLayout<T> layout_;
  MemberStage<Entry, Algorithm::lower_triangle> a_;
  MemberStage<T> b_;
  MemberStage<Step> steps_;
};

}  // namespace tessera::detail::kernel
