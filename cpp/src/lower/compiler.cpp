#include "lower/compiler.hpp"

#include <algorithm>
#include <utility>

#include "base/stack.hpp"
#include "base/text.hpp"
#include "graph/calculus.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {

Compiler::Compiler(std::shared_ptr<const Catalog> catalog, const std::vector<Override>& overrides,
                   std::vector<int> types, const Census& census)
    : catalog_(std::move(catalog)),
      fields_(std::make_shared<const Fields>(*catalog_, overrides, census.households)),
      workshop_{*catalog_,
                *fields_,
                graph_,
                [this](const Formula& formula) { return each(formula); },
                census.has_absent || fields_->has_life(),
                census.counts},
      types_(std::move(types)) {
  lowerers_ = lowerers({});
  Lowerers of_absent_types;
  std::vector<Lowerer*> every_type(catalog_->type_count());
  for (const auto& lowerer : lowerers_) every_type[lowerer->type()] = lowerer.get();
  for (int type = 0; type < catalog_->type_count(); ++type) {
    if (every_type[type] == nullptr) {
      every_type[type] =
          of_absent_types.emplace_back(std::make_unique<Lowerer>(workshop_, type, Lowerer::View{}))
              .get();
    }
    every_type[type]->check_all();
  }
  check_households_ignore_types(every_type);
  trait_checks_ = std::move(workshop_.checks);
}

Compiler::Compiler(const Compiler* base)
    : catalog_(base->catalog_),
      fields_(base->fields_),
      base_(base),
      graph_(&base->graph_),
      workshop_{*catalog_,      *fields_,
                graph_,         [this](const Formula& formula) { return each(formula); },
                base->mortal(), base->workshop_.counts},
      types_(base->types_) {
  for (const auto& older : base->lowerers_) {
    lowerers_.push_back(
        std::make_unique<Lowerer>(workshop_, older->type(), Lowerer::View{}, older.get()));
  }
}

void Compiler::check_households_ignore_types(const std::vector<Lowerer*>& every_type) const {
  const FieldsByPath& fields = fields_->of_type(0);
  for (const auto& [path, field] : fields) {
    if (!field.kind.is(FieldKind::kOfHousehold) || field.kind.role == FieldKind::Role::kCurve ||
        !field.is_given()) {
      continue;
    }
    for (Lowerer* lowerer : every_type) {
      if (lowerer->field(path).id == every_type[0]->field(path).id) continue;
      throw field_error(path,
                        "belongs to a household, so it may read only what is equal across "
                        "its agents, but it reads something that is overridden for the "
                        "agent type " +
                            quote(catalog_->type_name(lowerer->type()).value_or("")));
    }
  }
}

Compiler::Lowerers Compiler::lowerers(const Lowerer::View& view) {
  Lowerers made;
  for (const int type : types_) made.push_back(std::make_unique<Lowerer>(workshop_, type, view));
  return made;
}

Term Compiler::each(const Lowerers& lowerers, const Formula& formula) {
  std::vector<NodeId> by_type;
  by_type.reserve(lowerers.size());
  for (const auto& lowerer : lowerers) by_type.push_back(formula(*lowerer).id);
  return merge(by_type);
}

Reads Compiler::reads(const Formula& formula) {
  Reads all;
  for (const auto& lowerer : lowerers_) all.include(lowerer->reads_of([&] { formula(*lowerer); }));
  return all;
}

Term Compiler::merge(const std::vector<NodeId>& by_type) {
  if (std::ranges::count(by_type, by_type[0]) == std::ssize(by_type)) return {&graph_, by_type[0]};
  for (const Compiler* known : {static_cast<const Compiler*>(this), base_}) {
    if (known == nullptr) continue;
    if (const auto found = known->merged_.find(by_type); found != known->merged_.end()) {
      return {&graph_, found->second};
    }
  }
  const Term result = with_enough_stack([&] { return merge_anew(by_type); });
  merged_.emplace(by_type, result.id);
  return result;
}

/// Where the types' formulas have one shape, they differ only in traits, and are computed as one.
Term Compiler::merge_anew(const std::vector<NodeId>& by_type) {
  const Term first{&graph_, by_type[0]};
  Term result = first;
  if (std::ranges::all_of(by_type, [&](NodeId id) {
        const Term term{&graph_, id};
        return term->kind == Node::Kind::kOperation && (term->varies & kByState) != 0 &&
               term->op == first->op && term->function == first->function;
      })) {
    std::array<Term, 3> operands;
    for (std::size_t position = 0; position < 3; ++position) {
      if (first->operands.at(position) == kNoNode) continue;
      std::vector<NodeId> column;
      column.reserve(by_type.size());
      for (const NodeId id : by_type) column.push_back(graph_[id].operands.at(position));
      operands.at(position) = merge(column);
    }
    result = with_operands(first, operands);
  } else {
    const Term type = index_column(graph_, kTypeColumn, kByAgent);
    for (std::size_t index = 1; index < by_type.size(); ++index) {
      if (by_type[index] == first.id) continue;
      result = select(compare(Op::kEqual, type, types_[index]), {&graph_, by_type[index]}, result);
    }
  }
  return result;
}

}  // namespace needsim::detail
