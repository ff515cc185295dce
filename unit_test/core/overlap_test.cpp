// The test for shared memory, against a list of every byte.

#include "tessera/core/overlap.hpp"

#include <set>

#include "support/suite.hpp"

namespace kernel_tests {
namespace {

using tessera::detail::Footprint;

Footprint random_footprint(Draw& draw) {
  const Index width = draw.one_of({4, 8});
  Footprint footprint{draw.below(40) * 4, width, {}};
  for (int used = 0; used < 4; ++used)
    footprint.axes[draw.below(Footprint::most_axes)] = {draw.below(14) * width, draw.size(3)};
  return footprint;
}

std::multiset<Index> bytes_of(const Footprint& footprint) {
  std::multiset<Index> bytes;
  for (Index byte = 0; byte < footprint.width; ++byte) bytes.insert(footprint.start + byte);
  for (const auto& [stride, extent] : footprint.axes) {
    for (const Index byte : std::exchange(bytes, {})) {
      for (Index step = 0; step < extent; ++step) bytes.insert(byte + step * stride);
    }
  }
  return bytes;
}

TEST(Overlap, IsFoundExactlyWhereAByteIsShared) {
  for_each_trial([](Draw& draw) {
    for (int pair = 0; pair < 100; ++pair) {
      const Footprint a = random_footprint(draw);
      const Footprint b = random_footprint(draw);
      const auto bytes = bytes_of(a);
      ASSERT_EQ(overlap(a, b),
                std::ranges::any_of(bytes_of(b), [&](Index byte) { return bytes.contains(byte); }));
      ASSERT_EQ(static_cast<bool>(rejects([&] { require_distinct_entries("", "", a); }, {})),
                std::ranges::adjacent_find(bytes) != bytes.end());
    }
  });
}

}  // namespace
}  // namespace kernel_tests
