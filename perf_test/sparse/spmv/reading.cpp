#include "sparse/spmv/reading.hpp"

#include <sys/resource.h>

#include <chrono>
#include <cstdio>

#include "device/library.hpp"

namespace tessera::bench {
namespace {

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss;
}

}  // namespace

void measure_reading(const std::string& path, Index block_size) {
  const double resident_before = peak_resident_bytes();
  const auto start = std::chrono::steady_clock::now();
  const MatrixFile file = library::read_matrix(path, block_size);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const double growth = peak_resident_bytes() - resident_before;
  std::printf("file: %.4g MB read in %.4g s, %.1f MB/s\n", 1e-6 * file.text_bytes, time.count(),
              1e-6 * file.text_bytes / time.count());
  std::printf("matrix: %.4g MB; peak host memory grew by %.4g MB, %.2f times that\n",
              1e-6 * file.matrix_bytes, 1e-6 * growth, growth / file.matrix_bytes);
}

}  // namespace tessera::bench
