#include "device/operations.hpp"
#include "peers/cuda.hpp"
#include "peers/vendors.hpp"

namespace tessera::bench::peers {
namespace {

/// bsrilu02 and the two bsrsv2 solves, on a copy of the values.
class CusparseIlu {
 public:
  CusparseIlu(const SparseMatrix& a, cusparseSolvePolicy_t policy)
      : a_(a),
        factors_(device::allocate(a.values.type, a.blocks(), a.block_size(), a.block_size(),
                                  a.has_row_major_blocks() ? Layout::right : Layout::batch_last)),
        between_(device::allocate(a.values.type, 1, a.rows(), 1)),
        policy_(policy) {
    require_cusparse(cusparseSetMatDiagType(triangles_[0].shape.get(), CUSPARSE_DIAG_TYPE_UNIT));
    require_cusparse(cusparseSetMatFillMode(triangles_[1].shape.get(), CUSPARSE_FILL_MODE_UPPER));
    renew_analyses();
    int bytes = 0;
    on_factors(cusparseDbsrilu02_bufferSize, &bytes);
    buffer_ = device::allocate_bytes(bytes);
    for (Triangle& triangle : triangles_) {
      on_triangle(cusparseDbsrsv2_bufferSize, triangle, &bytes);
      triangle.buffer = device::allocate_bytes(bytes);
    }
  }

  void reset() const { device::copy(a_.values, factors_); }

  void analyse() {
    renew_analyses();
    on_factors(cusparseDbsrilu02_analysis, policy_, buffer_);
    for (const Triangle& triangle : triangles_)
      on_triangle(cusparseDbsrsv2_analysis, triangle, policy_, triangle.buffer);
  }

  void factor() const { on_factors(cusparseDbsrilu02, policy_, buffer_); }

  void apply(const Array& r, const Array& z) const {
    solve(triangles_[0], r, between_);
    solve(triangles_[1], between_, z);
  }

 private:
  struct Triangle {
    std::shared_ptr<cusparseMatDescr> shape =
        owned(cusparseCreateMatDescr, cusparseDestroyMatDescr);
    std::shared_ptr<bsrsv2Info> analysis;
    void* buffer = nullptr;
  };

  void renew_analyses() {
    analysis_ = owned(cusparseCreateBsrilu02Info, cusparseDestroyBsrilu02Info);
    for (Triangle& triangle : triangles_)
      triangle.analysis = owned(cusparseCreateBsrsv2Info, cusparseDestroyBsrsv2Info);
  }

  cusparseDirection_t direction() const {
    return a_.has_row_major_blocks() ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN;
  }

  template <class Call, class... Rest>
  void on_factors(Call call, Rest... rest) const {
    require_cusparse(call(cusparse_handle(), direction(), to_int(a_.block_rows),
                          to_int(a_.blocks()), general_.get(), factors_.as<double>(),
                          a_.row_offsets, a_.columns, to_int(a_.block_size()), analysis_.get(),
                          rest...));
  }

  template <class Call, class... Rest>
  void on_triangle(Call call, const Triangle& triangle, Rest... rest) const {
    require_cusparse(call(cusparse_handle(), direction(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                          to_int(a_.block_rows), to_int(a_.blocks()), triangle.shape.get(),
                          factors_.as<double>(), a_.row_offsets, a_.columns,
                          to_int(a_.block_size()), triangle.analysis.get(), rest...));
  }

  void solve(const Triangle& triangle, const Array& from, const Array& to) const {
    const double one = 1;
    require_cusparse(cusparseDbsrsv2_solve(
        cusparse_handle(), direction(), CUSPARSE_OPERATION_NON_TRANSPOSE, to_int(a_.block_rows),
        to_int(a_.blocks()), &one, triangle.shape.get(), factors_.as<double>(), a_.row_offsets,
        a_.columns, to_int(a_.block_size()), triangle.analysis.get(), from.as<double>(),
        to.as<double>(), policy_, triangle.buffer));
  }

  SparseMatrix a_;
  Array factors_;
  Array between_;
  cusparseSolvePolicy_t policy_;
  std::shared_ptr<cusparseMatDescr> general_ =
      owned(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  std::shared_ptr<bsrilu02Info> analysis_;
  void* buffer_ = nullptr;
  std::array<Triangle, 2> triangles_;
};

}  // namespace

std::vector<Ilu> cusparse_ilus() {
  std::vector<Ilu> found;
  for (const bool levels : {true, false}) {
    for (const bool row_major : {true, false}) {
      const auto make = [=](const InBlockOrder& in_order) {
        const auto ilu = std::make_shared<CusparseIlu>(
            in_order(row_major),
            levels ? CUSPARSE_SOLVE_POLICY_USE_LEVEL : CUSPARSE_SOLVE_POLICY_NO_LEVEL);
        return Factorization{[ilu] {
                               ilu->analyse();
                               ilu->factor();
                             },
                             [ilu] { ilu->factor(); },
                             [ilu](const Array& r, const Array& z) { ilu->apply(r, z); },
                             [ilu] { ilu->reset(); }};
      };
      found.push_back(
          {"cusparse",
           std::string(levels ? "levels" : "no levels") + (row_major ? ", row" : ", col"), make});
    }
  }
  return found;
}

}  // namespace tessera::bench::peers
