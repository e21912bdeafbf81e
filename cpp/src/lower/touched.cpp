#include "lower/touched.hpp"

#include <algorithm>
#include <initializer_list>

#include "lower/step_code.hpp"

namespace needsim::detail {
namespace {

Touched::Offsets united(std::initializer_list<Touched::Offsets> lists) {
  Touched::Offsets all;
  for (const Touched::Offsets& list : lists) {
    for (const std::int32_t offset : list) {
      if (std::ranges::count(all, offset) == 0) all.push_back(offset);
    }
  }
  return all;
}

}  // namespace

Touched::Touched(const Catalog& catalog, const StepCode& code) {
  const auto of_kinds = [&](std::initializer_list<ColumnId> kinds) {
    Offsets offsets;
    for (const ColumnId kind : kinds) {
      for (int column = 0; column < catalog.columns.width(kind); ++column)
        offsets.push_back((catalog.columns.first(kind) + column) * kLanes);
    }
    return offsets;
  };
  action = of_kinds({"action"});
  for (const auto& [node, column] : code.blueprint.layout.by_action)
    action.push_back(column * kLanes);
  goal = of_kinds({"goal", "goal_score"});
  arrival = of_kinds({"action", "spot", "destination"});
  for (const KeptDistance& each : code.town.distances) {
    arrival = united({arrival, {code.town.home_zone_column * kLanes, each.column * kLanes}});
    if (each.to_column != kNone) arrival = united({arrival, {each.to_column * kLanes}});
  }
  entry = united({action,
                  of_kinds({"drive", "started_minutes", "due_minutes", "spot", "inside"}),
                  {kWorldColumn * kLanes}});
  draw = united({{kWorldColumn * kLanes, kWorldIdColumn * kLanes, kDrawNumberColumn * kLanes,
                  code.town.home_zone_column * kLanes},
                 code.town.keeps.columns});
  decision = united({code.town.summands.columns, code.alarm.columns, code.score_daily.columns,
                     code.score.columns, code.detail.columns, arrival, goal, entry,
                     of_kinds({"paid_minutes", "stocks", "in_mind"})});
}

}  // namespace needsim::detail
