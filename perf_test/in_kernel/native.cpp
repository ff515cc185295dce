// The calls by Tessera's names.

#include "in_kernel/users_kernel.hpp"
#include "tessera/band.hpp"
#include "tessera/band_lu.hpp"
#include "tessera/gemm.hpp"
#include "tessera/gemv.hpp"
#include "tessera/lu.hpp"
#include "tessera/qr.hpp"
#include "tessera/triangular.hpp"
#include "tessera/tridiagonal.hpp"

namespace tessera::bench::in_kernel {
namespace native {
namespace {

struct Gemm {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::gemm(Op::none, Op::none, 1, own.a(), own.x(), 1, own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::gemm(member, Op::none, Op::none, 1, own.a(), own.x(), 1, own.b());
  }
};

struct Gemv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::gemv(Op::none, 1, own.a(), own.x_vector(), 1, own.b_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::gemv(member, Op::none, 1, own.a(), own.x_vector(), 1, own.b_vector());
  }
};

struct Lu {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::getrf(own.a(), NoPivoting{});
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::getrf(member, own.a(), NoPivoting{});
  }
};

struct SolveLu {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::getrs(Op::none, own.a(), NoPivoting{}, own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::getrs(member, Op::none, own.a(), NoPivoting{}, own.b());
  }
};

struct Unpivoted {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::getrf(own.a(), NoPivoting{});
    serial::getrs(Op::none, own.a(), NoPivoting{}, own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::getrf(member, own.a(), NoPivoting{});
    team::getrs(member, Op::none, own.a(), NoPivoting{}, own.b());
  }
};

struct Gesv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::getrf(member, own.a(), own.pivots());
    team::getrs(member, Op::none, own.a(), own.pivots(), own.b());
  }
};

struct Getrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::getrf(own.a(), own.pivots());
  }
};

struct Getrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::getrs(Op::none, own.a(), own.pivots(), own.b_vector());
  }
};

struct Trsm {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, own.a(), own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::trsm(member, Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, own.a(), own.b());
  }
};

struct Trsv {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::trsm(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, own.a(), own.b_vector());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::trsm(member, Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, own.a(),
               own.b_vector());
  }
};

struct Geqrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::geqrf(own.a(), own.taus());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::geqrf(member, own.a(), own.taus());
  }
};

struct Unmqr {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::unmqr(Side::left, Op::transpose, own.a(), own.taus(), own.b());
  }
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const Member& member, const System& own) {
    team::unmqr(member, Side::left, Op::transpose, own.a(), own.taus(), own.b());
  }
};

struct Pbtrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    own.info() = serial::pbtrf(Uplo::lower, own.a());
  }
};

struct Pbtrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::pbtrs(Uplo::lower, own.a(), own.b_vector());
  }
};

struct Pttrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::pttrf(own.a_vector(), own.x_vector());
  }
};

struct Pttrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    serial::pttrs(Uplo::lower, own.a_vector(), own.x_vector(), own.b_vector());
  }
};

struct Gbtrf {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    const int kd = own.band_rows() / 3;
    serial::gbtrf(kd, kd, own.a(), own.pivots());
  }
};

struct Gbtrs {
  template <class System>
  KOKKOS_FORCEINLINE_FUNCTION static void run(const System& own) {
    const int kd = own.band_rows() / 3;
    serial::gbtrs(Op::none, kd, kd, own.a(), own.pivots(), own.b_vector());
  }
};

template <class Body>
void add_serial(Calls& calls, const std::string& name) {
  calls.emplace("serial_" + name, Call{"serial", launch<Form::serial, Body>});
}

template <class Body, Form InTeam = Form::team>
void add_both(Calls& calls, const std::string& name) {
  add_serial<Body>(calls, name);
  calls.emplace("team_" + name, Call{"team", launch<InTeam, Body>});
}

Calls all() {
  Calls calls{{"team_gesv", {"team", launch<Form::team, Gesv>}}};
  add_both<Gemm>(calls, "gemm");
  add_both<Gemv>(calls, "gemv");
  add_both<Lu>(calls, "lu");
  add_both<SolveLu>(calls, "solve_lu");
  add_both<Unpivoted>(calls, "unpivoted");
  add_both<Trsm>(calls, "trsm");
  add_both<Trsv>(calls, "trsv");
  add_both<Geqrf, Form::team_vector>(calls, "geqrf");
  add_both<Unmqr, Form::team_vector>(calls, "unmqr");
  add_serial<Getrf>(calls, "getrf");
  add_serial<Getrs>(calls, "getrs");
  add_serial<Pbtrf>(calls, "pbtrf");
  add_serial<Pbtrs>(calls, "pbtrs");
  add_serial<Pbtrs>(calls, "pbtrs_shared");
  add_serial<Pttrf>(calls, "pttrf");
  add_serial<Pttrs>(calls, "pttrs");
  add_serial<Gbtrf>(calls, "gbtrf");
  add_serial<Gbtrs>(calls, "gbtrs");
  return calls;
}

}  // namespace
}  // namespace native

Calls native_calls() { return native::all(); }

}  // namespace tessera::bench::in_kernel
