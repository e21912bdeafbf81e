#include "engine/equations.hpp"

#include <limits>

#include "engine/snapshot.hpp"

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

/// There is no telling how long a call took, so the tile's pulse follows each.
void note_call(Tile& tile) { tile.spend(std::numeric_limits<int>::max()); }

}  // namespace

void recompute_equations(Tile& tile) {
  const Catalog& catalog = tile.catalog;
  const std::vector<int> lanes = lanes_where(tile, [](const Block& block) { return block.active; });
  for (int index = 0; index < catalog.equation_count() && !lanes.empty(); ++index) {
    if (!catalog.equations[index].external) continue;
    const DriveTypeEquation& equation = *catalog.drive_type(catalog.equations[index]).equation;
    const AgentBatch agents(std::make_shared<Snapshot>(tile, tile.blocks(), index), lanes);
    const Eigen::ArrayXd levels =
        equation.require_finite(agents, "get_equation_level", equation.levels(agents));
    note_call(tile);
    for (const Block& block : tile.blocks()) {
      block.column(catalog.columns.equations + index) =
          levels.segment(block.first, block.lanes).max(0.0).min(100.0);
    }
  }
  tile.equations_fresh = true;
}

void ask_equations(Tile& tile, int also) {
  const Catalog& catalog = tile.catalog;
  std::shared_ptr<Snapshot> snapshot;
  int snapshot_drive = kNone;
  for (const Option& option : tile.code.options) {
    if (option.answer_column == kNone) continue;
    const ActionCode& action = tile.code.actions[option.action];
    const std::vector<int> lanes = lanes_where(tile, [&](const Block& block) {
      const Word open = block.words[action.available.word] | block.doing[option.action];
      const bool holds_also = also >= block.first && also < block.first + block.lanes;
      return (block.deciding & block.words[option.considered_word] & open) |
             (holds_also ? bit(also - block.first) : 0);
    });
    if (lanes.empty()) continue;

    const int index = catalog.levels[option.drive].equation;
    if (std::exchange(snapshot_drive, option.drive) != option.drive) {
      snapshot = std::make_shared<Snapshot>(tile, tile.blocks(), index);
    }
    const AgentBatch agents(snapshot, lanes);
    MappingBatch mapping = action.mapping;
    for (std::size_t entry = 0; entry < mapping.output_changes.size(); ++entry) {
      OutputChangeBatch& change = mapping.output_changes[entry];
      change.amount = Eigen::ArrayXd::NullaryExpr(agents.size(), [&](Eigen::Index position) {
        return tile.read_finite(action.output_changes[entry], tile.seat_at(lanes[position]), [&] {
          return mapping.name + "." + change.timing + "." + change.target;
        });
      });
    }
    const DriveType& drive_type = catalog.drive_type(catalog.equations[index]);
    const Eigen::ArrayXd changes = drive_type.equation->require_finite(
        agents, "calculate_equation_drive_level_change",
        drive_type.equation->level_changes(agents, drive_type, mapping));
    note_call(tile);
    for (Eigen::Index position = 0; position < changes.size(); ++position) {
      tile.seat_at(lanes[position]).at(option.answer_column) = changes[position];
    }
  }
}

}  // namespace needsim::detail
