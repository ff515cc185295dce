#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tessera/core/error.hpp"
#include "tessera/core/scalar.hpp"
#include "tessera/sparse/matrix_market/scanner.hpp"

/// The last three words of a banner, and what they mean for the entries.
namespace tessera::detail::mtx {

enum class Format { coordinate, array };
enum class Field { real, complex, integer, pattern, unsigned_integer };
enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

inline constexpr std::array<std::string_view, 2> format_names{"coordinate", "array"};
inline constexpr std::array<std::string_view, 5> field_names{"real", "complex", "integer",
                                                             "pattern", "unsigned-integer"};
inline constexpr std::array<std::string_view, 4> symmetry_names{"general", "symmetric",
                                                                "skew-symmetric", "hermitian"};

struct Kind {
  Format format;
  Field field;
  Symmetry symmetry;
};

/// The same in the format's own words. It has no unsigned field, which is SciPy's; only a complex
/// matrix can be hermitian; and a pattern has no signs.
inline Kind standard(Kind kind) {
  if (kind.field == Field::unsigned_integer) kind.field = Field::integer;
  if ((kind.symmetry == Symmetry::hermitian && kind.field != Field::complex) ||
      (kind.symmetry == Symmetry::skew_symmetric && kind.field == Field::pattern)) {
    kind.symmetry = Symmetry::symmetric;
  }
  return kind;
}

inline std::string spelling(Kind kind) {
  return concatenate(format_names[static_cast<std::size_t>(kind.format)], ' ',
                     field_names[static_cast<std::size_t>(kind.field)], ' ',
                     symmetry_names[static_cast<std::size_t>(kind.symmetry)]);
}

/// std::tolower would follow the locale, and Turkish has another lower case for I.
inline bool matches_keyword(std::string_view word, std::string_view keyword) {
  return std::equal(word.begin(), word.end(), keyword.begin(), keyword.end(),
                    [](char c, char k) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == k; });
}

/// The position of the next word among the names. Words has take_word() and fail(parts...).
template <class Words, std::size_t Count>
std::size_t take_keyword(Words& words, const char* what,
                         const std::array<std::string_view, Count>& names) {
  const std::string_view word = words.take_word();
  std::string choices;
  for (std::size_t i = 0; i < Count; ++i) {
    if (matches_keyword(word, names[i])) return i;
    choices += i == 0 ? "" : (i + 1 == Count ? " or " : ", ");
    choices += names[i];
  }
  words.fail(concatenate("the ", what, " is ", word.empty() ? "missing" : in_quotes(word),
                         "; expected ", choices));
}

template <class Words>
Kind take_kind(Words& words) {
  const Kind kind{static_cast<Format>(take_keyword(words, "format", format_names)),
                  static_cast<Field>(take_keyword(words, "field", field_names)),
                  static_cast<Symmetry>(take_keyword(words, "symmetry", symmetry_names))};
  if (kind.format == Format::array && kind.field == Field::pattern) {
    words.fail("the array format cannot have the pattern field");
  }
  return kind;
}

/// The first row of a column that the array format stores.
inline Index first_stored_row(Symmetry symmetry, Index col) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? col + 1 : col;
}

/// What the integer field can hold.
template <std::floating_point Real>
bool is_whole(Real number) {
  return is_finite(number) && number == std::trunc(number);
}

/// A(j, i), given A(i, j).
template <Scalar Value>
Value mirrored(Symmetry symmetry, Value value) {
  if (symmetry == Symmetry::skew_symmetric) return -value;
  return conj_if(symmetry == Symmetry::hermitian, value);
}

}  // namespace tessera::detail::mtx
