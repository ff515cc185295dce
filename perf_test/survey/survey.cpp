#include "survey/survey.hpp"

#include <cmath>
#include <random>

#include "dense/gemm/sweep.hpp"
#include "harness/limits.hpp"
#include "harness/routine.hpp"
#include "sparse/spmv/sweep.hpp"

namespace tessera::bench {
namespace {

/// The standard fixes its engines' numbers but not its distributions', so this uses none.
class Dice {
 public:
  Dice(int seed, const std::string& routine) {
    const std::string text = std::to_string(seed) + routine;
    std::seed_seq sequence(text.begin(), text.end());
    engine_.seed(sequence);
  }

  bool one_in(unsigned chances) { return engine_() % chances == 0; }
  Words one_of(const Words& words) { return {words[engine_() % words.size()]}; }

  /// From `least` to `most`, with every doubling as likely as the next.
  Index size(Index least, Index most) {
    const double fraction = 0x1p-32 * static_cast<double>(engine_());
    return static_cast<Index>(least * std::pow((most + 1.0) / least, fraction));
  }

 private:
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the constructor seeds it.
  std::mt19937 engine_;
};

const Words batch_layouts{"left", "right", "batch_last"};

GemmSweep draw_gemm(Dice& dice, const Words& scalars) {
  constexpr Index largest = 128;
  std::string size = std::to_string(dice.size(2, largest));
  if (dice.one_in(2)) {
    for (int more = 0; more < 2; ++more) size += 'x' + std::to_string(dice.size(1, largest));
  }
  return {.sizes = {size},
          .scalars = dice.one_of(scalars),
          .layouts = dice.one_of(batch_layouts),
          .ops = dice.one_of({"NN", "NN", "NT", "TN", "TT"}),
          .operands = dice.one_of({"plain", "plain", "shared_a", "shared_b"}),
          .beta = dice.one_in(2) ? 0.0 : 1.0};
}

SpmvSweep draw_spmv(Dice& dice, const Words& scalars) {
  return {.matrices = {},
          .patterns = dice.one_of({"stencil27", "stencil7", "mesh", "uneven"}),
          .block_sizes = {std::to_string(dice.size(1, 64))},
          .scalars = dice.one_of(scalars),
          .ops = dice.one_of({"N", "N", "N", "T"}),
          .vectors = {std::to_string(dice.one_in(2) ? 1 : dice.size(2, 32))},
          .layouts = dice.one_of({"left", "right"}),
          .block_orders = dice.one_of({"row", "column"})};
}

SolverSweep draw_solver(Dice& dice, const Words& scalars, const Routine& routine, double bytes) {
  SolverSweep sweep{.command = routine.command,
                    .routines = {routine.name},
                    .scalars = dice.one_of(scalars),
                    .layouts = dice.one_of(batch_layouts),
                    .uplos = dice.one_of({"lower", "upper"})};
  SolverCase shape{.type = scalar_names.at(sweep.scalars[0])};
  shape.kd = routine.has_width() ? dice.size(1, 64) : 1;
  shape.n = routine.structure == Structure::dense || routine.structure == Structure::blocks
                ? dice.size(2, 64)
                : dice.size(4 * shape.kd + 8, 1024);
  shape.nrhs = routine.solves && dice.one_in(3) ? dice.size(2, 16) : 1;
  sweep.kds = {std::to_string(shape.kd)};
  sweep.ns = {std::to_string(shape.n)};
  sweep.nrhs = {std::to_string(shape.nrhs)};
  // A sweep would round the batch to a power of two, which users' batches are not.
  const double each = (routine.shares_matrix ? 0 : routine.matrix_bytes(shape)) +
                      (routine.solves ? 1.0 * shape.n * shape.nrhs * size_of(shape.type) : 0);
  sweep.batch = static_cast<int>(count_to_fill(bytes, each));
  return sweep;
}

}  // namespace

Words surveyed_routines() {
  Words names{"gemm", "spmv"};
  for (const auto& [name, routine] : routines()) {
    if (!routine.is_in_kernel) names.push_back(name);
  }
  return names;
}

Jobs jobs_of(const Survey& survey, Settings settings) {
  const double bytes = working_set_bytes(settings.bytes, 512 * mebibyte);
  settings.bytes = static_cast<std::size_t>(bytes);
  Jobs jobs;
  for (const std::string& name : survey.routines.empty() ? surveyed_routines() : survey.routines) {
    Dice dice(survey.seed, name);
    for (int drawn = 0; drawn < survey.cases; ++drawn) {
      const Jobs one =
          name == "gemm" ? jobs_of(draw_gemm(dice, survey.scalars), settings)
          : name == "spmv"
              ? jobs_of(draw_spmv(dice, survey.scalars), settings)
              : jobs_of(draw_solver(dice, survey.scalars, routines().at(name), bytes), settings);
      jobs.insert(jobs.end(), one.begin(), one.end());
    }
  }
  return jobs;
}

}  // namespace tessera::bench
