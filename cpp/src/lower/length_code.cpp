#include "lower/length_code.hpp"

#include "graph/analysis.hpp"
#include "lower/formulas.hpp"

namespace needsim::detail {

void LengthCompiler::add(Assembler& detail, int action) {
  ActionCode& code = code_.actions[action];
  const Term minutes = compiler_.each(formulas::minutes, action);
  code.timed = !minutes.is(kInfinity);
  code.suspect_minutes = code.timed && !minutes->range.finite();
  code.minutes.number = kInfinity;
  const Term nominal = compiler_.each(formulas::nominal_minutes, action);
  if (compiler_.catalog().is_travel(action)) {
    if (code.suspect_minutes) output_for_trip(compiler_, detail, nominal, code.nominal_minutes);
    if (code.timed) output_for_trip(compiler_, detail, minutes, code.minutes);
    return;
  }
  detail.output(nominal, code.nominal_minutes, Assembler::Lifetime::kOnDemand);
  if (!code.timed) return;
  if (!minutes->draws || code.suspect_minutes)
    return detail.output(minutes, code.minutes, Assembler::Lifetime::kOnDemand);

  Replacements replacements;
  replace_draws(minutes, code, replacements);
  replace_daily_conditions(minutes, detail, replacements);
  const Term length = detail.freeze_state(minutes, replacements);
  // Its draws' columns have a wider range than a uniform draw, but it is known to be finite.
  const bool may_fault = layout_.may_fault;
  assembler_.output(length, code.length, Assembler::Lifetime::kBrief);
  layout_.may_fault = may_fault;
}

/// All actions' first draws share a column, and so on, since an agent starts only one.
void LengthCompiler::replace_draws(Term minutes, ActionCode& action, Replacements& replacements) {
  Graph& graph = compiler_.graph();
  for (const NodeId id : draws_in(minutes)) {
    const Term draw{&graph, id};
    const std::size_t which = action.length_draws.size();
    if (which == code_.length_columns.size())
      code_.length_columns.push_back(layout_.new_work_column());
    action.length_draws.push_back({*draw->function->draw_site(), draw.operand(1)->index});
    replacements[id] = graph.column(code_.length_columns[which],
                                    Range::between(-kGreatestDraw, kGreatestDraw), kByState);
  }
}

/// One bit is quicker to fetch than the traits that such a condition reads.
void LengthCompiler::replace_daily_conditions(Term minutes, Assembler& detail,
                                              Replacements& replacements) {
  Graph& graph = compiler_.graph();
  for (const NodeId id : nodes_of(minutes)) {
    const Term branch{&graph, id};
    if (branch->op != Op::kSelect || !branch->draws) continue;
    const Term condition = branch.operand(0);
    if (condition->varies != (kByAgent | kByHour) || !condition->boolean || condition->range.nan)
      continue;
    const int column = layout_.new_work_column();
    code_.length_conditions.emplace_back(column, detail.flag(condition).word);
    replacements[condition.id] = graph.column(column, condition->range, kByState);
  }
}

void LengthCompiler::finish() {
  assembler_.cut(code_.lengths);
  assembler_.finish();
  for (auto& [space, offsets] : code_.lengths.traffic.reads) {
    if (space != Space::kWork) continue;
    for (const int column : code_.length_columns)
      std::erase(offsets, column_operand(column).offset);
    for (const auto& [column, word] : code_.length_conditions)
      std::erase(offsets, column_operand(column).offset);
  }
}

}  // namespace needsim::detail
