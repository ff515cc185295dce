// The products that every GEMM subject computes. The other gemm*_test.cpp files name the subjects.

#include "support/gemm_suite.hpp"

namespace kernel_tests {

TEST_P(Gemm, EveryPairOfOps) {
  expect_to_reach({"gemm::contiguous", "gemm::double_buffered"});
  for (const Order order : {layout_right, left_batch_last, layout_left}) {
    for (const Op op_a : every_op) {
      for (const Op op_b : every_op) {
        expect_correct(
            {.count = 5, .m = 3, .n = 4, .k = 2, .c = {order}, .op_a = op_a, .op_b = op_b});
        expect_correct(
            {.count = 3, .m = 13, .n = 10, .k = 11, .c = {order}, .op_a = op_a, .op_b = op_b});
      }
    }
  }
}

TEST_P(Gemm, EveryStorage) {
  for (const Storage& storage : every_storage()) {
    expect_correct({.count = 19, .m = 2, .n = 3, .k = 4, .c = storage});
    expect_correct({.count = 4, .m = 8, .n = 8, .k = 8, .c = storage});
    expect_correct({.count = 3, .m = 11, .n = 9, .k = 18, .c = storage});
  }
}

TEST_P(Gemm, OperandsInDifferentStorages) {
  const auto storages = every_storage();
  for (int trial = 0; trial < 60; ++trial) {
    expect_correct({.count = 1 + random_.below(10),
                    .m = 1 + random_.below(20),
                    .n = 1 + random_.below(20),
                    .k = 1 + random_.below(20),
                    .c = any_of(storages),
                    .a = any_of(storages),
                    .b = any_of(storages),
                    .op_a = any_of(every_op),
                    .op_b = any_of(every_op)});
  }
}

TEST_P(Gemm, SharedOperands) {
  for (const Order order : common_orders) {
    for (const Index size : {2, 9, 17}) {
      for (const int shared : {1, 2, 3}) {
        expect_correct({.count = 40 / size + 1,
                        .m = size + 1,
                        .n = size,
                        .k = size + 2,
                        .c = {order, any_of(every_fit)},
                        .op_a = any_of(every_op),
                        .op_b = any_of(every_op),
                        .shared_a = shared != 2,
                        .shared_b = shared != 1});
      }
    }
  }
}

// Such batches become one dimension of a product, or stacks of short matrices.
TEST_P(Gemm, ThinProductsWithASharedOperand) {
  for (const Order order : {layout_right, left_batch_last, layout_left}) {
    for (const Index thin : {1, 3, 16, 33}) {
      for (const bool shared_a : {true, false}) {
        const Index wide = 20 + random_.below(20);
        expect_correct({.count = 2 + 200 / thin,
                        .m = shared_a ? wide : thin,
                        .n = shared_a ? thin : wide,
                        .k = 19,
                        .c = {order, random_.below(3) == 0 ? Fit::padded : Fit::dense},
                        .op_a = shared_a ? any_of(every_op) : Op::conjugate,
                        .op_b = shared_a ? Op::none : any_of(every_op),
                        .shared_a = shared_a,
                        .shared_b = !shared_a});
      }
    }
  }
}

TEST_P(Gemm, RowMajorMatricesTimesOneColumn) {
  for (const Index k : {2, 4, 7, 16, 17}) {
    for (const Op op_a : {Op::none, Op::conjugate}) {
      for (const Op op_b : {Op::none, Op::conjugate_transpose}) {
        expect_correct({.count = 3,
                        .m = 1 + random_.below(9),
                        .n = 1,
                        .k = k,
                        .c = {layout_right},
                        .op_a = op_a,
                        .op_b = op_b});
      }
    }
  }
}

// A zero alpha comes with NaN in A and B, and a zero beta with NaN in C.
TEST_P(Gemm, SpecialAlphasAndBetas) {
  for (const Order order : {layout_right, layout_left}) {
    for (const Exact& alpha : {Exact{0}, Exact{1}, Exact{-1}, Exact{0, 2}}) {
      for (const Exact& beta : {Exact{0}, Exact{1}, Exact{-0.3}, Exact{1, 0.5}, Exact{0, 1}}) {
        for (const Index size : {3, 10}) {
          expect_correct({.count = 5,
                          .m = size,
                          .n = size + 1,
                          .k = size - 1,
                          .c = {order, any_of(every_fit)},
                          .alpha = alpha,
                          .beta = beta});
        }
      }
    }
  }
}

TEST_P(Gemm, ANanReachesOnlyItsOwnRowOrColumn) {
  for (const Order order : common_orders) {
    for (const Index size : {3, 9, 18}) {
      expect_correct({.count = 4, .m = size, .n = size, .k = size, .c = {order}, .poisoned = true});
    }
  }
}

TEST_P(Gemm, EmptySizes) {
  for (const Order order : {layout_right, layout_left}) {
    for (int zeros = 1; zeros < 16; ++zeros) {
      const auto extent = [&](int bit, Index size) { return (zeros & bit) != 0 ? 0 : size; };
      expect_correct({.count = extent(1, 3),
                      .m = extent(2, 4),
                      .n = extent(4, 5),
                      .k = extent(8, 6),
                      .c = {order},
                      .op_a = any_of(every_op)});
    }
  }
}

TEST_P(Gemm, AnInnerExtentOfZeroStillScalesAndOfOneIsAnOuterProduct) {
  for (const Order order : common_orders) {
    for (const Index k : {0, 1}) {
      for (const Index size : {1, 4, 33}) {
        const Storage storage{order, any_of(every_fit)};
        expect_correct({.count = 3, .m = size, .n = size, .k = k, .c = storage});
        expect_correct({.count = 3, .m = size, .n = size, .k = k, .c = storage, .beta = {}});
      }
    }
  }
}

TEST_P(Gemm, SingleRowsAndColumns) {
  for (const Storage& storage : every_storage()) {
    expect_correct({.count = 3, .m = 1, .n = 19, .k = 5, .c = storage, .op_a = any_of(every_op)});
    expect_correct({.count = 3, .m = 19, .n = 1, .k = 5, .c = storage, .op_b = any_of(every_op)});
    expect_correct({.count = 1, .m = 1, .n = 1, .k = 21, .c = storage});
  }
}

TEST_P(Gemm, RandomCases) {
  expect_correct_at_random([](Draw& draw) -> GemmCase {
    const Storage common = draw.storage();
    const auto storage = [&] { return draw.one_in(3) ? draw.storage() : common; };
    const Index side = draw.one_of({6, 6, 20, 45});
    return {.count = draw.size(200 / side),
            .m = draw.size(side),
            .n = draw.size(side),
            .k = draw.size(side),
            .c = common,
            .a = storage(),
            .b = storage(),
            .op_a = draw.one_of(every_op),
            .op_b = draw.one_of(every_op),
            .alpha = draw.coefficient(),
            .beta = draw.coefficient(),
            .shared_a = draw.one_in(6),
            .shared_b = draw.one_in(6)};
  });
}

TEST_P(GemmTiles, EverySquareUpTo18) {
  for (const Order order : common_orders) {
    for (Index n = 1; n <= 18; ++n) {
      expect_correct({.count = n < 8 ? 37 : 9, .m = n, .n = n, .k = n, .c = {order}});
      expect_correct({.count = 5,
                      .m = n,
                      .n = n,
                      .k = n,
                      .c = {order, any_of(every_fit)},
                      .op_a = any_of(every_op),
                      .op_b = any_of(every_op),
                      .beta = {}});
    }
  }
}

TEST_P(GemmTiles, SquaresAroundMultiplesOf8) {
  for (Index multiple = 24; multiple <= 64; multiple += 8) {
    for (const Index n : {multiple - 1, multiple, multiple + 1}) {
      expect_correct({.count = 2, .m = n, .n = n, .k = n, .c = {any_of(common_orders)}});
    }
  }
}

// A short k keeps this cheap. It makes no difference to the edges of C.
TEST_P(GemmTiles, EachExtentAroundMultiplesOf8UpTo130) {
  for (Index multiple = 8; multiple <= 128; multiple += 8) {
    for (const Index edge : {multiple - 1, multiple, multiple + 1, multiple + 2}) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto extent = [&](int own) { return own == axis ? edge : 1 + random_.below(18); };
        expect_correct({.count = 2,
                        .m = extent(0),
                        .n = extent(1),
                        .k = extent(2),
                        .c = {any_of(common_orders), any_of(every_fit)},
                        .op_a = any_of(every_op),
                        .op_b = any_of(every_op),
                        .beta = random_.below(2) == 0 ? Exact{} : Exact{-0.4, 0.9}});
      }
    }
  }
}

TEST_P(GemmTiles, WideTilesInEveryOrderAndTransposition) {
  for (const Order order : {layout_right, left_batch_last, layout_left}) {
    for (const Index size : {22, 30, 46, 62}) {
      for (const Op op_a : {Op::conjugate, Op::transpose}) {
        const Op op_b = any_of(every_op);
        expect_correct({.count = 2,
                        .m = size + 1,
                        .n = size,
                        .k = 35,
                        .c = {order, any_of(every_fit)},
                        .op_a = op_a,
                        .op_b = op_b});
      }
    }
  }
}

TEST_P(GemmTiles, BatchesThatLeaveRemainders) {
  expect_to_reach({"gemm::contiguous", "gemm::double_buffered", "gemm::tiny"});
  for (const Order order : {layout_right, layout_left}) {
    for (const Index count : {1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 65, 257, 1031}) {
      expect_correct({.count = count, .m = 2, .n = 2, .k = 2, .c = {order}});
      expect_correct({.count = count % 100, .m = 5, .n = 5, .k = 5, .c = {order}});
      expect_correct({.count = count % 40, .m = 9, .n = 12, .k = 7, .c = {order, Fit::unaligned}});
    }
  }
}

TEST_P(GemmTiles, LargeSquaresUpTo130) {
  for (const Index n : {71, 80, 95, 96, 97, 127, 128, 130}) {
    expect_correct({.count = n < 96 ? 2 : 1,
                    .m = n,
                    .n = n,
                    .k = n,
                    .c = {any_of(common_orders)},
                    .op_b = any_of(every_op)});
  }
  expect_correct({.count = 3, .m = 129, .n = 130, .k = 20, .c = {layout_left, Fit::padded}});
}

// A CPU takes these through its workspace in several groups, the last of them ragged.
TEST_P(GemmTiles, LargeInterleavedBatches) {
  for (const Op op : every_op) {
    for (const bool shared : {false, true}) {
      GemmCase what{.count = 523, .m = 5, .n = 4, .k = 3, .c = {layout_left}, .op_a = op};
      what.b = {any_of(common_orders)};
      what.shared_a = shared;
      if (op != Op::none) what.beta = {};
      expect_correct(what);
    }
  }
}

TEST_P(GemmTiles, ProductsOfScalars) {
  for (const Op op : every_op) {
    GemmCase what{.count = 37, .m = 1, .n = 1, .k = 1, .c = {layout_right, any_of(every_fit)}};
    what.op_a = op;
    expect_correct(what);
    std::swap(what.op_a, what.op_b);
    what.beta = {};
    expect_correct(what);
  }
}

// A CUDA grid's second and third dimensions end at 65,535.
TEST_P(GemmTiles, LargeBatch) {
  for (const Order order : {layout_right, layout_left}) {
    expect_correct({.count = 65'539, .m = 2, .n = 1, .k = 2, .c = {order}});
  }
}

}  // namespace kernel_tests
