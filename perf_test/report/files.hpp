#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tessera/sparse/matrix_market/output_file.hpp"

/// Output files change only when a run is complete. An empty path means no file.
namespace tessera::bench {

/// A file, and the flag that names it.
struct NamedFile {
  std::string flag;
  std::string path;
};

/// Throws now what write_whole would throw after the run, or if an output would replace an input or
/// another output. It changes nothing.
inline void require_writable(const std::vector<NamedFile>& outputs, std::vector<NamedFile> others) {
  namespace fs = std::filesystem;
  for (const auto& [flag, path] : outputs) {
    // To open a pipe and close it would end its reader's input.
    if (std::error_code absent; path.empty() || fs::is_fifo(path, absent)) continue;
    const std::string replaced = detail::mtx::OutputFile("bench", path).target();
    const fs::path place = replaced.empty() ? "" : fs::weakly_canonical(fs::absolute(replaced));
    for (const NamedFile& other : others) {
      std::error_code absent;
      if (!other.path.empty() &&
          (place == other.path ||
           (fs::is_regular_file(path) && fs::equivalent(path, other.path, absent))))
        throw std::invalid_argument(
            detail::concatenate(flag, " and ", other.flag, " name the same file, ", path));
    }
    others.push_back({flag, place});
  }
}

inline void write_whole(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  detail::mtx::OutputFile file("bench", path);
  file.write(text);
  file.commit();
}

}  // namespace tessera::bench
