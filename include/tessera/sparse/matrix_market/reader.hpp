#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "tessera/core/error.hpp"
#include "tessera/core/scalar.hpp"
#include "tessera/sparse/matrix_market/kind.hpp"
#include "tessera/sparse/matrix_market/numbers.hpp"
#include "tessera/sparse/matrix_market/scanner.hpp"

namespace tessera::detail::mtx {

/// The grammar of a Matrix Market file. The constructor reads the header; a vector has one column.
class Reader {
 public:
  Reader(const char* routine, const std::string& path)
      : Reader(routine, path, open_file(routine, path)) {}

  Reader(const char* routine, const std::string& path, Bytes bytes)
      : scanner_(routine, path, std::move(bytes)) {
    read_banner();
    read_sizes();
  }

  Kind kind() const { return kind_; }
  Shape shape() const { return shape_; }

  /// How many entries to make room for: never more than the file's size can back.
  Index expected_entries() const {
    constexpr Index shortest_entry = sizeof("1 1");
    const Index stored = std::min(entries_, scanner_.file_size() / shortest_entry);
    return kind_.symmetry == Symmetry::general ? stored : 2 * stored;
  }

  /// Throws an error that points at the size line.
  template <class Exception = FileError, class... Parts>
  [[noreturn]] void reject_sizes(const Parts&... parts) const {
    scanner_.fail_at<Exception>(size_line_, parts...);
  }

  template <Scalar Value>
  void require_field_fits() const {
    if (kind_.field == Field::complex && !is_complex<Value>) {
      scanner_.fail_at(banner_line_, "the file is complex but the scalar type is real");
    }
  }

  /// Calls add(row, col, value) for every entry and its mirror image, with indices from zero.
  template <Scalar Value, class Add>
  void read_entries(Add&& add) {
    Place place{first_stored_row(kind_.symmetry, 0) - 1, 0};
    for (Index done = 0; done < entries_; ++done) {
      if (!scanner_.find_data_line()) {
        scanner_.fail("the file ends after ", done, " of its ", entries_, " entries");
      }
      place = kind_.format == Format::array ? next_in_array(place) : read_place();
      const auto value = read_value<Value>();
      scanner_.end_line("the entry");
      add(place.row, place.col, value);
      if (kind_.symmetry != Symmetry::general && place.row != place.col) {
        add(place.col, place.row, mirrored(kind_.symmetry, value));
      }
    }
    if (scanner_.find_data_line()) {
      scanner_.fail("the file goes on after the ", entries_, " entries that it declares");
    }
  }

 private:
  struct Place {
    Index row;
    Index col;
  };

  void refuse_archives() const {
    const std::string& path = scanner_.path();
    const std::string_view start = scanner_.ahead();
    const bool is_gzip = start.starts_with("\x1F\x8B");
    constexpr std::size_t tar_magic_place = 257;
    const bool is_tar = start.size() > tar_magic_place && start[tar_magic_place - 1] == '\0' &&
                        start.substr(tar_magic_place).starts_with("ustar");
    const bool has_tar_name =
        path.ends_with(".tar") || path.ends_with(".tar.gz") || path.ends_with(".tgz");
    if (is_tar || (is_gzip && has_tar_name)) {
      std::string quoted;
      for (const char c : has_tar_name ? path : "ARCHIVE")
        quoted += c == '\'' ? "'\\''" : std::string{c};
      scanner_.fail("the file is a tar archive; read the .mtx file that this unpacks: tar -xvf '",
                    quoted, '\'');
    }
    if (is_gzip) scanner_.fail("the file is gzip-compressed; unpack it, or pipe it through zcat");
  }

  void read_banner() {
    refuse_archives();
    if (!scanner_.find_line()) scanner_.fail("the file is empty");
    banner_line_ = scanner_.line();
    const std::string_view word = scanner_.take_word();
    if (word.starts_with("\xFF\xFE") || word.starts_with("\xFE\xFF"))
      scanner_.fail("the file is UTF-16; save it as UTF-8");
    if (!matches_keyword(word, "%%matrixmarket") && !matches_keyword(word, "%matrixmarket")) {
      scanner_.fail("expected the banner %%MatrixMarket but found ", in_quotes(word));
    }
    constexpr std::array<std::string_view, 2> object_names{"matrix", "vector"};
    is_vector_ = take_keyword(scanner_, "object", object_names) == 1;
    kind_ = take_kind(scanner_);
    scanner_.end_line("the symmetry");
  }

  Index read_size(const char* name) {
    const Index size = read_integer(scanner_, name);
    if (size < 0) scanner_.fail(name, " is ", size, "; it must not be negative");
    return size;
  }

  void read_sizes() {
    if (!scanner_.find_data_line()) scanner_.fail("the file ends before its size line");
    size_line_ = scanner_.line();
    shape_.rows = read_size("the row count");
    shape_.cols = is_vector_ ? 1 : read_size("the column count");
    if (kind_.symmetry != Symmetry::general && shape_.rows != shape_.cols) {
      scanner_.fail("the matrix is ", shape_, " but its symmetry needs a square one");
    }
    entries_ = kind_.format == Format::array ? entries_of_array() : read_size("the entry count");
    scanner_.end_line("the sizes");
    if (scanner_.file_size() > 0 && entries_ > scanner_.file_size()) {
      reject_sizes("the header declares ", entries_, " entries but the file has only ",
                   scanner_.file_size(), " bytes");
    }
  }

  Index entries_of_array() const {
    if (shape_.cols > 0 && shape_.rows > std::numeric_limits<Index>::max() / shape_.cols) {
      scanner_.fail("an array of ", shape_, " has too many entries to count");
    }
    const Index all = shape_.rows * shape_.cols;
    if (kind_.symmetry == Symmetry::general) return all;
    const Index below_diagonal = (all - shape_.rows) / 2;
    return below_diagonal + (kind_.symmetry == Symmetry::skew_symmetric ? 0 : shape_.rows);
  }

  Place next_in_array(Place place) const {
    if (place.row + 1 < shape_.rows) return {place.row + 1, place.col};
    return {first_stored_row(kind_.symmetry, place.col + 1), place.col + 1};
  }

  Index read_index(const char* name, Index extent) {
    const Index index = read_integer(scanner_, name);
    if (index < 1 || index > extent) {
      scanner_.fail(name, " is ", index, "; it must be from 1 to ", extent);
    }
    return index - 1;
  }

  Place read_place() {
    const Index row = read_index("the row index", shape_.rows);
    const Index col = is_vector_ ? 0 : read_index("the column index", shape_.cols);
    if (kind_.symmetry != Symmetry::general) {
      // Mirroring a file that already holds both triangles would double them without a word.
      seen_lower_ = seen_lower_ || row > col;
      seen_upper_ = seen_upper_ || row < col;
      if (seen_lower_ && seen_upper_) {
        scanner_.fail("there are entries on both sides of the diagonal, but a file with symmetry ",
                      "stores one triangle");
      }
    }
    return {row, col};
  }

  template <Scalar Value>
  Value read_value() {
    using Real = real_t<Value>;
    if (kind_.field == Field::pattern) return Value{1};
    const auto real = read_real<Real>(scanner_, "the value");
    if (standard(kind_).field == Field::integer && !is_whole(real)) {
      scanner_.fail("the value is not whole but the field is integer");
    }
    if (kind_.field == Field::unsigned_integer && real < 0) {
      scanner_.fail("the value is negative but the field is unsigned-integer");
    }
    if constexpr (is_complex<Value>) {
      if (kind_.field == Field::complex) {
        return {real, read_real<Real>(scanner_, "the imaginary part")};
      }
    }
    return Value{real};
  }

  Scanner scanner_;
  Kind kind_{};
  Shape shape_{};
  Index entries_ = 0;
  Index banner_line_ = 0;
  Index size_line_ = 0;
  bool is_vector_ = false;
  bool seen_lower_ = false;
  bool seen_upper_ = false;
};

}  // namespace tessera::detail::mtx
