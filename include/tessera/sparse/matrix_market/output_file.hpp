#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "tessera/sparse/matrix_market/file_handle.hpp"

namespace tessera::detail::mtx {

/// Writes beside the target and renames on commit(), so the target is either old or complete. A
/// pipe, a device or one of the program's own descriptors is written as a stream.
class OutputFile {
 public:
  OutputFile(const char* routine, const std::string& path) : routine_(routine), path_(path) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    require(exists || errno == ENOENT, "cannot create");
    std::vector<int> descriptors{STDOUT_FILENO, STDERR_FILENO};
    const std::string target = follow_links(descriptors);
    for (const int descriptor : descriptors) {
      if (exists && is_open_as(descriptor, old)) {
        share(descriptor);
        return;
      }
    }
    if (exists && !S_ISREG(old.st_mode)) {
      file_.reset(std::fopen(path.c_str(), "wb"));
      require(file_ != nullptr, "cannot open");
      return;
    }
    require(!exists || ::access(path.c_str(), W_OK) == 0, "cannot replace");
    target_ = target;
    create_temporary();
    // Some file systems have no permissions to keep, which is no reason to fail.
    if (exists) static_cast<void>(::fchmod(::fileno(file_.get()), old.st_mode & 0777));
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() {
    if (!temporary_.empty()) static_cast<void>(std::remove(temporary_.c_str()));
  }

  /// The file that commit() replaces. It is empty for a stream.
  const std::string& target() const { return target_; }

  void write(std::string_view text) {
    require(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size(), "cannot write");
  }

  void commit() {
    require(std::fflush(file_.get()) == 0, "cannot write");
    if (temporary_.empty()) return;
    // Otherwise a crash could leave the new name on contents that never reached the disk.
    require(::fsync(::fileno(file_.get())) == 0, "cannot write");
    require(std::fclose(file_.release()) == 0, "cannot write");
    require(std::rename(temporary_.c_str(), target_.c_str()) == 0, "cannot replace");
    temporary_.clear();
  }

 private:
  void require(bool succeeded, const char* action) const {
    if (!succeeded) fail_on_file(routine_, path_, action, errno);
  }

  /// With its last slash, if it has one.
  static std::string folder_of(const std::string& path) {
    return path.substr(0, path.rfind('/') + 1);
  }

  /// Returns where the links end, which need not exist. Notes each that is named as /dev/fd/3 is.
  std::string follow_links(std::vector<int>& descriptors) const {
    std::array<char, PATH_MAX> text{};
    for (std::string path = path_;;) {
      const std::string folder = folder_of(path);
      const char* const end = path.data() + path.size();
      if (int number = 0; folder.ends_with("/fd/") &&
                          std::from_chars(path.data() + folder.size(), end, number).ptr == end)
        descriptors.insert(descriptors.begin(), number);
      const auto length = ::readlink(path.c_str(), text.data(), text.size());
      if (length <= 0) return path;
      path = (text[0] == '/' ? "" : folder) + std::string(text.data(), length);
    }
  }

  static bool is_open_as(int descriptor, const struct stat& file) {
    struct stat open{};
    return ::fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev &&
           open.st_ino == file.st_ino;
  }

  /// A copy of the descriptor shares its place in the file, so output before and after stays.
  void share(int descriptor) {
    std::cout.flush();
    static_cast<void>(std::fflush(nullptr));
    const int copy = ::dup(descriptor);
    file_.reset(::fdopen(copy, "wb"));
    if (file_) return;
    const int cause = errno;
    ::close(copy);
    fail_on_file(routine_, path_, "cannot open", cause);
  }

  /// Mode "x" never takes over a file, so writers that share a folder do not collide. The name is
  /// short, since the target's may be the longest allowed.
  void create_temporary() {
    for (int attempt = 0; !file_; ++attempt) {
      temporary_ = folder_of(target_) + ".tessera.tmp" + std::to_string(attempt);
      file_.reset(std::fopen(temporary_.c_str(), "wbx"));
      require(file_ != nullptr || errno == EEXIST, "cannot create");
    }
  }

  const char* routine_;
  std::string path_;
  std::string target_;
  std::string temporary_;
  FileHandle file_;
};

}  // namespace tessera::detail::mtx
