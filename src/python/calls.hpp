#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

/// What the Python module calls. This header has neither Kokkos nor Python in it, so that a GPU's
/// compiler never sees the one and the host's never the other.
namespace tessera::python {

using Index = std::int64_t;

enum class Dtype { float32, float64, complex64, complex128, int32 };

inline constexpr int host = -1;

/// Contiguous memory.
struct Array {
  void* data;
  Dtype dtype;
  int device;
  Index size;
};

/// Row-major matrices, one after another. A single one serves a whole batch.
struct Operand {
  Array array;
  Index rows;
  Index cols;
};

/// The caller's cudaStream_t.
using Stream = std::uintptr_t;

struct Call {
  Stream stream;
  Index count;
  std::vector<Operand> operands;
  std::vector<double> settings;
};

/// A member's place in the batch, and its info.
using Failure = std::optional<std::pair<Index, int>>;

/// Queues a batched routine.
void run(const std::string& routine, const Call& call);

/// The same with an info of its own after the operands. It waits, and returns the first failure.
Failure run_and_check(const std::string& routine, Call call);

/// Waits for all that this module has queued.
void wait();

/// The most rows and right-hand sides of the routines that work out of place.
extern const Index largest_out_of_place;

/// A checked copy of a BSR matrix with row-major blocks.
struct Matrix {
  virtual ~Matrix() = default;
  virtual void multiply(Stream stream, const Operand& x, const Operand& y) const = 0;
};

std::shared_ptr<Matrix> make_matrix(Stream stream, Index block_rows, Index block_cols,
                                    Index block_size, const Array& row_offsets,
                                    const Array& columns, const Array& values);

struct Settings {
  std::optional<double> tolerance;
  double absolute_tolerance;
  int max_iterations;
  std::optional<Operand> null_space;
  std::function<void(int, double)> on_step;
};

struct Solved {
  bool converged;
  int iterations;
  double residual;
  std::string report;
};

/// A Solver, which solves, or a preconditioner, which applies.
struct Plan {
  virtual ~Plan() = default;
  virtual void refactor(Stream stream, const Matrix& a) = 0;
  virtual void apply(Stream stream, const Operand& r, const Operand& z) = 0;
  virtual Solved solve(Stream stream, const Operand& b, const Operand& x,
                       const Settings& settings) = 0;
};

enum class PlanKind { solver, multigrid, ilu };

struct PlanSettings {
  std::optional<Operand> modes;
  int fill;
  bool coloured;
  bool single_precision;
};

std::unique_ptr<Plan> make_plan(PlanKind kind, Stream stream, const Matrix& a,
                                const PlanSettings& settings);

/// A singular block of a sparse matrix.
struct Singular : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Waits for the call in progress, and ends Kokkos if this module started it.
void finalize();

}  // namespace tessera::python
