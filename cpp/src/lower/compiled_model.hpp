#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "lower/compiler.hpp"
#include "lower/query.hpp"
#include "lower/step_code.hpp"

namespace needsim::detail {

/// A model compiled under some overrides, for agents of some types. It never changes, so copies of
/// a simulation and their threads share it freely. It knows no seed and no population.
class CompiledModel {
 public:
  /// Throws ModelError.
  CompiledModel(Model checked, std::vector<Override> given, std::vector<int> types,
                const Census& census);

  const Catalog& catalog() const { return *model.catalog(); }
  const Fields& fields() const { return compiler_.fields(); }
  const std::vector<TraitCheck>& trait_checks() const { return compiler_.trait_checks(); }

  /// That of the widest aggregate in its fields.
  Reach aggregate_reach() const { return compiler_.reach(); }

  /// Whether it is just what would be compiled for these.
  bool serves(const std::vector<int>& types, const Census& census) const {
    return compiler_.serves(types, census);
  }
  /// A compiler for more terms about the same agents. It must not outlive this.
  std::unique_ptr<Compiler> extend() const { return std::make_unique<Compiler>(&compiler_); }

  const Model model;

 private:
  Compiler compiler_;

 public:
  /// The places, among the overrides given, of those that no later ones replace; and those.
  const std::vector<int> standing;
  const std::vector<Override> overrides;
  /// Whether `life` is other than its default for anybody.
  const bool has_life;
  const StepCode step;
  /// Each store's start.
  const Query starts;
  /// For each trait check, whether it holds and the number that it is about.
  const Query checks;
};

}  // namespace needsim::detail
