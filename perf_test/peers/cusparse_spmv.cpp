#include <memory>
#include <vector>

#include "device/operations.hpp"
#include "peers/cuda.hpp"
#include "peers/vendors.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench::peers {
namespace {

using Run = std::function<void()>;

cusparseOperation_t cusparse_op(const SpmvProblem& problem) {
  return blas_op(problem.op, problem.y.type, CUSPARSE_OPERATION_NON_TRANSPOSE,
                 CUSPARSE_OPERATION_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
}

/// The manual's limits on bsrmm, which come from the size of its grid.
bool fits_bsrmm(const SparseMatrix& a) {
  return a.block_rows <= (a.block_size() <= 8 ? 524'272 : 65'534);
}

template <ScalarType Type>
Run legacy_call(Kind<Type> kind, const SpmvProblem& problem) {
  using T = CudaScalar<Type>;
  const SparseMatrix a = problem.a;
  const Array x = problem.x;
  const Array y = problem.y;
  if (problem.has_row_major_vectors()) throw Refusal("bsrmm needs a column-major result");
  if (y.cols > 1 && !fits_bsrmm(a)) throw Refusal("too many block rows for bsrmm");
  const auto general = owned(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  const auto direction =
      a.has_row_major_blocks() ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN;
  const auto op = cusparse_op(problem);
  const T alpha = Coefficient(Type, problem.alpha).as<T>();
  const T beta = Coefficient(Type, problem.beta).as<T>();
  return [=] {
    if (y.cols == 1) {
      require_cusparse(pick(kind, cusparseSbsrmv, cusparseDbsrmv, cusparseCbsrmv, cusparseZbsrmv)(
          cusparse_handle(), direction, op, to_int(a.block_rows), to_int(a.block_cols),
          to_int(a.blocks()), &alpha, general.get(), a.values.as<T>(), a.row_offsets, a.columns,
          to_int(a.block_size()), x.as<T>(), &beta, y.as<T>()));
    } else {
      require_cusparse(pick(kind, cusparseSbsrmm, cusparseDbsrmm, cusparseCbsrmm, cusparseZbsrmm)(
          cusparse_handle(), direction, op, CUSPARSE_OPERATION_NON_TRANSPOSE, to_int(a.block_rows),
          to_int(y.cols), to_int(a.block_cols), to_int(a.blocks()), &alpha, general.get(),
          a.values.as<T>(), a.row_offsets, a.columns, to_int(a.block_size()), x.as<T>(),
          to_int(x.rows), &beta, y.as<T>(), to_int(y.rows)));
    }
  };
}

Run legacy(const SpmvProblem& problem) {
  return for_kind(problem.y.type, [&](auto kind) { return legacy_call(kind, problem); });
}

std::shared_ptr<cusparseSpMatDescr> generic_matrix(const SparseMatrix& a) {
  const cudaDataType type = cuda_type(a.values.type);
  if (a.block_size() == 1) {
    return owned(cusparseCreateCsr, cusparseDestroySpMat, a.rows(), a.cols(), a.blocks(),
                 a.row_offsets, a.columns, a.values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                 CUSPARSE_INDEX_BASE_ZERO, type);
  }
  return owned(cusparseCreateBsr, cusparseDestroySpMat, a.block_rows, a.block_cols, a.blocks(),
               a.block_size(), a.block_size(), a.row_offsets, a.columns, a.values.data,
               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type,
               a.has_row_major_blocks() ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

Run generic_spmv(const SpmvProblem& problem) {
  const cudaDataType type = cuda_type(problem.y.type);
  const auto vector = [type](const Array& v) {
    return owned(cusparseCreateDnVec, cusparseDestroyDnVec, v.rows, v.data, type);
  };
  const auto call = [type, op = cusparse_op(problem), a = generic_matrix(problem.a),
                     x = vector(problem.x), y = vector(problem.y),
                     alpha = Coefficient(problem.y.type, problem.alpha),
                     beta = Coefficient(problem.y.type, problem.beta)](auto routine, auto* last) {
    require_cusparse(routine(cusparse_handle(), op, alpha.data(), a.get(), x.get(), beta.data(),
                             y.get(), type, CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  std::byte* buffer = device::allocate_bytes(bytes);
  if (problem.a.block_size() == 1) call(cusparseSpMV_preprocess, buffer);
  return [=] { call(cusparseSpMV, buffer); };
}

Run generic_spmm(const SpmvProblem& problem) {
  const cudaDataType type = cuda_type(problem.y.type);
  const bool row_major = problem.has_row_major_vectors();
  const auto dense = [=](const Array& v) {
    return owned(cusparseCreateDnMat, cusparseDestroyDnMat, v.rows, v.cols,
                 row_major ? v.cols : v.rows, v.data, type,
                 row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
  };
  const auto call = [type, op = cusparse_op(problem), a = generic_matrix(problem.a),
                     x = dense(problem.x), y = dense(problem.y),
                     alpha = Coefficient(problem.y.type, problem.alpha),
                     beta = Coefficient(problem.y.type, problem.beta)](auto routine, auto* last) {
    require_cusparse(routine(cusparse_handle(), op, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha.data(),
                             a.get(), x.get(), beta.data(), y.get(), type,
                             CUSPARSE_SPMM_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  return [=, buffer = device::allocate_bytes(bytes)] { call(cusparseSpMM, buffer); };
}

/// Serves where bsrmm has too many rows.
Run legacy_for_each_vector(const SpmvProblem& problem) {
  std::vector<Run> runs;
  for (Index v = 0; v < problem.y.cols; ++v) {
    SpmvProblem one = problem;
    one.x = problem.x.window(0, problem.x.rows, v, 1);
    one.y = problem.y.window(0, problem.y.rows, v, 1);
    runs.push_back(legacy(one));
  }
  return [runs] {
    for (const Run& run : runs) run();
  };
}

/// Every call for `op` of a matrix of a's block size that stored() makes on first use.
Contenders cusparse_calls(const std::string& prefix, const SpmvProblem& problem, Mode op,
                          const InBlockOrder& stored, const Check& check) {
  Contenders contenders;
  const auto add = [&](const std::string& variant, Run (*call)(const SpmvProblem&),
                       bool row_major) {
    contenders.push_back({"cusparse", prefix + variant, [=] {
                            require_one_scalar(problem);
                            SpmvProblem converted = problem;
                            converted.op = op;
                            converted.a = stored(row_major);
                            return Entry{call(converted), check};
                          }});
  };
  const bool one_vector = problem.y.cols == 1;
  const auto generic = one_vector ? generic_spmv : generic_spmm;
  if (op.transposes || problem.a.block_size() == 1) {
    add("csr", generic, true);
    return contenders;
  }
  for (const bool row_major : {true, false}) {
    const std::string order = row_major ? "_row" : "_column";
    // The generic product of several vectors takes row-major blocks only.
    if (one_vector || row_major) add("generic" + order, generic, row_major);
    add((one_vector ? "bsrmv" : "bsrmm") + order, legacy, row_major);
    if (!one_vector && !problem.has_row_major_vectors()) {
      add("bsrmv_loop" + order, legacy_for_each_vector, row_major);
    }
  }
  return contenders;
}

}  // namespace

Contenders cusparse_spmv(const SpmvProblem& problem, const Check& check) {
  const SparseMatrix a = problem.a;
  const Mode op = problem.op;
  if (!op.transposes) return cusparse_calls("", problem, op, in_either_block_order(a), check);

  // cuSPARSE transposes only CSR. A user with memory to spare would store the transpose instead.
  const auto as_csr = [a](bool /*row_major*/) {
    return a.block_size() == 1 ? a : device::expand_blocks(a);
  };
  const auto transposed = [a, op, made = std::make_shared<InBlockOrder>()](bool row_major) {
    if (!*made) *made = in_either_block_order(stored_as(op, a));
    return (*made)(row_major);
  };
  Contenders contenders = cusparse_calls("", problem, op, as_csr, check);
  append(contenders, cusparse_calls("stored_", problem, {}, transposed, check));
  return contenders;
}

std::string cusparse_version() {
  return detail::concatenate("cuSPARSE ", CUSPARSE_VER_MAJOR, '.', CUSPARSE_VER_MINOR, '.',
                             CUSPARSE_VER_PATCH);
}

}  // namespace tessera::bench::peers
