// The calls in Kokkos Kernels' spelling. This file is built on Tessera::compat and, with
// TESSERA_BENCH_INCUMBENT, on Kokkos Kernels.

#include <KokkosBatched_ApplyQ_Decl.hpp>
#include <KokkosBatched_Gbtrf.hpp>
#include <KokkosBatched_Gbtrs.hpp>
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gesv.hpp>
#include <KokkosBatched_Getrf.hpp>
#include <KokkosBatched_Getrs.hpp>
#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_Pbtrf.hpp>
#include <KokkosBatched_Pbtrs.hpp>
#include <KokkosBatched_Pttrf.hpp>
#include <KokkosBatched_Pttrs.hpp>
#include <KokkosBatched_QR_Decl.hpp>
#include <KokkosBatched_SolveLU_Decl.hpp>
#include <KokkosBatched_Trsm_Decl.hpp>
#include <KokkosBatched_Trsv_Decl.hpp>
#include <KokkosBlas2_serial_gemv.hpp>
#include <KokkosBlas2_team_gemv.hpp>

#include "in_kernel/users_kernel.hpp"

namespace tessera::bench::in_kernel {
namespace spelled {
namespace {

#if defined(TESSERA_BENCH_INCUMBENT)
constexpr bool is_incumbent = true;
#else
constexpr bool is_incumbent = false;
#endif

namespace kk = KokkosBatched;
using Plain = kk::Trans::NoTranspose;
using Transposed = kk::Trans::Transpose;
using Left = kk::Side::Left;
using Lower = kk::Uplo::Lower;
using NonUnit = kk::Diag::NonUnit;
using Level2 = kk::Algo::Level2;
using Level3 = kk::Algo::Level3;

template <class Algo>
struct Gemm {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialGemm<Plain, Plain, Algo>::invoke(1.0, own.a(), own.x(), 1.0, own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamGemm<Member, Plain, Plain, Algo>::invoke(member, 1.0, own.a(), own.x(), 1.0, own.b());
  }
};

template <class Algo>
struct Gemv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    KokkosBlas::SerialGemv<Plain, Algo>::invoke(1.0, own.a(), own.x_vector(), 1.0, own.b_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    KokkosBlas::TeamGemv<Member, Plain, Algo>::invoke(member, 1.0, own.a(), own.x_vector(), 1.0,
                                                      own.b_vector());
  }
};

template <class Algo>
struct Lu {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialLU<Algo>::invoke(own.a());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamLU<Member, Algo>::invoke(member, own.a());
  }
};

template <class Algo>
struct SolveLu {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialSolveLU<Plain, Algo>::invoke(own.a(), own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamSolveLU<Member, Plain, Algo>::invoke(member, own.a(), own.b());
  }
};

template <class Algo>
struct Unpivoted {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialLU<Algo>::invoke(own.a());
    kk::SerialSolveLU<Plain, Algo>::invoke(own.a(), own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamLU<Member, Algo>::invoke(member, own.a());
    kk::TeamSolveLU<Member, Plain, Algo>::invoke(member, own.a(), own.b());
  }
};

template <class Algo>
struct InverseLu {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialLU<Algo>::invoke(own.a());
    kk::SerialInverseLU<Algo>::invoke(own.a(), own.work_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamLU<Member, Algo>::invoke(member, own.a());
    kk::TeamInverseLU<Member, Algo>::invoke(member, own.a(), own.work_vector());
  }
};

template <class Algo>
struct Trsm {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialTrsm<Left, Lower, Plain, NonUnit, Algo>::invoke(1.0, own.a(), own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamTrsm<Member, Left, Lower, Plain, NonUnit, Algo>::invoke(member, 1.0, own.a(), own.b());
  }
};

template <class Algo>
struct Trsv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialTrsv<Lower, Plain, NonUnit, Algo>::invoke(1.0, own.a(), own.b_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamTrsv<Member, Lower, Plain, NonUnit, Algo>::invoke(member, 1.0, own.a(), own.b_vector());
  }
};

struct Geqrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialQR<Level3::Unblocked>::invoke(own.a(), own.taus(), own.work_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamVectorQR<Member, Level3::Unblocked>::invoke(member, own.a(), own.taus(),
                                                        own.work_vector());
  }
};

struct Unmqr {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialApplyQ<Left, Transposed, Level2::Unblocked>::invoke(own.a(), own.taus(), own.b(),
                                                                  own.work_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    kk::TeamVectorApplyQ<Member, Left, Transposed, Level2::Unblocked>::invoke(
        member, own.a(), own.taus(), own.b(), own.work_vector());
  }
};

struct Gesv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialGesv<kk::Gesv::StaticPivoting>::invoke(own.a(), own.b_vector(), own.x_vector(),
                                                     own.work());
  }
};

struct Getrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialGetrf<Level3::Unblocked>::invoke(own.a(), own.pivots());
  }
};

struct Getrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialGetrs<Plain, Level3::Unblocked>::invoke(own.a(), own.pivots(), own.b_vector());
  }
};

struct Pbtrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    own.info() = kk::SerialPbtrf<Lower, Level2::Unblocked>::invoke(own.a());
  }
};

struct Pbtrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialPbtrs<Lower, Level2::Unblocked>::invoke(own.a(), own.b_vector());
  }
};

struct Pttrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialPttrf<Level3::Unblocked>::invoke(
        own.a_vector(), Kokkos::subview(own.x_vector(), Kokkos::pair(0, own.band_rows() - 1)));
  }
};

struct Pttrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    kk::SerialPttrs<Lower, Level3::Unblocked>::invoke(
        own.a_vector(), Kokkos::subview(own.x_vector(), Kokkos::pair(0, own.band_rows() - 1)),
        own.b_vector());
  }
};

struct Gbtrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    const int kd = own.band_rows() / 3;
    kk::SerialGbtrf<Level3::Unblocked>::invoke(own.a(), own.pivots(), kd, kd);
  }
};

struct Gbtrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    const int kd = own.band_rows() / 3;
    kk::SerialGbtrs<Plain, Level3::Unblocked>::invoke(own.a(), own.pivots(), own.b_vector(), kd,
                                                      kd);
  }
};

template <class Body, Form Callers = Form::serial>
void add(Calls& calls, const std::string& name, const char* variant = "unblocked") {
  calls.emplace((Callers == Form::serial ? "serial_" : "team_") + name,
                Call{is_incumbent ? variant : "compat", launch<Callers, Body>, true});
}

/// On Tessera, both algorithms are one kernel.
template <template <class> class Body, class Level = Level3>
void add_every_form(Calls& calls, const std::string& name) {
  add<Body<typename Level::Unblocked>>(calls, name);
  add<Body<typename Level::Unblocked>, Form::team>(calls, name);
  if constexpr (is_incumbent) {
    add<Body<typename Level::Blocked>>(calls, name, "blocked");
    add<Body<typename Level::Blocked>, Form::team>(calls, name, "blocked");
  }
}

Calls all() {
  Calls calls;
  add_every_form<Gemm>(calls, "gemm");
  add_every_form<Gemv, Level2>(calls, "gemv");
  add_every_form<Lu>(calls, "lu");
  add_every_form<SolveLu>(calls, "solve_lu");
  add_every_form<Unpivoted>(calls, "unpivoted");
  add_every_form<InverseLu>(calls, "inverse_lu");
  add_every_form<Trsm>(calls, "trsm");
  add_every_form<Trsv, Level2>(calls, "trsv");
  add<Geqrf>(calls, "geqrf");
  add<Geqrf, Form::team_vector>(calls, "geqrf");
  add<Unmqr>(calls, "unmqr");
  add<Unmqr, Form::team_vector>(calls, "unmqr");
  add<Gesv>(calls, "gesv");
  add<Getrf>(calls, "getrf");
  add<Getrs>(calls, "getrs");
  add<Pbtrf>(calls, "pbtrf");
  add<Pbtrs>(calls, "pbtrs");
  add<Pbtrs>(calls, "pbtrs_shared");
  add<Pttrf>(calls, "pttrf");
  add<Pttrs>(calls, "pttrs");
  add<Gbtrf>(calls, "gbtrf");
  add<Gbtrs>(calls, "gbtrs");
  return calls;
}

}  // namespace
}  // namespace spelled

#if defined(TESSERA_BENCH_INCUMBENT)
Calls incumbent_calls() { return spelled::all(); }
#else
Calls compat_calls() { return spelled::all(); }
#if !defined(TESSERA_BENCH_KOKKOS_KERNELS)
Calls incumbent_calls() { return {}; }
#endif
#endif

}  // namespace tessera::bench::in_kernel
