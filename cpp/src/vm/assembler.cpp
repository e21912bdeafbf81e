#include "vm/assembler.hpp"

#include <algorithm>
#include <utility>

#include "base/stack.hpp"
#include "graph/term.hpp"

namespace needsim::detail {

int Assembler::reserve(std::map<NodeId, int>& list, NodeId node, int& count) {
  const auto [entry, added] = list.try_emplace(node, count);
  if (added) ++count;
  return entry->second;
}

Operand Assembler::trait_column(std::map<NodeId, int>& list, NodeId node) {
  const auto found = list.find(node);
  return column_operand(found != list.end() ? found->second
                                            : list[node] = layout_.new_trait_column());
}

bool Assembler::Value::same_column(const Value& other) const {
  return !uniform() && at.space == other.at.space && at.offset == other.at.offset &&
         temporary == other.temporary;
}

std::optional<Assembler::Value> Assembler::locate(Term term) {
  inputs_ |= inputs_of(term);
  if (const auto found = emitted_.find(term.id); found != emitted_.end()) return found->second;
  switch (term->kind) {
    case Node::Kind::kConstant:
      return Value{{}, term->number};
    case Node::Kind::kColumn:
      return Value{column_operand(term->index)};
    case Node::Kind::kMoment:
      return Value{mode_ == Mode::kMoments ? column_operand(term->index)
                                           : Operand{Space::kMoment, term->index}};
    case Node::Kind::kByAction:
      return locate_by_action(term);
    case Node::Kind::kAggregate:
      layout_.aggregates.insert(term.id);
      return Value{{Space::kAggregates, term->index * kLanes}};
    case Node::Kind::kOperation:
      break;
  }
  if (!hoists()) return std::nullopt;
  if (term->varies == kByAgent) {
    return Value{trait_column(layout_.traits, term.id)};
  }
  if (is_kept_distance(term) && (!layout_.is_stored || layout_.distances.contains(term.id))) {
    return Value{trait_column(layout_.distances, term.id)};
  }
  if (hoists_day_traits() && term.is_day_trait()) {
    return Value{trait_column(layout_.day_traits, term.id)};
  }
  if (is_of_time(term)) {
    return Value{{Space::kMoment, reserve(layout_.times, term.id, layout_.moment_size)}};
  }
  if (is_daily(term)) {
    const int column = mode_ == Mode::kHoistDaily
                           ? reserve(layout_.daily, term.id, layout_.daily_columns)
                           : reserve(layout_.score_daily, term.id, layout_.score_daily_columns);
    return Value{{Space::kDaily, column * kLanes}};
  }
  return std::nullopt;
}

Assembler::Value Assembler::locate_by_action(Term term) {
  constexpr int kFewActions = 8;
  Graph& graph = *term.graph;
  const std::vector<NodeId> table = graph.by_action_table(term->index);
  if (!picks_by_action_ || layout_.by_action.contains(term.id) ||
      std::ssize(table) - std::ranges::count(table, table[0]) > kFewActions) {
    for (const NodeId trait : table) locate({&graph, trait});
    return {trait_column(layout_.by_action, term.id)};
  }
  const Term shown =
      graph.column(SingleColumn("action").place, Range::between(kNone, 0x1p53), kByState);
  Term picked{&graph, table[0]};
  for (int action = 0; action + 1 < std::ssize(table); ++action) {
    if (table[action + 1] != table[0])
      picked = select(compare(Op::kEqual, shown, action), {&graph, table[action + 1]}, picked);
  }
  return emitted_[term.id] = emit(picked);
}

Assembler::Value Assembler::push(Op op, const std::array<Value, 4>& in,
                                 const LaneFunction* function) {
  const Value out{{Space::kScratch, 0}, 0, temporaries_++};
  steps_.push_back({{.op = op, .sink = Sink::kColumn}, in, out, function});
  return out;
}

Assembler::Value Assembler::emit(Term term) {
  if (const auto found = locate(term)) return *found;
  const Value value = with_enough_stack([&] {
    const auto fused = term->op == Op::kAdd ? emit_add_product(term) : std::nullopt;
    return fused ? *fused : emit_operation(term, std::nullopt);
  });
  emitted_.emplace(term.id, value);
  return value;
}

/// Adds a product of operands that are at hand, so that a weighted sum stays in registers.
std::optional<Assembler::Value> Assembler::emit_add_product(Term term) {
  for (const std::size_t position : {1, 0}) {
    const Term product = term.operand(position);
    if (product->op != Op::kMultiply || locate(product)) continue;
    const auto left = locate(product.operand(0));
    const auto right = locate(product.operand(1));
    if (left && right)
      return push(Op::kAddProduct, {emit(term.operand(1 - position)), *left, *right});
  }
  return std::nullopt;
}

Assembler::Value Assembler::emit_operation(Term term, std::optional<int> word) {
  // The deepest operand first, so that few results wait in scratch columns.
  std::array<std::size_t, 3> order = {0, 1, 2};
  const auto depth = [&](std::size_t position) {
    return term->operands.at(position) == kNoNode ? 0 : term.operand(position)->depth;
  };
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return depth(a) != depth(b) ? depth(a) > depth(b) : a < b;
  });
  std::array<Value, 4> in;
  for (const std::size_t position : order) {
    if (depth(position) > 0) in.at(position) = emit(term.operand(position));
  }
  if (term->op == Op::kCall) {
    for (std::size_t position = 0; position < 3; ++position) {
      Value& operand = in.at(position);
      if (depth(position) == 0) operand = in[0];
      if (operand.uniform()) operand = push(Op::kCopy, {Value{}, operand, Value{}});
    }
  }
  const Value out = push(term->op, in, term->function);
  if (const auto need = needs_.find(term.id); need != needs_.end())
    steps_.back().word = need->second;
  if (word) {
    steps_.back().form.sink = Sink::kWord;
    steps_.back().out = {};
    steps_.back().word = *word;
  }
  return out;
}

void Assembler::assign(Operand column, Term term) {
  const bool fresh = !locate(term);
  const Value value = emit(term);
  if (!fresh) push(Op::kCopy, {Value{}, value, Value{}});
  steps_.back().out = {column};
  if (fresh) emitted_[term.id] = steps_.back().out;
}

void Assembler::tally(int column, Term term) {
  push(Op::kTally, {emit(term)});
  steps_.back().out = {column_operand(column)};
}

void Assembler::output(Term term, Slot& slot, Lifetime lifetime) {
  layout_.may_fault = layout_.may_fault || !term->range.finite();
  if (lifetime == Lifetime::kOnDemand && term->draws) return output_on_demand(term, slot);
  slot.node = term.id;
  std::optional<Value> value = locate(term);
  const bool is_state = (term->kind != Node::Kind::kOperation && (term->varies & kByState) != 0) ||
                        (value && value->at.space == Space::kDaily);
  if (lifetime != Lifetime::kBrief && (!value || is_state || value->temporary >= 0)) {
    const int column = layout_.new_work_column();
    assign(column, term);
    value = Value{column_operand(column)};
  } else if (is_state) {
    value = push(Op::kCopy, {Value{}, emit(term), Value{}});
  } else {
    value = emit(term);
  }
  slot.at = value->at;
  slot.number = value->number;
  if (value->temporary >= 0) brief_outputs_.emplace_back(&slot, value->temporary);
}

void Assembler::cut(Program& program) {
  cuts_.push_back({&program, std::exchange(inputs_, 0), std::exchange(logic_, {})});
  steps_.emplace_back();
}

void Assembler::finish() {
  chain_registers();
  drop_dead_stores();
  fuse_pairs();
  unchain();
  const std::vector<int> scratch_columns = allocate_scratch();
  encode(scratch_columns);
  for (const auto& [slot, temporary] : brief_outputs_) {
    slot->at.offset = scratch_columns[temporary] * kLanes;
  }
  layout_.scratch = std::max(layout_.scratch, scratch_);
}

}  // namespace needsim::detail
