#pragma once

#include "tessera/dense/qr/single.hpp"
#include "tessera_compat/callers.hpp"

/// Kokkos Kernels' QR, whose t is the reciprocal of LAPACK's tau.
namespace tessera::detail::compat {

/// Tessera needs no workspace, but a serial call reports a wrong one as Kokkos Kernels does.
template <class Callers, class Work>
KOKKOS_FORCEINLINE_FUNCTION bool fit_a_qr(Index t_length, Index rows, Index cols, const Work& work,
                                          Index work_length) {
  if (!std::same_as<Callers, OneCaller>) return t_length >= lesser(rows, cols);
  return t_length == cols && work.span_is_contiguous() &&
         static_cast<Index>(work.size()) >= work_length;
}

struct Qr {
  template <class Callers, class AView, class TView, class Work>
  KOKKOS_FORCEINLINE_FUNCTION static int run(const Callers& callers, const AView& A, const TView& t,
                                             const Work& work) {
    using T = element_of<AView>;
    const auto a = ref(A);
    const auto taus = ref(t);
    if (!fit_a_qr<Callers>(taus.rows, a.rows, a.cols, work, a.cols))
      return reported("qr", taus.rows != a.cols ? -2 : -3);
    callers.template solve<AView>(kernel::FactorQr{}, a, a.columns(0, 0), taus);
    callers.workers().barrier();
    callers.workers().for_each(lesser(a.rows, a.cols), [&](Index k) {
      // LAPACK skips a column with nothing to eliminate, where Kokkos Kernels negates the row.
      const bool skipped = taus(k, 0) == T{};
      for (Index j = k; j < a.cols && skipped; ++j) a(k, j) = -a(k, j);
      taus(k, 0) = T{1} / (skipped ? T{2} : taus(k, 0));
    });
    callers.workers().barrier();
    return 0;
  }
};

template <class ArgSide, class Trans>
struct TimesQ {
  static constexpr bool right = std::same_as<ArgSide, KokkosBatched::Side::Right>;
  static constexpr kernel::Method method = kernel::ApplyQ::method;

  template <class Callers, class AView, class TView, class BView, class Work>
  KOKKOS_FORCEINLINE_FUNCTION static int run(const Callers& callers, const AView& A, const TView& t,
                                             const BView& B, const Work& work) {
    const auto a = input(A);
    const auto b = ref(B).transposed_if(right && B.rank() == 2);
    if (!fit_a_qr<Callers>(input(t).rows, a.rows, a.cols, work, b.cols))
      return reported("apply_q", input(t).rows != a.cols ? -2 : -4);
    if (b.rows > a.rows) return reported("apply_q", -3);
    return callers.template solve<AView>(TimesQ{}, a.top_rows(b.rows), b, input(t));
  }

  /// As a dense algorithm.
  template <kernel::Blocking Cut, class Workers, class A, class B, class Reciprocals>
  KOKKOS_FORCEINLINE_FUNCTION static auto run(const Workers& workers, const A& a, const B& b,
                                              const Reciprocals& t) {
    const auto tau = [&](auto k, int /*column*/) {
      return std::remove_cvref_t<decltype(*t.data)>{1} / t(k, 0);
    };
    return kernel::application_of(right ? Side::right : Side::left, op_of<Trans>)
        .template run<Cut>(workers, a, b, tau);
  }
};

}  // namespace tessera::detail::compat
