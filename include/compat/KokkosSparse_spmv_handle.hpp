#pragma once

#include <array>
#include <optional>

#include "KokkosSparse_BsrMatrix.hpp"
#include "tessera/spmv_plan.hpp"

namespace KokkosSparse {

enum SPMVAlgorithm {
  SPMV_DEFAULT,
  SPMV_FAST_SETUP,
  SPMV_NATIVE,
  SPMV_MERGE_PATH,
  SPMV_NATIVE_MERGE_PATH,
  SPMV_BSR_V41,
  SPMV_BSR_V42,
  SPMV_BSR_TC
};

namespace Experimental {
enum class Bsr_TC_Precision { Automatic, Double, Mixed };
}

inline const char* get_spmv_algorithm_name(SPMVAlgorithm algorithm) {
  constexpr const char* names[] = {
      "SPMV_DEFAULT",           "SPMV_FAST_SETUP", "SPMV_NATIVE",  "SPMV_MERGE_PATH",
      "SPMV_NATIVE_MERGE_PATH", "SPMV_BSR_V41",    "SPMV_BSR_V42", "SPMV_BSR_TC"};
  return names[algorithm];
}

inline bool is_spmv_algorithm_native(SPMVAlgorithm algorithm) {
  return algorithm == SPMV_NATIVE || algorithm >= SPMV_NATIVE_MERGE_PATH;
}

}  // namespace KokkosSparse

namespace tessera::detail::compat {

/// A plan for each mode, made at its first use and again whenever the arrays are other ones.
template <class Exec, class Native>
class PlanCache {
 public:
  const SpmvPlan<Exec, Native>& plan_for(const Exec& exec, Op op, const Native& A,
                                         const SpmvOptions& options) {
    const Key key{exec,
                  A.row_offsets().data(),
                  A.columns().data(),
                  A.values().data(),
                  A.rows(),
                  A.cols(),
                  static_cast<Index>(A.block_count()),
                  A.block_size(),
                  options.allow_half};
    if (!entries_.get()) entries_ = UntilFinalize(std::make_shared<Entries>());
    auto& entry = (*entries_.get())[static_cast<int>(op)];
    if (!entry || entry->first != key) entry.emplace(key, SpmvPlan(exec, op, A, options));
    return entry->second;
  }

 private:
  using Key =
      std::tuple<Exec, const void*, const void*, const void*, Index, Index, Index, int, bool>;

  using Entries = std::array<std::optional<std::pair<Key, SpmvPlan<Exec, Native>>>, 4>;

  UntilFinalize<Entries> entries_;
};

}  // namespace tessera::detail::compat

namespace KokkosSparse {

/// Holds tessera::SpmvPlans. Of its fields only bsr_tc_precision has an effect.
template <class Device, class AMatrix, class XVector, class YVector>
class SPMVHandle {
 public:
  using AMatrixType = AMatrix;
  using XVectorType = XVector;
  using YVectorType = YVector;
  using ExecutionSpaceType = typename Device::execution_space;

  int team_size = -1;
  int vector_length = -1;
  std::int64_t rows_per_thread = -1;
  bool force_static_schedule = false;
  bool force_dynamic_schedule = false;
  Experimental::Bsr_TC_Precision bsr_tc_precision = Experimental::Bsr_TC_Precision::Automatic;
  tessera::detail::compat::PlanCache<ExecutionSpaceType, tessera::detail::SharedMatrix<AMatrix>>
      impl_plans;

  SPMVHandle(SPMVAlgorithm algorithm = SPMV_DEFAULT) : algorithm_(algorithm) {
    constexpr bool blocks = Experimental::is_bsr_matrix_v<AMatrix>;
    if (algorithm >= SPMV_MERGE_PATH && (algorithm >= SPMV_BSR_V41) != blocks) {
      tessera::detail::fail("SPMVHandle", get_spmv_algorithm_name(algorithm), " is not for a ",
                            blocks ? "BsrMatrix" : "CrsMatrix");
    }
  }
  SPMVHandle(const SPMVHandle&) = delete;
  SPMVHandle& operator=(const SPMVHandle&) = delete;

  SPMVAlgorithm get_algorithm() const { return algorithm_; }

 private:
  SPMVAlgorithm algorithm_;
};

}  // namespace KokkosSparse
