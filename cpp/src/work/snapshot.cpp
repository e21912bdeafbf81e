#include "work/snapshot.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {

Snapshot::Snapshot(const Workspace& work, std::span<const Block> blocks,
                   std::optional<int> for_equation)
    : scenario_(work.scenario),
      equation_(for_equation),
      block_size_(column_offset(std::max(work.catalog.columns.count, work.code.reset_column + 1))),
      columns_(AlignedAllocator<double>().allocate(blocks.size() * block_size_)),
      words_size_(work.tile().words.block_size()),
      words_(blocks.front().words, blocks.back().words + words_size_) {
  for (const Block& block : blocks) {
    std::copy_n(block.columns, block_size_, &columns_[position(0, lanes_)]);
    lanes_ += block.lanes;
    concerned_.push_back(block.concerned);
  }
  if (scenario_.compiled->aggregate_reach() > Reach::kAgent) {
    const int first = blocks.front().first;
    const std::vector<int>& starts = work.tile().household_starts;
    household_starts_ = {0};
    for (auto next = std::ranges::upper_bound(starts, first); household_starts_.back() < lanes_;
         ++next)
      household_starts_.push_back(std::min(*next - first, lanes_));
  }
  std::copy_n(work.moment(), moment_.size(), moment_.begin());
}

void Snapshot::prepare(const Query& query, const std::string& what) {
  const Reads& reads = query.reads;
  if (equation_ && (reads.mood || reads.random || reads.last_equation >= *equation_)) {
    const Catalog& catalog = scenario_.catalog();
    throw SimulationError(catalog.levels[catalog.equations[*equation_].drive].name +
                          ".equation: reads " + what + ", but an equation cannot read mood, " +
                          "random(), its own drive or a later equation drive");
  }
  if (query.reach > scenario_.compiled->aggregate_reach()) {
    throw SimulationError(std::string("an agent's view reads ") +
                          (query.reach != Reach::kWorld   ? "its household"
                           : query.graph->reads_network() ? "the network"
                                                          : "its world") +
                          ", but the model does not, so the others are not at hand; declare that "
                          "aggregate among the model's parameters, and read it by name");
  }
  aggregates_.compute(
      query,
      {columns_.get(), block_size_, arguments_.data(), arguments_.empty() ? 0 : kLanes,
       words_.data(), words_size_, &scenario_.compiled->step.town, lanes_, household_starts_},
      *scenario_.population, frame_at(0), scratch_);
}

Frame Snapshot::frame_at(int first_lane) {
  return {{&columns_[position(0, first_lane)], nullptr, nullptr, moment_.data(), nullptr,
           aggregates_.of_block(first_lane), nullptr,
           arguments_.empty() ? nullptr : &arguments_[first_lane]},
          nullptr,
          scenario_.population->seed()};
}

Frame Snapshot::run(const Query& query, int first_lane) {
  Frame frame = frame_at(first_lane);
  run_with_scratch(query.program, frame, scratch_, std::min(kLanes, lanes_ - first_lane));
  return frame;
}

Eigen::ArrayXd Snapshot::compute(const Query& query, const std::string& what) {
  prepare(query, what);
  Eigen::ArrayXd numbers(lanes_);
  for (int first = 0; first < lanes_; first += kLanes) {
    const Frame frame = run(query, first);
    for (int lane = 0; lane < std::min(kLanes, lanes_ - first); ++lane) {
      numbers[first + lane] = (concerned_[first / kLanes] & bit(lane)) != 0
                                  ? query.first_output(frame, lane)
                                  : query.outputs[0].read(frame, lane);
    }
  }
  return numbers;
}

const Eigen::ArrayXd& Snapshot::read(const std::string& name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  return by_name_.emplace(name, compute(*scenario_.queries->named(name), quote(name)))
      .first->second;
}

const Eigen::ArrayXd& Snapshot::evaluate(const Expr& expression) {
  const auto query = scenario_.queries->of(expression);
  if (const auto found = by_query_.find(query); found != by_query_.end()) return found->second;
  return by_query_.emplace(query, compute(*query, "an expression")).first->second;
}

Eigen::ArrayXd Snapshot::shift(const Expr& expression, const std::string& target,
                               std::span<const int> lanes, const Eigen::ArrayXd& amounts) {
  if (std::cmp_not_equal(lanes.size(), amounts.size())) {
    throw std::invalid_argument("a shift needs one amount for each agent");
  }
  const auto query = scenario_.queries->shifted(expression, scenario_.level_index(target));
  arguments_.resize(columns_size(lanes_ / kLanes));
  for (Eigen::Index at = 0; at < amounts.size(); ++at) arguments_[lanes[at]] = amounts[at];
  prepare(*query, "an expression");
  Eigen::ArrayXd moves(amounts.size());
  Frame frame{};
  int first = kNone;
  for (Eigen::Index at = 0; at < amounts.size(); ++at) {
    if (const int wanted = lanes[at] / kLanes * kLanes; wanted != first) {
      first = wanted;
      frame = run(*query, first);
    }
    moves[at] = query->outputs[0].read(frame, lanes[at] % kLanes);
  }
  return moves;
}

}  // namespace needsim::detail
