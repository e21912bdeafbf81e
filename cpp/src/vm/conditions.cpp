// How the Assembler turns conditions into words, with as little work on single lanes as it can.

#include "base/stack.hpp"
#include "vm/assembler.hpp"

namespace needsim::detail {
namespace {

/// It holds for NaN.
Term is_not_zero(Term term) {
  return term.graph->operation(Op::kNotEqual, term, term.graph->constant(0));
}

}  // namespace

Flag Assembler::flag(Term condition) {
  Flag flag{.node = condition.id};
  inputs_ |= inputs_of(condition);
  flag.word = word_for(condition);
  if (condition->range.nan) {
    layout_.may_fault = true;
    flag.nan_word = word_for(condition.graph->operation(Op::kNotEqual, condition, condition));
  }
  return flag;
}

Flag Assembler::compare_anew(Term comparison) {
  const Flag flag{.word = layout_.words++, .node = comparison.id};
  emit_operation(comparison, flag.word);
  return flag;
}

void Assembler::assign_word(int word, Term condition) {
  const bool direct = facts(condition->op).compares && !emitted_.contains(condition.id);
  emit_operation(direct ? condition : is_not_zero(condition), word);
}

int Assembler::word_for(Term condition) {
  if (const Term test = is_not_zero(condition); test.is_constant()) {
    return test.is(0) ? Flag::kNever : Flag::kAlways;
  }
  if (const auto found = words_.find(condition.id); found != words_.end()) return found->second;
  const int word = with_enough_stack([&] { return make_word(condition); });
  return words_[condition.id] = word;
}

int Assembler::make_word(Term condition) {
  using enum WordStep::Kind;
  if (hoists() && condition->varies == kByAgent) {
    return reserve(layout_.trait_conditions, condition.id, layout_.words);
  }
  if (hoists() && is_of_time(condition)) return push_logic(kMoment, emit(condition).at.offset);
  if (is_daily(condition)) {
    return push_logic(kDaily, reserve(layout_.daily_conditions, condition.id, layout_.daily_words));
  }
  const auto is_plain = [&](std::size_t position) {
    return condition.operand(position)->boolean && !condition.operand(position)->range.nan;
  };
  const auto part = [&](std::size_t position) { return word_for(condition.operand(position)); };
  const Op op = emitted_.contains(condition.id) ? Op::kNone : condition->op;
  if ((op == Op::kMin || op == Op::kMax) && is_plain(0) && is_plain(1)) {
    const int first = part(0);
    return push_logic(op == Op::kMin ? kBoth : kEither, first, part(1));
  }
  if (op == Op::kEqual && is_plain(0) && condition.operand(1).is(0)) {
    return push_logic(kOnlyFirst, Flag::kAlways, part(0));
  }
  if (op == Op::kSelect && is_plain(0) && is_plain(1) && is_plain(2)) {
    const int test = part(0);
    const int then = push_logic(kBoth, part(1), test);
    return push_logic(kEither, then, push_logic(kOnlyFirst, part(2), test));
  }
  return word_from_lanes(condition);
}

/// Only such a word can be read by the kernel in the same program.
int Assembler::word_from_lanes(Term condition) {
  const auto [entry, added] = kernel_words_.try_emplace(condition.id, layout_.words);
  const int word = entry->second;
  if (added) assign_word(layout_.words++, condition);
  return word;
}

int Assembler::push_logic(WordStep::Kind kind, int a, int b) {
  return logic_.emplace_back(kind, layout_.words++, a, b).out;
}

}  // namespace needsim::detail
