#pragma once

#include "KokkosBatched_HostLevel_Gemm.hpp"
#include "tessera/dense/gemm/single.hpp"
#include "tessera/exec/workers.hpp"
#include "tessera_compat/dense.hpp"

namespace tessera::detail::compat {

/// A team's threads but not its vector lanes, to which clients give a matrix each.
template <class Member>
struct ThreadsOnly {
  const Member& member;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(member, count), body);
  }
  KOKKOS_FORCEINLINE_FUNCTION int headcount() const { return member.team_size(); }
  /// The client places it.
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}
};

/// C gives m and n, and A gives k.
template <class TransA, class TransB, class Workers, class Alpha, class AView, class BView,
          class Beta, class CView>
KOKKOS_FORCEINLINE_FUNCTION int one_gemm(const Workers& workers, Alpha alpha, const AView& A,
                                         const BView& B, Beta beta, const CView& C) {
  using T = lane_t<element_of<CView>>;
  const auto c = ref(C);
  const auto a = at_most(c.rows, oriented(op_of<TransA>, input(A)));
  if (a.rows < c.rows) return reported("gemm", -1);
  const auto b = at_most(a.cols, c.cols, oriented(op_of<TransB>, input(B)));
  if (b.cols < c.cols) return reported("gemm", -2);
  return reported("gemm", kernel::single_gemm(workers, op_of<TransA>, op_of<TransB>,
                                              static_cast<T>(alpha), oriented(op_of<TransA>, a),
                                              oriented(op_of<TransB>, b), static_cast<T>(beta), c));
}

}  // namespace tessera::detail::compat

namespace KokkosBatched {

template <class TransA, class TransB, class ArgAlgo>
struct SerialGemm {
  template <class Alpha, class AView, class BView, class Beta, class CView>
  KOKKOS_FORCEINLINE_FUNCTION static int invoke(Alpha alpha, const AView& A, const BView& B,
                                                Beta beta, const CView& C) {
    return tessera::detail::compat::one_gemm<TransA, TransB>(tessera::detail::kernel::OneThread{},
                                                             alpha, A, B, beta, C);
  }
};

template <class Member, class TransA, class TransB, class ArgMode, class ArgAlgo>
struct Gemm {
  template <class Alpha, class AView, class BView, class Beta, class CView>
  KOKKOS_FORCEINLINE_FUNCTION static int invoke([[maybe_unused]] const Member& member, Alpha alpha,
                                                const AView& A, const BView& B, Beta beta,
                                                const CView& C) {
    namespace detail = tessera::detail;
    if constexpr (std::same_as<ArgMode, Mode::Serial>) {
      return SerialGemm<TransA, TransB, ArgAlgo>::invoke(alpha, A, B, beta, C);
    } else {
      using Workers =
          std::conditional_t<std::same_as<ArgMode, Mode::Team>, detail::compat::ThreadsOnly<Member>,
                             detail::kernel::WholeTeam<Member>>;
      return detail::compat::one_gemm<TransA, TransB>(Workers{member}, alpha, A, B, beta, C);
    }
  }
};

template <class Member, class TransA, class TransB, class ArgAlgo>
struct TeamGemm : Gemm<Member, TransA, TransB, Mode::Team, ArgAlgo> {};

template <class Member, class TransA, class TransB, class ArgAlgo>
struct TeamVectorGemm : Gemm<Member, TransA, TransB, Mode::TeamVector, ArgAlgo> {};

}  // namespace KokkosBatched
