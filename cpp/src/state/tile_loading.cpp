// How a Tile takes on agents, and their state from and to the stored columns.

#include <algorithm>
#include <ranges>
#include <utility>

#include "state/block_slots.hpp"
#include "state/tile.hpp"

namespace needsim::detail {

void Tile::lay_out_blocks(int lanes) {
  const Layout& layout = blueprint_.layout;
  const std::ptrdiff_t count = (lanes + kLanes - 1) / kLanes;
  const std::ptrdiff_t words = layout.words + catalog.action_count();
  blocks_.assign(count, {});
  columns_.reserve(columns_size(count * layout.columns));
  words_.assign(count * words, 0);
  aggregates_.fit(blueprint_.aggregates, lanes);
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    Block& block = blocks_[index];
    // A block at a time, with polls in between, since fresh memory is slow to touch.
    columns_.resize(std::max(columns_.size(), columns_size((index + 1) * layout.columns)));
    count_work(std::int64_t{4} * layout.columns);
    block.columns = &columns_[index * column_offset(layout.columns)];
    block.words = &words_[index * words];
    block.words[Flag::kAlways] = ~LaneMask{0};
    block.doing = block.words + layout.words;
    block.first = static_cast<int>(index) * kLanes;
    block.aggregates = aggregates_.of_block(block.first);
    block.lanes = std::min(kLanes, lanes - block.first);
    block.present = lanes_between(0, block.lanes);
  }
  constexpr std::ptrdiff_t kColumnsInCache = 4096;
  for (std::ptrdiff_t index = 1; count * layout.columns > kColumnsInCache && index < count; ++index)
    blocks_[index - 1].columns_ahead = blocks_[index].columns;
}

void Tile::place(std::span<const Span> spans, bool are_rows) {
  fresh = 0;
  std::int64_t count = 0;
  for (const Span& span : spans) count += span.count;
  rows_.resize(count);
  lay_out_blocks(static_cast<int>(count));
  // A step's finish and the next one's decision read the same.
  const bool read_twice = code.until.reads_daily || code.rewards.reads_daily;
  daily_.lay_out(blueprint_.layout, read_twice || crew != nullptr ? blocks_.size() : 1);

  const Population& population = *scenario.population;
  const std::int64_t per_world = population.rows_per_world();
  int next = 0;
  for (const Span& span : spans) {
    std::int64_t world = span.first / per_world;
    std::int64_t place = span.first % per_world;
    for (const int end = next + static_cast<int>(span.count); next < end; ++next) {
      const Lane lane = lane_at(next);
      const std::int64_t agent = are_rows ? place : population.agent_at(place);
      rows_[next] = (world * per_world) + agent;
#pragma GCC unroll 8
      for (int column = 0; column < kAliveColumn; ++column)
        lane.at(column) = static_cast<double>(population.identity(column, world, agent));
      if (++place == per_world) {
        place = 0;
        ++world;
      }
    }
  }
  if (!are_rows && scenario.reach(blueprint_.graph->reach()) > Reach::kAgent) find_households();
  for (const Block& block : blocks_) run(blueprint_.traits, block);
}

void Tile::find_households() {
  const auto household_at = [&](int index) {
    const Lane lane = lane_at(index);
    return std::pair(lane.at(kWorldColumn), lane.at(kHouseholdColumn));
  };
  households_.resize(lanes());
  for (int first = 0, end = 1; first < lanes(); first = end++) {
    while (end < lanes() && household_at(end) == household_at(first)) ++end;
    std::fill(households_.begin() + first, households_.begin() + end, HouseholdLanes{first, end});
  }
}

void Tile::find_slots(const ColumnStore& columns, Scope scope) {
  const int column = scope == Scope::kAgent ? kAgentColumn : kHouseholdColumn;
  slots_.resize(lanes());
  for (const Block& block : blocks_) {
    for (int lane = 0; lane < block.lanes; ++lane) {
      slots_[block.first + lane] =
          columns.slot(scope, static_cast<std::int64_t>(block.at(kWorldColumn, lane)),
                       static_cast<std::int64_t>(block.at(column, lane)));
    }
  }
}

void Tile::fill_initial(int id, const Block& block) const {
  const ColumnKind& kind = kColumns.at(id);
  const int first = code.columns.firsts.at(id);
  // The lane of a world without agents has no flag set, so it never acts.
  const bool is_agent = kind.scope != Scope::kAgent || scenario.population->agents() > 0;
  for (int at = first; at < first + code.columns.widths.at(id); ++at) {
    if (kind.is_flag()) {
      block.words[at] = kind.initial != 0 && is_agent ? block.present : 0;
    } else {
      const bool is_level = kind.holds == Holds::kLevel;
      std::fill_n(&block.at(at, 0), block.lanes,
                  is_level ? catalog.stored(at - store_column(0)).min : kind.initial);
    }
  }
}

void Tile::load_initial() {
  for (Block& block : blocks_) {
    for (int id = 0; id < kColumnKinds; ++id) fill_initial(id, block);
  }
}

void Tile::reload(const ColumnStore& columns) {
  fresh = 0;
  for (Block& block : blocks_) {
    std::fill_n(block.doing, catalog.action_count(), 0);
    block.yielding = block.together = block.following = block.lingering = 0;
  }
  load(columns);
}

void Tile::load(const ColumnStore& columns) {
  for (const Scope scope : {Scope::kAgent, Scope::kHousehold}) {
    if (scope == Scope::kHousehold && !catalog.households_share()) continue;
    find_slots(columns, scope);
    for (const Block& block : blocks_) {
      count_work(catalog.columns.count);
      const BlockSlots slots(slots_, block);
      for (int id = 0; id < kColumnKinds; ++id) {
        const ColumnKind& kind = kColumns.at(id);
        if (kind.scope != scope) continue;
        if (!columns.has(id) || columns.extent(scope).count == 0) {
          fill_initial(id, block);
          continue;
        }
        columns.visit(id, [&](const auto& matrix) {
          for (int column = 0; column < matrix.cols(); ++column) {
            const auto* const from = matrix.col(column).data();
            const int at = code.columns.firsts.at(id) + column;
            if (kind.is_flag()) {
              block.words[at] = slots.gather_flags(from);
            } else {
              slots.gather(from, &block.at(at, 0));
            }
          }
        });
      }
    }
  }
  for (Block& block : blocks_) derive_masks(block);
  if (!code.joint_actions.empty()) find_parties();
}

void Tile::derive_masks(Block& block) {
  for (int index = 0; index < block.lanes; ++index) {
    const Lane lane{block, index};
    const int action = lane.whole("action");
    write_action_columns(lane, action);
    lane.at(kAliveColumn) = lane.is("living") ? 1 : 0;
    if (lane.is("running")) {
      note_running(lane, action, lane.is("urgent"));
    } else if (action != kNone) {
      lane.put(block.lingering, true);
    }
  }
}

void Tile::find_parties() {
  const int column = catalog.columns.first("host");
  next_together_.resize(lanes());
  for (const bool hosts : {true, false}) {
    for (int index = 0; index < lanes(); ++index) {
      const Lane lane = lane_at(index);
      if (lane.at(column) == kNone || (lane.at(column) == lane.at(kAgentColumn)) != hosts) continue;
      const auto members = std::views::iota(household(lane).first, household(lane).end);
      join(lane, lane_at(*std::ranges::lower_bound(members, lane.at(column), {}, [&](int member) {
             return lane_at(member).at(kAgentColumn);
           })));
    }
  }
}

void Tile::store(ColumnStore& columns, Scope scope) {
  if (scope == Scope::kAgent ? scenario.population->agents() == 0 : !catalog.households_share())
    return;
  find_slots(columns, scope);
  for (const Block& block : blocks_) {
    const BlockSlots slots(slots_, block);
    for (int id = 0; id < kColumnKinds; ++id) {
      const ColumnKind& kind = kColumns.at(id);
      if (kind.scope != scope || !columns.has(id)) continue;
      // Between phases a household's lanes are all alike, so it does not matter which comes last.
      columns.visit(id, [&]<class Matrix>(Matrix& matrix) {
        using Number = typename Matrix::Scalar;
        for (int column = 0; column < matrix.cols(); ++column) {
          Number* const to = matrix.col(column).data();
          const int at = code.columns.firsts.at(id) + column;
          if (kind.is_flag()) {
            slots.scatter_flags(block.words[at], to);
          } else {
            slots.scatter(&block.at(at, 0), to);
          }
        }
      });
    }
  }
}

}  // namespace needsim::detail
