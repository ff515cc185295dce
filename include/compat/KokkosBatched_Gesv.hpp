#pragma once

#include "KokkosBatched_Copy_Decl.hpp"
#include "KokkosBatched_LU_Decl.hpp"
#include "KokkosBatched_Trsm_Decl.hpp"

namespace KokkosBatched {

struct Gesv {
  struct StaticPivoting {};
  struct NoPivoting {};
  using Default = StaticPivoting;
};

template <class ArgAlgo>
struct SerialGesv
    : tessera::detail::compat::Serially<
          tessera::detail::compat::Gesv<std::same_as<ArgAlgo, Gesv::StaticPivoting>>> {};

template <class Member, class ArgAlgo>
struct TeamGesv : tessera::detail::compat::InMode<
                      tessera::detail::compat::Gesv<std::same_as<ArgAlgo, Gesv::StaticPivoting>>,
                      Member, Mode::Team> {};

template <class Member, class ArgAlgo>
struct TeamVectorGesv
    : tessera::detail::compat::InMode<
          tessera::detail::compat::Gesv<std::same_as<ArgAlgo, Gesv::StaticPivoting>>, Member,
          Mode::TeamVector> {};

}  // namespace KokkosBatched
