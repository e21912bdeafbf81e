#include "lower/compiler.hpp"

#include <algorithm>
#include <utility>

#include "base/stack.hpp"
#include "base/text.hpp"
#include "graph/calculus.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {

Compiler::Compiler(const Model& model, const std::vector<Override>& overrides,
                   std::vector<int> types, const std::optional<Census>& census)
    : Compiler(model.catalog(),
               overrides.empty()
                   ? model.fields()
                   : std::make_shared<const Fields>(*model.catalog(), overrides,
                                                    census.value_or(Census{}).households),
               std::move(types), census) {}

Compiler::Compiler(std::shared_ptr<const Catalog> catalog, std::shared_ptr<const Fields> fields,
                   std::vector<int> types, const std::optional<Census>& census)
    : catalog_(std::move(catalog)),
      fields_(std::move(fields)),
      workshop_{*catalog_,
                *fields_,
                graph_,
                [this](const Formula& formula) { return each(formula); },
                census.value_or(Census{}).has_absent || fields_->has_life(),
                census.value_or(Census{}).has_resets,
                census.value_or(Census{}).counts,
                census.value_or(Census{}).venues},
      types_(std::move(types)) {
  for (const int type : types_) present_.set(type);
  if (census) workshop_.checked = present_;
  const auto common = std::make_shared<Lowerer::Memos>();
  Lowerers made(catalog_->type_count());
  std::vector<Lowerer*> every_type;
  every_type.reserve(made.size());
  for (int type = 0; type < catalog_->type_count(); ++type) {
    made[type] = std::make_unique<Lowerer>(workshop_, type, Lowerer::View{}, common);
    every_type.push_back(made[type].get());
  }
  for (const int type : types_) lowerers_.push_back(std::move(made[type]));
  check_types(every_type);
  check_households_ignore_types(every_type);
  trait_checks_ = std::move(workshop_.checks);
  workshop_.checked.reset();
}

Compiler::Compiler(const Compiler* base)
    : catalog_(base->catalog_),
      fields_(base->fields_),
      base_(base),
      graph_(&base->graph_),
      workshop_{*catalog_,
                *fields_,
                graph_,
                [this](const Formula& formula) { return each(formula); },
                base->mortal(),
                base->workshop_.has_resets,
                base->workshop_.counts,
                base->workshop_.venues},
      types_(base->types_),
      present_(base->present_) {
  const auto common = std::make_shared<Lowerer::Memos>();
  for (const auto& older : base->lowerers_) {
    lowerers_.push_back(
        std::make_unique<Lowerer>(workshop_, older->type_, Lowerer::View{}, common, older.get()));
  }
}

void Compiler::check_types(const std::vector<Lowerer*>& every_type) {
  std::vector<std::pair<Piece, Types>> changed;
  for (Piece& piece : all_pieces(*catalog_, *fields_)) {
    const Types apart = workshop_.types_apart([&] { piece(*every_type[0]); });
    if (apart.any()) changed.emplace_back(std::move(piece), apart);
  }
  for (Lowerer* lowerer : every_type) {
    const int type = lowerer->type_;
    for (const auto& [piece, apart] : changed) {
      if (type != 0 && apart[type]) piece(*lowerer);
    }
    // Every run reads mood, and finds it here.
    if (type == 0 || workshop_.checked[type]) lowerer->mood();
  }
}

void Compiler::check_households_ignore_types(const std::vector<Lowerer*>& every_type) {
  for (const auto& entry : fields_->of_type(0).own()) {
    const std::string& path = entry.first;
    const Field& field = entry.second;
    const bool is_of_world = field.kind.is(FieldKind::kOfWorld);
    if (!(is_of_world || field.kind.is(FieldKind::kOfHousehold)) ||
        field.kind.role == FieldKind::Role::kCurve || !field.is_given()) {
      continue;
    }
    NodeId common = kNoNode;
    const Types apart = workshop_.types_apart([&] { common = every_type[0]->field(path).id; });
    for (Lowerer* lowerer : every_type) {
      if (!apart[lowerer->type_] || lowerer->field(path).id == common) continue;
      throw field_error(path,
                        std::string(is_of_world ? "belongs to a world" : "belongs to a household") +
                            ", so it may read only what is equal across its agents, but it reads "
                            "something that is overridden for the agent type " +
                            quote(catalog_->type_name(lowerer->type_).value_or("")));
    }
  }
}

Compiler::Lowerers Compiler::lowerers(const Lowerer::View& view) {
  const auto common = std::make_shared<Lowerer::Memos>();
  Lowerers made;
  for (const int type : types_)
    made.push_back(std::make_unique<Lowerer>(workshop_, type, view, common));
  return made;
}

Term Compiler::each(const Lowerers& lowerers, const Formula& formula) {
  std::vector<NodeId> by_type;
  Types alike;
  NodeId common = kNoNode;
  for (const auto& lowerer : lowerers) {
    NodeId own = common;
    if (!alike[lowerer->type_]) {
      const Types apart = workshop_.types_apart([&] { own = formula(*lowerer).id; });
      if ((apart & present_).none()) return {&graph_, own};
      if (!apart[lowerer->type_]) {
        alike = ~apart;
        common = own;
      }
    }
    by_type.push_back(own);
  }
  return merge(by_type);
}

void Compiler::for_each_variant(const Lowerers& lowerers, const Piece& visit) {
  each(lowerers, [&](Lowerer& lowerer) {
    visit(lowerer);
    return Term{};
  });
}

Reads Compiler::reads(const Piece& piece) {
  Reads all;
  for_each_variant(
      [&](Lowerer& lowerer) { all.include(lowerer.reads_of([&] { piece(lowerer); })); });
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
