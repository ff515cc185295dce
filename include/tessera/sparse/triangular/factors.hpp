#pragma once

#include "tessera/sparse/triangular/cpu.hpp"
#include "tessera/sparse/triangular/gpu.hpp"

namespace tessera::detail {

/// What a plan holds between its calls.
template <class T>
struct AnyFactors : BackendState {
  virtual void factor(const T* source) = 0;
  virtual void solve(const MatrixRef<const T>& r, const MatrixRef<T>& z) const = 0;
};

namespace kernel {

/// Factors in F of a matrix of T. `Rows` has a CPU's kernels or a GPU's, which run on `Runner`.
template <class Exec, class T, class F, class Rows, class Runner = Exec>
class Factors final : public AnyFactors<T> {
 public:
  template <class Problem>
  Factors(const Exec& exec, const Runner& runner, const Problem& problem)
      : exec_(exec),
        runner_(runner),
        recipe_(problem.recipe),
        row_major_(problem.a.row_major()),
        schedule_(exec, problem.a, recipe_,
                  Rows::pace(exec, problem.a.block_size,
                             problem.a.block_count / greater(problem.a.block_rows, 1) + 1)),
        rows_(exec, runner, schedule_, recipe_),
        values_(uninitialized_array<F, Exec>(
            exec, "tessera::factors",
            schedule_.block_count * schedule_.pattern.area() + strip_overrun)),
        first_failure_(uninitialized_array<int, Exec>(exec, "tessera::first_failure", 1)) {}

  void factor(const T* source) override {
    const Pattern& pattern = schedule_.pattern;
    const bool no_failure_is_noted = std::exchange(usable_, pattern.n == 0);
    if (usable_) return;
    if (!no_failure_is_noted) store_elements(exec_, &pattern.n, 1, first_failure_.data());
    rows_.factor(runner_, schedule_,
                 {pattern, recipe_, source, row_major_, values_.data(), first_failure_.data()});
    const int position = fetch_element(exec_, first_failure_.data());
    usable_ = position == pattern.n;
    if (usable_) return;
    const int row = fetch_element(exec_, pattern.columns + position);
    throw SingularBlock(
        concatenate("tessera::", recipe_.routine, ": the diagonal block of block row ", row,
                    " is singular or not finite",
                    recipe_.elimination == Elimination::none ? "" : " after elimination",
                    ", or dividing that row by it gives a value that is not finite",
                    std::same_as<T, F> ? "" : ", in single precision"),
        row);
  }

  void solve(const MatrixRef<const T>& r, const MatrixRef<T>& z) const override {
    if (!usable_) fail<std::logic_error>(recipe_.routine, "the last refactor() failed");
    if (z.empty()) return;
    // So that symmetric Gauss-Seidel is a forward step and then a backward one.
    const auto scale = static_cast<real_t<T>>(recipe_.upper ? 2 - recipe_.relaxation : 1);
    rows_.solve(runner_, schedule_,
                {schedule_.pattern, values_.data(), false, scale, r, z, recipe_.pivot_lower,
                 recipe_.pivot_upper});
  }

 private:
  Exec exec_;
  Runner runner_;
  Recipe recipe_;
  bool row_major_;
  bool usable_ = false;
  Schedule<Exec> schedule_;
  Rows rows_;
  ArrayOn<F, Exec> values_;
  ArrayOn<int, Exec> first_failure_;
};

struct NativeFactors {
  using KeepsState = void;

  template <class Exec, class T, class... Indices>
  static void run(const Exec& exec, const FactorProblem<T, Indices...>& problem,
                  const Options& /*options*/, BackendSlot& state) {
    using Single = std::conditional_t<is_complex<T>, Kokkos::complex<float>, float>;
    if (!state) {
      state = problem.recipe.single_precision ? analyse<T, Single>(exec, problem)
                                              : analyse<T, T>(exec, problem);
    }
    static_cast<AnyFactors<T>&>(*state).factor(problem.a.values);
  }

 private:
  template <class T, class F, class Exec, class Problem>
  static BackendSlot analyse(const Exec& exec, const Problem& problem) {
    using Rows = std::conditional_t<is_gpu<Exec>, GpuRows<Exec, T, F>, CpuRows<Exec, T, F>>;
    return std::make_unique<Factors<Exec, T, F, Rows>>(exec, exec, problem);
  }
};

}  // namespace kernel
}  // namespace tessera::detail
