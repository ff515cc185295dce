#pragma once

#include <Kokkos_Core.hpp>

#include "tessera/arch/gpu.hpp"
#include "tessera/arch/team.hpp"
#include "tessera/core/enums.hpp"
#include "tessera/core/error.hpp"
#include "tessera/core/index.hpp"
#include "tessera/exec/cuda.hpp"

namespace tessera::detail::kernel {

/// Whether Exec runs many small threads in teams, or a few with vector registers.
template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// All that a team kernel knows of its team.
template <class Member>
struct Team : arch::WarpShuffles {
  const Member& member;
  Index index;
  int rank;
  void* scratch;

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { arch::barrier_of(member); }
  /// Waits at least for the 32 ranks around this one. The whole team must call it, unless it is
  /// raw.
  KOKKOS_FORCEINLINE_FUNCTION void warp_barrier() const { arch::warp_barrier_of(member); }
};

struct TeamShape {
  Index teams;
  int threads;
  Index scratch_bytes = 0;
  Concurrent concurrent = Concurrent::none;  ///< Only raw teams use it.
};

/// The most scratch that a GPU team gets from Kokkos, less what Kokkos keeps for itself.
inline constexpr Index max_scratch_bytes = Index{44} * 1024;

template <class Exec, class Kernel>
struct TeamFunctor {
  using Bounds = typename arch::BoundsFor<Kernel::max_threads, Kernel::min_teams>::type;
  // Without the hint Kokkos passes functors through constant memory, which serializes launches.
  using Policy =
      Kokkos::TeamPolicy<Exec, Bounds, Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  using Member = typename Policy::member_type;
  static constexpr int alignment = 16;

  Kernel kernel;
  Index first_team;
  Index scratch_bytes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Member& member) const {
    kernel(Team<Member>{{},
                        member,
                        first_team + member.league_rank(),
                        arch::rank_of(member),
                        arch::scratch_of<alignment>(member, scratch_bytes)});
  }
};

/// Tests specialize this to run the GPU kernels on a CPU.
template <class Exec>
struct Launcher {
  template <class Kernel>
  static void run(const char* label, const Exec& exec, TeamShape shape, const Kernel& kernel) {
    using Functor = TeamFunctor<Exec, Kernel>;
#if defined(KOKKOS_ENABLE_CUDA)
    // Kokkos calls cudaMalloc for no bytes at each launch of teams.
    [[maybe_unused]] const std::conditional_t<is_gpu<Exec>, RelaxedCapture, int> relaxed{};
#endif
    constexpr Index max_league = Index{1} << 30;
    for (Index first = 0; first < shape.teams; first += max_league) {
      const auto league = static_cast<int>(min(shape.teams - first, max_league));
      typename Functor::Policy policy(exec, league, shape.threads);
      policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes + Functor::alignment));
      Kokkos::parallel_for(label, policy, Functor{kernel, first, shape.scratch_bytes});
    }
  }

  template <class Kernel>
  static void run_raw(const char* label, const Exec& exec, TeamShape shape, const Kernel& kernel) {
    run(label, exec, shape, kernel);
  }
};

/// Calls kernel(team) on every thread of every team.
template <class Exec, class Kernel>
void launch_teams(const char* label, const Exec& exec, TeamShape shape, const Kernel& kernel) {
  Launcher<Exec>::run(label, exec, shape, kernel);
}

#if defined(KOKKOS_ENABLE_CUDA)
template <class Kernel,
          int MinTeams = arch::BoundsFor<Kernel::max_threads, Kernel::min_teams>::min_teams>
__global__ __launch_bounds__(Kernel::max_threads, MinTeams) void raw_teams(const Kernel kernel,
                                                                           Index first_team,
                                                                           Concurrent concurrent) {
  const int no_member = 0;
  if (concurrent != Concurrent::none) arch::let_next_kernel_start();
  kernel(Team<int>{{},
                   no_member,
                   first_team + blockIdx.x,
                   arch::pinned(static_cast<int>(threadIdx.x)),
                   arch::pinned(static_cast<char*>(arch::scratch_of<16>(no_member, 0)))});
  // So the last of them ends last, which is all that later work waits for.
  if (concurrent == Concurrent::later && blockIdx.x + 1 == gridDim.x) arch::await_earlier_kernel();
}

/// Only code that was compiled for Hopper or later waits for the kernel that it overlaps, whatever
/// GPU it runs on.
template <class Kernel>
bool may_run_concurrently(const char* routine) {
  static const bool waits = [routine] {
    cudaFuncAttributes compiled{};
    require_cuda(routine, cudaFuncGetAttributes(&compiled, raw_teams<Kernel>));
    return compiled.ptxVersion >= 90;
  }();
  return waits;
}

/// Teams of whole warps, with up to Gpu::opt_in_scratch_bytes. Kokkos would give them a fifth of
/// that, so this launches them itself, on exec's stream and in sight of Kokkos' tools. It also
/// costs the host less.
template <class Kernel>
void launch_raw_teams(const char* label, const Kokkos::Cuda& exec, TeamShape shape,
                      const Kernel& kernel) {
  const char* const routine = label + std::string_view("tessera::").size();
  const auto check = [routine](cudaError_t status) { require_cuda(routine, status); };
  const arch::Gpu gpu = arch::gpu_of(exec);
  check(cudaSetDevice(exec.cuda_device()));
  // Always to the most, since other host threads may be launching the same kernel.
  if (shape.scratch_bytes > max_scratch_bytes)
    check(cudaFuncSetAttribute(raw_teams<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               gpu.opt_in_scratch_bytes));
  constexpr Index max_grid = Index{1} << 30;
  for (Index first = 0; first < shape.teams; first += max_grid) {
    std::uint64_t id = 0;
    const bool is_profiled = Kokkos::Tools::profileLibraryLoaded();
    if (is_profiled)
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id);
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{
        static_cast<unsigned>(min(shape.teams - first, max_grid)),
        static_cast<unsigned>(shape.threads),
        static_cast<std::size_t>(shape.scratch_bytes),
        exec.cuda_stream(),
        &early,
        shape.concurrent == Concurrent::later && may_run_concurrently<Kernel>(routine)};
    const cudaError_t status =
        cudaLaunchKernelEx(&config, raw_teams<Kernel>, kernel, first, shape.concurrent);
    if (is_profiled) Kokkos::Tools::endParallelFor(id);
    check(status);
  }
}
#endif

template <class Exec, class Kernel>
void launch_raw_teams(const char* label, const Exec& exec, TeamShape shape, const Kernel& kernel) {
  Launcher<Exec>::run_raw(label, exec, shape, kernel);
}

template <class Kernel>
struct RangeFunctor {
  Kernel kernel;
  Index count;
  Index share;

  void operator()(Index part) const { kernel(part * share, min((part + 1) * share, count)); }
};

/// The items that each CPU thread takes.
template <class Exec>
Index share_of(const Exec& exec, Index count, Index grain) {
  return ceil_div(ceil_div(count, grain), exec.concurrency()) * grain;
}

/// Calls kernel(begin, end) once per CPU thread. Every `begin` is a multiple of `grain`.
template <class Exec, class Kernel>
void launch_ranges(const char* label, const Exec& exec, Index count, Index grain,
                   const Kernel& kernel) {
  if (count == 0) return;
  const Index share = share_of(exec, count, grain);
  Kokkos::parallel_for(
      label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>(exec, 0, ceil_div(count, share)),
      RangeFunctor<Kernel>{kernel, count, share});
}

}  // namespace tessera::detail::kernel
