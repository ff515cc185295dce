#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/array.hpp"
#include "support/events.hpp"
#include "support/trials.hpp"
#include "tessera/core/options.hpp"

namespace kernel_tests {

using tessera::Backend;
using ComplexFloat = Kokkos::complex<float>;
using ComplexDouble = Kokkos::complex<double>;

inline constexpr Backend vendor_backends[] = {Backend::cusparse, Backend::cublas,
                                              Backend::rocsparse, Backend::mkl};

/// Checks that a call throws std::invalid_argument with all these words in its message.
inline AssertionResult rejects(const std::function<void()>& call,
                               std::initializer_list<const char*> words) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    for (const char* word : words) {
      if (message.find(word) == std::string::npos) {
        return AssertionFailure() << "the message \"" << message << "\" lacks \"" << word << '"';
      }
    }
    return AssertionSuccess();
  }
  return AssertionFailure() << "nothing was thrown";
}

/// Runs a call with each of a subject's options. A vendor that `explain` turns down must make the
/// call throw and write nothing; everything else must give the expected output.
template <class Subject, class Call>
AssertionResult check_every_option(const Subject& subject, const Call& call, Array& output,
                                   const char* name) {
  decltype(subject.every_option()) served;
  for (const auto& options : subject.every_option()) {
    const bool vendor = options.backend != Backend::automatic && options.backend != Backend::native;
    if (!vendor || !rejects([&] { subject.explain(call, options); }, {})) {
      served.push_back(options);
    } else if (auto refusal = rejects([&] { subject.run(call, options); },
                                      {"tessera::", tessera::name(options.backend)});
               !refusal) {
      return refusal << ", with " << subject.describe(options);
    }
  }
  if (auto result = output.untouched(name); !result) return result << " by a refused call";

  const Expected expected = call.expected();
  for (const auto& options : served) {
    output.send();
    subject.run(call, options);
    if (auto result = expected.matches(output, name); !result) {
      return result << ", with " << subject.describe(options);
    }
  }
  return AssertionSuccess();
}

/// One list of cases runs on several subjects: each scalar, and each way to reach the kernels.
/// `verify(subject, case)` is the check, and both print themselves.
template <class Subject, class Case>
class Suite : public testing::TestWithParam<Subject> {
 protected:
  void expect_correct(const Case& what) {
    // One bug fails hundreds of cases.
    if (failures_ >= 4) return;
    AssertionResult result = AssertionFailure();
    try {
      const auto check = [&] { result = verify(this->GetParam(), what); };
      wanted_.empty() ? check() : reached_.merge(Events::during(check).gpu_kernels());
    } catch (const std::exception& error) {
      result << "threw: " << error.what();
    }
    EXPECT_TRUE(result) << what;
    if (!result) ++failures_;
  }

  /// The test's cases must launch these between them, if the subject launches any on a GPU. Else
  /// a retuned table could send them all to a fallback, unnoticed.
  void expect_to_reach(std::initializer_list<const char*> kernels) { wanted_.assign(kernels); }

  void TearDown() override {
    for (const char* kernel : wanted_) {
      EXPECT_TRUE(reached_.empty() || reached_.contains(kernel))
          << "no case reached " << kernel << ", only " << testing::PrintToString(reached_);
    }
  }

  /// Checks the cases that make(draw) returns.
  template <class Maker>
  void expect_correct_at_random(const Maker& make) {
    for_each_trial([&](Draw& draw) { expect_correct(make(draw)); });
  }

  /// Seeded and random, so that choices from two lists do not move in step.
  template <class List>
  auto any_of(const List& list) {
    return list[random_.below(std::ssize(list))];
  }

  Random random_{1};

 private:
  int failures_ = 0;
  std::vector<const char*> wanted_;
  std::set<std::string> reached_;
};

/// Ends a list with the subjects that the slower checks do without: float and complex double, since
/// one real and one complex scalar reach every line.
#if defined(TESSERA_TEST_TWO_SCALARS)
#define TESSERA_MORE_SCALARS(...)
#else
#define TESSERA_MORE_SCALARS(...) __VA_ARGS__
#endif

/// The same for the emulator, on which they run double alone.
#if defined(TESSERA_TEST_TWO_SCALARS) || defined(TESSERA_TEST_QUICKLY)
#define TESSERA_MORE_EMULATED(...)
#else
#define TESSERA_MORE_EMULATED(...) __VA_ARGS__
#endif

/// Runs a suite on subjects, which name its tests.
#define TESSERA_RUN_SUITE(prefix, suite, subjects)                     \
  INSTANTIATE_TEST_SUITE_P(prefix, suite, testing::ValuesIn(subjects), \
                           testing::PrintToStringParamName())

}  // namespace kernel_tests
