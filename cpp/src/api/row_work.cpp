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

/// Marks lanes of a selection, of which the tile holds those from `first` on.
void mark_ordered(Tile& tile, std::span<const int> lanes, std::int64_t first) {
  for (auto next = std::ranges::lower_bound(lanes, first);
       next != lanes.end() && *next < first + tile.lanes(); ++next) {
    const Lane lane = tile.lane_at(static_cast<int>(*next - first));
    lane.put(lane.block.ordered, true);
  }
}

/// `stored(tile)` is called for each tile that was changed.
template <class Stored>
void work_on_tiles(const Scenario& scenario, StoredState& state,
                   std::span<const std::vector<Span>> tiles, std::span<const int> lanes,
                   const RowWork& work, const Stored& stored) {
  Worker worker(scenario);
  Timetable timetable(scenario.catalog(), scenario.compiled->step.blueprint);
  timetable.fill_part(state.time.step, state.settled, state.settled);
  std::int64_t first = 0;
  for (const std::vector<Span>& spans : tiles) {
    load(worker, state, spans, timetable.moment(0));
    note_everything(worker.tile);
    mark_ordered(worker.tile, lanes, first);
    first += worker.tile.lanes();
    if (!work(worker)) continue;
    if (state.settled > 0) leave_others_unheld(worker.tile, *state.columns);
    ColumnStore& columns = state.writable();
    keep_notes(worker.tile, state);
    worker.tile.store(columns);
    stored(worker.tile);
  }
}

bool work_on_selection(const Scenario& scenario, StoredState& state, const Selection& selection,
                       const RowWork& work) {
  bool changed = false;
  work_on_tiles(scenario, state, in_tiles(scenario, selection.spans), selection.lanes, work,
                [&](Tile& /*tile*/) { changed = true; });
  return changed;
}

}  // namespace

bool work_on_rows(const Scenario& scenario, StoredState& state, std::span<const std::int64_t> rows,
                  const RowWork& work) {
  return work_on_selection(scenario, state,
                           scenario.population->select(rows, company_needed(scenario)), work);
}

void work_on_rows(SimulationParts& parts, std::span<const std::int64_t> rows, const RowWork& work) {
  if (rows.empty()) return;
  if (const auto units = parts.select_for_backlog(rows)) {
    parts.work_in_backlog(units->spans, [&](Worker& worker) {
      mark_ordered(worker.tile, units->lanes, 0);
      return work(worker);
    });
    return;
  }
  // One tile is stored only once it is through. Several are worked on in a copy.
  const Scenario& scenario = parts.scenario;
  StoredState& state = parts.state();
  const Selection selection = parts.population().select(rows, company_needed(scenario));
  const bool is_one_tile =
      selection.spans.size() == 1 ||
      selection.count <= std::max(kEnoughLanes, parts.population().rows() / kRowsForEachOfAFew);
  if (is_one_tile && !state.is_behind()) {
    return work_on_tiles(scenario, state, {&selection.spans, 1}, selection.lanes, work,
                         [&](Tile& tile) { parts.changed_only(&tile); });
  }
  StoredState copy = state.is_behind() ? parts.preview().kept() : state;
  if (!work_on_selection(scenario, copy, selection, work)) return;
  state = std::move(copy);
  parts.changed();
}

}  // namespace needsim::detail
