#pragma once

#include <string>

#include "KokkosBatched_Util.hpp"

namespace KokkosBatched {

namespace BaseHeuristicAlgos {
enum BASE_HEURISTIC_ALGOS : int { SQUARE, TALL, WIDE, N };
}
namespace BaseTplAlgos {
enum BASE_TPL_ALGOS : int { ARMPL = BaseHeuristicAlgos::N, MKL, N };
}
namespace BaseKokkosBatchedAlgos {
enum BASE_KOKKOS_BATCHED_ALGOS : int { KK_SERIAL = BaseTplAlgos::N, N };
}

/// Without vendors Kokkos Kernels gives a sentence, and with them a pointer to the handle or queue
/// that the client gave. This serves as either. Tessera uses handles of its own.
struct TplParams : std::string {
  void* vendor_handle = nullptr;

  template <class Opaque>
  operator Opaque**() {
    return reinterpret_cast<Opaque**>(&vendor_handle);
  }
};

/// Tessera chooses the shapes of its teams, so the fields have no effect.
class BatchedKernelHandle {
 public:
  int teamSz;
  int vecLen;
  bool enableDebug = false;

  BatchedKernelHandle(int algorithm = BaseHeuristicAlgos::SQUARE, int team_size = 0,
                      int vector_length = 0)
      : teamSz(team_size), vecLen(vector_length), algorithm_(algorithm) {
    tpl_params_.assign("Unsupported kernelAlgoType:" + get_kernel_algo_type_str() + ".");
  }

  int get_kernel_algo_type() const { return algorithm_; }
  TplParams& get_tpl_params() { return tpl_params_; }

  /// Empty if the number names no algorithm.
  std::string get_kernel_algo_type_str() const {
    constexpr const char* names[] = {"BaseHeuristicAlgos::SQUARE",
                                     "BaseHeuristicAlgos::TALL",
                                     "BaseHeuristicAlgos::WIDE",
                                     "BaseTplAlgos::ARMPL",
                                     "BaseTplAlgos::MKL",
                                     "BaseKokkosBatchedAlgos::KK_SERIAL",
                                     "GemmTplAlgos::CUBLAS",
                                     "GemmTplAlgos::MAGMA",
                                     "GemmKokkosBatchedAlgos::KK_TEAM",
                                     "GemmKokkosBatchedAlgos::KK_TEAMVECTOR",
                                     "GemmKokkosBatchedAlgos::KK_SERIALSIMD",
                                     "GemmKokkosBatchedAlgos::KK_TEAMSIMD",
                                     "GemmKokkosBatchedAlgos::KK_SERIAL_RANK0",
                                     "GemmKokkosBatchedAlgos::KK_SERIAL_SHMEM",
                                     "GemmKokkosBatchedAlgos::KK_DBLBUF"};
    return algorithm_ >= 0 && algorithm_ < std::ssize(names) ? names[algorithm_] : "";
  }

 private:
  int algorithm_;
  TplParams tpl_params_;
};

}  // namespace KokkosBatched
