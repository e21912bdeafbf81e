#include <iostream>

#include "needsim/needsim.hpp"

int main() try {
  using needsim::Expr;

  needsim::Need hunger;
  hunger.name = "hunger";
  hunger.decay = 0.08;
  hunger.weight = 3;
  hunger.utility = needsim::curves::power(2);

  needsim::Need fun;
  fun.name = "fun";
  fun.decay = 0.09;

  needsim::Action eat;
  eat.name = "eat";
  eat.rates = {{"hunger", 1.1}};
  eat.until = Expr::name("hunger") >= 1;

  needsim::ModelSpec spec;
  spec.needs = {hunger, fun};
  spec.actions = {eat};
  needsim::Simulation simulation{needsim::Model(spec)};

  // Fifteen seconds at eight times the speed are two game hours.
  simulation.clock().set_speed(needsim::GameSpeed::kFast);
  for (int frame = 0; frame < 15 * 60; ++frame) simulation.tick(1.0 / 60);
  std::cout << "mood at hour " << simulation.hour() << ": " << simulation.mood()[0] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
