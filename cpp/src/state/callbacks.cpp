// What is computed for a whole tile at a time: aggregates, and calls into DriveTypeEquation
// subclasses.

#include <map>
#include <new>
#include <utility>

#include "base/interruption.hpp"
#include "state/snapshot.hpp"
#include "state/stage.hpp"

namespace needsim::detail {
namespace {

/// The tile's lanes that are in `mask(block)`.
template <class Mask>
std::vector<int> lanes_where(Tile& tile, const Mask& mask) {
  std::vector<int> lanes;
  lanes.reserve(tile.lanes());
  for (const Block& block : tile.blocks()) {
    for_each_lane(mask(block), [&](int lane) { lanes.push_back(block.first + lane); });
  }
  return lanes;
}

/// Calls `ask(equation, lanes)`: once, unless overrides give the equation's fields other values,
/// and then for each set of those.
template <class Ask>
void for_each_variant(const Tile& tile, int index, Snapshot& snapshot,
                      const std::vector<int>& lanes, const Ask& ask) {
  const EquationDrive& declared = tile.catalog.equations[index];
  const DriveTypeEquation& equation = *tile.catalog.drive_type(declared).equation;
  const auto overridden = tile.scenario.compiled->fields().overridden_in(declared);
  if (overridden.empty()) return ask(equation, lanes);
  std::map<EquationFields, std::vector<int>> groups;
  EquationFields values;
  for (const int lane : lanes) {
    values.clear();
    for (const auto& [name, path] : overridden)
      values.emplace_back(name, snapshot.read(path)[lane]);
    groups[values].push_back(lane);
  }
  for (const auto& [changed, alike] : groups) ask(*equation.with_fields(changed), alike);
}

/// Puts one external equation's level into those lanes.
void ask_level(Tile& tile, int index, const std::shared_ptr<Snapshot>& snapshot,
               const std::vector<int>& lanes) {
  if (lanes.empty()) return;
  const auto ask = [&](const DriveTypeEquation& equation, const std::vector<int>& alike) {
    const AgentBatch agents(snapshot, alike);
    const Eigen::ArrayXd levels =
        equation.require_finite(agents, "get_equation_level", equation.levels(agents));
    for (Eigen::Index position = 0; position < levels.size(); ++position) {
      tile.lane_at(alike[position]).at(tile.catalog.columns.equations + index) =
          clip(levels[position], 0.0, 100.0);
    }
  };
  for_each_variant(tile, index, *snapshot, lanes, ask);
}

/// The same for those not alive, for whom an equation that fails is no fault, but gives NaN.
void ask_level_of_absent(Tile& tile, int index, const std::shared_ptr<Snapshot>& snapshot,
                         const std::vector<int>& lanes) {
  try {
    ask_level(tile, index, snapshot, lanes);
  } catch (const Interruption&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    tile.lane_at(lanes[0]).at(tile.catalog.columns.equations + index) = kNaN;
    if (lanes.size() == 1) return;
    for (const int lane : lanes) ask_level_of_absent(tile, index, snapshot, {lane});
  }
}

/// Brings the levels of external equation drives up to date with the tile's state.
void ask_levels(Tile& tile) {
  if (tile.scenario.population->agents() == 0) return;
  const std::vector<int> living =
      lanes_where(tile, [](const Block& block) { return block.flag("living"); });
  const std::vector<int> absent =
      tile.code.mortal
          ? lanes_where(tile,
                        [](const Block& block) { return block.present & ~block.flag("living"); })
          : std::vector<int>();
  for (int index = 0; index < tile.catalog.equation_count(); ++index) {
    if (!tile.catalog.equations[index].external) continue;
    const auto snapshot = std::make_shared<Snapshot>(tile, tile.blocks(), index);
    ask_level(tile, index, snapshot, living);
    ask_level_of_absent(tile, index, snapshot, absent);
    tile.poll_now();  // There is no telling how long that took.
  }
}

/// Asks how far each action would move each external drive, for the agents that could choose it,
/// are running it, or are watched.
void ask_answers(Tile& tile) {
  const Catalog& catalog = tile.catalog;
  std::shared_ptr<Snapshot> snapshot;
  int snapshot_drive = kNone;
  for (const Option& option : tile.code.options) {
    if (option.answer_column == kNone) continue;
    const ActionCode& action = tile.code.actions[option.action];
    const std::vector<int> lanes = lanes_where(tile, [&](const Block& block) {
      const LaneMask open = block.words[action.available.word] | block.doing[option.action];
      // A mood gain needs the answer for every drive, whichever is served, and a partner need not
      // want to join.
      const LaneMask wanting = tile.code.scores_late || action.is_joint()
                                   ? block.present
                                   : block.words[option.considered_word];
      return ((block.deciding & wanting & open) | block.watched) & block.flag("living");
    });
    for (Block& block : tile.blocks()) {
      for_each_lane(block.watched & ~block.flag("living"),
                    [&](int lane) { block.at(option.answer_column, lane) = 0; });
    }
    if (lanes.empty()) continue;

    const int index = catalog.levels[option.drive].equation;
    if (std::exchange(snapshot_drive, option.drive) != option.drive) {
      snapshot = std::make_shared<Snapshot>(tile, tile.blocks(), index);
    }
    const auto ask = [&](const DriveTypeEquation& equation, const std::vector<int>& alike) {
      const AgentBatch agents(snapshot, alike);
      MappingBatch mapping = action.mapping;
      for (std::size_t entry = 0; entry < mapping.output_changes.size(); ++entry) {
        OutputChangeBatch& change = mapping.output_changes[entry];
        change.amount.resize(agents.size());
        for (Eigen::Index position = 0; position < agents.size(); ++position) {
          change.amount[position] = tile.read_finite(
              action.output_changes[entry], tile.lane_at(alike[position]),
              [&] { return mapping.name + "." + change.timing + "." + change.target; });
        }
      }
      const DriveType& drive_type = catalog.drive_type(catalog.equations[index]);
      const Eigen::ArrayXd changes =
          equation.require_finite(agents, "calculate_equation_drive_level_change",
                                  equation.level_changes(agents, drive_type, mapping));
      tile.poll_now();
      for (Eigen::Index position = 0; position < changes.size(); ++position) {
        tile.lane_at(alike[position]).at(option.answer_column) = changes[position];
      }
    };
    for_each_variant(tile, index, *snapshot, lanes, ask);
  }
}

}  // namespace

void refresh(Tile& tile, Inputs stale) {
  // An equation may read earlier ones, so the answers need the levels too.
  if ((stale & kFromEquations) != 0 && (tile.fresh & kByEquations) == 0) {
    ask_levels(tile);
    tile.fresh |= kByEquations;
  }
  if ((stale & kByAnswers) != 0) ask_answers(tile);
  for (const AggregateCode& aggregate : tile.aggregates()) {
    if ((stale & aggregate.bit) == 0) continue;
    make_ready(tile, aggregate.operand.inputs & ~aggregate.bit, tile.moment());
    tile.compute(aggregate);
    tile.fresh |= aggregate.bit;
  }
  tile.fresh |= stale;
}

}  // namespace needsim::detail
