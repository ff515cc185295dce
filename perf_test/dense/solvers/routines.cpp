// The descriptors of the dense solvers: batched, and of mixed sizes.

#include "dense/solvers/problem.hpp"
#include "device/runtime.hpp"
#include "device/views.hpp"
#include "peers/peers.hpp"
#include "tessera/gemv.hpp"
#include "tessera/mixed_sizes.hpp"
#include "tessera/qr.hpp"
#include "tessera/triangular.hpp"

namespace tessera::bench::dense_solvers {
namespace {

using namespace library;
using enum Solver;

template <class T>
Entry uniform(const DenseProblem& p) {
  const Uplo uplo = p.shape.upper ? Uplo::upper : Uplo::lower;
  const auto a = batch_view<T>(p.a);
  const auto b = batch_view<T>(p.b);
  const auto pivots = columns_view<int>(p.steps);
  const auto tau = columns_view<T>(p.steps);
  const Flat<int> info(p.info, p.shape.batch);
  return p.entry([=, x = columns_view<T>(p.x), y = columns_view<T>(p.b)](Solver solver) {
    const Exec exec;
    if (solver == getrf) batched::getrf(exec, a, pivots, info);
    if (solver == getrs) batched::getrs(exec, Op::none, a, pivots, b);
    if (solver == gesv) batched::gesv(exec, a, pivots, b, info);
    if (solver == invert) batched::invert(exec, a, info);
    if (solver == potrf) batched::potrf(exec, uplo, a, info);
    if (solver == potrs) batched::potrs(exec, uplo, a, b);
    if (solver == posv) batched::posv(exec, uplo, a, b, info);
    if (solver == trsm) batched::trsm(exec, Side::left, uplo, Op::none, Diag::non_unit, 1, a, b);
    if (solver == gemv) batched::gemv(exec, Op::none, 1, a, x, 1, y);
    if (solver == geqrf) batched::geqrf(exec, a, tau);
    if (solver == unmqr) batched::unmqr(exec, Side::left, Op::conjugate_transpose, a, tau, b);
    if (solver == gels) batched::gels(exec, a, b, info);
  });
}

template <class T>
Entry of_mixed_sizes(const DenseProblem& p) {
  const Uplo uplo = p.shape.upper ? Uplo::upper : Uplo::lower;
  const Kokkos::View<int*, Kokkos::HostSpace> orders("orders", p.shape.batch * p.parts.size());
  for (std::size_t member = 0; member < orders.size(); ++member)
    orders(member) = static_cast<int>(p.parts[member % p.parts.size()].a.rows);
  const MixedSizes sizes(Exec(), orders);
  const auto a = flat_view<T>(p.a);
  const auto b = flat_view<T>(p.b);
  const auto pivots = flat_view<int>(p.steps);
  const Flat<int> info(p.info, orders.size());
  return p.entry([=, x = flat_view<T>(p.x)](Solver solver) {
    const Exec exec;
    if (solver == getrf) mixed::getrf(exec, sizes, a, pivots, info);
    if (solver == getrs) mixed::getrs(exec, sizes, Op::none, a, pivots, b);
    if (solver == invert) mixed::invert(exec, sizes, a, info);
    if (solver == potrf) mixed::potrf(exec, sizes, uplo, a, info);
    if (solver == potrs) mixed::potrs(exec, sizes, uplo, a, b);
    if (solver == gemv) mixed::gemv(exec, sizes, Op::none, 1, a, x, 1, b);
    if (solver == gemm) mixed::gemm(exec, sizes, Op::none, Op::none, 1, a, x, 1, b);
  });
}

Contender own(const char* variant, const std::function<Entry()>& enter) {
  return {own_library, variant, [=] {
            Entry entry = enter();
            entry.backend = name(Backend::native);
            return entry;
          }};
}

Routine describe(const char* name, Solver solver) {
  return describe_dense(name, solver, false, [solver](const SolverCase& shape, bool with_peers) {
    const DenseProblem problem(solver, shape, 0);
    Contenders all{own("batched", [=] {
      return for_scalar(shape.type, [&](auto zero) { return uniform<decltype(zero)>(problem); });
    })};
    if (with_peers) append(all, peers::dense(solver, shape));
    return all;
  });
}

Routine describe_mixed(const char* name, Solver solver) {
  return describe_dense(name, solver, true, [solver](const SolverCase& shape, bool /*with_peers*/) {
    const DenseProblem problem(solver, shape, 0, true);
    return Contenders{own("mixed", [=] {
      return for_scalar(shape.type,
                        [&](auto zero) { return of_mixed_sizes<decltype(zero)>(problem); });
    })};
  });
}

const Register described{describe("getrf", getrf),
                         describe("getrs", getrs),
                         describe("gesv", gesv),
                         describe("invert", invert),
                         describe("potrf", potrf),
                         describe("potrs", potrs),
                         describe("posv", posv),
                         describe("trsm", trsm),
                         describe("gemv", gemv),
                         describe("geqrf", geqrf),
                         describe("unmqr", unmqr),
                         describe("gels", gels),
                         describe_mixed("mixed_getrf", getrf),
                         describe_mixed("mixed_getrs", getrs),
                         describe_mixed("mixed_invert", invert),
                         describe_mixed("mixed_potrf", potrf),
                         describe_mixed("mixed_potrs", potrs),
                         describe_mixed("mixed_gemv", gemv),
                         describe_mixed("mixed_gemm", gemm)};

}  // namespace
}  // namespace tessera::bench::dense_solvers
