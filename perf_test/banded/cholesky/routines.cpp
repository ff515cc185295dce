// The descriptors of pbtrf, pbtrs and pbsv.

#include "banded/cholesky/problem.hpp"
#include "device/views.hpp"
#include "in_kernel/calls.hpp"
#include "peers/solvers.hpp"
#include "tessera/band.hpp"

namespace tessera::bench::cholesky {
namespace {

using namespace library;

template <class T>
Call call_of(const BandProblem& p, bool fused) {
  const Uplo uplo = p.upper ? Uplo::upper : Uplo::lower;
  const auto b = batch_view<T>(p.b);
  if (p.ab.is_shared())
    return {[=, ab = matrix_view<T>(p.ab)] { batched::pbtrs(Exec(), uplo, ab, b); }};
  return {[=, ab = batch_view<T>(p.ab), info = Flat<int>(p.info, p.ab.batch)] {
    if (fused) return batched::pbsv(Exec(), uplo, ab, b, info);
    if (p.factors()) batched::pbtrf(Exec(), uplo, ab, info);
    if (p.solves()) batched::pbtrs(Exec(), uplo, ab, b);
  }};
}

/// A user's kernel around team::pbtrf.
template <class T>
struct FactorInTeams {
  Uplo uplo;
  Strided<T***> ab;
  Flat<int> info;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& member) const {
    const int p = member.league_rank();
    const int status = team::pbtrf(member, uplo, Kokkos::subview(ab, p, Kokkos::ALL, Kokkos::ALL));
    if (member.team_rank() == 0) info(p) = status;
  }
};

template <class T>
Call call_in_teams(const BandProblem& p) {
  const FactorInTeams<T> kernel{p.upper ? Uplo::upper : Uplo::lower, batch_view<T>(p.ab),
                                Flat<int>(p.info, p.ab.batch)};
  const Kokkos::TeamPolicy<Exec> policy(static_cast<int>(p.ab.batch), device::on_gpu ? 32 : 1);
  return {[=] { Kokkos::parallel_for("bench::team_pbtrf", policy, kernel); }};
}

Contenders team_contenders(const SolverCase& shape, bool /*with_peers*/) {
  const BandProblem problem = allocate(BandRoutine::pbtrf, shape);
  return {{own_library, "team", [problem, check = prepare(problem)] {
             return for_scalar(problem.ab.type,
                               [&](auto zero) { return call_in_teams<decltype(zero)>(problem); })
                 .with(check);
           }}};
}

#if defined(TESSERA_BENCH_MKL)
template <ScalarType Type>
Entry mkl_loop(peers::Kind<Type> kind, const BandProblem& problem) {
  using namespace peers;
  using T = MklScalar<Type>;
  const char* uplo = problem.upper ? "U" : "L";
  const int n = to_int(problem.n());
  const int kd = to_int(problem.kd());
  const int ldab = kd + 1;
  const int nrhs = to_int(problem.b.cols);
  const auto system = [=](Index p) {
    T* const ab = member<T>(problem.ab, p);
    int* const info = &problem.info[p];
    if (problem.factors())
      pick(kind, spbtrf, dpbtrf, cpbtrf, zpbtrf)(uplo, &n, &kd, ab, &ldab, info);
    if (problem.solves())
      pick(kind, spbtrs, dpbtrs, cpbtrs, zpbtrs)(uplo, &n, &kd, &nrhs, ab, &ldab,
                                                 member<T>(problem.b, p), &n, info);
  };
  return {loop_over(problem.ab.batch, system), prepare(problem)};
}
#endif

Contenders contenders(BandRoutine routine, bool shared, const SolverCase& shape,
                      [[maybe_unused]] bool with_peers) {
  const BandProblem problem = allocate(routine, shape, shared);
  const auto own = [problem, check = prepare(problem)](const char* variant, bool fused) {
    return Contender{
        own_library, variant, [=] {
          return for_scalar(problem.ab.type,
                            [&](auto zero) { return call_of<decltype(zero)>(problem, fused); })
              .with(check);
        }};
  };
  Contenders all{own("batched", routine == BandRoutine::pbsv)};
  if (routine == BandRoutine::pbsv) all.push_back(own("pbtrf+pbtrs", false));
#if defined(TESSERA_BENCH_MKL)
  const auto mkl = [=] {
    return peers::for_kind(shape.type, [&](auto kind) {
      return mkl_loop(kind, allocate(routine, shape.in_column_major(), shared));
    });
  };
  if (with_peers) all.push_back({"mkl", "loop", mkl});
#elif defined(TESSERA_BENCH_CUDA)
  if (with_peers && routine == BandRoutine::pbsv) append(all, peers::cusparse_band(shape));
#endif
  return all;
}

Routine describe(const char* name, BandRoutine routine, bool shared = false) {
  const bool factors = routine != BandRoutine::pbtrs;
  return {
      .name = name,
      .structure = Structure::band,
      .factors = factors,
      .solves = routine != BandRoutine::pbtrf,
      .matrix_bytes =
          [](const SolverCase& shape) { return (shape.kd + 1.0) * shape.n * size_of(shape.type); },
      .multiply_adds =
          [factors](const SolverCase& shape) {
            return shape.over_columns([&](double below) {
              return (factors ? (below + 1) * (below + 1) / 2 : 0) + (2 * below + 1) * shape.nrhs;
            });
          },
      .contenders = std::bind_front(contenders, routine, shared),
      .shares_matrix = shared};
}

Routine describe_team_pbtrf() {
  Routine routine = describe("team_pbtrf", BandRoutine::pbtrf);
  routine.contenders = team_contenders;
  return routine;
}

Routine describe_serial(const char* name, BandRoutine routine, bool shared = false) {
  Routine serial =
      in_kernel::describe(name, describe(name, routine, shared), [=](const SolverCase& shape) {
        const BandProblem p = allocate(routine, shape, shared);
        return
            [operands =
                 in_kernel::Operands{.layout = shape.layout, .a = p.ab, .b = p.b, .info = p.info},
             check = prepare(p)](const in_kernel::Call& call) {
              return Entry{std::bind_front(call.launch, operands), check};
            };
      });
  serial.has_one_side = true;
  return serial;
}

const Register described{describe_team_pbtrf(),
                         describe_serial("serial_pbtrf", BandRoutine::pbtrf),
                         describe_serial("serial_pbtrs", BandRoutine::pbtrs),
                         describe_serial("serial_pbtrs_shared", BandRoutine::pbtrs, true),
                         describe("pbtrf", BandRoutine::pbtrf),
                         describe("pbtrs", BandRoutine::pbtrs),
                         describe("pbtrs_shared", BandRoutine::pbtrs, true),
                         describe("pbsv", BandRoutine::pbsv)};

}  // namespace
}  // namespace tessera::bench::cholesky
