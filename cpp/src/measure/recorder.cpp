#include "measure/recorder.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <utility>

#include "measure/bins.hpp"
#include "needsim/machine.hpp"
#include "work/stage.hpp"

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
  const std::int64_t samples = count_samples(end);
  // Beside the series, there is room for the times, and for the actions once they are names.
  require_memory(other_bytes + 8 * static_cast<double>(samples) *
                                   static_cast<double>(rows_.size()) *
                                   static_cast<double>(history_.names.size() + 3),
                 "a history of " + std::to_string(samples) + " samples of " +
                     std::to_string(rows_.size()) + " agents",
                 "lower `record`, or raise `record_minutes`");

  for (const Episode& episode : by_row(*scenario.population, state.interrupted)) {
    if (end.step > start_.step && std::ranges::binary_search(rows_, episode.row))
      episodes_.push_back(episode);
  }
  note_lives(*state.store);
  keep_slice();
  lay_out_samples(end);
}

std::int64_t Recorder::count_samples(GameTime end) {
  const std::int64_t steps = end.step - start_.step;
  samples_end_ = steps == 0 || steps % every_ != 0 || end.in_mid_step();
  return 1 + (steps / every_) + (samples_end_ ? 1 : 0);
}

void Recorder::lay_out_samples(GameTime end) {
  const Catalog& catalog = scenario_.catalog();
  const std::int64_t samples = count_samples(end);
  history_.times.resize(samples);
  history_.times.front() = hours_at(catalog, start_);
  for (std::int64_t sample = 1; sample < samples - 1; ++sample) {
    history_.times[sample] = hours_at(catalog, {start_.step + (sample * every_)});
  }
  history_.times.back() = hours_at(catalog, end);
  history_.series.conservativeResize(samples * std::ssize(rows_), Eigen::NoChange);
  history_.actions.resize(history_.series.rows());
}

void Recorder::cut(GameTime end) {
  if (rows_.empty()) return;
  episodes_.resize(end.step > start_.step ? kept_episodes_ : 0);
  lay_out_samples(end);
}

void Recorder::note_lives(Store& store) {
  history_.lives.resize(scenario_.population->agents() > 0 ? std::ssize(rows_) : 0, 2);
  for (Eigen::Index place = 0; place < history_.lives.rows(); ++place) {
    const auto [tile, lane] = store.locate(scenario_.population->position_of(rows_[place]));
    const bool is_gone = tile->is("gone", lane);
    history_.lives(place, 0) = is_gone || tile->is("living", lane) ? -kInfinity : kInfinity;
    history_.lives(place, 1) = is_gone ? -kInfinity : kInfinity;
  }
}

void Recorder::open(Workspace& work) const {
  work.ledger.sampled.clear();
  if (rows_.empty()) return;
  for (Block& block : work.blocks()) {
    work.for_each_row(block, [&](int lane, std::int64_t row) {
      if (row > rows_.back()) return;
      const auto found = std::ranges::lower_bound(rows_, row);
      if (*found != row) return;
      work.ledger.sampled.emplace_back(block.first + lane, found - rows_.begin());
      block.recorded |= bit(lane);
    });
  }
}

void Recorder::write(Workspace& work, std::int64_t sample) {
  auto next = work.ledger.sampled.cbegin();
  const auto write_block = [&](Block& block, const Frame& frame) {
    for (; next != work.ledger.sampled.cend() && next->first < block.first + block.lanes; ++next) {
      const Lane lane{block, next->first - block.first};
      const Eigen::Index line = (sample * std::ssize(rows_)) + next->second;
      for (Eigen::Index series = 0; series < history_.series.cols(); ++series) {
        history_.series(line, series) = series_.outputs[series].read(frame, lane.index);
      }
      history_.actions[line] = static_cast<std::int16_t>(lane.whole("action"));
    }
  };
  run_query(work, series_, write_block, &Block::recorded);
}

void Recorder::take_episodes(Workspace& work) {
  std::vector<Episode>& episodes = work.ledger.episodes;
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

void Recorder::note_running(const StoredState& state) {
  const Catalog& catalog = scenario_.catalog();
  const auto whole = [](double number) { return static_cast<std::int16_t>(number); };
  for (const std::int64_t row : rows_) {
    const auto [tile, lane] = state.store->locate(scenario_.population->position_of(row));
    if (!tile->is("running", lane)) continue;
    episodes_.push_back({row, tile->at("started_minutes", lane) / 60, hours_at(catalog, state.time),
                         whole(tile->at("action", lane)),
                         episode_drive(whole(tile->at("drive", lane)), tile->is("urgent", lane)),
                         Outcome::kRunning});
    if (catalog.columns.width("host") > 0)
      episodes_.back().host =
          static_cast<std::int32_t>(tile->at(catalog.columns.first("host"), lane));
  }
}

void Recorder::finish(Result& result) {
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
