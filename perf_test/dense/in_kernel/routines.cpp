// The descriptors of dense routines inside a user's kernel, in double, by their own names and by
// Kokkos Kernels'.

#include <KokkosBatched_Gemv_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_SolveLU_Decl.hpp>

#include "dense/solvers/problem.hpp"
#include "device/views.hpp"
#include "tessera/gemv.hpp"
#include "tessera/lu.hpp"

namespace tessera::bench::in_kernel {
namespace {

using namespace library;
using Member = Kokkos::TeamPolicy<Exec>::member_type;
using Plain = KokkosBatched::Trans::NoTranspose;
using Unblocked = KokkosBatched::Algo::Level3::Unblocked;

/// The operands of one member.
struct System {
  Strided<double**> a;
  Strided<int*> pivots;
  Strided<double**> b;
  Strided<double*> x;
  Strided<double*> y;
};

struct TeamGesv {
  KOKKOS_FUNCTION static void run(const Member& member, const System& own) {
    team::getrf(member, own.a, own.pivots);
    team::getrs(member, Op::none, own.a, own.pivots, own.b);
  }
};

template <bool Compat>
struct UnpivotedLu {
  KOKKOS_FUNCTION static void run(const System& own) {
    if constexpr (Compat) {
      KokkosBatched::SerialLU<Unblocked>::invoke(own.a);
      KokkosBatched::SerialSolveLU<Plain, Unblocked>::invoke(own.a, own.b);
    } else {
      serial::getrf(own.a, NoPivoting{});
      serial::getrs(Op::none, own.a, NoPivoting{}, own.b);
    }
  }
  KOKKOS_FUNCTION static void run(const Member& member, const System& own) {
    if constexpr (Compat) {
      KokkosBatched::TeamLU<Member, Unblocked>::invoke(member, own.a);
      KokkosBatched::TeamSolveLU<Member, Plain, Unblocked>::invoke(member, own.a, own.b);
    } else {
      team::getrf(member, own.a, NoPivoting{});
      team::getrs(member, Op::none, own.a, NoPivoting{}, own.b);
    }
  }
};

template <bool Compat>
struct Product {
  KOKKOS_FUNCTION static void run(const System& own) {
    if constexpr (Compat) {
      KokkosBatched::SerialGemv<Plain, Unblocked>::invoke(1.0, own.a, own.x, 1.0, own.y);
    } else {
      serial::gemv(Op::none, 1, own.a, own.x, 1, own.y);
    }
  }
  KOKKOS_FUNCTION static void run(const Member& member, const System& own) {
    if constexpr (Compat) {
      KokkosBatched::TeamGemv<Member, Plain, Unblocked>::invoke(member, 1.0, own.a, own.x, 1.0,
                                                                own.y);
    } else {
      team::gemv(member, Op::none, 1, own.a, own.x, 1, own.y);
    }
  }
};

template <class Calls>
struct UsersKernel {
  Strided<double***> a;
  Strided<int**> pivots;
  Strided<double***> b;
  Strided<double**> x;
  Strided<double**> y;

  KOKKOS_FORCEINLINE_FUNCTION System at(Index p) const {
    using Kokkos::ALL, Kokkos::subview;
    return {subview(a, p, ALL, ALL), subview(pivots, p, ALL), subview(b, p, ALL, ALL),
            subview(x, p, ALL), subview(y, p, ALL)};
  }
  KOKKOS_FUNCTION void operator()(Index p) const { Calls::run(at(p)); }
  KOKKOS_FUNCTION void operator()(const Member& member) const {
    Calls::run(member, at(member.league_rank()));
  }
};

/// The check reads pivots even where a routine writes none.
struct NoSwaps {
  Strided<int**> pivots;

  KOKKOS_FUNCTION void operator()(Index p) const {
    for (int k = 0; k < pivots.extent_int(1); ++k) pivots(p, k) = k;
  }
};

template <bool InTeams, class Calls>
Entry enter(Solver solver, const SolverCase& shape) {
  if (shape.type != ScalarType::real_double) throw Refusal("it is built for double only");
  const DenseProblem p(solver, shape, 0);
  const UsersKernel<Calls> kernel{batch_view<double>(p.a), columns_view<int>(p.steps),
                                  batch_view<double>(p.b), columns_view<double>(p.x),
                                  columns_view<double>(p.b)};
  const device::Range all(0, shape.batch);
  Kokkos::parallel_for("bench::no_swaps", all, NoSwaps{kernel.pivots});
  Entry entry = p.entry([=](Solver /*solver*/) {
    if constexpr (InTeams) {
      const auto league = static_cast<int>(all.end());
      Kokkos::parallel_for("bench::in_teams",
                           Kokkos::TeamPolicy<Exec>(league, device::on_gpu ? 32 : 1), kernel);
    } else {
      Kokkos::parallel_for("bench::in_threads", all, kernel);
    }
  });
  entry.backend = name(Backend::native);
  return entry;
}

template <bool InTeams, class Native, class... Compat>
Routine describe(const char* name, Solver solver) {
  return describe_dense(
      name, solver, false, [solver](const SolverCase& shape, bool /*with_peers*/) {
        return Contenders{
            {own_library, InTeams ? "team" : "serial",
             std::bind_front(enter<InTeams, Native>, solver, shape)},
            {own_library, "compat", std::bind_front(enter<InTeams, Compat>, solver, shape)}...};
      });
}

const Register described{
    describe<true, TeamGesv>("team_gesv", Solver::gesv),
    describe<false, UnpivotedLu<false>, UnpivotedLu<true>>("serial_unpivoted", Solver::gesv),
    describe<true, UnpivotedLu<false>, UnpivotedLu<true>>("team_unpivoted", Solver::gesv),
    describe<false, Product<false>, Product<true>>("serial_gemv", Solver::gemv),
    describe<true, Product<false>, Product<true>>("team_gemv", Solver::gemv)};

}  // namespace
}  // namespace tessera::bench::in_kernel
