#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tessera/core/error.hpp"
#include "tessera/sparse/matrix_market/file_handle.hpp"

namespace tessera::detail::mtx {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
inline bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

/// A word from a file, made short and printable for an error message.
inline std::string in_quotes(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text = "\"";
  for (const char c : word.substr(0, longest)) text += c >= ' ' && c <= '~' ? c : '?';
  return text + (word.size() > longest ? "...\"" : "\"");
}

/// Walks the lines and words of a text file through a buffer of fixed size. The current line always
/// lies whole in the buffer and has a line end, so nothing that scans it needs a bounds check.
class Scanner {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  Scanner(const char* routine, std::string path, Bytes bytes)
      : routine_(routine), path_(std::move(path)), bytes_(std::move(bytes)) {
    refill();
    if (std::string_view(cursor_, lines_end_).starts_with("\xEF\xBB\xBF")) cursor_ += 3;
  }

  /// In bytes; 0 if unknown, as for a pipe.
  std::int64_t file_size() const { return bytes_.size; }
  const std::string& path() const { return path_; }
  /// The bytes at hand, from here on.
  std::string_view ahead() const { return {cursor_, data_end_}; }
  std::int64_t line() const { return line_; }

  /// Moves to the first word of the next line that has one. False at the end of the file.
  bool find_line() {
    while (cursor_ != lines_end_ || refill()) {
      if (!at_line_end()) return true;
      skip_line();
    }
    line_ = std::max<std::int64_t>(line_ - 1, 1);
    return false;
  }

  /// Like find_line, but passes over comments too.
  bool find_data_line() {
    while (find_line()) {
      if (*cursor_ != '%') return true;
      skip_line();
    }
    return false;
  }

  /// Returns the start of the next word, or the end of the line.
  const char* skip_blanks() {
    const char* position = cursor_;
    while (is_blank(*position)) ++position;
    return cursor_ = position;
  }

  bool at_line_end() { return is_line_end(*skip_blanks()); }

  /// Leaves the line, which must have no more words after `last_item`.
  void end_line(const char* last_item) {
    if (!at_line_end()) fail("unexpected ", in_quotes(take_word()), " after ", last_item);
    skip_line();
  }

  /// The next word of the line; empty if there is none.
  std::string_view take_word() {
    const char* first = skip_blanks();
    while (!ends_word(*cursor_)) ++cursor_;
    return {first, cursor_};
  }

  /// The buffer can be read up to here, which is past the end of this line.
  const char* lines_end() const { return lines_end_; }
  void advance_to(const char* position) { cursor_ = position; }

  /// Throws "tessera::<routine>: <path>:<line>: <parts...>".
  template <class Exception = FileError, class... Parts>
  [[noreturn]] void fail_at(std::int64_t line, const Parts&... parts) const {
    detail::fail<Exception>(routine_, path_, ':', line, ": ", parts...);
  }

  template <class Exception = FileError, class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_at<Exception>(line_, parts...);
  }

 private:
  void skip_line() {
    while (!is_line_end(*cursor_)) ++cursor_;
    const bool carriage_return = *cursor_++ == '\r';
    if (carriage_return && cursor_ != lines_end_ && *cursor_ == '\n') ++cursor_;
    ++line_;
  }

  /// Keeps the incomplete last line and reads more behind it. False if nothing is left.
  bool refill() {
    char* const first = buffer_.data();
    auto size = static_cast<std::size_t>(data_end_ - lines_end_);
    std::memmove(first, lines_end_, size);
    size += bytes_.read(first + size, buffer_.size() - size);

    std::size_t whole = size;
    if (size == buffer_.size()) {
      // A carriage return in the last byte may be half of a CRLF, so it waits for the next round.
      if (first[whole - 1] == '\r') --whole;
      while (whole > 0 && !is_line_end(first[whole - 1])) --whole;
      if (whole == 0) fail("the line is longer than ", longest_line, " characters");
    } else if (size > 0 && !is_line_end(first[size - 1])) {
      first[size] = '\n';
      whole = ++size;
    }
    cursor_ = first;
    lines_end_ = first + whole;
    data_end_ = first + size;
    return whole > 0;
  }

  const char* routine_;
  std::string path_;
  std::vector<char> buffer_ = std::vector<char>(longest_line + 2);
  Bytes bytes_;
  std::int64_t line_ = 1;
  const char* cursor_ = buffer_.data();
  const char* lines_end_ = cursor_;
  const char* data_end_ = cursor_;
};

}  // namespace tessera::detail::mtx
