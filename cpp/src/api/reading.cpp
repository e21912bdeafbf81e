#include "api/reading.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "state/stage.hpp"
#include "state/stored_rows.hpp"

namespace needsim::detail {
namespace {

using LaneNumbers = std::array<double, kLanes>;

/// An output's number for each lane. One that all share is spread over `spare`.
const double* lanes_of(const Slot& output, const Frame& frame, LaneNumbers& spare) {
  if (output.at.space != Space::kConstant && output.at.space != Space::kMoment)
    return frame.spaces[static_cast<int>(output.at.space)] + output.at.offset;
  spare.fill(output.read(frame, 0));
  return spare.data();
}

/// Throws SimulationError if an output is NaN for a living agent. `place` names it by its index.
template <class Place>
void require_numbers(const Query& query, int width, const Block& block, const Frame& frame,
                     const Place& place) {
  for (int index = 0; index < width; ++index) {
    const Slot& output = query.outputs[index];
    if (!(*query.graph)[output.node].range.nan) continue;
    for_each_lane(block.flag("living"), [&](int lane) {
      if (std::isnan(output.read(frame, lane)))
        raise_fault(*query.graph, output.node, frame, lane, place(index));
    });
  }
}

/// Puts the first `width` outputs of each lane side by side, at the place that `row(lane)` gives.
template <class Row>
void copy_outputs(const Query& query, int width, int lanes, const Frame& frame, const Row& row) {
  std::array<LaneNumbers, 2> spare;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  int index = 0;
  // Two at a time, which takes half the stores.
  for (; index + 1 < width; index += 2) {
    const double* const first = lanes_of(query.outputs[index], frame, spare[0]);
    const double* const second = lanes_of(query.outputs[index + 1], frame, spare[1]);
    for (int lane = 0; lane < lanes; ++lane) {
      Eigen::Map<Eigen::Array2d>(row(lane) + index) = Eigen::Array2d(first[lane], second[lane]);
    }
  }
  if (index == width) return;
  const double* const last = lanes_of(query.outputs[index], frame, spare[0]);
  for (int lane = 0; lane < lanes; ++lane) row(lane)[index] = last[lane];
}

void copy_in_order(const Query& query, int width, int lanes, const Frame& frame, double* out) {
  if (width == 1) return copy_outputs(query, 1, lanes, frame, [=](int lane) { return out + lane; });
  copy_outputs(query, width, lanes, frame,
               [=](std::ptrdiff_t lane) { return out + (lane * width); });
}

/// Reads a large simulation without loading it. Returns false if that cannot be done, or if it
/// meets a NaN that may be a fault, which only a tile can tell.
bool read_stored(SimulationParts& parts, const Query& query, int width, double* out) {
  if (parts.stays_loaded() || !StoredRows::can_run(parts.scenario, query)) return false;
  const StoredState& state = parts.state();
  if (state.is_behind()) return false;
  StoredRows stored(parts.scenario, state, query);
  const std::int64_t rows = parts.population().rows();
  for (std::int64_t first = 0; first < rows; first += kLanes) {
    const auto lanes = static_cast<int>(std::min<std::int64_t>(kLanes, rows - first));
    copy_in_order(query, width, lanes, stored.run(first, lanes), out + (first * width));
  }
  const auto may_be_nan = [&](const Slot& output) { return (*query.graph)[output.node].range.nan; };
  return query.strict_place.empty() || std::ranges::none_of(query.outputs, may_be_nan) ||
         !Eigen::Map<Eigen::ArrayXd>(out, rows * width).hasNaN();
}

template <class Place>
void read_outputs(SimulationParts& parts, const Query& query, int width, const Place& place,
                  double* out) {
  if (read_stored(parts, query, width, out)) return;
  const bool is_in_order = parts.population().is_in_order();
  parts.show_all(query.reach, [&](Worker& worker) {
    Tile& tile = worker.tile;
    run_query(tile, query, [&](const Block& block, const Frame& frame) {
      if (!query.strict_place.empty()) require_numbers(query, width, block, frame, place);
      const std::int64_t* const rows = tile.rows(block);
      if (is_in_order)
        return copy_in_order(query, width, block.lanes, frame, out + (*rows * width));
      copy_outputs(query, width, block.lanes, frame,
                   [=](int lane) { return out + (rows[lane] * width); });
    });
  });
}

}  // namespace

void read_rows(SimulationParts& parts, const Query& query, double* out) {
  read_outputs(parts, query, 1, [&](int /*index*/) { return query.strict_place; }, out);
}

void read_drives(SimulationParts& parts, const std::string& reading, double* out) {
  const Catalog& catalog = parts.scenario.catalog();
  const auto place = [&](int drive) { return catalog.levels[drive].name + "." + reading; };
  read_outputs(parts, *parts.scenario.queries->of_drives(reading), catalog.drive_count, place, out);
}

void read_households(SimulationParts& parts, int store, double* out) {
  const std::int64_t households = parts.population().households();
  if (!parts.stays_loaded() && !parts.state().is_behind()) {
    const int stock = store - parts.scenario.catalog().first_stock;
    std::ranges::copy(parts.state().columns->get(ColumnId("stocks").id, stock), out);
    return;
  }
  parts.show_all(Reach::kAgent, [&](Worker& worker) {
    Tile& tile = worker.tile;
    for (int index = 0; index < tile.lanes();) {
      const Lane lane = tile.lane_at(index);
      out[(lane.whole<std::int64_t>(kWorldColumn) * households) + lane.whole(kHouseholdColumn)] =
          lane.at(store_column(store));
      index = tile.household(lane).end;
    }
  });
}

}  // namespace needsim::detail
