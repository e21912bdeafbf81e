#pragma once

#include <string>

#include "lower/compiler.hpp"

namespace needsim::detail {

/// Lowers expressions that describe the step just ended. They read the clock at which it began, and
/// their aggregates cover those for whom it counts. Mood and levels are as things stand.
class MeasureLowerer {
 public:
  explicit MeasureLowerer(Compiler& compiler);
  MeasureLowerer(const MeasureLowerer&) = delete;
  MeasureLowerer& operator=(const MeasureLowerer&) = delete;
  ~MeasureLowerer() = default;

  /// `place` names it in messages and keys its draws. Throws ModelError.
  Term lower(const Expr& expression, const std::string& place);

 private:
  Lowerer::View view(bool is_in_aggregate);

  Compiler& compiler_;
  Compiler::Lowerers outside_aggregates_;
  Compiler::Lowerers in_aggregates_;
};

}  // namespace needsim::detail
