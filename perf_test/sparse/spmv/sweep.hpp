#pragma once

#include <functional>
#include <memory>

#include "harness/job.hpp"
#include "harness/names.hpp"
#include "sparse/spmv/problem.hpp"

namespace tessera::bench {

/// The scalar choice for a float matrix with double vectors.
inline constexpr const char* mixed_scalars = "mixed";

/// A matrix that may not have been built yet.
struct MatrixSource {
  std::string name;
  Index block_size = 1;
  double blocks = 0;      ///< An estimate, for the memory check.
  double block_rows = 0;  ///< The same.
  std::function<std::shared_ptr<const HostMatrix>()> make;
};

MatrixSource stencil_source(Index nx, Index ny, Index nz, bool with_corners, Index block_size);
MatrixSource generated_source(const std::string& pattern, Index block_size, ScalarType type,
                              double bytes);
MatrixSource file_source(const std::string& path, const MatrixFile& file, Index block_size,
                         ScalarType type);

/// One case, in the words of the flags.
struct SpmvCase {
  std::string scalar = "double";
  std::string op = "N";
  std::string block_order = "row";
  std::string layout = "left";
  Index vectors = 1;
  double alpha = 1;
  double beta = 0;
};

using SpmvContenders = std::function<Contenders(const SpmvProblem&, const Check&)>;
Job spmv_job(const MatrixSource& source, const SpmvCase& shape, const SpmvContenders& contenders);

struct SpmvSweep {
  Words matrices;  ///< Files. They take the place of `patterns`.
  Words patterns{"stencil27"};
  Words block_sizes;  ///< Empty asks for 3, 5 and 8, or for the size detected in a file.
  Words scalars;      ///< Empty asks for double, or complex_double for a complex file.
  Words ops{"N"};
  Words vectors{"1"};
  Words layouts{"left"};
  Words block_orders{"row"};
  Words calls{"plan"};
  Words backends{"automatic"};
  double alpha = 1;
  double beta = 0;
};

Jobs jobs_of(const SpmvSweep& sweep, const Settings& settings);

}  // namespace tessera::bench
