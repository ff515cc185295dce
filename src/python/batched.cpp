// The batched routines, by name.

#include "runtime.hpp"
#include "tessera/band.hpp"
#include "tessera/band_lu.hpp"
#include "tessera/cholesky.hpp"
#include "tessera/exec/parallel_steps.hpp"
#include "tessera/gemm.hpp"
#include "tessera/lu.hpp"
#include "tessera/qr.hpp"
#include "tessera/spectral.hpp"
#include "tessera/triangular.hpp"
#include "tessera/tridiagonal.hpp"

namespace tessera::python {

using detail::BatchRef;

/// Moves each matrix down by `shift` rows into one of another shape, and keeps the entries with
/// i - j from `first` to `last`. The others become zero, or `diagonal` on the diagonal.
template <class T>
struct Place {
  BatchRef<T> from;
  BatchRef<T> to;
  Index shift;
  Index first = -to.cols;
  Index last = to.rows;
  T diagonal{};

  template <class Exec>
  void launch(const Exec& exec) const {
    constexpr const char* label = "tessera::python::place";
    if (to.empty()) return;
    if constexpr (std::same_as<Exec, Host>) {
      detail::kernel::launch_ranges(label, exec, to.count, 1, *this);
    } else {
      detail::for_each_index(exec, label, to.count * to.rows * to.cols, *this);
    }
  }

  KOKKOS_FUNCTION void set(Index p, Index i, Index j) const {
    const bool is_kept =
        i >= shift && i - shift < from.rows && j < from.cols && i - j >= first && i - j <= last;
    to[p](i, j) = is_kept ? from[p](i - shift, j) : i == j ? diagonal : T{};
  }
  KOKKOS_FUNCTION void operator()(Index entry) const {
    const Index row = detail::index_quotient(entry, to.cols);
    const Index p = detail::index_quotient(row, to.rows);
    set(p, row - p * to.rows, entry - row * to.cols);
  }
  void operator()(Index begin, Index end) const {
    const Place self = *this;  // No store can change a local copy.
    for (Index p = begin; p < end; ++p) {
      for (Index i = 0; i < to.rows; ++i) {
        T* const row = &self.to[p](i, 0);
        const Index left = detail::max(i - last, Index{0});
        const Index right = detail::min(detail::min(from.cols, to.cols), i - first + 1);
        const Index kept = i >= shift && i - shift < from.rows ? right - left : 0;
        if (kept < to.cols) std::fill_n(row, to.cols, T{});
        if (i < to.cols) row[i] = diagonal;
        if (kept > 0) std::copy_n(&self.from[p](i - shift, left), kept, row + left);
      }
    }
  }
};

/// trsm itself does not look for one.
template <class T>
struct FindZeroOnDiagonal {
  BatchRef<T> a;
  int* info;

  KOKKOS_FUNCTION void operator()(Index p) const {
    info[p] = 0;
    for (Index i = a.rows; i > 0; --i) {
      if (!detail::is_positive(detail::pivot_size(a[p](i - 1, i - 1))))
        info[p] = static_cast<int>(i);
    }
  }
};

struct IsNotZero {
  const int* info;

  KOKKOS_FUNCTION bool operator()(Index p) const { return info[p] != 0; }
};

struct RaiseFlag {
  const int* info;
  int* flag;

  KOKKOS_FUNCTION void operator()(Index p) const {
    if (info[p] != 0) *flag = 1;
  }
};

/// A call's operands as Views, and its settings as the library's enums.
template <class Exec, class T>
struct Arguments {
  const Exec& exec;
  const Call& call;

  template <class Entry = T>
  auto operator[](std::size_t k) const {
    return matrices<Entry, Exec>(call.operands.at(k), call.count);
  }
  template <class Entry = T>
  auto vectors(std::size_t k) const {
    const auto all = operator[]<Entry>(k);
    return Strided<Entry**, Exec>(all.data(), Kokkos::LayoutStride(all.extent(0), all.stride(0),
                                                                   all.extent(1), all.stride(1)));
  }
  auto values(std::size_t k) const { return vectors<detail::real_t<T>>(k); }
  auto pivots(std::size_t k) const { return vectors<int>(k); }
  auto info(std::size_t k) const {
    const auto all = flat<int, Exec>(call.operands.at(k).array);
    detail::require(static_cast<Index>(all.size()) == call.count, "python",
                    "info has the wrong size");
    return all;
  }

  /// For the solvers that work out of place, which have no public name.
  detail::Members<T> members(std::size_t k) const { return {detail::batch_ref((*this)[k])}; }
  detail::Members<int> codes(std::size_t k) const { return {detail::batch_ref(info(k))}; }

  int number(std::size_t k) const { return static_cast<int>(call.settings.at(k)); }
  Uplo uplo() const { return number(0) != 0 ? Uplo::lower : Uplo::upper; }
  /// As SciPy numbers them.
  Op op(std::size_t k) const {
    return number(k) == 0 ? Op::none : number(k) == 1 ? Op::transpose : Op::conjugate_transpose;
  }

  void place() const {
    const auto setting = [this](std::size_t k) { return static_cast<Index>(call.settings.at(k)); };
    Place<T>{members(0), members(1), setting(0),
             setting(1), setting(2), T(static_cast<float>(setting(3)))}
        .launch(exec);
  }

  /// gbsv on copies of the bands, as many at once as the workspaces hold.
  void solve_bands() const {
    using Kokkos::ALL;
    const Operand& room = call.operands.at(2);
    const Index size = room.array.size > 0 ? room.array.size / (room.rows * room.cols) : call.count;
    for (Index first = 0; first < call.count; first += size) {
      const Kokkos::pair part{first, detail::min(first + size, call.count)};
      const Kokkos::pair used{Index{0}, part.second - first};
      const auto lu = Kokkos::subview(matrices<T, Exec>(room, size), used, ALL, ALL);
      Place<T>{detail::batch_ref(Kokkos::subview((*this)[0], part, ALL, ALL)),
               detail::batch_ref(lu), number(0)}
          .launch(exec);
      batched::gbsv(exec, number(0), number(1), lu,
                    Kokkos::subview(matrices<int, Exec>(call.operands.at(3), size), used, ALL, 0),
                    Kokkos::subview((*this)[1], part, ALL, ALL), Kokkos::subview(info(4), part));
    }
  }
};

namespace {

template <class Exec, class T>
void run_on(const std::string& routine, const Arguments<Exec, T>& x) {
  using namespace batched;
  using detail::spec::run;
  const Exec& exec = x.exec;
  if (routine == "solution")
    return run(exec, detail::GesvProblem<T, int>{{{.a = x.members(0),
                                                   .b = x.members(1),
                                                   .info = x.codes(3),
                                                   .b_result = x.members(2)}}});
  if (routine == "inverse")
    return run(exec, detail::InvertProblem<T>{
                         {.a = x.members(0), .info = x.codes(2), .a_result = x.members(1)}});
  if (routine == "cholesky")
    return run(exec,
               detail::PotrfProblem<T>{
                   {.a = x.members(0), .info = x.codes(2), .a_result = x.members(1)}, x.uplo()});
  if (routine == "place") return x.place();
  if (routine == "gesv") return gesv(exec, x[0], x.pivots(1), x[2], x.info(3));
  if (routine == "invert") return invert(exec, x[0], x.info(1));
  if (routine == "potrf") return potrf(exec, x.uplo(), x[0], x.info(1));
  if (routine == "gemm") return gemm(exec, Op::none, Op::none, 1, x[0], x[1], 0, x[2]);
  if (routine == "getrf") return getrf(exec, x[0], x.pivots(1), x.info(2));
  if (routine == "getrs") return getrs(exec, x.op(0), x[0], x.pivots(1), x[2]);
  if (routine == "potrs") return potrs(exec, x.uplo(), x[0], x[1]);
  if (routine == "trsm")
    return trsm(exec, Side::left, x.uplo(), x.op(1), x.number(2) != 0 ? Diag::unit : Diag::non_unit,
                1, x[0], x[1]);
  if (routine == "find_zero_on_diagonal")
    return detail::for_each_index(exec, "tessera::python::diagonal", x.call.count,
                                  FindZeroOnDiagonal<T>{detail::batch_ref(x[0]), x.info(1).data()});
  if (routine == "geqrf") return geqrf(exec, x[0], x.vectors(1));
  if (routine == "unmqr") return unmqr(exec, Side::left, Op::none, x[0], x.vectors(1), x[2]);
  if (routine == "heev") return heev(exec, x.uplo(), x[0], x.values(1), x.info(2));
  if (routine == "gesvd") return gesvd(exec, x[0], x.values(1), x[2], x[3], x.info(4));
  if (routine == "singular_values") return gesvd(exec, x[0], x.values(1), x.info(2));
  if (routine == "gelss")
    return gelss(exec, x[0], x[1], x.info(2), x.info(3), {.rcond = x.call.settings.at(0)});
  if (routine == "gbsv") return x.solve_bands();
  if (routine == "gbtrf")
    return gbtrf(exec, x.number(0), x.number(1), x[0], x.pivots(1), x.info(2));
  if (routine == "gbtrs")
    return gbtrs(exec, Op::none, x.number(0), x.number(1), x[0], x.pivots(1), x[2]);
  if (routine == "pbsv") return pbsv(exec, x.uplo(), x[0], x[1], x.info(2));
  if (routine == "pbtrf") return pbtrf(exec, x.uplo(), x[0], x.info(1));
  if (routine == "pbtrs") return pbtrs(exec, x.uplo(), x[0], x[1]);
  if (routine == "gtsv")
    return gtsv(exec, x.vectors(0), x.vectors(1), x.vectors(2), x[3], x.info(4),
                {.periodic = x.number(0) != 0});
  detail::fail("python", "there is no routine ", routine);
}

template <class Exec>
void run_on(const Exec& exec, const std::string& routine, const Call& call) {
  with_scalar_of(call.operands[0].array,
                 [&]<class T>(T /*zero*/) { run_on(routine, Arguments<Exec, T>{exec, call}); });
}

Failure first_failure(const int* info, Index count) {
  const int* const found = std::find_if(info, info + count, [](int code) { return code != 0; });
  return found < info + count ? Failure({found - info, *found}) : Failure();
}

/// Calls queue(info), and waits.
template <class Queue>
Failure checked(const Host& exec, Index count, const Queue& queue) {
  const auto info = std::make_unique_for_overwrite<int[]>(count);
  queue(info.get());
  exec.fence("tessera::python::info");
  return first_failure(info.get(), count);
}

#if defined(KOKKOS_ENABLE_CUDA)
/// The kernels write to pinned memory, since a copy by the driver takes longer than a small batch.
template <class Queue>
Failure checked(const Kokkos::Cuda& exec, Index count, const Queue& queue) {
  constexpr const char* label = "tessera::python::info";
  int* const pinned = Turn::pinned();
  if (count <= Turn::pinned_count) {
    queue(pinned);
    exec.fence(label);
    return first_failure(pinned, count);
  }
  Failure failure;
  detail::kernel::with_queued_memory("python", exec, count * Index{sizeof(int)}, [&](char* memory) {
    auto* const info = reinterpret_cast<int*>(memory);
    queue(info);
    *pinned = 0;
    detail::for_each_index(exec, label, count, RaiseFlag{info, pinned});
    exec.fence(label);
    if (*pinned == 0) return;
    const Index p = detail::first_match(exec, label, count, IsNotZero{info});
    failure.emplace(p, detail::fetch_element(exec, info + p));
  });
  return failure;
}
#endif

}  // namespace

const Index largest_out_of_place = detail::largest_out_of_place;

void run(const std::string& routine, const Call& call) {
  on_device_of(call.operands.at(0).array, call.stream, Turn::Use::once,
               [&](const auto& exec) { run_on(exec, routine, call); });
}

Failure run_and_check(const std::string& routine, Call call) {
  const Array first = call.operands.at(0).array;
  return on_device_of(first, call.stream, Turn::Use::once, [&](const auto& exec) {
    return checked(exec, call.count, [&](int* info) {
      call.operands.push_back({{info, Dtype::int32, first.device, call.count}, 1, 1});
      run_on(exec, routine, call);
    });
  });
}

}  // namespace tessera::python
