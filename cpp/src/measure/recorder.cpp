#include "measure/recorder.hpp"

#include <stdexcept>
#include <utility>

#include "measure/bins.hpp"
#include "needsim/machine.hpp"
#include "state/standing.hpp"
#include "work/stage.hpp"

namespace needsim::detail {
namespace {

/// A row of `History::lives`, as a run begins.
std::pair<double, double> life_so_far(const Population& population, Store& store,
                                      std::int64_t row) {
  const auto [tile, lane] = store.locate(population.position_of(row));
  if (tile->is("gone", lane)) return {-kInfinity, -kInfinity};
  return {tile->is("living", lane) ? -kInfinity : kInfinity, kInfinity};
}

}  // namespace

Recorder::Recorder(const Scenario& scenario, const RunOptions& options,
                   const std::vector<Sampled>& sampled, const StoredState& state, GameTime end,
                   double other_bytes)
    : scenario_(scenario),
      rows_(options.record),
      start_(state.time),
      every_(options.record_minutes
                 ? whole_steps(scenario.catalog(), *options.record_minutes, "record_minutes")
                 : 1),
      log_(scenario.catalog(), rows_, scenario.population->rows()) {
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
  if (!rows_.empty()) {
    series_ = Query(terms);
    const std::int64_t samples = count_samples(end);
    // Beside the series, there is room for the times, and for the actions once they are names.
    require_memory(other_bytes + 8 * static_cast<double>(samples) *
                                     static_cast<double>(rows_.size()) *
                                     static_cast<double>(history_.names.size() + 3),
                   "a history of " + std::to_string(samples) + " samples of " +
                       std::to_string(rows_.size()) + " agents",
                   "lower `record`, or raise `record_minutes`");
    lay_out_samples(end);
  }
  if (options.counter != nullptr) follow_everybody(*options.counter, end);
  note_lives(*state.store);
  if (end.step > start_.step) take(by_row(*scenario.population, state.interrupted));
  keep_slice();
}

void Recorder::follow_everybody(StretchCounter& counter, GameTime end) {
  const Catalog& catalog = scenario_.catalog();
  const Population& population = *scenario_.population;
  if (counter.people() != population.worlds() * population.agents() ||
      counter.states() != catalog.action_count() + 1) {
    throw std::invalid_argument(
        "counter must have a person for each row, and a state for each action and idleness");
  }
  const RunSpan span{
      hours_at(catalog, {start_.step}), hours_at(catalog, {end.step}),
      catalog.spec.start_hour - hours_at(catalog, {population.common_reset_step().value_or(0)})};
  if (counter.people() > 0) timelines_.emplace(span, counter);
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
  timelines_.reset();
  if (rows_.empty()) return;
  log_.cut(end.step > start_.step ? kept_episodes_ : 0);
  lay_out_samples(end);
}

void Recorder::note_lives(Store& store) {
  const Population& population = *scenario_.population;
  history_.lives.resize(population.agents() > 0 ? std::ssize(rows_) : 0, 2);
  for (Eigen::Index place = 0; place < history_.lives.rows(); ++place) {
    const auto [begin, end] = life_so_far(population, store, rows_[place]);
    history_.lives.row(place) << begin, end;
  }
  for (std::int64_t row = 0; timelines_ && row < population.rows(); ++row) {
    const auto [begin, end] = life_so_far(population, store, row);
    timelines_->begin_life(row, begin);
    timelines_->end_life(row, end);
  }
}

void Recorder::open(Workspace& work) const {
  work.ledger.sampled.clear();
  for (Block& block : work.blocks()) {
    if (timelines_) block.recorded = block.present;
    if (rows_.empty()) continue;
    work.for_each_row(block, [&](int lane, std::int64_t row) {
      const std::int64_t place = log_.place_of(row);
      if (place == kNone) return;
      work.ledger.sampled.emplace_back(block.first + lane, place);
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
  take(episodes);
  episodes.clear();
}

void Recorder::take(std::span<const Episode> entries) {
  log_.add(entries);
  if (!timelines_) return;
  const int actions = scenario_.catalog().action_count();
  for (const Episode& entry : entries) {
    const EntryKind kind = kind_of(entry, actions);
    if (kind == EntryKind::kEpisode) {
      timelines_->add(entry.row, entry.action, entry.start, entry.end);
    } else if (kind == EntryKind::kBirth) {
      timelines_->begin_life(entry.row, entry.end);
    } else if (kind == EntryKind::kDeath) {
      timelines_->end_life(entry.row, entry.end);
    }
  }
}

void Recorder::note_running(const StoredState& state) {
  const Catalog& catalog = scenario_.catalog();
  const Population& population = *scenario_.population;
  const double now = hours_at(catalog, state.time);
  const auto whole = [](double number) { return static_cast<std::int16_t>(number); };
  const std::int64_t count = timelines_ ? population.rows() : std::ssize(rows_);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t row = timelines_ ? index : rows_[index];
    const auto [tile, lane] = state.store->locate(population.position_of(row));
    if (!tile->is("running", lane)) continue;
    Episode episode{row,
                    tile->at("started_minutes", lane) / 60,
                    now,
                    whole(tile->at("action", lane)),
                    episode_drive(whole(tile->at("drive", lane)), tile->is("urgent", lane)),
                    Outcome::kRunning};
    if (catalog.columns.width("host") > 0)
      episode.host = static_cast<std::int32_t>(tile->at(catalog.columns.first("host"), lane));
    locate(episode, population, *tile, lane);
    take({&episode, 1});
  }
}

void Recorder::finish(Result& result) {
  if (timelines_) timelines_->finish();
  result.history = std::move(history_);
  log_.finish(result);
}

}  // namespace needsim::detail
