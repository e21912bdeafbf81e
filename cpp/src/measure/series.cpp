#include "measure/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace needsim::detail {

void check_weights(const RunOptions& options, const Population& population) {
  const auto is_usable = [](double weight) { return weight >= 0 && std::isfinite(weight); };
  if (!options.weights.empty() && (std::ssize(options.weights) != population.agents() ||
                                   !std::ranges::all_of(options.weights, is_usable))) {
    throw std::invalid_argument("weights needs one finite number of 0 or more for each agent");
  }
}

SeriesTotals::SeriesTotals(const Scenario& scenario, const RunOptions& options,
                           std::int64_t first_step, std::int64_t steps)
    : bins(scenario.catalog(), options.bin_minutes.value_or(0), first_step, steps,
           scenario.population->reset_step(0)),
      scenario_(scenario),
      options_(options) {
  if (!scenario.population->common_reset_step()) {
    throw std::invalid_argument(
        "bin_minutes: the worlds were reset at different times, so their days have no bins in "
        "common; reset them all, or leave out bin_minutes");
  }
  const std::int64_t agents = scenario.population->agents();
  check_weights(options, *scenario.population);
  if (options.groups.empty()) return;
  const auto [least, most] = std::ranges::minmax(options.groups);
  if (std::ssize(options.groups) != agents || least < 0 || most >= std::int64_t{1} << 31U) {
    throw std::invalid_argument("groups needs one number, counted from 0, for each agent");
  }
  groups_ = most + 1;
}

void SeriesTotals::compile(Compiler& compiler, const std::vector<Sampled>& sampled, Term counted,
                           Layout& layout, Assembler& assembler) {
  const Catalog& catalog = compiler.catalog();
  Graph& graph = compiler.graph();
  std::vector<Sampled> summed;
  std::ranges::copy_if(sampled, std::back_inserter(summed), [&](const Sampled& each) {
    return each.kind == Sampled::Kind::kAlive ? compiler.mortal() : each.needs_life();
  });
  const Term action = index_column(graph, SingleColumn("action").place, kByState);
  for (int index = 0; index < catalog.action_count(); ++index) {
    summed.push_back({catalog.action_name(index) + ".share", compare(Op::kEqual, action, index)});
  }
  summed.push_back({"idle.share", compare(Op::kEqual, action, kNone)});
  summed.push_back({"agent.hours", graph.constant(1)});
  hours_ = static_cast<int>(summed.size()) - 1;
  for (int index = 0; index < hours_ && scenario_.population->households() > 1; ++index) {
    if (summed[index].of_household) of_households_.push_back(index);
  }
  if (!of_households_.empty()) {
    of_households_.push_back(hours_ + 1);
    summed.push_back({"household.hours", graph.constant(1)});
  }
  const auto all_steps = static_cast<int>(summed.size());
  if (compiler.mortal()) summed.push_back({"", graph.constant(1), Sampled::Kind::kAlive});

  for (const Sampled& each : summed)
    sums_.push_back({each.name, each.needs_life() ? hours_ : all_steps});
  for (const int index : of_households_) sums_[index].divisor = of_households_.back();
  first_column_ = std::exchange(layout.work_columns_end, layout.work_columns_end + width());
  int column = first_column_;
  for (const Sampled& each : summed) {
    const Term total = graph.column(column, Range::between(-kInfinity, kInfinity), kByState);
    assembler.assign(
        column++,
        (each.needs_life() ? select(counted, each.term, graph.constant(0)) : each.term) + total);
  }
}

double SeriesTotals::bytes() const {
  return 8 * static_cast<double>(bins.stretches()) * static_cast<double>(cells()) * width();
}

void SeriesTotals::clear_lanes(Workspace& work) const {
  for (const Block& block : work.blocks()) {
    std::fill_n(&block.work_at(first_column_, 0), column_offset(width()), 0);
  }
}

void SeriesTotals::open(Workspace& work) const {
  BinnedSums& binned = work.ledger.binned;
  binned.first_stretch = bins.stretch_of(static_cast<std::int64_t>(work.moment()[kStep]));
  binned.stretch_end = static_cast<double>(bins.end_of(binned.first_stretch));
  binned.stretches = 0;
  binned.lanes = work.lanes();
  binned.sums.clear();
  binned.members.clear();
  for (int index = 0; index < work.lanes() && scenario_.population->agents() > 0; ++index) {
    const Lane lane = work.lane_at(index);
    const int agent = lane.whole(kAgentColumn);
    const std::int64_t place = (work.tile().first + index) % scenario_.population->rows_per_world();
    binned.members.push_back({(lane.whole<std::int64_t>(kWorldColumn) * groups_) +
                                  (options_.groups.empty() ? 0 : options_.groups[agent]),
                              lane.whole(kHouseholdColumn),
                              work.tile().is_wide ? static_cast<int>(place / kTileLanes) : 0,
                              options_.weights.empty() ? 1 : options_.weights[agent],
                              &lane.work_at(first_column_)});
  }
  std::ranges::stable_sort(binned.members, {}, &BinnedSums::Member::cell);
  binned.cells.clear();
  for (const BinnedSums::Member& member : binned.members) {
    if (binned.cells.empty() || binned.cells.back().first != member.cell ||
        (&member)[-1].part != member.part)
      binned.cells.emplace_back(member.cell, 0);
    ++binned.cells.back().second;
  }
  binned.of_households.assign(binned.cells.size() * of_households_.size(), 0);
  clear_lanes(work);
}

void SeriesTotals::end_stretch(Workspace& work) const {
  BinnedSums& binned = work.ledger.binned;
  if (!of_households_.empty()) sum_households(work);
  auto shared = binned.of_households.begin();
  const BinnedSums::Member* first = binned.members.data();
  const int columns = width();
  binned.sums.resize(binned.sums.size() + (binned.cells.size() * columns));
  double* out = binned.sums.data() + (binned.stretches * std::ssize(binned.cells) * columns);
  for (const auto& [cell, count] : binned.cells) {
    for (int column = 0; column < columns; column += kAbreast) {
      std::array<double, kAbreast> sums{};
      for (const BinnedSums::Member& member : std::span(first, count)) {
        for (int at = 0; at < kAbreast; ++at) {
          sums[at] += member.weight * member.columns[column_offset(column + at)];
        }
      }
      for (const double sum : sums) *out++ = sum;
    }
    for (const int column : of_households_) out[column - columns] = std::exchange(*shared++, 0);
    first += count;
  }
  clear_lanes(work);
  work.count_work(width() * std::ssize(work.blocks()));
  binned.stretch_end = static_cast<double>(bins.end_of(binned.first_stretch + ++binned.stretches));
}

/// Each household counts once, with the mean weight of those members for whom the steps counted.
/// They all have the same sums.
void SeriesTotals::sum_households(Workspace& work) const {
  BinnedSums& binned = work.ledger.binned;
  double* sums = binned.of_households.data();
  const BinnedSums::Member* member = binned.members.data();
  for (const auto& [cell, count] : binned.cells) {
    for (const BinnedSums::Member* const end = member + count; member != end;) {
      const double* own = nullptr;
      double weight = 0;
      int counted = 0;
      for (const int home = member->household; member != end && member->household == home;
           ++member) {
        if (member->columns[column_offset(of_households_.back())] == 0) continue;
        own = member->columns;
        weight += member->weight;
        ++counted;
      }
      for (std::size_t at = 0; own != nullptr && at < of_households_.size(); ++at)
        sums[at] += weight / counted * own[column_offset(of_households_[at])];
    }
    sums += of_households_.size();
  }
  for (const Block& block : work.blocks()) {
    for (const int column : of_households_)
      std::fill_n(&block.work_at(first_column_ + column, 0), kLanes, 0);
  }
}

void SeriesTotals::close(Workspace& work) {
  const std::int64_t position = work.tile().first;
  const std::scoped_lock lock(mutex_);
  if (position != next_position_) {
    waiting_.emplace(position, std::move(work.ledger.binned));
    return;
  }
  include(work.ledger.binned);
  while (const auto next = waiting_.extract(next_position_)) include(next.mapped());
}

void SeriesTotals::include(const BinnedSums& part) {
  const double* sum = part.sums.data();
  for (std::int64_t stretch = 0; stretch < part.stretches; ++stretch) {
    for (const auto& [cell, count] : part.cells) {
      const std::int64_t row = ((part.first_stretch + stretch) * cells()) + cell;
      for (int column = 0; column < totals_.cols(); ++column) totals_(row, column) += sum[column];
      sum += width();
    }
  }
  next_position_ = (next_position_ + part.lanes) % scenario_.population->rows();
}

void SeriesTotals::cut(std::int64_t kept, std::int64_t end) {
  totals_.bottomRows(totals_.rows() - (bins.stretches_before(kept) * cells())).setZero();
  waiting_.clear();
  next_position_ = 0;
  bins.end_at(end);
}

Series SeriesTotals::finish() {
  const Catalog& catalog = scenario_.catalog();
  Series series{.groups = groups_};
  const double reset_minutes =
      catalog.minutes_at(static_cast<double>(scenario_.population->reset_step(0)));
  for (std::int64_t bin = 0; bin < bins.count(); ++bin) {
    const double minutes = bins.minutes_at(bin);
    series.times.push_back((minutes - (catalog.spec.start_hour * 60) + reset_minutes) / 60);
    series.days.push_back(static_cast<std::int64_t>(minutes / 1440));
    series.hours.push_back(std::fmod(minutes, 1440) / 60);
  }
  // A bin's stretches are added up in place, as no bin comes later than its first stretch.
  for (std::int64_t stretch = 1; stretch < bins.stretches(); ++stretch) {
    const std::int64_t bin = bins.bin_of(stretch);
    if (bin == stretch) continue;
    auto whole = totals_.middleRows(bin * cells(), cells());
    if (bin != bins.bin_of(stretch - 1)) whole.setZero();
    whole += totals_.middleRows(stretch * cells(), cells());
  }
  for (int column = 0; column < hours_; ++column) {
    totals_.col(column).array() /= totals_.col(sums_[column].divisor).array();
    series.names.push_back(sums_[column].name);
  }
  const int columns = hours_ + (of_households_.empty() ? 1 : 2);
  for (int column = hours_; column < columns; ++column) {
    totals_.col(column) = totals_.col(column) * 24 / catalog.steps_per_day;
    series.names.push_back(sums_[column].name);
  }
  totals_.conservativeResize(bins.count() * cells(), columns);
  series.values = std::move(totals_);
  return series;
}

}  // namespace needsim::detail
