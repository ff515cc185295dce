#pragma once

#include "tessera/sparse/spmv/micro.hpp"
#include "tessera/sparse/spmv/scatter.hpp"

namespace tessera::detail::kernel {

template <int Size, int Vectors, class Problem>
auto micro_kernel_for(const Problem& problem) {
  const bool strided_x = problem.a.row_major() && problem.x.row_stride != 1;
  if constexpr (Vectors == 1) {
    if (Size == 1 && problem.x.row_stride == 1 && !problem.a.block_ids)
      return multiply_scalar_rows<Problem>;
    if (strided_x) return multiply_strided_vector<Problem>;
    using Tall = TallColumnSums<Problem>;
    if (Size == 0 && !problem.a.row_major() && problem.a.block_size >= Tall::P::size)
      return multiply_rows<Tall, Problem>;
  } else {
    if constexpr (Size == 1 || Size == 2) {
      if (!problem.a.block_ids && (problem.x.col_stride != 1 ||
                                   problem.vectors() < Pack<typename Problem::scalar_type>::size))
        return multiply_tiny_blocks<Size, Problem>;
    }
    if (strided_x || problem.x.col_stride == 1)
      return multiply_rows<AcrossVectors<Problem, Size>, Problem>;
  }
  return problem.a.row_major() ? multiply_rows<RowDots<Problem, Size, Vectors>, Problem>
                               : multiply_rows<ColumnSums<Problem, Size, Vectors>, Problem>;
}

template <int Vectors, class Exec, class Problem>
void cpu_spmv(const Exec& exec, const Problem& problem) {
  constexpr int unrolled = arch::unrolled_block_size<typename Problem::scalar_type>;
  const int size = problem.a.block_size;
  BalancedRows<Problem> rows{problem, nullptr};
  with_constant<unrolled + 1>(size <= unrolled ? size : 0, [&]<int Size>() {
    rows.multiply = micro_kernel_for<Size, Vectors>(problem);
  });
  launch_ranges("tessera::spmv::rows", exec, rows.work(), 1, rows);
}

struct CpuSpmv {
  template <class Exec, template <class...> class Problem, class... Types>
  static void run(const Exec& exec, const Problem<Types...>& any, const SpmvOptions& /*options*/) {
    const SpmvProblem<Types...>& problem = any;
    if (problem.is_trivial()) {
      scale_vectors(exec, problem.beta, problem.y);
    } else if (transposes(problem.op)) {
      const ScatterColumns scatter(exec, problem);  // Its workspace comes before y is written.
      scale_vectors(exec, problem.beta, problem.y);
      scatter.run(exec);
    } else if (problem.vectors() == 1) {
      cpu_spmv<1>(exec, problem);
    } else if constexpr (!std::same_as<Problem<Types...>, OneVectorProblem<Types...>>) {
      cpu_spmv<arch::micro_spmv_vectors>(exec, problem);
    }
  }
};

}  // namespace tessera::detail::kernel
