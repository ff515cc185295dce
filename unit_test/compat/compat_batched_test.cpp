// Kokkos Kernels' batched GEMM, and its routines for use inside a kernel.

#include <gmock/gmock.h>

#include <KokkosBatched_Gbtrf.hpp>
#include <KokkosBatched_Gbtrs.hpp>
#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Getrf.hpp>
#include <KokkosBatched_Getrs.hpp>
#include <KokkosBatched_HostLevel_Gemm_Handle.hpp>
#include <KokkosBatched_Laswp.hpp>
#include <KokkosBatched_Pbtrf.hpp>
#include <KokkosBatched_Pbtrs.hpp>
#include <KokkosBatched_Pttrf.hpp>
#include <KokkosBatched_Pttrs.hpp>
#include <KokkosBatched_Tbsv.hpp>

#include "support/gemm_suite.hpp"
#include "support/in_kernel.hpp"
#include "support/operands.hpp"

namespace kernel_tests {
namespace {

namespace kk = KokkosBatched;
using testing::ElementsAre;
using Plain = kk::Trans::NoTranspose;
using Adjoint = kk::Trans::ConjTranspose;
using Level2 = kk::Algo::Trsv::Unblocked;
using Level3 = kk::Algo::Gemm::Default;

static_assert(std::is_same_v<KokkosBlas::Trans::Transpose, kk::Trans::Transpose>);
static_assert(kk::GemmKokkosBatchedAlgos::KK_DBLBUF == 14 && kk::GemmTplAlgos::CUBLAS == 6);

const GemmCase oblong_product{.count = 5,
                              .m = 3,
                              .n = 7,
                              .k = 4,
                              .c = {left_batch_last, Fit::strided},
                              .op_a = Op::conjugate_transpose};

AssertionResult computes_oblong_product(void (*run)(const GemmCall&, const GemmOptions&)) {
  return verify(GemmSubject{kind_of<ComplexDouble>(), run, nullptr, false}, oblong_product);
}

TEST(CompatGemm, TheBatchIndexMayStandLastInAnyLayout) {
  EXPECT_TRUE(computes_oblong_product([](const GemmCall& call, const GemmOptions&) {
    const auto last = [](const Array& array) {
      return Strided<ComplexDouble***>(
          array.data<ComplexDouble>(),
          Kokkos::LayoutStride(array.extent(1), array.stride(1), array.extent(2), array.stride(2),
                               array.extent(0), array.stride(0)));
    };
    kk::BatchedGemmHandle handle;
    kk::BatchedGemm<Adjoint, Plain, kk::BatchLayout::Right>(
        &handle, call.alpha.as<ComplexDouble>(), last(call.A), last(call.B),
        call.beta.as<ComplexDouble>(), last(call.C));
  }));
}

/// Has no tag for a conjugate, which changes no real matrix.
void compat_gemm(const GemmCall& call, const GemmOptions& /*options*/) {
  const auto operand = [&](const Array& array, bool shared) {
    Kokkos::LayoutStride layout = array.batch<double>().layout();
    layout.dimension[0] = call.count;
    if (shared) layout.stride[0] = 0;
    return Strided<const double***>(array.data<double>(), layout);
  };
  const auto with_tag = [](Op op, const auto& visit) {
    is_transposed(op) ? visit(Adjoint{}) : visit(Plain{});
  };
  with_tag(call.op_a, [&]<class TransA>(TransA) {
    with_tag(call.op_b, [&]<class TransB>(TransB) {
      kk::BatchedGemmHandle handle;
      kk::BatchedGemm<TransA, TransB, kk::BatchLayout::Left>(
          &handle, call.alpha.as<double>(), operand(call.A, call.shared_a),
          operand(call.B, call.shared_b), call.beta.as<double>(), call.C.batch<double>());
    });
  });
}

const GemmSubject compat_gemms[] = {{kind_of<double>(), compat_gemm, nullptr, false}};
TESSERA_RUN_SUITE(Compat, Gemm, compat_gemms);

template <class Mode>
struct CompatProduct {
  ComplexDouble alpha;
  ComplexDouble beta;
  Strided<ComplexDouble***> A, B, C;

  template <class Member>
  KOKKOS_FUNCTION int multiply(int p, const Member& member) const {
    return kk::Gemm<Member, Adjoint, Plain, Mode, Level3>::invoke(
        member, alpha, matrix_of(A, p), matrix_of(B, p), beta, matrix_of(C, p));
  }

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& member) const {
    if constexpr (std::is_same_v<Mode, kk::Mode::TeamVector>) {
      for (int p = 0; p < C.extent_int(0); ++p) multiply(p, member);
    } else if (std::is_same_v<Mode, kk::Mode::Team> || member.team_rank() == 0) {
      // As clients do with SIMD batches, each vector lane takes other matrices.
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(member, C.extent_int(0)),
                           [&](int p) { multiply(p, member); });
    }
  }

  static void run(const GemmCall& call, const GemmOptions& /*options*/) {
    using T = ComplexDouble;
    Kokkos::parallel_for(Kokkos::TeamPolicy<Exec>(1, std::min(2, Exec().concurrency()), 4),
                         CompatProduct{call.alpha.as<T>(), call.beta.as<T>(), call.A.batch<T>(),
                                       call.B.batch<T>(), call.C.batch<T>()});
  }
};

TEST(CompatGemm, EachModeWorksInsideAKernel) {
  EXPECT_TRUE(computes_oblong_product(CompatProduct<kk::Mode::Serial>::run));
  EXPECT_TRUE(computes_oblong_product(CompatProduct<kk::Mode::Team>::run));
  EXPECT_TRUE(computes_oblong_product(CompatProduct<kk::Mode::TeamVector>::run));
}

TEST(CompatGemm, TakesDynRankViewsAndIntegerScalarsWithEveryNativeAlgorithm) {
  const Kokkos::DynRankView<double> A("A", 2, 3, 4);
  const Kokkos::DynRankView<double> C("C", 2, 3, 3);
  Kokkos::deep_copy(A, 2);
  for (const int algorithm : {0, 1, 2, 5, 8, 9, 10, 11, 12, 13, 14}) {
    kk::BatchedGemmHandle handle(algorithm);
    EXPECT_EQ((kk::BatchedGemm<Plain, kk::Trans::Transpose, kk::BatchLayout::Left>(
                  &handle, algorithm, A, A, 0, C)),
              0);
    EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, C)(1, 2, 2), 16 * algorithm);
  }
}

TEST(CompatGemm, TakesSimdVectors) {
  using Vector = kk::Vector<kk::SIMD<double>, 4>;
  Vector lanes = 1;
  lanes[3] = 2;
  const Kokkos::View<Vector***> A("A", 2, 3, 3);
  const Kokkos::View<Vector***> C("C", 2, 3, 3);
  Kokkos::deep_copy(A, Vector(2.0 * lanes));
  kk::BatchedGemmHandle handle(true, kk::GemmKokkosBatchedAlgos::KK_SERIALSIMD);
  kk::BatchedGemm<Plain, Plain, kk::BatchLayout::Left>(&handle, 1, A, A, 0, C);
  double result[Vector::vector_length];
  Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, C)(1, 2, 0).storeAligned(result);
  EXPECT_THAT(result, ElementsAre(12, 12, 12, 48));
  EXPECT_EQ(handle.get_kernel_algo_type_str(), "GemmKokkosBatchedAlgos::KK_SERIALSIMD");
}

using CompatGemmArguments = Operands;

TEST_F(CompatGemmArguments, MismatchedExtentsAndAbsentVendorsThrow) {
  const auto product = [&](int algorithm, Index inner) {
    kk::BatchedGemmHandle handle(algorithm);
    kk::BatchedGemm<Plain, Plain, kk::BatchLayout::Left>(&handle, 0, batch(2, 3, 3),
                                                         batch(2, inner, 3), 0, batch(2, 3, 3));
  };
  EXPECT_THROW(product(kk::BaseHeuristicAlgos::SQUARE, 4), std::runtime_error);
  EXPECT_THROW(product(kk::BaseTplAlgos::ARMPL, 3), std::runtime_error);
  EXPECT_THROW(product(kk::GemmTplAlgos::MAGMA, 3), std::runtime_error);
  EXPECT_THROW(product(kk::GemmKokkosBatchedAlgos::N, 3), std::runtime_error);
  EXPECT_TRUE(nothing_written());
}

// The routines below only forward, so the host stands in for a kernel. Every step is exact.

template <class T>
using OnHost = Kokkos::View<T*, Kokkos::HostSpace>;
using RowMajor = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

template <class T, std::size_t Size>
OnHost<T> all_of(T (&items)[Size]) {
  return OnHost<T>(&items[0], Size);
}

TEST(CompatGemm, OperandsOfLowRankAreColumns) {
  double x[] = {1, 2, 3};
  const Kokkos::View<double, Kokkos::HostSpace> dot("dot");
  const Kokkos::DynRankView<double, Kokkos::HostSpace> dynamic(&x[0], 3);
  EXPECT_EQ((kk::SerialGemm<Adjoint, Plain, Level3>::invoke(1, all_of(x), dynamic, 0, dot)), 0);
  EXPECT_EQ(dot(), 14);
  EXPECT_EQ((kk::SerialGemm<Adjoint, Adjoint, Level3>::invoke(1, all_of(x), dynamic, 0, dot)), 1);
}

TEST(CompatSolvers, PbtrfIsRightForWideBandsInRowMajorStorage) {
  // [4 2 2; 2 5 3; 2 3 6]
  double lower[] = {4, 5, 6, 2, 3, -1, 2, -1, -1};
  double upper[] = {-1, -1, 2, -1, 2, 3, 4, 5, 6, -1, -1, -1};
  EXPECT_EQ((kk::SerialPbtrf<kk::Uplo::Lower, Level2>::invoke(RowMajor(&lower[0], 3, 3))), 0);
  EXPECT_EQ((kk::SerialPbtrf<kk::Uplo::Upper, Level2>::invoke(RowMajor(&upper[0], 3, 3))), 0);
  EXPECT_THAT(lower, ElementsAre(2, 2, 2, 1, 1, -1, 1, -1, -1));

  double longer[] = {14, 21, 26, 9};
  EXPECT_EQ(
      (kk::SerialPbtrs<kk::Uplo::Upper, Level2>::invoke(RowMajor(&upper[0], 3, 3), all_of(longer))),
      0);
  EXPECT_THAT(longer, ElementsAre(1, 2, 3, 9));
  double x[] = {2, 5, 9, 7};
  using Tbsv = kk::SerialTbsv<kk::Uplo::Upper, kk::Trans::Transpose, kk::Diag::NonUnit, Level2>;
  EXPECT_EQ(Tbsv::invoke(RowMajor(&upper[0], 4, 3), all_of(x), 2), 0);
  EXPECT_THAT(x, ElementsAre(1, 2, 3, 7));
  EXPECT_EQ(Tbsv::invoke(RowMajor(&upper[0], 4, 3), all_of(x), 4), 1);

  double with_nan[] = {4, NAN};
  EXPECT_EQ((kk::SerialPbtrf<kk::Uplo::Lower, Level2>::invoke(RowMajor(&with_nan[0], 1, 2))), 2);
}

TEST(CompatSolvers, PttrfReadsAStridedDiagonal) {
  double both[] = {2, -7, 4, -7};
  double e[] = {2};
  const auto d = Kokkos::subview(RowMajor(&both[0], 2, 2), Kokkos::ALL, 0);
  EXPECT_EQ(kk::SerialPttrf<Level3>::invoke(d, all_of(e)), 0);
  double x[] = {6, 10};
  EXPECT_EQ((kk::SerialPttrs<kk::Uplo::Lower, Level3>::invoke(d, all_of(e), all_of(x))), 0);
  EXPECT_THAT(x, ElementsAre(1, 2));
  d(1) = 0.5;
  EXPECT_EQ(kk::SerialPttrf<Level3>::invoke(d, all_of(e)), 2);
}

TEST(CompatSolvers, LuPivotsCountFromZeroAndASingularBandIsReported) {
  // [1 3; 2 2]
  double dense[] = {1, 3, 2, 2};
  double band[] = {0, 0, 0, 3, 1, 2, 2, 0};
  int pivots[2] = {};
  double x[] = {5, 7};
  EXPECT_EQ(kk::SerialGetrf<Level3>::invoke(RowMajor(&dense[0], 2, 2), all_of(pivots)), 0);
  EXPECT_THAT(pivots, ElementsAre(1, 1));
  EXPECT_EQ((kk::SerialGetrs<Adjoint, Level3>::invoke(RowMajor(&dense[0], 2, 2), all_of(pivots),
                                                      all_of(x))),
            0);
  EXPECT_THAT(x, ElementsAre(1, 2));
  EXPECT_EQ(kk::SerialLaswp<kk::Direct::Backward>::invoke(all_of(pivots), all_of(x)), 0);
  EXPECT_THAT(x, ElementsAre(2, 1));

  double y[] = {7, 6};
  EXPECT_EQ(kk::SerialGbtrf<Level3>::invoke(RowMajor(&band[0], 4, 2), all_of(pivots), 1, 1), 0);
  EXPECT_EQ((kk::SerialGbtrs<Plain, Level3>::invoke(RowMajor(&band[0], 4, 2), all_of(pivots),
                                                    all_of(y), 1, 1)),
            0);
  EXPECT_THAT(y, ElementsAre(1, 2));
  double singular[] = {0, 0, 0, 1, 1, 2, 2, 0};
  EXPECT_EQ(kk::SerialGbtrf<Level3>::invoke(RowMajor(&singular[0], 4, 2), all_of(pivots), 1, 1), 2);
}

TEST(CompatTraits, CoverRealsComplexNumbersAndIntegers) {
  using Traits = Kokkos::ArithTraits<ComplexFloat>;
  static_assert(Traits::is_complex && std::is_same_v<Traits::mag_type, float>);
  EXPECT_EQ(Traits::abs({3, -4}), 5);
  EXPECT_EQ(Traits::conj({3, -4}) + Traits::one(), ComplexFloat(4, 4));
  EXPECT_TRUE(Traits::isNan(Traits::nan()));
  EXPECT_EQ(Traits::name(), "Kokkos::complex<float>");
  EXPECT_EQ(Kokkos::ArithTraits<double>::min(), std::numeric_limits<double>::lowest());
  EXPECT_EQ(Kokkos::ArithTraits<double>::sqrt(9), 3);
  EXPECT_EQ(Kokkos::ArithTraits<int>::abs(-3), 3);
  EXPECT_EQ(Kokkos::ArithTraits<unsigned>::name(), "unsigned int");
}

TEST(CompatHandle, WithoutAVendorItsParametersAreASentence) {
  const std::string text = kk::BatchedGemmHandle().get_tpl_params();
  EXPECT_EQ(text, "Unsupported kernelAlgoType:BaseHeuristicAlgos::SQUARE.");
}

}  // namespace
}  // namespace kernel_tests
