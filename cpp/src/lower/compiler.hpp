#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "lower/clock_terms.hpp"
#include "lower/inventory.hpp"
#include "lower/lowerer.hpp"

namespace needsim::detail {

/// Checks a model under its overrides, and gives its formulas for a mix of agent types.
class Compiler {
 public:
  using Lowerers = std::vector<std::unique_ptr<Lowerer>>;

  /// `types` are those that the agents have. Without a census, it is only for questions about the
  /// model, and has no trait checks. Throws ModelError.
  Compiler(const Model& model, const std::vector<Override>& overrides, std::vector<int> types,
           const std::optional<Census>& census = {});
  /// The same for fields that have their overrides already.
  Compiler(std::shared_ptr<const Catalog> catalog, std::shared_ptr<const Fields> fields,
           std::vector<int> types, const std::optional<Census>& census = {});
  /// One that adds to what `base` has compiled, which it leaves as it is and must not outlive. So
  /// threads can each extend one base, and what they add goes when they are done.
  explicit Compiler(const Compiler* base);

  /// One term that gives each agent what `formula` gives for its type. It is called only once for
  /// all the types that override nothing that it looks at.
  Term each(const Formula& formula) { return each(lowerers_, formula); }
  Term each(const Lowerers& lowerers, const Formula& formula);
  /// The same for one of the formulas.
  template <class... Arguments>
  Term each(Term (*formula)(Lowerer&, Arguments...), std::type_identity_t<Arguments>... arguments) {
    return each(lowerers_, [&](Lowerer& lowerer) { return formula(lowerer, arguments...); });
  }
  /// Calls `visit` for the same types as `each` would call a formula.
  void for_each_variant(const Piece& visit) { for_each_variant(lowerers_, visit); }
  void for_each_variant(const Lowerers& lowerers, const Piece& visit);
  /// What a formula or other piece reads, for any type.
  Reads reads(const Piece& piece);
  const Lowerers& as_things_stand() const { return lowerers_; }
  /// Lowerers that see another state or time.
  Lowerers lowerers(const Lowerer::View& view);

  const Catalog& catalog() const { return *catalog_; }
  const Fields& fields() const { return *fields_; }
  Graph& graph() { return graph_; }
  Reach reach() const { return graph_.reach(); }
  bool reads_network() const { return graph_.reads_network(); }
  const std::vector<int>& types() const { return types_; }
  /// Whether an agent may be other than alive.
  bool mortal() const { return workshop_.mortal; }
  /// The stored column of the step of each world's last reset, or kNone.
  int reset_column() const { return detail::reset_column(workshop_); }
  /// Whether its terms are just those for these agents too. An override's array may end.
  bool serves(const std::vector<int>& types, const Census& census) const {
    return types == types_ && workshop_.has_resets == census.has_resets &&
           mortal() == (census.has_absent || fields_->has_life()) &&
           std::ranges::equal(census.counts, workshop_.most, std::less_equal{});
  }
  const std::vector<TraitCheck>& trait_checks() const { return trait_checks_; }

 private:
  void check_types(const std::vector<Lowerer*>& every_type);
  void check_households_ignore_types(const std::vector<Lowerer*>& every_type);
  Term merge(const std::vector<NodeId>& by_type);
  Term merge_anew(const std::vector<NodeId>& by_type);

  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<const Fields> fields_;
  const Compiler* base_ = nullptr;
  Graph graph_;
  Workshop workshop_;
  std::vector<int> types_;
  /// The same as a set.
  Types present_;
  Lowerers lowerers_;
  std::vector<TraitCheck> trait_checks_;
  std::map<std::vector<NodeId>, NodeId> merged_;
};

}  // namespace needsim::detail
