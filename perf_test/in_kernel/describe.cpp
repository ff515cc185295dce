#include "in_kernel/calls.hpp"

namespace tessera::bench::in_kernel {

Routine describe(const std::string& name, Routine batched, const Prepare& prepare) {
  batched.name = name;
  batched.is_in_kernel = true;
  batched.has_triangle = false;
  batched.contenders = [=](const SolverCase& shape, bool with_peers) {
    const bool is_built = shape.type == ScalarType::real_double && !shape.upper;
    const auto enter = is_built ? prepare(shape) : [](const Call& /*call*/) -> Entry {
      throw Refusal("it is built for double and the lower triangle only");
    };
    Contenders all;
    const auto add = [&](const std::string& library, const Calls& calls) {
      for (auto [call, end] = calls.equal_range(name); call != end; ++call) {
        all.push_back({library, call->second.variant, [=, chosen = call->second] {
                         Entry entry = enter(chosen);
                         if (library == own_library) entry.backend = "native";
                         return entry;
                       }});
      }
    };
    add(own_library, native_calls());
    add(own_library, compat_calls());
    if (with_peers) add("kokkos-kernels", incumbent_calls());
    return all;
  };
  return batched;
}

}  // namespace tessera::bench::in_kernel
