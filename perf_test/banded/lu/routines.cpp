// The descriptors of gbtrf, gbtrs and gbsv, with kl = ku = kd.

#include "banded/lu/problem.hpp"
#include "device/views.hpp"
#include "in_kernel/calls.hpp"
#include "peers/solvers.hpp"
#include "tessera/band_lu.hpp"

namespace tessera::bench::band_lu {
namespace {

using namespace library;

template <class T>
Entry own(const SolverCase& shape, bool fused) {
  const LuProblem problem(shape, 0);
  const auto kd = static_cast<int>(shape.kd);
  const auto a = batch_view<T>(problem.a);
  const auto pivots = columns_view<int>(problem.pivots);
  const auto b = batch_view<T>(problem.b);
  const Flat<int> info(problem.info, shape.batch);
  Entry entry =
      fused ? problem.fused_entry([=] { batched::gbsv(Exec(), kd, kd, a, pivots, b, info); })
            : problem.entry([=] { batched::gbtrf(Exec(), kd, kd, a, pivots, info); },
                            [=] { batched::gbtrs(Exec(), Op::none, kd, kd, a, pivots, b); });
  entry.backend = name(Backend::native);
  return entry;
}

#if defined(TESSERA_BENCH_MKL)
template <ScalarType Type>
Entry mkl_loop(peers::Kind<Type> kind, const SolverCase& shape, bool fused) {
  using namespace peers;
  using T = MklScalar<Type>;
  const LuProblem problem(shape.in_column_major(), 1);
  const int n = to_int(shape.n);
  const int kd = to_int(shape.kd);
  const int lda = to_int(problem.a.rows);
  const int nrhs = to_int(shape.nrhs);
  const auto factor = [=](Index p) {
    pick(kind, sgbtrf, dgbtrf, cgbtrf, zgbtrf)(&n, &n, &kd, &kd, member<T>(problem.a, p), &lda,
                                               member<int>(problem.pivots, p), &problem.info[p]);
  };
  const auto solve = [=](Index p) {
    pick(kind, sgbtrs, dgbtrs, cgbtrs, zgbtrs)("N", &n, &kd, &kd, &nrhs, member<T>(problem.a, p),
                                               &lda, member<int>(problem.pivots, p),
                                               member<T>(problem.b, p), &n, &problem.info[p]);
  };
  const auto both = [=](Index p) {
    factor(p);
    solve(p);
  };
  return fused ? problem.fused_entry(loop_over(shape.batch, both))
               : problem.entry(loop_over(shape.batch, factor), loop_over(shape.batch, solve));
}
#endif

template <bool Fused>
Contenders contenders(const SolverCase& shape, [[maybe_unused]] bool with_peers) {
  Contenders all{{own_library, "batched", [=] {
                    return for_scalar(shape.type,
                                      [&](auto zero) { return own<decltype(zero)>(shape, Fused); });
                  }}};
#if defined(TESSERA_BENCH_MKL)
  if (with_peers)
    all.push_back({"mkl", "loop", [=] {
                     return peers::for_kind(
                         shape.type, [&](auto kind) { return mkl_loop(kind, shape, Fused); });
                   }});
#elif defined(TESSERA_BENCH_CUDA)
  if (with_peers && shape.nrhs > 0) append(all, peers::cusparse_band(shape));
#endif
  return all;
}

Routine describe_serial(const char* name, bool factors) {
  Routine serial = in_kernel::describe(
      name, describe_lu(name, factors, !factors, {}), [=](const SolverCase& shape) {
        return [=, p = LuProblem(shape, 0)](const in_kernel::Call& call) {
          const in_kernel::Operands operands{
              .layout = shape.layout, .a = p.a, .b = p.b, .steps = p.pivots};
          const in_kernel::Call factor =
              factors ? call : in_kernel::native_calls().find("serial_gbtrf")->second;
          return p.entry(std::bind_front(factor.launch, operands),
                         std::bind_front(call.launch, operands));
        };
      });
  serial.has_one_side = true;
  return serial;
}

const Register described{describe_serial("serial_gbtrf", true),
                         describe_serial("serial_gbtrs", false),
                         describe_lu("gbtrf", true, false, contenders<false>),
                         describe_lu("gbtrs", false, true, contenders<false>),
                         describe_lu("gbsv", true, true, contenders<true>)};

}  // namespace
}  // namespace tessera::bench::band_lu
