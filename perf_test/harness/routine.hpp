#pragma once

#include <algorithm>

#include "harness/job.hpp"
#include "harness/names.hpp"

/// A solver's descriptor, and the sweep that all of them share.
namespace tessera::bench {

struct SolverCase {
  ScalarType type = ScalarType::real_double;
  Layout layout = Layout::right;
  bool upper = false;
  Index n = 0;
  Index kd = 0;    ///< Diagonals on each side, or the size of a block.
  Index nrhs = 0;  ///< Zero for a factorization.
  Index batch = 0;

  /// As LAPACK and cuBLAS want it.
  SolverCase in_column_major() const {
    SolverCase result = *this;
    result.layout = Layout::batch_last;
    return result;
  }

  /// The sum of term(entries below the diagonal) over the columns.
  template <class Term>
  double over_columns(const Term& term) const {
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += term(static_cast<double>(std::min(kd, n - 1 - j)));
    return sum;
  }
};

enum class Structure { dense, band, tridiagonal, blocks };

struct Routine {
  std::string name;
  Structure structure;
  bool factors;  ///< It writes its matrix.
  bool solves;
  /// Of one matrix with its pivots.
  std::function<double(const SolverCase&)> matrix_bytes;
  /// For one system. A division, a square root or a scaling counts as half.
  std::function<double(const SolverCase&)> multiply_adds;
  /// Tessera first, each with operands and a check; then the peers, if they are wanted.
  std::function<Contenders(const SolverCase&, bool with_peers)> contenders;
  bool shares_matrix = false;
  bool has_triangle = structure != Structure::dense;
  bool has_one_side = false;  ///< Whatever the sweep asks for.
  bool is_in_kernel = false;  ///< Only tessera_bench_all has its calls.
  std::string command = structure == Structure::dense ? "dense" : "band";

  bool has_width() const { return structure == Structure::band || structure == Structure::blocks; }
};

Names<Routine>& routines();

/// A static one of these in a routine's file makes it known.
struct Register {
  Register(std::initializer_list<Routine> described) {
    for (const Routine& routine : described) routines().emplace(routine.name, routine);
  }
};

struct SolverSweep {
  std::string command;
  Words routines;
  Words kds{};
  Words ns{};  ///< Empty asks for 32 * kd, and at least 128.
  Words scalars{"double"};
  Words layouts{};  ///< Empty asks for left on a GPU and right on a CPU.
  Words uplos{"lower"};
  Words nrhs{"1"};
  int batch = 0;
};

Jobs jobs_of(const SolverSweep& sweep, const Settings& settings);

}  // namespace tessera::bench
