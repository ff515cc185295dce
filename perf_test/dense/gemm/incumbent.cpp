#include "dense/gemm/incumbent.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "dense/gemm/sweep.hpp"
#include "device/library.hpp"
#include "device/runtime.hpp"
#include "harness/sizes.hpp"
#include "peers/peers.hpp"
#include "report/files.hpp"
#include "tessera/core/error.hpp"

namespace tessera::bench {
namespace {

constexpr const char* incumbent_columns =
    "algorithm,vector_type,transAtransB,alpha,beta,team_size,vector_len,loop_type,A_dims,B_dims,"
    "C_dims,warm_up_n,iter,total_time(s),average_time(s),FLOPS,GFLOP/average_time(s)\n";

/// The stored rows and columns of A, B and C.
Extents parse_six_extents(const std::string& flag, const std::string& text) {
  const auto shapes = parse_shapes(flag, split(text, ','));
  Extents extents;
  for (const Extents& shape : shapes) {
    if (shape.size() == 2) extents.insert(extents.end(), shape.begin(), shape.end());
  }
  if (shapes.size() != 3 || extents.size() != 6) {
    throw std::invalid_argument(flag + ": '" + text + "' is not three shapes, as in 2x3,3x4,2x4");
  }
  return extents;
}

IncumbentTest chosen_test(const IncumbentGemm& flags) {
  const IncumbentTest test = incumbent_test_names.at(flags.test);
  if (test == IncumbentTest::one_by_one && flags.loop_type != "serial") {
    throw std::invalid_argument("--test=blas needs --loop_type=serial");
  }
  return flags.use_simd && test != IncumbentTest::mkl_compact ? IncumbentTest::packed : test;
}

bool is_packed(IncumbentTest test) {
  return test == IncumbentTest::packed || test == IncumbentTest::mkl_compact;
}

GemmCase case_of(const IncumbentGemm& flags, const Extents& stored) {
  const auto applied = [&](std::size_t operand) {
    const detail::Shape shape{stored[2 * operand], stored[2 * operand + 1]};
    return flags.ops[operand] == 'T' ? detail::Shape{shape.cols, shape.rows} : shape;
  };
  const detail::Shape a = applied(0);
  const detail::Shape b = applied(1);
  const detail::Shape c{stored[4], stored[5]};
  if (a.cols != b.rows || a.rows != c.rows || b.cols != c.cols) {
    throw std::invalid_argument(detail::concatenate("--matrix_size_start: op(A) is ", a,
                                                    " and op(B) is ", b,
                                                    ", which do not make a C of ", c));
  }
  return {.layout = flags.batch_last ? "batch_last" : "right",
          .ops = flags.ops,
          .operands = is_packed(chosen_test(flags)) ? "packed" : "plain",
          .m = c.rows,
          .n = c.cols,
          .k = a.cols,
          .batch = flags.batch,
          .alpha = flags.alpha_and_beta[0],
          .beta = flags.alpha_and_beta[1]};
}

library::Call one_by_one(const GemmProblem& problem) {
  std::vector<library::Call> calls;
  for (Index p = 0; p < problem.c.batch; ++p) {
    GemmProblem one = problem;
    for (Array* operand : {&one.a, &one.b, &one.c}) {
      operand->data += p * operand->batch_stride * size_of(operand->type);
      operand->batch = 1;
    }
    calls.push_back(library::gemm(one, {}));
  }
  return {[calls] {
    for (const library::Call& call : calls) call.run();
  }};
}

Entry incumbent_entry(const IncumbentGemm& flags, const GemmProblem& problem) {
  const Check check = flags.verify ? prepare(problem) : prepare_unverified(problem);
  switch (chosen_test(flags)) {
    case IncumbentTest::one_by_one:
      return one_by_one(problem).with(check);
    case IncumbentTest::serial:
      return library::serial_gemm(problem).with(check);
    case IncumbentTest::team:
      return library::team_gemm(
                 problem, flags.use_auto ? library::TeamShape{}
                                         : library::TeamShape{flags.team_size, flags.vector_length})
          .with(check);
    case IncumbentTest::mkl_compact:
      for (const Contender& peer : peers::gemm(problem, check)) {
        if (peer.library == "mkl") return peer.enter();
      }
      throw Refusal("this program was built without MKL");
    default:
      return library::gemm(problem, {}).with(check);
  }
}

std::string incumbent_line(const IncumbentGemm& flags, const Extents& stored, double flops,
                           double seconds) {
  const auto dims = [&](std::size_t operand) {
    const detail::Shape shape{stored[2 * operand], stored[2 * operand + 1]};
    return flags.batch_last ? detail::concatenate(shape, 'x', flags.batch)
                            : detail::concatenate(flags.batch, 'x', shape);
  };
  const bool heuristic = incumbent_test_names.at(flags.test) == IncumbentTest::batched;
  const auto team_column = [&](int size) -> std::string {
    if (heuristic) return "-";
    return flags.use_auto ? "Kokkos::AUTO" : std::to_string(size);
  };
  const char* element = is_packed(chosen_test(flags)) ? "SIMD" : "3D";
  return detail::concatenate(
      heuristic ? "batched_heuristic" : flags.test, ',', heuristic ? "-" : element, ',', flags.ops,
      ',', flags.alpha_and_beta[0], ',', flags.alpha_and_beta[1], ',', team_column(flags.team_size),
      ',', team_column(flags.vector_length), ',', flags.loop_type, ',', dims(0), ',', dims(1), ',',
      dims(2), ',', flags.warm_up, ',', flags.iterations, ',', seconds * flags.iterations, ',',
      seconds, ',', static_cast<Index>(flops), ',', 1e-9 * flops / seconds, '\n');
}

}  // namespace

void run_incumbent(const IncumbentGemm& flags) {
  if (flags.warm_up > flags.iterations) {
    throw std::invalid_argument(detail::concatenate("--warm_up_loop is ", flags.warm_up,
                                                    ", more than --iter, ", flags.iterations));
  }
  const Extents stop = parse_six_extents("--matrix_size_stop", flags.stop);
  const auto contenders = [&flags](const GemmProblem& problem) {
    return Contenders{{own_library, flags.test, [=] { return incumbent_entry(flags, problem); }}};
  };
  std::vector<Extents> shapes;
  Jobs jobs;
  for (Extents stored = parse_six_extents("--matrix_size_start", flags.start);
       std::ranges::equal(stored, stop, std::less_equal{});) {
    shapes.push_back(stored);
    jobs.push_back(gemm_job(case_of(flags, stored), contenders));
    // Checked one at a time, so that an absurd stop ends the list early.
    require_room_for({jobs.back()});
    for (Index& extent : stored) extent += flags.step;
  }
  if (jobs.empty()) throw std::invalid_argument("--matrix_size_start is beyond --matrix_size_stop");

  std::cout << "Testing gemm...\nSCALAR:double, LAYOUT:"
            << (flags.batch_last ? "LayoutLeft" : "LayoutRight")
            << ", DEVICE:" << device::describe().execution_space << '\n';
  std::string text;
  const auto emit = [&](const std::string& line) {
    text += line;
    if (flags.csv.empty()) std::cout << line << std::flush;
  };
  emit(incumbent_columns);
  std::size_t done = 0;
  run_jobs(jobs, {.repeats = 1, .calls = flags.iterations, .warm_up = flags.warm_up},
           [&](const Case& about, const std::vector<Row>& rows) {
             const Row& row = rows.front();
             if (!row.is_timed())
               throw std::runtime_error(jobs[done].description + ": " + row.note);
             emit(incumbent_line(flags, shapes[done++], about.flops, row.seconds));
           });
  std::cout << std::flush;
  write_whole(flags.csv, text);
}

}  // namespace tessera::bench
