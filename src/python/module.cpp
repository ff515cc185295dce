// tessera._core, which takes arrays by DLPack and makes each call without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <chrono>

#include "calls.hpp"

namespace tessera::python {
namespace {

namespace nb = nanobind;

/// The package passes an output only if it may be written.
using Given = nb::ndarray<nb::ro>;
using Shaped = std::tuple<Given, Index, Index>;

/// Releases the GIL. Python kills a thread that asks for it again once the interpreter has ended,
/// which C++ does not survive, so the module's own end waits for every such thread.
class Released {
 public:
  Released() {
    if (has_ended_) throw std::runtime_error("tessera: the interpreter is ending");
    ++calls_;
    state_ = PyEval_SaveThread();
  }
  ~Released() {
    PyEval_RestoreThread(state_);
    if (--calls_ == 0) calls_.notify_all();
  }
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;

  static void end() {
    has_ended_ = true;
    const nb::gil_scoped_release released;
    finalize();
    while (const int left = calls_) calls_.wait(left);
  }

 private:
  static inline bool has_ended_ = false;
  static inline std::atomic<int> calls_ = 0;
  PyThreadState* state_;
};

using WithoutGil = nb::call_guard<Released>;

Dtype dtype_of(const Given& given) {
  using Code = nb::dlpack::dtype_code;
  const auto is = [type = given.dtype()](Code code, int bits) {
    return type.code == static_cast<std::uint8_t>(code) && type.bits == bits && type.lanes == 1;
  };
  if (is(Code::Float, 32)) return Dtype::float32;
  if (is(Code::Float, 64)) return Dtype::float64;
  if (is(Code::Complex, 64)) return Dtype::complex64;
  if (is(Code::Complex, 128)) return Dtype::complex128;
  if (is(Code::Int, 32)) return Dtype::int32;
  throw nb::type_error("tessera: an array has a dtype that the kernels do not take");
}

Array array_of(const Given& given) {
  Index size = 1;
  for (std::size_t axis = given.ndim(); axis-- > 0;) {
    if (given.size() > 0 && given.shape(axis) > 1 && given.stride(axis) != size)
      throw nb::value_error("tessera: an array is not contiguous");
    size *= static_cast<Index>(given.shape(axis));
  }
  const int type = given.device_type();
  const bool on_gpu = type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
  if (!on_gpu && type != nb::device::cpu::value && type != nb::device::cuda_host::value)
    throw nb::value_error("tessera: the arrays must be on the CPU or on a CUDA device");
  return {const_cast<void*>(given.data()), dtype_of(given), on_gpu ? given.device_id() : host,
          size};
}

Operand operand_of(const Shaped& shaped) {
  return {array_of(std::get<0>(shaped)), std::get<1>(shaped), std::get<2>(shaped)};
}

std::optional<Operand> operand_of(const std::optional<Shaped>& shaped) {
  return shaped ? std::optional(operand_of(*shaped)) : std::nullopt;
}

auto solve(Plan& plan, Stream stream, const Shaped& b, const Shaped& x, std::optional<double> rtol,
           double atol, int maxiter, const std::optional<Shaped>& null_space, nb::handle callback) {
  using Clock = std::chrono::steady_clock;
  const bool calls_back = !callback.is_none();
  // Taking the GIL from a busy thread costs milliseconds, so Ctrl-C is looked for now and then.
  const auto on_step = [&, next = Clock::now()](int step, double residual) mutable {
    if (!calls_back && Clock::now() < next) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (calls_back) callback(step, residual);
    next = Clock::now() + std::chrono::milliseconds(50);
  };
  const Released released;
  const Solved solved = plan.solve(stream, operand_of(b), operand_of(x),
                                   {rtol, atol, maxiter, operand_of(null_space), on_step});
  return std::tuple(solved.converged, solved.iterations, solved.residual, solved.report);
}

void define(nb::module_& core) {
  using nb::arg;
  nb::set_leak_warnings(false);  // A plan may be alive at the end.
  const nb::exception<Singular> singular(core, "Singular",
                                         nb::module_::import_("numpy.linalg").attr("LinAlgError"));
  core.def("finalize", Released::end);
  core.def("wait", python::wait, WithoutGil());
  core.attr("largest_out_of_place") = largest_out_of_place;
  core.def(
      "run",
      [](const std::string& routine, Stream stream, Index count,
         const std::vector<Shaped>& operands, const std::vector<double>& settings, bool checks) {
        Call call{stream, count, {}, settings};
        call.operands.reserve(operands.size() + 1);
        for (const Shaped& each : operands) call.operands.push_back(operand_of(each));
        if (checks) return run_and_check(routine, std::move(call));
        run(routine, call);
        return Failure();
      },
      WithoutGil());

  nb::class_<Matrix>(core, "Matrix")
      .def(
          "multiply",
          [](const Matrix& a, Stream stream, const Shaped& x, const Shaped& y) {
            a.multiply(stream, operand_of(x), operand_of(y));
          },
          WithoutGil());
  core.def(
      "make_matrix",
      [](Stream stream, Index rows, Index cols, Index block_size, const Given& offsets,
         const Given& columns, const Given& values) {
        return make_matrix(stream, rows, cols, block_size, array_of(offsets), array_of(columns),
                           array_of(values));
      },
      WithoutGil());

  nb::enum_<PlanKind>(core, "PlanKind")
      .value("solver", PlanKind::solver)
      .value("multigrid", PlanKind::multigrid)
      .value("ilu", PlanKind::ilu);
  nb::class_<Plan>(core, "Plan")
      .def("refactor", &Plan::refactor, WithoutGil())
      .def(
          "apply",
          [](Plan& plan, Stream stream, const Shaped& r, const Shaped& z) {
            plan.apply(stream, operand_of(r), operand_of(z));
          },
          WithoutGil())
      .def("solve", solve, arg(), arg(), arg(), arg().none(), arg(), arg(), arg().none(),
           arg().none());
  core.def(
      "make_plan",
      [](PlanKind kind, Stream stream, const Matrix& a, const std::optional<Shaped>& modes,
         int fill, bool coloured, bool single_precision) {
        return make_plan(kind, stream, a, {operand_of(modes), fill, coloured, single_precision});
      },
      arg(), arg(), arg(), arg().none(), arg(), arg(), arg(), WithoutGil());
}

}  // namespace
}  // namespace tessera::python

NB_MODULE(_core, core) { tessera::python::define(core); }
