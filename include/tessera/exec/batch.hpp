#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>

#include "tessera/core/error.hpp"
#include "tessera/exec/batch_lanes.hpp"
#include "tessera/exec/launch.hpp"
#include "tessera/exec/workers.hpp"

/// The batch driver: it gives each member of a batch a thread, a team, or a CPU's vector lane.
namespace tessera::detail::kernel {

template <class Job, bool InTeams>
struct MemberWork {
  static constexpr int max_threads = InTeams ? 256 : 128;
  static constexpr int min_teams = [] {
    if constexpr (requires { Job::min_teams; }) return Job::min_teams;
    return 1;
  }();

  Job job;
  int threads = max_threads;

  void operator()(Index begin, Index end) const {
    for (Index p = begin; p < end; ++p) job.member(OneThread{}, p);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if constexpr (InTeams) {
      job.member(TeamThreads<Team>(team, threads), team.index);
    } else if (const Index p = team.index * max_threads + team.rank; p < job.count()) {
      job.member(OneThread{}, p);
    }
  }
};

/// Calls job.member(workers, p) for each p below job.count(). On a GPU the workers are a team if
/// the job has a `team_width()` above 1: the threads that it can keep busy. It is also a Native.
struct EachMember {
  template <class Exec, class Job, class... Ignored>
  static void run(const Exec& exec, const Job& job, const Ignored&... /*options*/) {
    char label[64];
    std::snprintf(label, sizeof(label), "tessera::%s", job.routine);
    const MemberWork<Job, false> alone{job};
    if constexpr (!is_gpu<Exec>) {
      launch_ranges(label, exec, job.count(), 1, alone);
    } else {
      if constexpr (requires { job.team_width(); }) {
        using InTeams = MemberWork<Job, true>;
        const int warp = arch::gpu_of(exec).warp_threads;
        const auto threads =
            static_cast<int>(lesser(ceil_div(job.team_width(), warp) * warp, InTeams::max_threads));
        if (job.team_width() > 1)
          return launch_teams(label, exec, {job.count(), threads, Index{16} * threads},
                              InTeams{job, threads});
      }
      launch_teams(label, exec, {ceil_div(job.count(), alone.threads), alone.threads}, alone);
    }
  }
};

/// Not initialized, so that the thread that uses it touches it first.
inline std::shared_ptr<char> host_workspace(const char* routine, Index bytes) {
  constexpr Index line = arch::cache_line_bytes;
  std::shared_ptr<char> memory(
      static_cast<char*>(std::aligned_alloc(line, ceil_div(bytes, line) * line)), std::free);
  if (!memory) fail<OutOfMemory>(routine, "no memory for ", bytes, " bytes of workspace");
  return memory;
}

/// A thread may have this much however small the operands are.
inline constexpr Index small_workspace_bytes = Index{8} << 20;

/// The Packs that a thread takes at once from an interleaved batch, where each run of them may lie
/// on a page of its own. Longer runs gain nothing.
template <class P>
inline constexpr Index run_packs = 8 * arch::cache_line_bytes / sizeof(P);

/// A workspace may hold several Packs of members, its "ways". They lie an odd number of cache lines
/// apart, so that they do not compete for one set.
template <class P>
Index way_spacing(Index packs) {
  constexpr Index line = arch::cache_line_bytes / sizeof(P);
  return (ceil_div(packs, line) | 1) * line;
}

/// Up to `wanted` ways for `count` members, as long as they and `shared` Packs make a small
/// workspace.
template <class P>
Index ways_that_fit(Index wanted, Index count, Index spacing, Index shared = 0) {
  const Index fit = (small_workspace_bytes / Index{sizeof(P)} - shared) / spacing;
  return greater(lesser(lesser(wanted, fit), ceil_div(count, P::size)), 1);
}

/// Gives each member a lane of a Pack<T> in a CPU thread's workspace, which BatchLanes fills. The
/// memory is taken before the launch, inside which nothing may throw.
template <class T, class Exec>
class EachLane {
 public:
  /// For up to `count` members and `bytes` a thread. False if that is out of proportion to the
  /// operands, so that the job should run in place.
  bool reserve(const char* routine, const Exec& exec, Index count, Index bytes,
               Index operand_bytes) {
    constexpr Index most = Index{256} << 20;
    const Index threads = ceil_div(count, share_of(exec, count, Pack<T>::size));
    if (bytes > lesser(greater(small_workspace_bytes, 2 * operand_bytes / threads), most))
      return false;
    bytes_ = ceil_div(bytes, arch::cache_line_bytes) * arch::cache_line_bytes;
    memory_ = host_workspace(routine, threads * bytes_);
    return true;
  }

  /// Calls kernel(begin, end, workspace), with whole Packs of members but for the last.
  template <class Kernel>
  void run(const char* label, const Exec& exec, Index count, const Kernel& kernel) const {
    const Index share = share_of(exec, count, Pack<T>::size);
    launch_ranges(label, exec, count, Pack<T>::size,
                  [kernel, share, *this](Index begin, Index end) {
                    kernel(begin, end, memory_.get() + begin / share * bytes_);
                  });
  }

 private:
  Index bytes_ = 0;
  std::shared_ptr<char> memory_;  ///< Shared with the kernel, which may outlive the call.
};

}  // namespace tessera::detail::kernel
