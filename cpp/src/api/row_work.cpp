#include "api/row_work.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace needsim::detail {
namespace {

constexpr std::int64_t kEnoughLanes = 4096;

/// Who must be loaded beside an agent that is worked on. A stock is in every lane of its household.
Reach company_needed(const Scenario& scenario) {
  return std::max(scenario.compiled->aggregate_reach(),
                  scenario.catalog().meets() ? Reach::kHousehold : Reach::kAgent);
}

/// Those spans in tiles that end only where a household does.
std::vector<std::vector<Span>> in_tiles(const Scenario& scenario, const std::vector<Span>& spans) {
  std::vector<std::vector<Span>> tiles;
  std::int64_t lanes = kEnoughLanes;
  std::int64_t end = 0;
  for (const Span& span : spans) {
    if (lanes >= kEnoughLanes &&
        scenario.population->unit_at(span.first, scenario.reach()).first >= end) {
      tiles.emplace_back();
      lanes = 0;
    }
    if (lanes == 0 || span.first != end) tiles.back().push_back({span.first, 0});
    tiles.back().back().count += span.count;
    lanes += span.count;
    end = span.end();
  }
  return tiles;
}

/// Loading holds whatever a newcomer did not yet hold. One who was only company is not to keep
/// that.
void leave_others_unheld(Tile& tile, const ColumnStore& columns) {
  const BlockColumns& places = tile.code.columns;
  for (int id = 0; id < kColumnKinds; ++id) {
    if (!kColumns.at(id).only_in_mid_step() || kColumns.at(id).scope != Scope::kAgent) continue;
    columns.visit(id, [&](const auto& held) {
      for (const Block& block : tile.blocks()) {
        for_each_lane(block.present & ~block.ordered, [&](int lane) {
          const std::int64_t slot = columns.slot(Scope::kAgent, tile.rows(block)[lane]);
          for (int column = 0; column < held.cols(); ++column)
            block.at(places.firsts.at(id) + column, lane) = held(slot, column);
        });
      }
    });
  }
}

}  // namespace

bool work_on_rows(const Scenario& scenario, StoredState& state, std::span<const std::int64_t> rows,
                  const RowWork& work) {
  Worker worker(scenario);
  Timetable timetable(scenario.catalog(), scenario.compiled->step.blueprint);
  timetable.fill_part(state.time.step, state.settled, state.settled);
  bool changed = false;
  const Selection selection = scenario.population->select(rows, company_needed(scenario));
  auto next = selection.lanes.begin();
  std::int64_t first = 0;
  for (const std::vector<Span>& spans : in_tiles(scenario, selection.spans)) {
    load(worker, state, spans, timetable.moment(0));
    note_everything(worker.tile);
    for (; next != selection.lanes.end() && *next < first + worker.tile.lanes(); ++next) {
      const Lane lane = worker.tile.lane_at(static_cast<int>(*next - first));
      lane.put(lane.block.ordered, true);
    }
    first += worker.tile.lanes();
    if (!work(worker)) continue;
    if (state.settled > 0) leave_others_unheld(worker.tile, *state.columns);
    ColumnStore& columns = state.writable();
    keep_notes(worker.tile, state);
    worker.tile.store(columns);
    changed = true;
  }
  return changed;
}

std::optional<StoredState> work_on_rows(SimulationParts& parts, std::span<const std::int64_t> rows,
                                        const RowWork& work) {
  // One tile is stored only once it is through. Several are worked on in a copy.
  std::optional<StoredState> copy;
  if (parts.state.is_behind()) copy = parts.preview().kept();
  const bool is_one_tile = company_needed(parts.scenario) == Reach::kAgent
                               ? std::ssize(rows) <= kEnoughLanes
                               : rows.size() == 1;
  if (!copy && !is_one_tile) copy = parts.state;
  if (!work_on_rows(parts.scenario, copy ? *copy : parts.state, rows, work)) return copy;
  if (copy) parts.state = std::move(*copy);
  parts.changed();
  return std::nullopt;
}

}  // namespace needsim::detail
