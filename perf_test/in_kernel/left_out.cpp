// Stands for the calls in tessera_bench, whose first build would take twice as long with them.

#include "device/library.hpp"
#include "in_kernel/calls.hpp"

namespace tessera::bench::in_kernel {

Calls native_calls() {
  throw library::MissingKernels(
      "this program was built without the calls inside a user's kernel; the target "
      "tessera_bench_all has them");
}

Calls compat_calls() { return native_calls(); }
Calls incumbent_calls() { return native_calls(); }

}  // namespace tessera::bench::in_kernel
