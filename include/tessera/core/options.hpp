#pragma once

#include <memory>
#include <string>
#include <vector>

namespace tessera {

/// Whose code runs. `automatic` takes the one measured fastest among those that can serve.
enum class Backend { automatic, native, cusparse, cublas, rocsparse, mkl };

constexpr const char* name(Backend backend) {
  constexpr const char* names[] = {"automatic", "native", "cusparse", "cublas", "rocsparse", "mkl"};
  return backend >= Backend::automatic && backend <= Backend::mkl ? names[static_cast<int>(backend)]
                                                                  : "unknown";
}

/// Which back end a call would run, and why not each of the others.
struct Selection {
  struct PassedOver {
    Backend backend;
    std::string reason;
  };

  Backend backend = Backend::native;
  std::vector<PassedOver> passed_over;
};

/// Every routine's options have these two.
struct Options {
  Backend backend = Backend::automatic;
  Selection* explain = nullptr;  ///< If set, the call also writes its choice there.
};

struct SpmvOptions {
  Backend backend = Backend::automatic;
  /// The same bits from every run, at some cost in speed on a GPU if a few rows are very long.
  /// A transposed product on a GPU can keep this promise only through an SpmvPlan.
  bool reproducible = false;
  /// Lets a GPU's native kernel round real values and vectors to half precision and sum their
  /// products in float. Inputs must then be smaller than 65,520. Transposed products need an
  /// SpmvPlan for it.
  bool allow_half = false;
  Selection* explain = nullptr;
};

/// The native kernel behind batched::gemm. Each one accepts every valid problem.
enum class GemmAlgorithm {
  automatic,
  tiny,             ///< No staging: a GPU thread per entry, or a CPU vector lane per matrix.
  double_buffered,  ///< A team multiplies one k-tile in scratch while it loads the next.
};

struct GemmOptions {
  Backend backend = Backend::automatic;
  GemmAlgorithm algorithm = GemmAlgorithm::automatic;
  /// Lets cuBLAS round float inputs to TF32. The native kernels never do.
  bool allow_tf32 = false;
  Selection* explain = nullptr;
};

/// The native kernel behind the batched band routines. Each one accepts every valid problem.
enum class BandAlgorithm {
  automatic,
  textbook,  ///< In place, with no staging: a CPU thread or a GPU team per matrix.
};

struct BandOptions {
  BandAlgorithm algorithm = BandAlgorithm::automatic;
  Backend backend = Backend::automatic;
  Selection* explain = nullptr;
};

struct LineOptions {
  bool periodic = false;  ///< Rows and columns count modulo the order.
  Backend backend = Backend::automatic;
  Selection* explain = nullptr;
};

namespace detail {

/// What a back end keeps between the applications of one plan: descriptors and workspace.
struct BackendState {
  virtual ~BackendState() = default;
};

/// Empty until the back end that runs fills it.
using BackendSlot = std::unique_ptr<BackendState>;

}  // namespace detail
}  // namespace tessera
