#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "needsim/needsim.hpp"

// Models and helpers that the tests share.
namespace needsim::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Expr named(const char* path) { return Expr::name(path); }

inline Need need(const char* name, Expr decay, Expr weight = 1, Expr start = 1) {
  Need made;
  made.name = name;
  made.decay = std::move(decay);
  made.weight = std::move(weight);
  made.start = std::move(start);
  return made;
}

/// Raises a need at `rate` until it is full.
inline Action filling(const char* name, const char* level, double rate) {
  Action made;
  made.name = name;
  made.rates = {{level, rate}};
  made.until = named(level) >= 1;
  return made;
}

inline ModelSpec basic() {
  ModelSpec spec;
  spec.needs = {need("hunger", 0.08, 0.4), need("energy", 0.045, 0.3), need("social", 0.04, 0.15),
                need("fun", 0.09, 0.15)};
  return spec;
}

/// People who eat from a larder that runs short, and fish to fill it.
inline ModelSpec camp() {
  ModelSpec spec = basic();
  spec.step_minutes = 5;
  for (Need& each : spec.needs) {
    each.start = Expr::call("uniform", {0.4, 1});
    each.utility = curves::logistic(8, 0.5);
  }
  spec.needs[0].critical = 0.2;
  spec.needs[3].decay = 0.15 * named("mood") * named("fun") + 0.01 * Expr::call("random", {});
  spec.stocks = {{"food", 40, 0.1, 3}};
  Action fish;
  fish.name = "fish";
  fish.minutes = 90;
  fish.on_finish = {{"food", 2}};
  fish.cooldown_minutes = 240;
  spec.actions = {filling("eat", "hunger", 1.1), filling("sleep", "energy", 0.09),
                  filling("play", "fun", 0.35), fish};
  spec.actions[0].on_start = {{"food", -1}};
  return spec;
}

inline Expr doing(const char* action) { return Expr::call("doing", {named(action)}); }

inline Event event(const char* name) {
  Event made;
  made.name = name;
  return made;
}

/// The camp with all that brings people together or befalls them. It reads the network.
inline ModelSpec commune() {
  ModelSpec spec = camp();
  spec.decider = {.threshold = 0.005, .scoring = Scoring::kMood, .temperature = 0.01};
  spec.needs[2].decay = 0.1 * (1.1 - Expr::call("network_mean", {named("mood")}));
  spec.stocks[0].rate = 0.5 * Expr::call("count", {doing("fish")});
  spec.places = {{"fire", 5}};
  spec.actions[3].forced = Expr::call("chance", {0.02});
  Action& sing = spec.actions.emplace_back(filling("sing", "social", 0.3));
  sing.participants = 3;
  sing.place = "fire";
  sing.on_start = {{"food", -0.1}};
  sing.on_interrupt = {{"fun", -0.05}};
  spec.events = {event("quarrel"), event("storm")};
  spec.events[0].per_hour = 0.1;
  spec.events[0].hours = 12;
  spec.events[0].stacks = 3;
  spec.events[0].mood = -0.03;
  spec.events[1].scope = EventScope::kHousehold;
  spec.events[1].when = Expr::call("mean", {named("fun")}) > 0.7;
  spec.events[1].changes = {{"food", -1}, {"fun", -0.3}};
  spec.life = {Expr::call("chance", {1}), Expr::call("chance", {0.005})};
  return spec;
}

/// Each agent gives the next one the weight 1, and the last gives that to the first.
inline std::shared_ptr<const Network> ring(int agents) {
  auto network = std::make_shared<Network>(agents, agents);
  for (int agent = 0; agent < agents; ++agent) network->insert(agent, (agent + 1) % agents) = 1;
  return network;
}

inline std::vector<double> listed(const Eigen::ArrayXd& numbers) {
  return {numbers.begin(), numbers.end()};
}

inline SimulationOptions crowd(std::int64_t agents, std::int64_t worlds = 1, int threads = 1) {
  SimulationOptions options;
  options.types.assign(agents, 0);
  options.worlds = worlds;
  options.threads = threads;
  return options;
}

/// Two households of 75 whose rows alternate, in a ring.
inline SimulationOptions linked_crowd(std::int64_t worlds, int threads) {
  SimulationOptions options = crowd(150, worlds, threads);
  for (int agent = 0; agent < 150; ++agent) options.households.push_back(agent % 2);
  options.network = ring(150);
  return options;
}

inline void set(Simulation& simulation, const char* level, double number) {
  simulation.set(level, {0}, Eigen::ArrayXd::Constant(1, number));
}

inline bool same_state(const Simulation& one, const Simulation& other) {
  const State a = one.state();
  const State b = other.state();
  return std::ranges::equal(a.columns, b.columns, [](const auto& own, const auto& others) {
    return own.first == others.first && own.second.read() == others.second.read();
  });
}

/// Changes one number of a state.
inline void edit(State& state, const char* name, Eigen::Index row, double number) {
  StateColumn::Numbers numbers = state.columns.at(name).read();
  numbers(row, 0) = number;
  state.columns.at(name) = StateColumn(numbers);
}

/// The message of the Error that `call` throws.
template <class Error, class Call>
std::string message_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define EXPECT_ERROR(statement, Error, text) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, message_of<Error>([&] { statement; }))

}  // namespace needsim::test
