#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <utility>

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

inline SimulationOptions crowd(std::int64_t agents, std::int64_t worlds = 1, int threads = 1) {
  SimulationOptions options;
  options.agents = {{std::nullopt, agents}};
  options.worlds = worlds;
  options.threads = threads;
  return options;
}

inline void set(Simulation& simulation, const char* level, double number) {
  simulation.set(level, {0}, Eigen::ArrayXd::Constant(1, number));
}

inline bool same_state(const Simulation& one, const Simulation& other) {
  const State a = one.state();
  const State b = other.state();
  return a.levels == b.levels && a.ended_minutes == b.ended_minutes &&
         (one.actions() == other.actions()).all();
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
