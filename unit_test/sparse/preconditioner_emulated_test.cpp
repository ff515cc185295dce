// The GPU kernels of the preconditioners, run on the CPU.

#include <Kokkos_Macros.hpp>

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)

#include "support/emulator.hpp"
#include "support/preconditioner_suite.hpp"
#include "tessera/iterative/ilu/factors.hpp"

namespace kernel_tests {
namespace {

tessera::detail::Splitting splitting_of(const FactorCase& what) {
  using tessera::detail::Elimination;
  tessera::detail::Splitting splitting{.routine = "emulated",
                                       .lower = what.form != Form::jacobi,
                                       .upper = what.form >= Form::symmetric_gauss_seidel,
                                       .reversed = what.form == Form::upper,
                                       .ordering = what.ordering(),
                                       .relaxation = what.relaxation,
                                       .unit = what.unit,
                                       .fill = what.fill};
  if (what.form == Form::dilu) splitting.elimination = Elimination::diagonal;
  if (what.form == Form::ilu) splitting.elimination = Elimination::every_block;
  if (what.pointwise ? what.form == Form::lower : what.unit) splitting.pivot_upper = false;
  if (what.pointwise ? what.form == Form::upper : what.unit) splitting.pivot_lower = false;
  return splitting;
}

template <class T, class F>
void emulate_factors_in(const EmulatedGpu& gpu, const FactorCall& call) {
  namespace detail = tessera::detail;
  using Home = Kokkos::DefaultExecutionSpace;
  const auto a = detail::bsr_ref(call.matrix<T>());
  detail::kernel::Factors<Home, T, F, EmulatedGpu> factors(
      {}, gpu, detail::FactorProblem<T, int, int>{"emulated", splitting_of(call), a});
  factors.try_to_factor(a.values, a.order, {});
  call.change_values();
  factors.try_to_factor(a.values, a.order, {});
  factors.require_success();
  factors.solve(detail::matrix_ref(call.r.matrix<T>()).as_const(),
                detail::matrix_ref(call.z.matrix<T>()));
}

template <class T, class Single>
void emulated_factors(const FactorCall& call) {
  const EmulatedGpu gpu = call.row_major ? EmulatedGpu{} : wide_gpu;
  call.single_precision ? emulate_factors_in<T, Single>(gpu, call)
                        : emulate_factors_in<T, T>(gpu, call);
}

const FactorSubject emulated_factor_subjects[] = {
    {kind_of<double>(), emulated_factors<double, float>, true},
    TESSERA_MORE_EMULATED(
        {kind_of<ComplexFloat>(), emulated_factors<ComplexFloat, ComplexFloat>, true})};

TESSERA_RUN_SUITE(Emulated, Preconditioners, emulated_factor_subjects);

// Teams that run one after another never find a row unfinished.
TEST(EmulatedFactors, WaitForTeamsThatRunBesideThem) {
  const auto run = [](const FactorCall& call) {
    emulate_factors_in<double, double>({like_nvidias, 3}, call);
  };
  for (const Form form : {Form::ilu, Form::dilu, Form::upper}) {
    for (const Index vectors : {1, 3})
      EXPECT_TRUE(
          kernel_tests::verify({kind_of<double>(), run, true},
                               {.form = form, .pattern = {160, 160, 2, 5}, .vectors = vectors}));
  }
  // Here nearly every row needs the one just before it.
  EXPECT_TRUE(kernel_tests::verify({kind_of<double>(), run, true},
                                   {.form = Form::ilu, .pattern = {160, 160, 12, 15}}));
}

TEST(EmulatedFactors, NameTheFirstSingularRow) {
  namespace detail = tessera::detail;
  using Home = Kokkos::DefaultExecutionSpace;
  std::vector<int> indices(601);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<double> values(600, 1);
  values[300] = values[555] = 0;
  const tessera::BsrMatrix<double> A(600, 600, 1, Kokkos::View<int*>(indices.data(), 601),
                                     Kokkos::View<int*>(indices.data(), 600),
                                     Kokkos::View<double*>(values.data(), 600));
  detail::kernel::Factors<Home, double, double, EmulatedGpu> factors(
      {}, {},
      detail::FactorProblem<double, int, int>{"", splitting_of({Form::ilu}), detail::bsr_ref(A)});
  try {
    factors.try_to_factor(values.data(), A.block_order(), {});
    factors.require_success();
    FAIL() << "nothing was thrown";
  } catch (const tessera::SingularBlock& singular) {
    EXPECT_EQ(singular.block_row, 300);
  }
}

}  // namespace
}  // namespace kernel_tests

#endif
