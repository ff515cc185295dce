// Kokkos Kernels' sparse matrices, products, conversions and files.

#include <KokkosSparse_IOUtils.hpp>
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
#include <KokkosSparse_bsr_to_crs_impl.hpp>
#include <KokkosSparse_crs_detect_block_size.hpp>
#include <KokkosSparse_crs_to_bsr_impl.hpp>
#include <KokkosSparse_spmv.hpp>
#include <filesystem>
#include <fstream>

#include "support/sparse_fixtures.hpp"
#include "support/spmv_suite.hpp"

namespace tessera::sparse_test {
namespace {

namespace Impl = KokkosSparse::Impl;
using KokkosSparse::CrsMatrix;
using Crs = CrsMatrix<double, int, Exec>;
using Bsr = KokkosSparse::Experimental::BsrMatrix<double, int, Exec::memory_space>;
using Doubles = Kokkos::View<double*>;

static_assert(KOKKOSKERNELS_VERSION == 40700);
static_assert(KokkosSparse::is_crs_matrix_v<const Crs::const_type> &&
              !KokkosSparse::is_crs_matrix_v<Bsr>);
static_assert(KokkosSparse::Experimental::is_bsr_matrix_v<const Bsr::HostMirror>);
static_assert(std::is_convertible_v<Crs, CrsMatrix<const double, const int, Exec::device_type,
                                                   Kokkos::MemoryUnmanaged, const int>>);

Crs crs_of(int rows, int cols, std::vector<int> offsets, std::vector<int> columns,
           std::vector<double> values) {
  return {"A", rows, cols, std::ssize(values), values.data(), offsets.data(), columns.data()};
}

/// Offsets, columns and values.
template <class Matrix>
auto arrays_of(const Matrix& A) {
  const auto widened = [](const auto& view) {
    const auto items = to_vector(view);
    return std::vector<double>(items.begin(), items.end());
  };
  return std::vector{widened(A.graph.row_map), widened(A.graph.entries), widened(A.values)};
}

using Arrays = std::vector<std::vector<double>>;

TEST(CompatCrs, RowsAreSortedSearchedAndSummedInto) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const int offsets[] = {0, 0, 6}, columns[] = {9, 2, 7, 2, 0, 4}, wanted[] = {7, 8, 0};
  const double values[] = {9, 2, 7, 2, 0, 4}, terms[] = {10, 20, 30};
  const KokkosSparse::CrsMatrix<double, int, Host> A("A", 2, 10, 6, values, offsets, columns);
  EXPECT_EQ(KokkosSparse::findRelOffset(columns, 6, 2, 3, false), 3);
  EXPECT_EQ(KokkosSparse::findRelOffset(A.graph.entries, 6, 2, 9, false), 1);
  KokkosSparse::sort_crs_matrix(A);
  KokkosSparse::sort_crs_graph(A.graph.row_map, A.graph.entries);
  Kokkos::fence();
  EXPECT_EQ(KokkosSparse::findRelOffset(A.graph.entries.data(), 6, 3, 0, true), 6);
  EXPECT_EQ(A.sumIntoValues(1, wanted, 3, terms, true, true), 2);
  EXPECT_EQ(A.replaceValues(1, columns, 1, terms), 1);
  EXPECT_EQ(std::vector(A.values.data(), A.values.data() + 6),
            (std::vector<double>{30, 2, 2, 4, 17, 10}));
  EXPECT_EQ(tessera::from_kokkos_kernels(A).values().data(), A.values.data());
}

TEST(CompatCrs, CopiesSharesAndShowsRows) {
  const Crs A = crs_of(2, 3, {0, 2, 3}, {0, 2, 1}, {1, 2, 3});
  const CrsMatrix<float, long, Kokkos::HostSpace, void, std::size_t> copy("copy", A);
  EXPECT_EQ(arrays_of(copy), arrays_of(A));
  EXPECT_EQ(copy.rowConst(0).length, 2);
  EXPECT_EQ(copy.rowConst(0).colidx(1), 2);
  copy.row(1).value(0) = 7;
  EXPECT_THAT(to_vector(copy.values), ElementsAre(1, 2, 7));

  const Crs::const_type shared = Crs("A", 2, 3, 3, A.values, A.graph.row_map, A.graph.entries);
  EXPECT_EQ(shared.values.data(), A.values.data());
  EXPECT_EQ(std::tuple(shared.numRows(), shared.numPointCols(), shared.nnz()), std::tuple(2, 3, 3));
  EXPECT_THAT(to_vector(Crs("zero", A.graph, 3).values), ElementsAre(0, 0, 0));
}

TEST(CompatBsr, TripletsKeepTheirLastBlockRow) {
  std::vector<int> rows{4, 4, 5, 5, 0, 0, 1, 1};
  std::vector<int> cols{0, 1, 0, 1, 2, 3, 2, 3};
  std::vector<double> values{5, 6, 7, 8, 1, 2, 3, 4};
  const auto build = [&](int height, int count) {
    return Bsr("A", height, 4, count, values.data(), rows.data(), cols.data(), 2);
  };
  EXPECT_EQ(arrays_of(build(8, 8)), (Arrays{{0, 1, 1, 2, 2}, {1, 0}, {1, 2, 3, 4, 5, 6, 7, 8}}));
  EXPECT_THAT([&] { build(8, 7); }, throws_with<std::runtime_error>("only partly stored"));
  EXPECT_THAT([&] { build(7, 8); }, throws_with<std::runtime_error>("does not divide"));
}

TEST(CompatBsr, FromCrsPadsSortsAndSumsDuplicates) {
  const Crs crs = crs_of(2, 4, {0, 3, 4}, {3, 0, 3, 1}, {1, 2, 10, 4});
  EXPECT_EQ(arrays_of(Bsr(crs, 2)), (Arrays{{0, 2}, {0, 1}, {2, 0, 0, 4, 0, 11, 0, 0}}));
  EXPECT_THAT([&] { Bsr(crs, 3); }, throws_with<std::runtime_error>("does not divide"));
  EXPECT_THAT([&] { Bsr(crs, 0); }, throws_with<std::runtime_error>("block_size is 0"));
  EXPECT_THAT([&] { Bsr("A", 3, 4, 0, crs.values, crs.graph.row_map, crs.graph.entries, 1); },
              throws_with("3 rows"));
}

TEST(CompatBsr, BlocksAreRowMajorAndAbsentColumnsAreSkipped) {
  const Crs::HostMirror pattern("pattern", crs_of(2, 9, {0, 1, 3}, {0, 4, 2}, {0, 0, 0}));
  const Bsr::HostMirror A("A", pattern.graph, 2);
  EXPECT_EQ(std::tuple(A.numCols(), A.numPointRows(), A.blockDim()), std::tuple(5, 4, 2));
  const int columns[] = {3, 2};
  const double blocks[] = {9, 9, 9, 9, 1, 2, 3, 4};
  EXPECT_EQ(A.replaceValues(1, columns, 2, blocks), 1);
  EXPECT_EQ(A.sumIntoValues(1, columns, 2, blocks, true, true), 1);
  EXPECT_EQ(A.unmanaged_block_const(2)(0, 1), 4);

  KokkosSparse::Experimental::BsrMatrix<const double, int, Kokkos::HostSpace> shared;
  shared = A;
  const auto row = shared.block_row_Const(1);
  EXPECT_EQ(std::tuple(row.length, row.block_colidx(1), row.findRelBlockOffset(2)),
            std::tuple(2, 2, 1));
  EXPECT_EQ(row.findRelBlockOffset(3), std::numeric_limits<int>::max());
  EXPECT_EQ(std::tuple(row.block(1)(1, 0), row.local_block_value(1, 1, 1),
                       row.local_row_in_block(1, 0)[0]),
            std::tuple(6, 8, 2));
}

TEST(CompatBsr, ReplacedValuesCountAloneWhereTheirColumnRepeats) {
  const Crs::HostMirror pattern("pattern", crs_of(2, 3, {0, 1, 4}, {2, 2, 0, 2}, {0, 0, 0, 0}));
  const Bsr::HostMirror A("A", pattern.graph, 1);
  Kokkos::deep_copy(A.values, 1);
  const int column = 2;
  const double value = 7;
  EXPECT_EQ(A.replaceValues(1, &column, 1, &value), 1);
  EXPECT_THAT(to_vector(A.values), ElementsAre(1, 7, 1, 0));
}

TEST(CompatConversions, ExpandUnblockDetectAndBlockAgain) {
  const Bsr bsr = Impl::expand_crs_to_bsr<Bsr>(crs_of(2, 2, {0, 2, 3}, {1, 0, 1}, {1, 2, 3}), 2);
  EXPECT_EQ(arrays_of(bsr), (Arrays{{0, 2, 3}, {1, 0, 1}, {1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}}));
  const auto crs = Impl::bsr_to_crs<Crs>(bsr);
  EXPECT_EQ(arrays_of(crs), (Arrays{{0, 4, 8, 10, 12},
                                    {0, 1, 2, 3, 0, 1, 2, 3, 2, 3, 2, 3},
                                    {2, 2, 1, 1, 2, 2, 1, 1, 3, 3, 3, 3}}));
  EXPECT_EQ(Impl::detect_block_size(crs), 2U);
  KokkosSparse::sort_bsr_matrix(bsr);
  EXPECT_EQ(arrays_of(Impl::blocked_crs_to_bsr<Bsr>(crs, 2)), arrays_of(bsr));
  EXPECT_THROW(Impl::blocked_crs_to_bsr<Bsr>(crs, 4), std::runtime_error);
  EXPECT_THAT([&] { Impl::expand_crs_to_bsr<Bsr>(crs, 20'000); },
              throws_with<std::runtime_error>("the number of values"));
}

TEST(CompatConversions, TransposeTurnsTheBlocksToo) {
  const Bsr A(crs_of(2, 4, {0, 2, 4}, {2, 3, 2, 3}, {1, 2, 3, 4}), 2);
  EXPECT_EQ(arrays_of(Impl::transpose_bsr_matrix(A)), (Arrays{{0, 0, 1}, {0}, {1, 3, 2, 4}}));
}

TEST(CompatSpmv, MixesTypesAndRefusesBadArguments) {
  const Crs A = crs_of(2, 3, {0, 2, 3}, {0, 2, 1}, {1, 2, 3});
  const auto y = to_view<Complex>({{0, 1}, {0, 1}});
  KokkosSparse::spmv(KokkosSparse::NoTranspose, 2, A, to_view<float>({1, 2, 3}), 1.0F, y);
  EXPECT_THAT(to_vector(y), ElementsAre(Complex(14, 1), Complex(12, 1)));

  const auto x = to_view<double>({1, 2});
  const auto z = to_view<double>({5, 5});
  EXPECT_THAT([&] { KokkosSparse::spmv("N", 0, A, x, 0, z); },
              throws_with<std::runtime_error>("x has 2 rows"));
  EXPECT_THAT([&] { KokkosSparse::spmv("n", 1, A, x, 0, z); },
              throws_with<std::runtime_error>("mode is \"n\""));
  EXPECT_THAT(to_vector(z), ElementsAre(5, 5));
  EXPECT_NO_THROW(KokkosSparse::spmv("N", 1, Bsr(), Doubles(), 0, Doubles()));
}

TEST(CompatSpmv, AHandleChecksItsAlgorithmAndFollowsANewMatrix) {
  using namespace KokkosSparse;
  EXPECT_THAT([] { (SPMVHandle<Exec, Bsr, Doubles, Doubles>(SPMV_MERGE_PATH)); },
              throws_with("SPMV_MERGE_PATH"));
  EXPECT_THAT([] { (SPMVHandle<Exec, Crs, Doubles, Doubles>(SPMV_BSR_TC)); },
              throws_with("SPMV_BSR_TC"));
  SPMVHandle<Exec::device_type, Crs, Doubles, Doubles> handle(SPMV_NATIVE_MERGE_PATH);
  const Doubles y("y", 2);
  for (const int column : {0, 1}) {
    KokkosSparse::spmv(&handle, "T", 1, crs_of(1, 2, {0, 1}, {column}, {3}), to_view<double>({2}),
                       0, y);
    EXPECT_THAT(to_vector(y), ElementsAre(6 - 6 * column, 6 * column));
  }
  const Crs from_one = crs_of(1, 2, {0, 1}, {2}, {3});
  EXPECT_THAT([&] { KokkosSparse::spmv(&handle, "T", 1, from_one, to_view<double>({2}), 0, y); },
              throws_with<std::runtime_error>("columns(0) is 2"));
}

class CompatFiles : public testing::Test {
 protected:
  CompatFiles() {
    std::ofstream(path)
        << "%%MatrixMarket matrix coordinate real general\n2 2 4\n2 1 5\n1 1 1\n2 2 2\n2 2 3\n";
  }
  ~CompatFiles() override { std::filesystem::remove(path); }

  Arrays read(bool symmetrize, bool remove_diagonal, bool transpose) const {
    int rows = 0;
    long count = 0;
    long* offsets = nullptr;
    int* columns = nullptr;
    double* values = nullptr;
    EXPECT_EQ(Impl::read_mtx(path.c_str(), &rows, &count, &offsets, &columns, &values, symmetrize,
                             remove_diagonal, transpose),
              0);
    Arrays arrays{
        {offsets, offsets + rows + 1}, {columns, columns + count}, {values, values + count}};
    delete[] offsets;
    delete[] columns;
    delete[] values;
    return arrays;
  }

  const std::string path =
      testing::TempDir() + "compat" + std::to_string(std::random_device()()) + ".mtx";
};

TEST_F(CompatFiles, AMatrixKeepsItsDuplicatesAndCanBeWrittenBack) {
  const auto A = Impl::read_kokkos_crst_matrix<Crs>(path.c_str());
  EXPECT_EQ(arrays_of(A), (Arrays{{0, 1, 4}, {0, 0, 1, 1}, {1, 5, 2, 3}}));
  Impl::write_kokkos_crst_matrix(crs_of(1, 2, {0, 1}, {1}, {0.1}), path.c_str());
  EXPECT_EQ(arrays_of(Impl::read_kokkos_crst_matrix<Crs>(path.c_str())),
            (Arrays{{0, 1}, {1}, {0.1}}));
}

TEST_F(CompatFiles, RawArraysFollowTheirThreeSwitches) {
  EXPECT_EQ(read(false, true, false), (Arrays{{0, 0, 1}, {0}, {5}}));
  EXPECT_EQ(read(false, true, true), (Arrays{{0, 1, 1}, {1}, {5}}));
  EXPECT_EQ(read(true, true, false), (Arrays{{0, 1, 2}, {1, 0}, {5, 5}}));
  EXPECT_EQ(read(false, false, false).back().size(), 4U);
}

TEST_F(CompatFiles, OtherFormatsSayToConvert) {
  for (const char* name : {"a.rsa", "a.hb", "a.bin", "a.crs"}) {
    EXPECT_THAT([&] { Impl::read_kokkos_crst_matrix<Crs>(name); },
                throws_with<std::runtime_error>("convert to Matrix Market"));
  }
}

}  // namespace
}  // namespace tessera::sparse_test

namespace kernel_tests {
namespace {

TEST(CompatSpmv, RandomCasesWithAndWithoutAHandle) {
  using Matrix = KokkosSparse::Experimental::BsrMatrix<const ComplexDouble, const int, Exec,
                                                       Kokkos::MemoryUnmanaged>;
  const auto run = [](const SpmvCall& call, const SpmvOptions& options) {
    const auto native = call.as<tessera::BsrMatrix<ComplexDouble>>();
    const Matrix A("A", native.block_cols(), native.values(),
                   {native.columns(), native.row_offsets()}, native.block_size());
    const char* mode = is_transposed(call.op) ? (is_conjugated(call.op) ? "H" : "T")
                                              : (is_conjugated(call.op) ? "C" : "N");
    call.with_vectors<ComplexDouble>([&]<class X, class Y>(const X& x, const Y& y) {
      const auto alpha = call.alpha.as<ComplexDouble>();
      const auto beta = call.beta.as<ComplexDouble>();
      KokkosSparse::SPMVHandle<Exec, Matrix, X, Y> handle;
      // The suite runs each case with this option off and on.
      options.reproducible ? KokkosSparse::spmv(Exec(), &handle, mode, alpha, A, x, beta, y)
                           : KokkosSparse::spmv(Exec(), mode, alpha, A, x, beta, y);
    });
  };
  const SpmvSubject subject{spmv_kinds<tessera::BsrMatrix<ComplexDouble>>(), run, nullptr, true};
  for_each_trial([&](Draw& draw) {
    SpmvCase what = random_spmv_case(draw);
    what.order = BlockOrder::row_major;
    EXPECT_TRUE(verify(subject, what)) << what;
  });
}

}  // namespace
}  // namespace kernel_tests
