#pragma once

#include <Kokkos_Core.hpp>

#include "device/access.hpp"
#include "in_kernel/calls.hpp"

/// A kernel as users write it: a thread or a team for each member, which it takes by subviews. It
/// includes neither library.
namespace tessera::bench::in_kernel {

using TeamPolicy = Kokkos::TeamPolicy<device::Exec>;
using Member = TeamPolicy::member_type;

/// A row-major batch has its own type of View, which tells the compiler the unit stride.
template <class Storage>
class Batch {
  template <class Data>
  using View = Kokkos::View<Data, Storage, device::Memory, Kokkos::MemoryUnmanaged>;

 public:
  explicit Batch(const Operands& of)
      : a_(matrices(of.a)),
        b_(matrices(of.b)),
        x_(matrices(of.x)),
        work_(matrices(of.work)),
        a_vectors_(vectors<double>(of.a)),
        b_vectors_(vectors<double>(of.b)),
        x_vectors_(vectors<double>(of.x)),
        work_vectors_(vectors<double>(of.work)),
        taus_(vectors<double>(of.steps)),
        pivots_(vectors<int>(of.steps)),
        info_(of.info),
        shares_a_(of.a.is_shared()) {}

  /// The operands of one member.
  struct System {
    const Batch& of;
    Index p;

    KOKKOS_FORCEINLINE_FUNCTION auto a() const { return matrix(of.a_, of.shares_a_ ? 0 : p); }
    KOKKOS_FORCEINLINE_FUNCTION auto b() const { return matrix(of.b_, p); }
    KOKKOS_FORCEINLINE_FUNCTION auto x() const { return matrix(of.x_, p); }
    KOKKOS_FORCEINLINE_FUNCTION auto work() const { return matrix(of.work_, p); }
    KOKKOS_FORCEINLINE_FUNCTION auto a_vector() const { return vector(of.a_vectors_); }
    KOKKOS_FORCEINLINE_FUNCTION auto b_vector() const { return vector(of.b_vectors_); }
    KOKKOS_FORCEINLINE_FUNCTION auto x_vector() const { return vector(of.x_vectors_); }
    KOKKOS_FORCEINLINE_FUNCTION auto work_vector() const { return vector(of.work_vectors_); }
    KOKKOS_FORCEINLINE_FUNCTION auto taus() const { return vector(of.taus_); }
    KOKKOS_FORCEINLINE_FUNCTION auto pivots() const { return vector(of.pivots_); }
    KOKKOS_FORCEINLINE_FUNCTION int& info() const { return of.info_[p]; }
    KOKKOS_FORCEINLINE_FUNCTION int band_rows() const { return of.a_.extent_int(1); }

   private:
    KOKKOS_FORCEINLINE_FUNCTION static auto matrix(const View<double***>& batch, Index member) {
      return Kokkos::subview(batch, member, Kokkos::ALL, Kokkos::ALL);
    }
    template <class Vectors>
    KOKKOS_FORCEINLINE_FUNCTION auto vector(const Vectors& batch) const {
      return Kokkos::subview(batch, p, Kokkos::ALL);
    }
  };

 private:
  static View<double***> matrices(const Array& a) {
    if constexpr (std::same_as<Storage, Kokkos::LayoutRight>) {
      return View<double***>(a.as<double>(), a.batch, a.rows, a.cols);
    } else {
      return View<double***>(a.as<double>(), Storage(a.batch, a.batch_stride, a.rows, a.row_stride,
                                                     a.cols, a.col_stride));
    }
  }
  /// Of an array with one column.
  template <class T>
  static View<T**> vectors(const Array& a) {
    if constexpr (std::same_as<Storage, Kokkos::LayoutRight>) {
      return View<T**>(a.as<T>(), a.batch, a.rows);
    } else {
      return View<T**>(a.as<T>(), Storage(a.batch, a.batch_stride, a.rows, a.row_stride));
    }
  }

  View<double***> a_, b_, x_, work_;
  View<double**> a_vectors_, b_vectors_, x_vectors_, work_vectors_, taus_;
  View<int**> pivots_;
  int* info_;
  bool shares_a_;
};

/// Body has run(system), or run(member, system), or both.
template <class Body, class Storage>
struct UsersKernel {
  using System = typename Batch<Storage>::System;
  Batch<Storage> batch;

  KOKKOS_FUNCTION void operator()(Index p) const { Body::run(System{batch, p}); }
  KOKKOS_FUNCTION void operator()(const Member& member) const {
    Body::run(member, System{batch, member.league_rank()});
  }
};

enum class Form { serial, team, team_vector };

template <Form Callers, class Body, class Storage>
void launch_on(const Operands& operands) {
  const UsersKernel<Body, Storage> kernel{Batch<Storage>(operands)};
  if constexpr (Callers == Form::serial) {
    Kokkos::parallel_for("bench::in_threads", device::Range(0, operands.a.batch), kernel);
  } else {
    const int threads = !device::on_gpu ? 1 : operands.a.rows <= 12 ? 32 : 128;
    const int lanes = device::on_gpu && Callers == Form::team_vector ? 8 : 1;
    Kokkos::parallel_for("bench::in_teams",
                         TeamPolicy(static_cast<int>(operands.a.batch), threads / lanes, lanes),
                         kernel);
  }
}

template <Form Callers, class Body>
void launch(const Operands& operands) {
  operands.layout == Layout::right ? launch_on<Callers, Body, Kokkos::LayoutRight>(operands)
                                   : launch_on<Callers, Body, Kokkos::LayoutStride>(operands);
}

}  // namespace tessera::bench::in_kernel
