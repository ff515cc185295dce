#pragma once

#include "harness/routine.hpp"

namespace tessera::bench {

/// Random general matrices in LAPACK's band storage with kl = ku = kd, and their checks.
struct LuProblem {
  LuProblem(const SolverCase& of, int pivots_from);

  SolverCase shape;
  int first_row;  ///< The pivot that stands for row 0.
  Array given;
  Array a;       ///< The same matrices, to be factored.
  Array pivots;  ///< Of ints, which take the room of floats.
  Array b;
  int* info;

  /// Takes the call that factors and the one that solves. A solve gets its factors beforehand.
  Entry entry(const std::function<void()>& factor, const std::function<void()>& solve) const;
  /// For a call that does both.
  Entry fused_entry(const std::function<void()>& call) const;

  /// `given` or `a` as a square matrix, of which only the band exists.
  Array square(const Array& stored) const;
};

/// The descriptor of an LU routine, but for its contenders.
Routine describe_lu(const char* name, bool factors, bool solves,
                    decltype(Routine::contenders) contenders);

}  // namespace tessera::bench
