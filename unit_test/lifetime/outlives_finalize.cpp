// Plans and handles that end after Kokkos::finalize, as statics do. Kokkos aborts if one still
// holds a View then.

#include <KokkosSparse_spmv.hpp>
#include <iostream>
#include <tessera/krylov.hpp>
#include <tessera/preconditioners.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;
using Matrix = KokkosSparse::Experimental::BsrMatrix<double, int, Exec>;

std::vector<tessera::SpmvPlan<Exec, tessera::BsrMatrix<double>>> plans;
KokkosSparse::SPMVHandle<Exec, Matrix, Vector, Vector> handle;
std::vector<tessera::BlockIlu<Exec, tessera::BsrMatrix<double>>> preconditioners;
tessera::KrylovWorkspace workspace;

void use_them() {
  const Kokkos::View<int*> offsets("offsets", 2);
  const Kokkos::View<int*> columns("columns", 1);
  const Vector values("values", 4);
  const Vector x("x", 2);
  const Vector y("y", 2);
  Kokkos::deep_copy(Kokkos::subview(offsets, 1), 1);
  const tessera::BsrMatrix<double> A(1, 1, 2, offsets, columns, values);
  const Exec exec = Kokkos::Experimental::partition_space(Exec(), std::vector{1})[0];

  plans.emplace_back(exec, tessera::Op::transpose, A).apply(1, x, 0, y);
  for (const auto backend :
       {tessera::Backend::cusparse, tessera::Backend::rocsparse, tessera::Backend::mkl}) {
    try {
      plans.emplace_back(exec, tessera::Op::none, A, tessera::SpmvOptions{backend})
          .apply(1, x, 0, y);
    } catch (const std::invalid_argument& absent) {
      std::cout << absent.what() << '\n';
    }
  }
  KokkosSparse::spmv(exec, &handle, "T", 1, Matrix("A", 1, values, {columns, offsets}, 2), x, 0, y);
  exec.fence();
  Kokkos::deep_copy(Kokkos::subview(values, std::pair(1, 3)), 1);
  std::ignore = tessera::gmres(exec, A, preconditioners.emplace_back(exec, A), x, y,
                               {.workspace = &workspace});
}

}  // namespace

int main(int argc, char** argv) {
  Kokkos::initialize(argc, argv);
  use_them();
  Kokkos::finalize();
  try {
    plans.front().apply(1, Vector(), 0, Vector());
  } catch (const std::logic_error& error) {
    std::cout << error.what() << '\n';
    return std::string_view(error.what()).ends_with("Kokkos is finalized") ? 0 : 1;
  }
  return 1;
}
