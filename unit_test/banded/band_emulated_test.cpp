// The GPU kernels of the batched band routines, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/band_check.hpp"
#include "support/emulator.hpp"
#include "tessera/banded/cholesky/gpu.hpp"

namespace kernel_tests {
namespace {

template <class T, bool Wide = false>
void emulated_band(const BandCall& call, const BandOptions& options) {
  using namespace tessera::detail;
  const auto run = [&](const auto& problem) {
    kernel::GpuBand::run(Wide ? wide_gpu : EmulatedGpu{}, problem, options);
  };
  const auto ab = batch_ref(call.AB.batch<T>());
  const Bands<const T> factor{
      call.shared ? operand_ref(call.AB.matrix<T>(1), call.count) : ab.all_const(), call.uplo};
  const auto b =
      call.nrhs == one_unindexed ? batch_ref(call.B.matrix<T>()) : batch_ref(call.B.batch<T>());
  const PbtrfProblem<T> factoring{{ab, call.uplo}, batch_ref(call.info.vector<int>())};
  if (call.routine == Routine::pbtrf) return run(factoring);
  if (call.routine == Routine::pbsv) return run(PbsvProblem<T>{factoring, b});
  if (call.routine == Routine::pbtrs) return run(PbtrsProblem<T>(factor, b));
  run(TbsvProblem<T>(call.op, call.diag(), factor, b));
}

const BandSubject emulated_bands[] = {
    {kind_of<double>(), emulated_band<double>},
    TESSERA_MORE_EMULATED({kind_of<ComplexFloat>(), emulated_band<ComplexFloat, true>},
                          {kind_of<float>(), emulated_band<float>},
                          {kind_of<ComplexDouble>(), emulated_band<ComplexDouble>})};

TESSERA_RUN_SUITE(Emulated, Band, emulated_bands);
TESSERA_RUN_SUITE(Emulated, BandSizes, emulated_bands);

template <class T, int Warps>
void factor_in_warps(const BandCall& call, const BandOptions& /*options*/) {
  using namespace tessera::detail;
  const Bands<T> ab{batch_ref(call.AB.batch<T>()), call.uplo};
  const auto info = call.info.vector<int>();
  constexpr int threads = Warps * warp_lanes;
  emulate("team::pbtrf", {call.count, threads}, threads, [&](const EmulatedTeam& team) {
    const int status =
        kernel::factor_band_in_warps(EmulatedWarps{team, Warps}, ab.lower(team.index));
    if (team.rank == threads - 1) info(team.index) = status;
  });
}

TEST(EmulatedWarps, FactorABand) {
  const BandSubject subjects[] = {{kind_of<double>(), factor_in_warps<double, 1>, false},
                                  {kind_of<float>(), factor_in_warps<float, 3>, false}};
  constexpr Condition conditions[] = {Condition::well, Condition::ill, Condition::near_underflow,
                                      Condition::near_overflow};
  Random random(1);
  for (const BandSubject& subject : subjects) {
    for (const Index kd : {0, 1, 3, 4, 8, 9, 33}) {
      for (const Index n : {1, 8, 13, 50}) {
        const BandCase what{.routine = Routine::pbtrf,
                            .count = 8,
                            .n = n,
                            .kd = kd,
                            .uplo = both_triangles[random.below(2)],
                            .condition = conditions[random.below(4)],
                            .with_failures = true};
        EXPECT_TRUE(verify(subject, what)) << what;
      }
    }
  }
}

}  // namespace
}  // namespace kernel_tests

#endif
