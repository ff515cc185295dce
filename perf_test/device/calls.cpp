#include <Kokkos_Core.hpp>
#include <memory>
#include <stdexcept>

#include "device/library.hpp"
#include "device/views.hpp"
#include "tessera/gemm.hpp"
#include "tessera/pack.hpp"
#include "tessera/spmv_plan.hpp"

namespace tessera::bench::library {
namespace {

template <class T>
T coefficient(double value) {
  return T(static_cast<detail::real_t<T>>(value));
}

/// The benchmark's arguments are valid, so a forced back end is the one reason to reject them.
template <class Make>
Call refusable(Backend backend, const Make& make) {
  try {
    return make();
  } catch (const std::invalid_argument& error) {
    if (backend == Backend::automatic || backend == Backend::native) throw;
    throw Refusal(error.what());
  }
}

template <class T, class A, class B, class C>
Call gemm_on(const GemmProblem& p, const GemmOptions& options, const A& a, const B& b, const C& c) {
  const Op op_a = to_op(p.op_a);
  const Op op_b = to_op(p.op_b);
  const T alpha = coefficient<T>(p.alpha);
  const T beta = coefficient<T>(p.beta);
  return {[=] { batched::gemm(Exec(), op_a, op_b, alpha, a, b, beta, c, options); },
          batched::explain_gemm(Exec(), op_a, op_b, alpha, a, b, beta, c, options).backend};
}

template <class T>
Call gemm_of(const GemmProblem& p, const GemmOptions& options) {
  if (p.packed) {
    return gemm_on<T>(p, options, batch_view<Pack<T>>(p.a), batch_view<Pack<T>>(p.b),
                      batch_view<Pack<T>>(p.c));
  }
  const auto c = batch_view<T>(p.c);
  if (p.a.is_shared()) return gemm_on<T>(p, options, matrix_view<T>(p.a), batch_view<T>(p.b), c);
  if (p.b.is_shared()) return gemm_on<T>(p, options, batch_view<T>(p.a), matrix_view<T>(p.b), c);
  return gemm_on<T>(p, options, batch_view<T>(p.a), batch_view<T>(p.b), c);
}

template <class Stored, class T, class Vectors>
Call spmv_on(const SpmvProblem& p, const SpmvOptions& options, bool with_plan, const Vectors& x,
             const Vectors& y) {
  const auto a = bsr_matrix<Stored>(p.a);
  const Op op = to_op(p.op);
  const T alpha = coefficient<T>(p.alpha);
  const T beta = coefficient<T>(p.beta);
  const Backend backend = explain_spmv(Exec(), op, alpha, a, x, beta, y, options).backend;
  if (!with_plan)
    return {[=] { tessera::spmv(Exec(), op, alpha, a, x, beta, y, options); }, backend};
  SpmvPlan plan(Exec(), op, a, options);
  const auto shared = std::make_shared<decltype(plan)>(std::move(plan));
  return {[=] { shared->apply(alpha, x, beta, y); }, backend};
}

template <class Stored, class T>
Call spmv_of(const SpmvProblem& p, const SpmvOptions& options, bool with_plan) {
  return p.y.cols == 1
             ? spmv_on<Stored, T>(p, options, with_plan, flat_view<T>(p.x), flat_view<T>(p.y))
             : spmv_on<Stored, T>(p, options, with_plan, matrix_view<T>(p.x), matrix_view<T>(p.y));
}

}  // namespace

void require_scalar(ScalarType type) {
  for_scalar(type, [](auto /*zero*/) {});
}

Call gemm(const GemmProblem& problem, const GemmOptions& options) {
  return refusable(options.backend, [&] {
    return for_scalar(problem.c.type,
                      [&](auto zero) { return gemm_of<decltype(zero)>(problem, options); });
  });
}

Call spmv(const SpmvProblem& problem, const SpmvOptions& options, bool with_plan) {
  return refusable(options.backend, [&] {
    return for_scalar(problem.a.values.type, [&](auto zero) {
      using T = decltype(zero);
      if constexpr (std::is_same_v<T, float>) {
        if (!is_single(problem.y.type)) return spmv_of<T, double>(problem, options, with_plan);
      }
      return spmv_of<T, T>(problem, options, with_plan);
    });
  });
}

Index pack_lanes(ScalarType type) {
  return for_scalar(type, [](auto zero) { return Index{Pack<decltype(zero)>::size}; });
}

}  // namespace tessera::bench::library
