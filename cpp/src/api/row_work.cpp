#include "api/row_work.hpp"

#include <utility>
#include <vector>

namespace needsim::detail {
namespace {

constexpr std::int64_t kEnoughLanes = 4096;

/// The positions of `rows`, ascending and each once, in tiles that end only where a household does.
std::vector<std::vector<Span>> in_tiles(const Population& population,
                                        std::span<const std::int64_t> rows) {
  std::vector<std::vector<Span>> tiles;
  std::int64_t lanes = kEnoughLanes;
  std::int64_t end = 0;
  for (const std::int64_t position : population.positions_of(rows)) {
    if (lanes >= kEnoughLanes && population.unit_at(position).first >= end) {
      tiles.emplace_back();
      lanes = 0;
    }
    if (lanes == 0 || position != end) tiles.back().push_back({position, 0});
    ++tiles.back().back().count;
    ++lanes;
    end = position + 1;
  }
  return tiles;
}

}  // namespace

bool work_on_rows(const Scenario& scenario, StoredState& state, std::span<const std::int64_t> rows,
                  const RowWork& work) {
  Worker worker(scenario);
  Timetable timetable(scenario.catalog(), scenario.compiled->step.blueprint);
  timetable.fill_part(state.time.step, state.settled, state.settled);
  bool changed = false;
  for (const std::vector<Span>& spans : in_tiles(*scenario.population, rows)) {
    load(worker, state, spans, timetable.moment(0));
    note_everything(worker.tile);
    for (Block& block : worker.tile.blocks()) block.ordered = block.present;
    if (!work(worker)) continue;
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
  if (!copy && std::ssize(rows) > kEnoughLanes) copy = parts.state;
  if (!work_on_rows(parts.scenario, copy ? *copy : parts.state, rows, work)) return copy;
  if (copy) parts.state = std::move(*copy);
  parts.changed();
  return std::nullopt;
}

}  // namespace needsim::detail
