#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <stdexcept>
#include <vector>

#include "support/exact.hpp"
#include "support/fibres.hpp"
#include "tessera/core/error.hpp"
#include "tessera/exec/launch.hpp"

namespace kernel_tests {

/// Stands in for a GPU's execution space, so that the team kernels run where there is none.
struct EmulatedGpu {
  using execution_space = EmulatedGpu;
  using memory_space = Kokkos::HostSpace;

  tessera::detail::arch::Gpu gpu{.warp_threads = 32, .fast_fp64 = true};

  /// So few that small batches reach the kernels that are chosen once a GPU is full.
  static int concurrency() { return 1024; }
};

/// As AMD's are to Tessera.
inline constexpr EmulatedGpu wide_gpu{{.warp_threads = 64, .fast_fp64 = false}};

struct EmulatedTeam {
  Index index;
  int rank;
  void* scratch;

  void barrier() const { Fibres::instance().team_barrier(); }
  void warp_barrier() const { Fibres::instance().warp_barrier(); }
};

/// The twin of arch::Warps. It needs two doubles of scratch for each thread.
struct EmulatedWarps {
  const EmulatedTeam& team;
  int count;
  int own = team.rank / Fibres::warp_size;
  int lane = team.rank % Fibres::warp_size;

  double from(int source, double value) const {
    const Passed* const all = pass({value, 0});
    value = all[source].a;
    team.warp_barrier();
    return value;
  }

  void add_product(double& left, double& right, double a, double b) const {
    const Passed* const all = pass({a, b});
    for (int k = 0; k < 4; ++k) {
      left += all[lane / 4 * 4 + k].a * all[lane % 4 * 8 + k].b;
      right += all[lane / 4 * 4 + k].a * all[lane % 4 * 8 + 4 + k].b;
    }
    team.warp_barrier();
  }

  void barrier() const { team.barrier(); }

  struct Passed {
    double a;
    double b;
  };

  const Passed* pass(Passed values) const {
    Passed* const place = static_cast<Passed*>(team.scratch) + team.rank;
    *place = values;
    team.warp_barrier();
    return place - lane;
  }
};

/// Throws std::runtime_error for a launch that a GPU would refuse, and for a scratch overrun.
inline void emulate(const char* label, tessera::detail::kernel::TeamShape shape, int max_threads,
                    const std::function<void(const EmulatedTeam&)>& kernel) {
  using tessera::detail::concatenate;
  if (shape.teams < 0 || shape.threads < 1 || shape.threads > std::min(max_threads, 1024)) {
    throw std::runtime_error(concatenate(label, " asks for ", shape.teams, " teams of ",
                                         shape.threads, " threads; max_threads is ", max_threads));
  }
  if (shape.scratch_bytes < 0 || shape.scratch_bytes > tessera::detail::kernel::max_scratch_bytes) {
    throw std::runtime_error(concatenate(label, " asks for ", shape.scratch_bytes, " of scratch"));
  }

  // AddressSanitizer sees an overrun by itself, reads too, if nothing follows the scratch.
#if defined(__SANITIZE_ADDRESS__)
  constexpr Index guard = 0;
#else
  constexpr Index guard = 1024;
#endif
  constexpr unsigned char nan_byte = 0xff;
  const std::vector<unsigned char> fresh(shape.scratch_bytes + 2 * guard, nan_byte);
  std::vector<unsigned char> scratch;

  static Random coin(1);
  const bool backwards = coin.below(2) == 1;
  for (Index step = 0; step < shape.teams; ++step) {
    const Index team = backwards ? shape.teams - 1 - step : step;
    scratch = fresh;
    Fibres::instance().run(shape.threads, backwards != (step % 2 == 1),
                           [&](int rank) { kernel({team, rank, scratch.data() + guard}); });
    if (!std::equal(scratch.begin(), scratch.begin() + guard, fresh.begin()) ||
        !std::equal(scratch.end() - guard, scratch.end(), fresh.begin())) {
      throw std::runtime_error(
          concatenate(label, " wrote outside its ", shape.scratch_bytes, " bytes of scratch"));
    }
  }
}

}  // namespace kernel_tests

template <>
inline tessera::detail::arch::Gpu tessera::detail::arch::gpu_of(
    const kernel_tests::EmulatedGpu& exec) {
  return exec.gpu;
}

namespace tessera::detail::kernel {

template <>
inline constexpr bool is_gpu<kernel_tests::EmulatedGpu> = true;

template <>
struct Launcher<kernel_tests::EmulatedGpu> {
  template <class Kernel>
  static void run(const char* label, const kernel_tests::EmulatedGpu&, TeamShape shape,
                  const Kernel& kernel) {
    kernel_tests::emulate(label, shape, Kernel::max_threads, std::cref(kernel));
  }
};

}  // namespace tessera::detail::kernel
