#include "tessera/sparse/matrix_market.hpp"

#include <sys/resource.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <locale>
#include <sstream>

#include "support/sparse_fixtures.hpp"

namespace tessera::sparse_test {

class MatrixMarket : public testing::Test {
 protected:
  void SetUp() override {
    folder = testing::TempDir() + "tessera-XXXXXX";
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    path = folder + "/a.mtx";
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  const std::string& file(const std::string& text) const {
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  std::string contents() const {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }

  std::ptrdiff_t files_in_folder() const {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  Entries read(const std::string& text) const {
    return entries_of(read_matrix_market<Complex>(file(text)));
  }

  void expect_error(const std::string& text, int line, const std::string& cause) const {
    EXPECT_THAT([&] { read_matrix_market<double>(file(text)); },
                throws_with<std::runtime_error>("tessera::read_matrix_market: " + path + ':' +
                                                std::to_string(line) + ": " + cause));
  }

  const std::string banner = "%%MatrixMarket matrix ";
  const std::string general = banner + "coordinate real general\n";
  std::string folder;
  std::string path;
};

TEST_F(MatrixMarket, SortsSumsAndPadsBlocks) {
  const auto matrix =
      read_matrix_market<double>(file(general + "4 6 5\n1 6 1\n2 1 2\n1 2 3\n1 6 0.5\n2 5 4\n"), 2);
  EXPECT_EQ(matrix.rows(), 4);
  EXPECT_EQ(matrix.cols(), 6);
  EXPECT_THAT(to_vector(matrix.row_offsets()), ElementsAre(0, 2, 2));
  EXPECT_THAT(to_vector(matrix.columns()), ElementsAre(0, 2));
  EXPECT_THAT(to_vector(matrix.values()), ElementsAre(0, 3, 2, 0, 0, 1.5, 4, 0));
}

TEST_F(MatrixMarket, ReadsEmptyMatrices) {
  EXPECT_THAT(to_vector(read_matrix_market<double>(file(general + "0 0 0\n"), 3).row_offsets()),
              ElementsAre(0));
  EXPECT_THAT(to_vector(read_matrix_market<double>(file(general + "2 0 0\n")).row_offsets()),
              ElementsAre(0, 0, 0));
  EXPECT_EQ(read_matrix_market<double>(file(banner + "array real general\n0 5\n")).cols(), 5);
}

TEST_F(MatrixMarket, ReadsAndWritesEveryKind) {
  using Z = std::complex<double>;
  const auto square = [](Z a, Z b, Z c, Z d) {
    return without_zeros({{{0, 0}, a}, {{0, 1}, b}, {{1, 0}, c}, {{1, 1}, d}});
  };
  const std::vector<std::tuple<std::string, std::string, Entries>> kinds{
      {"coordinate real general", "2 2 2\n1 2 0.5\n2 2 -3\n", square(0, 0.5, 0, -3)},
      {"coordinate integer symmetric", "2 2 2\n1 1 7\n2 1 100000\n", square(7, 1e5, 1e5, 0)},
      {"coordinate real skew-symmetric", "2 2 1\n2 1 4\n", square(0, -4, 4, 0)},
      {"coordinate pattern general", "2 2 1\n1 2\n", square(0, 1, 0, 0)},
      {"coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n", square(0, 1, 1, 1)},
      {"coordinate complex symmetric", "2 2 1\n2 1 1 2\n", square(0, {1, 2}, {1, 2}, 0)},
      {"coordinate complex hermitian", "2 2 2\n1 1 3 0\n2 1 1 2\n", square(3, {1, -2}, {1, 2}, 0)},
      {"array integer general", "2 2\n1\n2\n0\n4\n", square(1, 0, 2, 4)},
      {"array real symmetric", "2 2\n1\n2\n3\n", square(1, 2, 2, 3)},
      {"array real skew-symmetric", "2 2\n5\n", square(0, -5, 5, 0)},
      {"array complex hermitian", "2 2\n1 0\n2 3\n4 0\n", square(1, {2, -3}, {2, 3}, 4)}};
  for (const auto& [kind, body, entries] : kinds) {
    SCOPED_TRACE(kind);
    const std::string text = detail::concatenate(banner, kind, '\n', body);
    EXPECT_EQ(read(text), entries);
    write_matrix_market(path, read_matrix_market<Complex>(path), kind);
    EXPECT_EQ(contents(), text);
  }
}

TEST_F(MatrixMarket, ReadsKindsThatTheFormatForbidsAndWritesTheirEquivalents) {
  const Entries symmetric{{{0, 1}, 1}, {{1, 0}, 1}};
  const std::vector<std::tuple<std::string, std::string, std::string, Entries>> kinds{
      {"coordinate real hermitian", "coordinate real symmetric", "2 2 1\n2 1 1\n", symmetric},
      {"array integer hermitian", "array integer symmetric", "2 2\n0\n1\n0\n", symmetric},
      {"coordinate pattern hermitian", "coordinate pattern symmetric", "2 2 1\n2 1\n", symmetric},
      {"coordinate pattern skew-symmetric",
       "coordinate pattern symmetric",
       "2 2 1\n2 1\n",
       {{{0, 1}, -1}, {{1, 0}, 1}}},
      {"coordinate unsigned-integer general",
       "coordinate integer general",
       "1 1 1\n1 1 9223372036854775808\n",
       {{{0, 0}, 0x1p63}}}};
  for (const auto& [kind, equivalent, body, entries] : kinds) {
    SCOPED_TRACE(kind);
    EXPECT_EQ(read(detail::concatenate(banner, kind, '\n', body)), entries);
    write_matrix_market(path, read_matrix_market<Complex>(path), kind);
    EXPECT_EQ(contents(), detail::concatenate(banner, equivalent, '\n', body));
  }
}

TEST_F(MatrixMarket, ReadsFortransExponents) {
  const auto values = to_vector(read_matrix_market_dense<Kokkos::View<Complex*>>(file(
      banner + "array complex general\n3 1\n0.25-101 -.5+300\n+1.-100 0.1-999\n1.5Q+01 2d-3\n")));
  EXPECT_THAT(values,
              ElementsAre(Complex(0.25e-101, -0.5e300), Complex(1e-100, 0), Complex(15, 2e-3)));
  const std::string head = banner + "array real general\n1 1\n";
  expect_error(head + "0.1+999\n", 3, "the value is \"0.1+999\", which is too large");
  for (const std::string word : {"1-100", "0.25-0.500", "0.5-1", "1.5e2-100"})
    expect_error(head + word, 3, "the value is \"" + word + "\", which is not a number");
}

TEST_F(MatrixMarket, MirrorsTheUpperTriangleToo) {
  EXPECT_EQ(read(banner + "coordinate complex hermitian\n2 2 1\n1 2 1 2\n"),
            (Entries{{{0, 1}, {1, 2}}, {{1, 0}, {1, -2}}}));
}

TEST_F(MatrixMarket, OrdinaryVariantsReadLikeACleanFile) {
  const Entries clean{{{0, 0}, 1.5}, {{1, 0}, -200}};
  for (const std::string& text : std::vector<std::string>{
           "%%matrixmarket MATRIX Coordinate REAL General\n2 2 2\n1 1 1.5\n2 1 -200\n",
           "\xEF\xBB\xBF" + general + "2 2 2\n1 1 1.5\n2 1 -200\n",
           "\n  " + general + "% a\n\n  % b\n 2 2 2\n\n  1 1 1.5\n% c\n2 1 -200\n\n  \n",
           general + "2\t2\t2 \n1\t1\t1.5\t \n2   1 -200",
           general + "+2 +2 +2\n+1 01 +1.5\n2 1 -2E+2\n",
           general + "2 2 2\n1 1 +.15D+01\n2 1 -2.d2\n",
           banner + "coordinate real general\r\n\r\n2 2 2\r\n1 1 1.5\r\n2 1 -200\r\n",
           banner + "coordinate real general\r2 2 2\r1 1 1.5\r2 1 -200\r"}) {
    EXPECT_EQ(read(text), clean) << text;
  }
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

TEST_F(MatrixMarket, IgnoresTheLocale) {
  const std::string text = general + "1 1 1\n1 1 1.5\n";
  const std::locale old = std::locale::global({std::locale::classic(), new DecimalComma});
  EXPECT_NO_THROW(write_matrix_market(path, read_matrix_market<double>(file(text))));
  std::locale::global(old);
  EXPECT_EQ(contents(), text);
}

TEST_F(MatrixMarket, CountsLinesWhereverTheBufferEnds) {
  constexpr int entries = 150'000;
  std::string body;
  for (int k = 0; k < entries; ++k) body += "1 1 12\r\n";
  for (int shift = 0; shift < 8; ++shift) {
    const std::string text =
        detail::concatenate(general, std::string(shift, ' '), "1 1 ", entries, '\n', body);
    EXPECT_THAT(to_vector(read_matrix_market<double>(file(text)).values()),
                ElementsAre(12 * entries));
    expect_error(text + "1 1 1", entries + 3, "the file goes on");
  }
}

TEST_F(MatrixMarket, NamesTheFaultInAHeader) {
  expect_error("", 1, "the file is empty");
  expect_error("1 1 1\n", 1, "expected the banner %%MatrixMarket but found \"1\"");
  expect_error("\x1F\x8B\x08", 1, "the file is gzip-compressed");
  expect_error(std::string(257, '\0') + "ustar", 1, "the file is a tar archive");
  expect_error("\xFF\xFE%", 1, "the file is UTF-16");
  expect_error("%%MatrixMarket graph\n", 1, "the object is \"graph\"; expected matrix or vector");
  expect_error(banner + "coordinate real\n", 1, "the symmetry is missing");
  expect_error(banner + "array pattern general\n", 1, "the array format cannot have the pattern");
  expect_error(banner + "array complex general\n0 0\n", 1, "the file is complex");
  expect_error(general + "% nothing\n", 2, "the file ends before its size line");
  expect_error(general + "2 2\n", 2, "the line ends before the entry count");
  expect_error(general + "2 -2 0\n", 2, "the column count is -2; it must not be negative");
  expect_error(general + "2 2 0 0\n", 2, "unexpected \"0\" after the sizes");
  expect_error(general + "99999999999999999999 2 0\n", 2, "the row count is \"9999");
  expect_error(general + "2 2 1000000000000\n1 1 1\n", 2, "the header declares 1000000000000");
  expect_error(general + "3000000000 1 0\n", 2, "the matrix has 3000000000x1 blocks");
  expect_error(banner + "array real symmetric\n2 3\n", 2, "the matrix is 2x3 but its symmetry");
  expect_error(banner + "array real general\n4000000000 4000000000\n", 2, "an array of");
  expect_error(general + std::string(2 << 20, '%'), 2, "the line is longer than 1048576");
}

TEST_F(MatrixMarket, NamesTheFaultInAnEntry) {
  const std::string head = general + "2 3 2\n1 1 1\n";
  expect_error(head, 3, "the file ends after 1 of its 2 entries");
  expect_error(head + "2 2", 4, "the line ends before the value");
  expect_error(head + "2 2 1\n\n2 3 1\n", 6, "the file goes on after the 2 entries");
  expect_error(head + "0 1 1\n", 4, "the row index is 0; it must be from 1 to 2");
  expect_error(head + "1 4 1\n", 4, "the column index is 4; it must be from 1 to 3");
  expect_error(head + "1.0 1 1\n", 4, "the row index is \"1.0\", which is not a 64-bit integer");
  expect_error(head + "1 1 one\n", 4, "the value is \"one\", which is not a number");
  expect_error(head + "1 1 +-1\n", 4, "the value is \"+-1\", which is not a number");
  expect_error(head + "1 1 1,5\n", 4, "the value is \"1,5\", which is not a number; the decimal");
  expect_error(head + "1 1 1e999\n", 4, "the value is \"1e999\", which is too large for double");
  expect_error(head + "1 1 1 0\n", 4, "unexpected \"0\" after the entry");
  expect_error(banner + "array integer general\n1 1\n1.5\n", 3, "the value is not whole");
  expect_error(banner + "array unsigned-integer general\n1 1\n1.5\n", 3, "the value is not whole");
  expect_error(banner + "array unsigned-integer general\n1 1\n-1\n", 3, "the value is negative");
  expect_error(banner + "array integer general\n1 1\ninf\n", 3, "the value is not whole");
  expect_error(banner + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", 4,
               "there are entries on both sides of the diagonal");
}

TEST_F(MatrixMarket, NamesAMatrixTooLargeForAMemoryCap) {
  rlimit cap{};
  ::getrlimit(RLIMIT_AS, &cap);
  if (cap.rlim_cur > rlim_t{4} << 30)
    GTEST_SKIP() << "the test matrix_market.under_4_GiB runs this";
  expect_error(general + "2000000000 2000000000 1\n1 1 1\n", 2, "cannot store the 2000000000x");
}

TEST_F(MatrixMarket, NamesAFileOrBlockSizeThatCannotServe) {
  EXPECT_THAT([&] { read_matrix_market<double>(path); },
              throws_with<std::runtime_error>(path + ": cannot open"));
  EXPECT_THAT([&] { read_matrix_market<double>(folder); },
              throws_with<std::runtime_error>(folder + ": cannot read"));
  file(general + "4 6 0\n");
  EXPECT_THAT([&] { read_matrix_market<double>(path, 0); }, throws_with("block_size is 0"));
  EXPECT_THAT([&] { read_matrix_market<double>(path, 4); },
              throws_with(path + ":2: the matrix is 4x6, which block size 4 does not divide"));
}

TEST_F(MatrixMarket, RoundsOnceToFloat) {
  // Through double, the first value would become a tie and round down to 1.
  const auto values = to_vector(read_matrix_market_dense<Kokkos::View<float*>>(
      file(banner + "array real general\n3 1\n1.00000005960464477539062501\n-1e-60\n1e-45\n")));
  EXPECT_THAT(values,
              ElementsAre(std::nextafter(1.F, 2.F), 0.F, std::numeric_limits<float>::denorm_min()));
  EXPECT_TRUE(std::signbit(values[1]));
  file(banner + "array real general\n1 1\n1e60\n");
  EXPECT_THAT([&] { read_matrix_market_dense<Kokkos::View<float*>>(path); },
              throws_with<std::runtime_error>("too large for float"));
}

TEST_F(MatrixMarket, ReadsVectors) {
  using Vector = Kokkos::View<double*>;
  for (const std::string& text : std::vector<std::string>{
           banner + "array real general\n3 1\n1\n0\n3\n", general + "1 3 3\n1 3 1\n1 1 1\n1 3 2\n",
           "%%MatrixMarket vector array real general\n3\n1\n0\n3\n",
           "%%MatrixMarket vector coordinate real general\n3 2\n3 3\n1 1\n"}) {
    EXPECT_THAT(to_vector(read_matrix_market_dense<Vector>(file(text))), ElementsAre(1, 0, 3));
  }
  EXPECT_THAT([&] { read_matrix_market_dense<Vector>(file(general + "2 2 0\n")); },
              throws_with<std::runtime_error>("needs one row or column"));
  EXPECT_THAT([&] { read_matrix_market_dense<Vector>(file(general + "1 900000000000000000 0\n")); },
              throws_with<std::runtime_error>(":2: cannot store"));
}

TEST_F(MatrixMarket, WritesDenseViewsColumnByColumn) {
  const std::string text = banner + "array real general\n2 3\n1\n2\n3\n4\n5\n6\n";
  const auto dense =
      read_matrix_market_dense<Kokkos::View<double**, Kokkos::LayoutRight>>(file(text));
  EXPECT_THAT(to_vector(Kokkos::View<double*>(dense.data(), 6)), ElementsAre(1, 3, 5, 2, 4, 6));
  write_matrix_market(path, dense);
  EXPECT_EQ(contents(), text);
  write_matrix_market(path, Kokkos::subview(dense, Kokkos::ALL, 1), "coordinate integer general");
  EXPECT_EQ(contents(), banner + "coordinate integer general\n2 1 2\n1 1 3\n2 1 4\n");
}

TEST_F(MatrixMarket, WritingThenReadingKeepsTheBits) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values{-0.0, Limits::denorm_min(), Limits::max(), -Limits::infinity(),
                             Limits::quiet_NaN()};
  std::mt19937_64 random(1);
  while (values.size() < 400) {
    const auto value = std::bit_cast<double>(random());
    if (!std::isnan(value)) values.push_back(value);
  }
  const auto bits = [](const std::vector<double>& numbers) {
    std::vector<std::uint64_t> words(numbers.size());
    std::memcpy(words.data(), numbers.data(), sizeof(double) * numbers.size());
    return words;
  };
  for (const char* kind : {"coordinate real general", "array real general"}) {
    write_matrix_market(path, matrix_of(1, 1, 20, {0, 1}, {0}, values), kind);
    EXPECT_EQ(bits(to_vector(read_matrix_market<double>(path, 20).values())), bits(values)) << kind;
  }
  write_matrix_market(path, to_view(values));
  EXPECT_EQ(bits(to_vector(read_matrix_market_dense<Kokkos::View<double*>>(path))), bits(values));
}

TEST_F(MatrixMarket, RandomMatricesComeBackAtAnyBlockSize) {
  const auto matrix = random_matrix<BsrMatrix<Complex>>({40, 60, 3, 500}, BlockOrder::column_major);
  write_matrix_market(path, matrix);
  for (const int block_size : {1, 3, 4}) {
    const auto back = read_matrix_market<Complex>(path, block_size);
    EXPECT_EQ(back.block_size(), block_size);
    EXPECT_TRUE(columns_increase(back));
    EXPECT_EQ(without_zeros(entries_of(back)), entries_of(matrix));
  }
}

TEST_F(MatrixMarket, RefusesAKindThatWouldChangeTheMatrix) {
  const auto matrix = matrix_of(1, 1, 2, {0, 1}, {0}, {1, 2.5, 3, 4});
  const auto write_as = [&](const char* kind) {
    return [this, matrix, kind] { write_matrix_market(path, matrix, kind); };
  };
  file("old");
  EXPECT_THAT(write_as("array real symmetric"), throws_with("entry (0, 1) does not match"));
  EXPECT_THAT(write_as("array integer general"), throws_with("entry (0, 1) is not whole"));
  EXPECT_THAT(write_as("coordinate pattern skew-symmetric"), throws_with("entry (0, 0)"));
  EXPECT_THAT(write_as("coordinate real skew-symmetric"), throws_with("(0, 0) is on the diagonal"));
  EXPECT_THAT(write_as("array complex skew-symmetric"), throws_with("(0, 0) is on the diagonal"));
  EXPECT_THAT(write_as("dense"), throws_with("the format is \"dense\""));
  EXPECT_THAT(write_as("array real general x"), throws_with("unexpected \"x\""));
  const auto column = to_view<Complex>({{1, 2}, {3, 0}});
  EXPECT_THAT([&] { write_matrix_market(path, column, "array real general"); },
              throws_with("entry (0, 0) has an imaginary part"));
  EXPECT_THAT([&] { write_matrix_market(path, column, "array complex symmetric"); },
              throws_with("the matrix is 2x1"));
  EXPECT_THAT([&] { write_matrix_market(path, matrix_of(1, 1, 1, {0, 1}, {5}, {1})); },
              throws_with("columns(0) is 5"));
  EXPECT_EQ(contents(), "old");
}

/// Makes writes past a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit limit{bytes, old_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

TEST_F(MatrixMarket, AFailedWriteLeavesTheOldFileWhole) {
  const Kokkos::View<double*> zeros("zeros", 10'000);
  file("old");
  const auto write_to_full_disk = [&] {
    const FileSizeLimit limit(100);
    write_matrix_market(path, zeros);
  };
  EXPECT_THAT(write_to_full_disk, throws_with<std::runtime_error>(path + ": cannot write"));
  EXPECT_THAT([&] { write_matrix_market(folder + "/missing/a.mtx", zeros); },
              throws_with<std::runtime_error>("cannot create"));
  EXPECT_EQ(contents(), "old");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(MatrixMarket, ReplacingKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file("old"), owner_only);
  fs::create_symlink(path, folder + "/link");
  write_matrix_market(folder + "/link", to_view<double>({7}));
  EXPECT_EQ(contents(), banner + "array real general\n1 1\n7\n");
  EXPECT_EQ(fs::status(path).permissions(), owner_only);
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(MatrixMarket, WritesThroughALinkToNothingAndToTheLongestName) {
  const std::string name(255, 'a');
  std::filesystem::create_symlink(name, path);
  write_matrix_market(path, to_view<double>({7}));
  EXPECT_TRUE(std::filesystem::is_symlink(path));
  EXPECT_EQ(contents(), banner + "array real general\n1 1\n7\n");
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(MatrixMarket, WritingToAnOpenDescriptorKeepsWhatComesBeforeAndAfter) {
  for (const char* mode : {"a", "w"}) {
    {
      const detail::mtx::FileHandle log(std::fopen(file("").c_str(), mode));
      std::fputs("earlier\n", log.get());
      write_matrix_market("/dev/fd/" + std::to_string(::fileno(log.get())), to_view<double>({7}));
      std::fputs("later\n", log.get());
    }
    EXPECT_EQ(contents(), "earlier\n" + banner + "array real general\n1 1\n7\nlater\n");
  }
}

TEST_F(MatrixMarket, NamesTheCommandThatUnpacksAnArchive) {
  path += ".tar.gz";
  expect_error(
      "\x1F\x8B\x08", 1,
      "the file is a tar archive; read the .mtx file that this unpacks: tar -xvf '" + path + "'");
}

}  // namespace tessera::sparse_test
