#include "measure/recorder.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <utility>

#include "measure/bins.hpp"
#include "needsim/machine.hpp"
#include "state/exchange.hpp"
#include "state/stage.hpp"

namespace needsim::detail {

Recorder::Recorder(const Scenario& scenario, const RunOptions& options,
                   const std::vector<Sampled>& sampled, const StoredState& state, GameTime end,
                   double other_bytes)
    : scenario_(scenario),
      rows_(options.record),
      start_(state.time),
      every_(options.record_minutes
                 ? whole_steps(scenario.catalog(), *options.record_minutes, "record_minutes")
                 : 1) {
  const Catalog& catalog = scenario.catalog();
  std::vector<Term> terms;
  for (const Sampled& each : sampled) {
    const bool mortal = scenario.compiled->step.mortal;
    if (each.kind == Sampled::Kind::kAlive && !mortal) continue;
    history_.names.push_back(each.name);
    Graph& graph = *each.term.graph;
    terms.push_back(mortal && each.needs_life()
                        ? select(alive_term(graph), each.term, graph.constant(kNaN))
                        : each.term);
  }
  history_.series.resize(0, static_cast<Eigen::Index>(history_.names.size()));
  history_.lives.resize(0, 2);
  if (rows_.empty()) return;
  series_ = Query(terms);
  if (rows_.front() < 0 || rows_.back() >= scenario.population->rows() ||
      std::ranges::adjacent_find(rows_, std::greater_equal{}) != rows_.end()) {
    throw std::invalid_argument("record must list rows of the simulation, in ascending order");
  }
  const std::int64_t steps = end.step - start_.step;
  samples_end_ = steps == 0 || steps % every_ != 0 || end.into_step() > 0;
  starts_on_tiles_ = steps > 0 && start_.into_step() == 0;
  const std::int64_t regular = steps / every_;
  const std::int64_t samples = 1 + regular + (samples_end_ ? 1 : 0);
  // Beside the series, there is room for the times, and for the actions once they are names.
  require_memory(other_bytes + 8 * static_cast<double>(samples) *
                                   static_cast<double>(rows_.size()) *
                                   static_cast<double>(history_.names.size() + 3),
                 "a history of " + std::to_string(samples) + " samples of " +
                     std::to_string(rows_.size()) + " agents",
                 "lower `record`, or raise `record_minutes`");

  for (const Episode& episode : by_row(*scenario.population, state.interrupted)) {
    if (steps > 0 && std::ranges::binary_search(rows_, episode.row)) episodes_.push_back(episode);
  }
  note_lives(*state.columns);
  history_.times.reserve(samples);
  history_.times.push_back(hours_at(catalog, start_));
  for (std::int64_t sample = 1; sample <= regular; ++sample) {
    history_.times.push_back(hours_at(catalog, {start_.step + (sample * every_)}));
  }
  if (samples_end_) history_.times.push_back(hours_at(catalog, end));
  history_.series.resize(samples * std::ssize(rows_), history_.series.cols());
  history_.actions.resize(history_.series.rows());
}

void Recorder::note_lives(const ColumnStore& columns) {
  const std::span<const std::int64_t> rows = rows_if(scenario_.population->agents() > 0);
  history_.lives.resize(std::ssize(rows), 2);
  for (Eigen::Index place = 0; place < history_.lives.rows(); ++place) {
    const std::int64_t slot = columns.slot(Scope::kAgent, rows[place]);
    const bool is_gone = columns.wholes("gone")(slot) != 0;
    history_.lives(place, 0) =
        is_gone || columns.wholes("living")(slot) != 0 ? -kInfinity : kInfinity;
    history_.lives(place, 1) = is_gone ? -kInfinity : kInfinity;
  }
}

void Recorder::find_lanes(Tile& tile) const {
  tile.ledger.sampled.clear();
  for (int lane = 0; lane < tile.lanes() && !rows_.empty(); ++lane) {
    if (tile.row(lane) > rows_.back()) continue;
    const auto found = std::ranges::lower_bound(rows_, tile.row(lane));
    if (*found != tile.row(lane)) continue;
    tile.ledger.sampled.emplace_back(lane, found - rows_.begin());
    const Lane recorded = tile.lane_at(lane);
    recorded.put(recorded.block.recorded, true);
  }
}

void Recorder::open(Tile& tile) {
  find_lanes(tile);
  if (starts_on_tiles_ && tile.moment()[kStep] == static_cast<double>(start_.step)) add_step(tile);
}

void Recorder::write_shown(Tile& tile, std::int64_t sample) {
  find_lanes(tile);
  write(tile, sample);
}

void Recorder::write(Tile& tile, std::int64_t sample) {
  auto next = tile.ledger.sampled.cbegin();
  const auto write_block = [&](Block& block, const Frame& frame) {
    for (; next != tile.ledger.sampled.cend() && next->first < block.first + block.lanes; ++next) {
      const Lane lane{block, next->first - block.first};
      const Eigen::Index line = (sample * std::ssize(rows_)) + next->second;
      for (Eigen::Index series = 0; series < history_.series.cols(); ++series) {
        history_.series(line, series) = series_.outputs[series].read(frame, lane.index);
      }
      history_.actions[line] = static_cast<std::int16_t>(lane.whole("action"));
    }
  };
  run_query(tile, series_, write_block, &Block::recorded);
}

void Recorder::take_episodes(Tile& tile) {
  std::vector<Episode>& episodes = tile.ledger.episodes;
  if (episodes.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (const std::size_t count = episodes_.size() + episodes.size(); count > episodes_.capacity()) {
    // Room to double, and then to sort them and hand them on.
    require_memory(4.0 * static_cast<double>(count * sizeof(Episode)),
                   "keeping more than " + std::to_string(count) + " episodes",
                   "lower `record`, or run for less time at once");
    episodes_.reserve(2 * count);
  }
  episodes_.insert(episodes_.end(), episodes.begin(), episodes.end());
  episodes.clear();
}

void Recorder::finish(const StoredState& state, Result& result) {
  const ColumnStore& columns = *state.columns;
  const double end =
      scenario_.catalog().minutes_at(static_cast<double>(state.time.step) + state.settled) / 60;
  for (const std::int64_t row : rows_if(scenario_.population->agents() > 0)) {
    const std::int64_t slot = columns.slot(Scope::kAgent, row);
    if (columns.wholes("running")(slot) == 0) continue;
    episodes_.push_back(
        {row, columns.reals("started_minutes")(slot) / 60, end, columns.wholes("action")(slot),
         episode_drive(columns.wholes("drive")(slot), columns.wholes("urgent")(slot) != 0),
         Outcome::kRunning});
    if (const Eigen::MatrixXd& hosts = columns.reals("host"); hosts.cols() > 0)
      episodes_.back().host = static_cast<std::int32_t>(hosts(slot, 0));
  }
  std::ranges::stable_sort(episodes_, {}, &Episode::row);
  const int actions = scenario_.catalog().action_count();
  std::erase_if(episodes_, [&](const Episode& episode) {
    if (episode.action == kNone) {
      const auto place = std::ranges::lower_bound(rows_, episode.row) - rows_.begin();
      history_.lives(place, episode.outcome == Outcome::kRunning ? 0 : 1) = episode.end;
      return true;
    }
    if (episode.action < actions) return false;
    result.events.push_back(
        {episode.row, episode.end, static_cast<std::int16_t>(episode.action - actions)});
    return true;
  });
  result.history = std::move(history_);
  result.episodes = std::move(episodes_);
}

}  // namespace needsim::detail
