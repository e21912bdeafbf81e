#include "engine/runtime.hpp"

#include <stdexcept>

namespace needsim::detail {

void Runtime::advance(GameTime target, Observer* observer, const Poll& poll) {
  constexpr std::int64_t kSmallRows = 65'536;
  if (target.step == state.time.step) {
    state.time = target;
    return;
  }
  changed();
  const bool is_small = engine->rows() <= kSmallRows;
  if (!is_small) viewer_.reset();
  if (observer != nullptr || !is_small) {
    Runner(engine, observer).run(state, target, poll);
    return;
  }
  if (!runner_) runner_ = std::make_unique<Runner>(engine, nullptr);
  runner_->run(state, target, poll);
}

std::int64_t Runtime::row(std::int64_t agent, std::int64_t world) const {
  const auto check = [](const char* kind, std::int64_t index, std::int64_t count) {
    if (index >= 0 && index < count) return;
    throw std::out_of_range("there is no " + std::string(kind) + " " + std::to_string(index) +
                            "; there are " + std::to_string(count) + ", counted from 0");
  };
  check("world", world, engine->options.worlds);
  check("agent", agent, engine->agents);
  return (world * engine->seats) + agent;
}

Eigen::ArrayXd Runtime::capacities(int store) const {
  const Slot& bound = engine->code().upper_bounds[store];
  Eigen::ArrayXd bounds(engine->options.worlds);
  Tile tile(engine, engine->code().blueprint);
  for (Eigen::Index world = 0; world < bounds.size(); ++world) {
    if (world == 0 || bound.at.space != Space::kConstant) tile.seat(world * engine->seats, 1);
    bounds[world] = tile.read(bound, tile.seat_at(0));
  }
  return bounds;
}

}  // namespace needsim::detail
