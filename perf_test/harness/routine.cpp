#include "harness/routine.hpp"

#include <bit>

#include "device/library.hpp"
#include "device/runtime.hpp"
#include "harness/limits.hpp"
#include "harness/sizes.hpp"
#include "in_kernel/calls.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench {
namespace {

double solution_bytes(const Routine& routine, const SolverCase& shape) {
  return (routine.structure == Structure::blocks ? shape.kd : 1.0) * shape.n * shape.nrhs *
         size_of(shape.type);
}

/// Of each system, with nothing for a matrix that all share.
double own_matrix_bytes(const Routine& routine, const SolverCase& shape) {
  return routine.shares_matrix ? 0 : routine.matrix_bytes(shape);
}

Case describe(const Routine& routine, const SolverCase& shape, const Words& choice) {
  Case about{routine.name,
             {{"scalar", choice[1]}, {"layout", choice[2]}},
             {{"n", shape.n}, {"batch", shape.batch}},
             shape.type,
             flops_per_multiply_add(shape.type) * routine.multiply_adds(shape) * shape.batch,
             ((routine.factors ? 2 : 1) * own_matrix_bytes(routine, shape) +
              2 * solution_bytes(routine, shape)) *
                 shape.batch};
  if (routine.has_triangle) about.choices.push_back({"uplo", choice[3]});
  if (routine.structure != Structure::dense)
    about.sizes.insert(about.sizes.begin(),
                       {routine.structure == Structure::blocks ? "block_size" : "kd", shape.kd});
  if (shape.nrhs > 0) about.choices.push_back({"nrhs", std::to_string(shape.nrhs)});
  return about;
}

Job solver_job(const Routine& routine, SolverCase shape, const Words& choice,
               const Settings& settings) {
  library::require_scalar(shape.type);
  if (routine.is_in_kernel) in_kernel::native_calls();  // Throws before any work, if it must.
  if (shape.batch == 0) {
    // Sized by the matrices alone, so that a factorization and its solve get the same batch.
    const double each =
        routine.shares_matrix ? solution_bytes(routine, shape) : routine.matrix_bytes(shape);
    const Index count = count_to_fill(working_set_bytes(settings.bytes, 512 * mebibyte), each);
    shape.batch = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  }
  const double check_bytes = 5.0 * shape.n * size_of(in_double(shape.type));
  return {detail::concatenate(routine.name, " with n = ", shape.n, ", kd = ", shape.kd,
                              " and a batch of ", shape.batch),
          routine.matrix_bytes(shape) +
              (own_matrix_bytes(routine, shape) + solution_bytes(routine, shape) + check_bytes) *
                  shape.batch,
          [=, with_peers = settings.with_peers] {
            return Lineup{describe(routine, shape, choice), routine.contenders(shape, with_peers)};
          }};
}

}  // namespace

Names<Routine>& routines() {
  static Names<Routine> known;
  return known;
}

Jobs jobs_of(const SolverSweep& sweep, const Settings& settings) {
  const auto kds = parse_sizes("--kd", sweep.kds, 0);
  const auto ns = parse_sizes("--n", sweep.ns);
  const auto nrhs_counts = parse_sizes("--nrhs", sweep.nrhs);
  const Words layouts =
      sweep.layouts.empty() ? Words{device::is_gpu() ? "left" : "right"} : sweep.layouts;
  Jobs jobs;
  for (const Words& choice : combinations({sweep.routines, sweep.scalars, layouts, sweep.uplos})) {
    const Routine& routine = routines().at(choice[0]);
    for (const Index nrhs : !routine.solves        ? Extents{0}
                            : routine.has_one_side ? Extents{1}
                                                   : nrhs_counts) {
      for (const Index kd : routine.has_width() ? kds : Extents{1}) {
        for (const Index n : ns.empty() ? Extents{std::max<Index>(128, 32 * kd)} : ns) {
          const SolverCase shape{scalar_names.at(choice[1]),
                                 layout_names.at(choice[2]),
                                 choice[3] == "upper",
                                 n,
                                 routine.structure == Structure::dense ? n - 1 : kd,
                                 nrhs,
                                 sweep.batch};
          jobs.push_back(solver_job(routine, shape, choice, settings));
        }
      }
    }
  }
  return jobs;
}

}  // namespace tessera::bench
