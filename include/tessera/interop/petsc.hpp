#pragma once

#include <petsc/private/petscimpl.h>
#include <petscmat.h>

#include <array>
#include <cstdio>

#include "tessera/spmv.hpp"

/// Runs the local products of PETSc's BAIJ matrices on Tessera. PETSc keeps the halo exchange.
///
/// Nothing is stored with a matrix: each product borrows the arrays that PETSc holds at that time,
/// so no reassembly can leave a stale one.
namespace tessera::detail::petsc {

using Value = std::conditional_t<std::is_same_v<PetscScalar, PetscReal>, PetscReal,
                                 Kokkos::complex<PetscReal>>;

template <class T>
using HostArray = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

/// The type through which this PETSc passes any operation.
template <class Function>
Function operation_type(PetscErrorCode (*)(Mat, MatOperation, Function));
using Operation = decltype(operation_type(MatSetOperation));

inline constexpr std::array products{MATOP_MULT, MATOP_MULT_ADD, MATOP_MULT_TRANSPOSE,
                                     MATOP_MULT_TRANSPOSE_ADD};

template <class... Vectors>
Operation as_operation(PetscErrorCode (*function)(Mat, Vectors...)) {
  return reinterpret_cast<Operation>(reinterpret_cast<void (*)()>(function));
}

inline PetscErrorCode require_kokkos() {
  PetscFunctionBeginUser;
  PetscCheck(Kokkos::is_initialized(), PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "tessera::petsc: Kokkos is not initialized, or is finalized");
  PetscFunctionReturn(PetscErrorCode{});
}

/// Turns an exception into a PETSc error, after the arrays that the work borrowed are given back.
class Attempt {
 public:
  template <class Work>
  explicit Attempt(const Work& work) {
    try {
      work();
      Kokkos::DefaultHostExecutionSpace().fence("tessera::petsc: before PETSc reads the result");
    } catch (const std::exception& error) {
      std::snprintf(failure_.data(), failure_.size(), "the call failed: %s", error.what());
    } catch (...) {
      std::snprintf(failure_.data(), failure_.size(), "the call failed");
    }
  }

  PetscErrorCode outcome() const {
    PetscFunctionBeginUser;
    PetscCheck(failure_[0] == 0, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", failure_.data());
    PetscFunctionReturn(PetscErrorCode{});
  }

 private:
  std::array<char, 512> failure_{};
};

using Borrowed = BsrMatrix<const Value, PetscInt, PetscInt, Kokkos::HostSpace>;

/// Calls work(matrix) with the arrays of a sequential matrix.
template <class Work>
PetscErrorCode with_borrowed(Mat A, const Work& work) {
  PetscInt size = 0, rows = 0, width = 0;
  const PetscInt *offsets = nullptr, *columns = nullptr;
  PetscScalar* values = nullptr;
  PetscBool done = PETSC_FALSE;
  PetscObjectState state = 0;
  PetscFunctionBeginUser;
  PetscCall(require_kokkos());
  PetscCall(PetscObjectStateGet(reinterpret_cast<PetscObject>(A), &state));
  PetscCall(MatGetBlockSize(A, &size));
  PetscCall(MatGetLocalSize(A, nullptr, &width));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_TRUE, &rows, &offsets, &columns, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "tessera::petsc: the matrix lends no indices");
  PetscCall(MatSeqBAIJGetArray(A, &values));
  const Attempt attempt([&] {
    const auto blocks = static_cast<std::size_t>(offsets[rows]);
    work(Borrowed(
        rows, width / size, size, HostArray<const PetscInt>(offsets, rows + 1),
        HostArray<const PetscInt>(columns, blocks),
        HostArray<const Value>(reinterpret_cast<const Value*>(values), blocks * size * size),
        BlockOrder::column_major));
  });
  PetscCall(MatSeqBAIJRestoreArray(A, &values));
  // BAIJ has no read-only loan. After this one, PETSc would rebuild every preconditioner of A.
  PetscCall(PetscObjectStateSet(reinterpret_cast<PetscObject>(A), state));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_TRUE, &rows, &offsets, &columns, &done));
  PetscFunctionReturn(attempt.outcome());
}

/// Calls work(x, y) with the local entries of an input and an output.
template <class Work>
PetscErrorCode with_arrays(Vec x, Vec y, const Work& work) {
  PetscInt x_length = 0, y_length = 0;
  const PetscScalar* from = nullptr;
  PetscScalar* to = nullptr;
  PetscFunctionBeginUser;
  PetscCall(require_kokkos());
  PetscCall(VecGetLocalSize(x, &x_length));
  PetscCall(VecGetLocalSize(y, &y_length));
  PetscCall(VecGetArrayRead(x, &from));
  PetscCall(VecGetArray(y, &to));
  const Attempt attempt([&] {
    work(HostArray<const Value>(reinterpret_cast<const Value*>(from), x_length),
         HostArray<Value>(reinterpret_cast<Value*>(to), y_length));
  });
  PetscCall(VecRestoreArray(y, &to));
  PetscCall(VecRestoreArrayRead(x, &from));
  PetscFunctionReturn(attempt.outcome());
}

/// y = op(A) * x + beta * y for a sequential matrix.
inline PetscErrorCode multiply(Op op, Mat A, Vec x, Value beta, Vec y) {
  PetscErrorCode status{};
  PetscLogDouble flops = 0;
  PetscFunctionBeginUser;
  PetscCall(with_borrowed(A, [&](const Borrowed& matrix) {
    flops = 2 * static_cast<PetscLogDouble>(matrix.values().size());
    status = with_arrays(x, y, [&](const auto& from, const auto& to) {
      // The vectors know the width of an off-diagonal part, whose columns PETSc has renumbered.
      const auto width = static_cast<Index>(op == Op::none ? from.size() : to.size());
      const Borrowed part(matrix.block_rows(), width / matrix.block_size(), matrix.block_size(),
                          matrix.row_offsets(), matrix.columns(), matrix.values(),
                          matrix.block_order());
      tessera::spmv(Kokkos::DefaultHostExecutionSpace(), op, 1, part, from, beta, to);
    });
  }));
  PetscCall(status);
  PetscCall(PetscLogFlops(flops));
  PetscFunctionReturn(PetscErrorCode{});
}

template <Op Mode>
PetscErrorCode local_product(Mat A, Vec x, Vec y) {
  return multiply(Mode, A, x, 0, y);
}

template <Op Mode>
PetscErrorCode local_product_added(Mat A, Vec x, Vec addend, Vec y) {
  PetscFunctionBeginUser;
  if (addend != y) PetscCall(VecCopy(addend, y));
  PetscCall(multiply(Mode, A, x, 1, y));
  PetscFunctionReturn(PetscErrorCode{});
}

using Operations = std::array<Operation, products.size()>;

inline PetscErrorCode set_products(Mat A, const Operations& operations) {
  PetscFunctionBeginUser;
  for (std::size_t i = 0; i < products.size(); ++i)
    PetscCall(MatSetOperation(A, products[i], operations[i]));
  PetscFunctionReturn(PetscErrorCode{});
}

/// PETSc's own products for A's type and block size, from a small matrix made for the purpose.
inline PetscErrorCode get_own_products(Mat A, Operations& operations) {
  MatType type = nullptr;
  PetscInt size = 0;
  Mat model = nullptr;
  PetscFunctionBeginUser;
  PetscCall(MatGetType(A, &type));
  PetscCall(MatGetBlockSize(A, &size));
  PetscCall(MatCreate(PETSC_COMM_SELF, &model));
  PetscCall(MatSetSizes(model, size, size, size, size));
  PetscCall(MatSetType(model, type));
  PetscCall(MatSeqBAIJSetPreallocation(model, size, 1, nullptr));
  for (std::size_t i = 0; i < products.size(); ++i)
    PetscCall(MatGetOperation(model, products[i], &operations[i]));
  PetscCall(MatDestroy(&model));
  PetscFunctionReturn(PetscErrorCode{});
}

inline PetscErrorCode attach_local(Mat A) {
  return set_products(
      A, {as_operation(local_product<Op::none>), as_operation(local_product_added<Op::none>),
          as_operation(local_product<Op::transpose>),
          as_operation(local_product_added<Op::transpose>)});
}

inline PetscErrorCode detach_one(Mat A) {
  Operations own{};
  PetscFunctionBeginUser;
  PetscCall(get_own_products(A, own));
  PetscCall(set_products(A, own));
  PetscFunctionReturn(PetscErrorCode{});
}

inline PetscErrorCode for_both_parts(Mat A, PetscErrorCode (*change)(Mat)) {
  Mat diagonal = nullptr, off_diagonal = nullptr;
  PetscFunctionBeginUser;
  PetscCall(MatMPIBAIJGetSeqBAIJ(A, &diagonal, &off_diagonal, nullptr));
  for (Mat part : {diagonal, off_diagonal}) {
    if (part) PetscCall(change(part));
  }
  PetscFunctionReturn(PetscErrorCode{});
}

/// The same for every MPIBAIJ matrix.
inline Operations own_distributed_products{};

/// PETSc replaces the parts in several of its calls, so they are attached anew for each product.
template <int Product, class... Vectors>
PetscErrorCode distributed_product(Mat A, Vectors... vectors) {
  using Own = PetscErrorCode (*)(Mat, Vectors...);
  const auto own =
      reinterpret_cast<Own>(reinterpret_cast<void (*)()>(own_distributed_products[Product]));
  PetscFunctionBeginUser;
  PetscCall(for_both_parts(A, attach_local));
  PetscCall(own(A, vectors...));
  PetscFunctionReturn(PetscErrorCode{});
}

inline PetscErrorCode require_baij(const char* routine, Mat A, PetscBool& distributed) {
  PetscBool sequential = PETSC_FALSE;
  MatType type = nullptr;
  PetscFunctionBeginUser;
  PetscCheck(A, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "tessera::petsc::%s: the matrix is null",
             routine);
  auto* const object = reinterpret_cast<PetscObject>(A);
  PetscCall(MatGetType(A, &type));
  PetscCall(PetscObjectTypeCompare(object, MATSEQBAIJ, &sequential));
  PetscCall(PetscObjectTypeCompare(object, MATMPIBAIJ, &distributed));
  PetscCheck(sequential || distributed, PetscObjectComm(object), PETSC_ERR_ARG_WRONG,
             "tessera::petsc::%s: the matrix has type %s; it must be seqbaij or mpibaij", routine,
             type ? type : "(none)");
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace tessera::detail::petsc

namespace tessera::petsc {

/// Makes MatMult, MatMultAdd and their transposes on an assembled BAIJ matrix run on Tessera, in
/// Kokkos' default host execution space. No value is copied.
inline PetscErrorCode attach(Mat A) {
  using namespace detail::petsc;
  PetscBool distributed = PETSC_FALSE, assembled = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(require_baij("attach", A, distributed));
  PetscCall(require_kokkos());
  PetscCall(MatAssembled(A, &assembled));
  PetscCheck(assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "tessera::petsc::attach: the matrix is not assembled");
  if (!distributed) PetscFunctionReturn(attach_local(A));
  PetscCall(get_own_products(A, own_distributed_products));
  PetscCall(set_products(A, {as_operation(distributed_product<0, Vec, Vec>),
                             as_operation(distributed_product<1, Vec, Vec, Vec>),
                             as_operation(distributed_product<2, Vec, Vec>),
                             as_operation(distributed_product<3, Vec, Vec, Vec>)}));
  PetscFunctionReturn(PetscErrorCode{});
}

/// Gives the matrix PETSc's own products again.
inline PetscErrorCode detach(Mat A) {
  using namespace detail::petsc;
  PetscBool distributed = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(require_baij("detach", A, distributed));
  if (distributed) PetscCall(for_both_parts(A, detach_one));
  PetscCall(detach_one(A));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace tessera::petsc
