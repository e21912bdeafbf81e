#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lower/compiler.hpp"
#include "needsim/result.hpp"

namespace needsim::detail {

struct Metric {
  enum class Kind : std::uint8_t {
    kMean,
    kMin,
    kMax,
    kLast,
    kEver,
    kFirst,
    kHours,
    kStarts,
    kRefusedHours,
    kTimes,
  };

  std::string name;
  Kind kind = Kind::kMean;
  /// What is sampled or, from kHours on, the action; kNone is idle, and events come after them.
  int subject = 0;

  bool of_action() const { return kind >= Kind::kHours; }
};

/// Something that is sampled at the end of each step.
struct Sampled {
  enum class Kind : std::uint8_t { kOfAgent, kMeasure, kStock, kAlive };

  /// Whether it covers only the steps that count for an agent, and is unknown while that is not
  /// alive.
  bool needs_life() const { return kind <= Kind::kMeasure; }

  std::string name;
  /// Null until `lower_sampled`.
  Term term;
  Kind kind = Kind::kOfAgent;
  /// Whether it is equal across each household by what it reads. False until `lower_sampled`.
  bool of_household = false;
};

/// Levels, `mood`, `alive` unless the name is taken, then measures. Throws ModelError for a
/// measure's name.
std::vector<Sampled> list_sampled(const Catalog& catalog, const RunOptions& options);

/// The same with their terms. Throws ModelError for a measure's expression too.
std::vector<Sampled> lower_sampled(Compiler& compiler, const RunOptions& options);

/// The metrics asked for, each once. Those of `alive` are defaults only if `has_life`. Throws
/// ModelError for an unknown one.
std::vector<Metric> select_metrics(const Catalog& catalog, const std::vector<Sampled>& sampled,
                                   const RunOptions& options, bool has_life);

}  // namespace needsim::detail
