#include "sparse/spmv/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <stdexcept>

#include "device/library.hpp"
#include "device/runtime.hpp"
#include "harness/limits.hpp"
#include "harness/sizes.hpp"
#include "peers/peers.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench {
namespace {

ScalarType matrix_type(const std::string& scalar) {
  return scalar_names.at(scalar == mixed_scalars ? "float" : scalar);
}

ScalarType vector_type(const std::string& scalar) {
  return scalar_names.at(scalar == mixed_scalars ? "double" : scalar);
}

double bytes_per_block(Index block_size, ScalarType type) {
  return 1.0 * block_size * block_size * size_of(type) + sizeof(int);
}

std::shared_ptr<const HostMatrix> with_random_values(Pattern pattern, Index block_size) {
  return std::make_shared<HostMatrix>(HostMatrix{std::move(pattern), block_size, {}});
}

std::vector<MatrixSource> sources_of(const SpmvSweep& sweep, const std::string& matrix,
                                     const MatrixFile& file, ScalarType type,
                                     const Settings& settings) {
  const bool is_file = !sweep.matrices.empty();
  std::vector<Index> sizes = parse_sizes("--block-sizes", sweep.block_sizes);
  if (sizes.empty()) sizes = is_file ? Extents{library::detected_block_size} : Extents{3, 5, 8};
  const double bytes = working_set_bytes(settings.bytes, 2 * gibibyte);
  std::vector<MatrixSource> sources(sizes.size());
  std::ranges::transform(sizes, sources.begin(), [&](Index size) {
    return is_file ? file_source(matrix, file, size, type)
                   : generated_source(matrix, size, type, bytes);
  });
  return sources;
}

SpmvProblem upload_problem(const HostMatrix& matrix, const SpmvCase& shape) {
  const Mode op = mode_names.at(shape.op);
  const SparseMatrix a = to_device(matrix, matrix_type(shape.scalar),
                                   shape.block_order == "row" ? Layout::right : Layout::batch_last);
  const auto vectors = [&](Index length) {
    return device::allocate(vector_type(shape.scalar), 1, length, shape.vectors,
                            layout_names.at(shape.layout));
  };
  return {op,
          shape.alpha,
          shape.beta,
          a,
          vectors(op.transposes ? a.rows() : a.cols()),
          vectors(op.transposes ? a.cols() : a.rows())};
}

Case describe(const std::string& matrix, const SpmvCase& shape, const SpmvProblem& problem) {
  const SparseMatrix& a = problem.a;
  const ScalarType type = problem.y.type;
  const double vector_rows = problem.x.rows + (shape.beta == 0 ? 1.0 : 2.0) * problem.y.rows;
  return {"spmv",
          {{"matrix", matrix},
           {"scalar", shape.scalar},
           {"op", shape.op},
           {"vectors", std::to_string(shape.vectors)},
           {"layout", shape.layout},
           {"block_order", shape.block_order}},
          {{"block_size", a.block_size()}, {"rows", a.rows()}, {"blocks", a.blocks()}},
          type,
          flops_per_multiply_add(type) * a.values.stored_scalars() * shape.vectors,
          a.blocks() * bytes_per_block(a.block_size(), a.values.type) +
              (a.block_rows + 1.0) * sizeof(int) + vector_rows * shape.vectors * size_of(type),
          true};
}

Contenders spmv_contenders(const SpmvProblem& problem, const Check& check, const SpmvSweep& sweep,
                           bool with_peers) {
  Contenders contenders;
  for (const std::string& backend : sweep.backends) {
    for (const std::string& call : sweep.calls) {
      const SpmvOptions options{.backend = backend_names.at(backend)};

      contenders.push_back(
          {own_library, backend == "automatic" ? call : detail::concatenate(backend, '/', call),
           [=] {
             return (call == "compat" ? library::compat_spmv(problem)
                                      : library::spmv(problem, options, call == "plan"))
                 .with(check);
           }});
    }
  }
  if (with_peers) append(contenders, peers::spmv(problem, check));
  return contenders;
}

}  // namespace

MatrixSource stencil_source(Index nx, Index ny, Index nz, bool with_corners, Index block_size) {
  const double points = 1.0 * nx * ny * nz;
  const double blocks =
      with_corners ? (3.0 * nx - 2) * (3.0 * ny - 2) * (3.0 * nz - 2) : 7 * points;
  return {with_corners ? "stencil27" : "stencil7", block_size, blocks, points, [=] {
            return with_random_values(stencil_pattern(nx, ny, nz, with_corners), block_size);
          }};
}

MatrixSource generated_source(const std::string& pattern, Index block_size, ScalarType type,
                              double bytes) {
  const Index row_length = pattern == "stencil7" ? 7
                           : pattern == "mesh"   ? mesh_row_length
                                                 : typical_row_length;
  const Index rows = count_to_fill(bytes, row_length * bytes_per_block(block_size, type));
  if (pattern == "uneven") {
    return {pattern, block_size, 1.0 * rows * row_length, 1.0 * rows,
            [=] { return with_random_values(uneven_pattern(rows), block_size); }};
  }
  // Points on the surface have fewer neighbours, which one more layer makes up for.
  const Index side = std::lround(std::cbrt(rows)) + 1;
  if (pattern == "mesh") {
    const double points = std::pow(side, 3);
    return {pattern, block_size, points * row_length, points,
            [=] { return with_random_values(mesh_pattern(side), block_size); }};
  }
  return stencil_source(side, side, side, pattern == "stencil27", block_size);
}

MatrixSource file_source(const std::string& path, const MatrixFile& file, Index block_size,
                         ScalarType type) {
  if (file.is_complex && !is_complex(type))
    throw std::invalid_argument(path + " is complex but --scalars names a real type");
  auto matrix = std::make_shared<const HostMatrix>(file.in_blocks(block_size));
  if (matrix->pattern.columns.empty())
    throw std::invalid_argument(path + " has no entries to time");
  return {std::filesystem::path(path).filename(), matrix->block_size,
          static_cast<double>(matrix->pattern.columns.size()),
          static_cast<double>(std::max(matrix->pattern.block_rows(), matrix->pattern.block_cols)),
          [matrix] { return matrix; }};
}

Job spmv_job(const MatrixSource& source, const SpmvCase& shape, const SpmvContenders& contenders) {
  library::require_scalar(matrix_type(shape.scalar));
  const std::string description =
      detail::concatenate("spmv of ", source.name, " with block size ", source.block_size);
  if (source.blocks > std::numeric_limits<int>::max()) {
    throw std::invalid_argument(description + " has too many blocks for 32-bit offsets");
  }
  constexpr double vectors_of_the_check = 4;
  const double vector_bytes =
      source.block_rows * source.block_size * size_of(vector_type(shape.scalar));
  return {description,
          source.blocks * bytes_per_block(source.block_size, matrix_type(shape.scalar)) +
              (2.0 * shape.vectors + vectors_of_the_check) * vector_bytes,
          [=] {
            const auto matrix = source.make();
            const SpmvProblem problem = upload_problem(*matrix, shape);
            return Lineup{describe(source.name, shape, problem),
                          contenders(problem, prepare(problem, matrix->pattern))};
          }};
}

Jobs jobs_of(const SpmvSweep& sweep, const Settings& settings) {
  const auto vector_counts = parse_sizes("--vectors", sweep.vectors);
  const auto contenders = [sweep, settings](const SpmvProblem& problem, const Check& check) {
    return spmv_contenders(problem, check, sweep, settings.with_peers);
  };
  Jobs jobs;
  for (const std::string& matrix : sweep.matrices.empty() ? sweep.patterns : sweep.matrices) {
    const auto file = sweep.matrices.empty() ? MatrixFile{} : library::read_matrix(matrix);
    const Words usual{file.is_complex ? "complex_double" : "double"};
    for (const std::string& scalar : sweep.scalars.empty() ? usual : sweep.scalars) {
      const auto sources = sources_of(sweep, matrix, file, matrix_type(scalar), settings);
      for (const Index vectors : vector_counts) {
        // A single vector is the same in either layout.
        const Words layouts = vectors == 1 ? Words{"left"} : sweep.layouts;
        for (const Words& choice : combinations({sweep.ops, sweep.block_orders, layouts})) {
          const SpmvCase shape{scalar,  choice[0],   choice[1], choice[2],
                               vectors, sweep.alpha, sweep.beta};
          for (const auto& source : sources) jobs.push_back(spmv_job(source, shape, contenders));
        }
      }
    }
  }
  return jobs;
}

}  // namespace tessera::bench
