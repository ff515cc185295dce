#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernel_tests {

/// What a Kokkos tool sees of a call.
struct Events {
  std::vector<std::string> kernels;
  std::vector<std::uint32_t> devices;  ///< The execution space instance of each kernel.
  std::vector<std::string> allocations;
  std::vector<std::string> fences;

  /// Tessera's, on a real or an emulated GPU, without the prefix of their labels.
  std::set<std::string> gpu_kernels() const {
    using enum Kokkos::Tools::Experimental::DeviceType;
    constexpr std::string_view prefix = "tessera::";
    std::set<std::string> names;
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      const auto type = Kokkos::Tools::Experimental::identifier_from_devid(devices[k]).type;
      if ((type == Cuda || type == HIP || type == SYCL) && kernels[k].starts_with(prefix))
        names.insert(kernels[k].substr(prefix.size()));
    }
    return names;
  }

  static Events during(const std::function<void()>& call) {
    namespace tools = Kokkos::Tools::Experimental;
    static Events seen;
    seen = {};
    const auto on_kernel = [](const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
      seen.kernels.emplace_back(label);
      seen.devices.push_back(device);
    };
    const tools::EventSet before = tools::get_callbacks();
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          // Kokkos reports an empty allocation for each team launch on a GPU.
          if (bytes > 0) seen.allocations.emplace_back(label);
        });
    tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
      // Kokkos itself fences for a tool's sake.
      if (!std::string_view(label).starts_with("Kokkos::Tools")) seen.fences.emplace_back(label);
    });
    try {
      call();
    } catch (...) {
      tools::set_callbacks(before);
      throw;
    }
    tools::set_callbacks(before);
    return seen;
  }
};

}  // namespace kernel_tests
