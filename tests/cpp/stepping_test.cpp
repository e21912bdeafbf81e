#include <cstdint>
#include <stdexcept>
#include <vector>

#include "models.hpp"

namespace needsim::test {
namespace {

std::vector<double> as_numbers(const Eigen::Array<bool, Eigen::Dynamic, 1>& flags) {
  return listed(flags.cast<double>());
}

/// Three hungry people at ten-minute steps, with two meals that last two steps each.
Simulation canteen() {
  ModelSpec spec;
  spec.step_minutes = 10;
  spec.needs = {need("hunger", 0, 1, 0.25)};
  spec.stocks = {{"food", 10, 0, 2}};
  spec.actions = {filling("eat", "hunger", 0.75)};
  spec.actions[0].on_start = {{"food", -1}};
  spec.actions[0].minutes = 20;
  return Simulation(Model(spec), crowd(3));
}

TEST(Stepping, GivesOrdersInIndexOrderAndRunsToTheBoundary) {
  Simulation simulation = canteen();
  EXPECT_TRUE(simulation.can_start().all());
  simulation.step(Eigen::ArrayXi::Zero(3), 1, false);
  EXPECT_DOUBLE_EQ(simulation.time(), 1.0 / 6);
  EXPECT_EQ(listed(simulation.read("hunger")), (std::vector{0.375, 0.375, 0.25}));
  EXPECT_EQ(as_numbers(simulation.can_start().col(0)), (std::vector<double>{1, 1, 0}));
  EXPECT_EQ(as_numbers(simulation.busy()), (std::vector<double>{1, 1, 0}));

  simulation.step({}, 1, false);
  EXPECT_EQ(listed(simulation.actions().cast<double>()), (std::vector<double>{0, 0, -1}));
  EXPECT_FALSE(simulation.busy().any());
}

TEST(Stepping, RefusesBadOrdersAndChangesNothing) {
  Simulation simulation = canteen();
  EXPECT_ERROR(simulation.step(Eigen::ArrayXi::Zero(2)), std::invalid_argument, "2 orders for 3");
  EXPECT_ERROR(simulation.step(Eigen::ArrayXi::Ones(3)), std::invalid_argument, "no action's");
  EXPECT_ERROR(simulation.step({}, 0), std::invalid_argument, "steps must be 1 or more");
  EXPECT_TRUE(same_state(simulation, canteen()));
}

TEST(Stepping, OneStepAtATimeWithReadsIsOneLongAdvance) {
  Simulation stepped(Model(commune()), linked_crowd(2, 1));
  Simulation advanced = stepped;
  for (int step = 0; step < 72; ++step) {
    stepped.step();
    stepped.mood();
    stepped.can_start();
  }
  advanced.advance(6);
  EXPECT_TRUE(same_state(stepped, advanced));
}

TEST(Stepping, ARowThatIsNamedManyTimesIsWrittenAndOrderedAsIfOnce) {
  Simulation few(Model(camp()), crowd(4, 100));
  Simulation all = few;
  for (std::int64_t frame = 0; frame < 40; ++frame) {
    const std::vector<std::int64_t> row = {frame * 37 % 400};
    const std::vector<std::int64_t> many_times(400, row[0]);
    few.advance(0.01);
    all.advance(0.01);
    EXPECT_TRUE((few.start_action("play", row) == all.start_action("play", many_times)).all());
    few.set("fun", row, Eigen::ArrayXd::Constant(1, 0.5));
    all.set("fun", many_times, Eigen::ArrayXd::Constant(400, 0.5));
    EXPECT_EQ(few.agent(1, 9)["fun"], all.read("fun")[37]);
  }
  EXPECT_TRUE(same_state(few, all));
}

TEST(Stepping, WhatAPollThrowsStopsTheCallAndLosesNoWrite) {
  Simulation stopped(Model(camp()), crowd(4, 1000));
  stopped.set_poll_interval({});
  Simulation left = stopped;
  const Poll stop = [](double /*done*/) { throw SimulationError("enough"); };
  for (Simulation* simulation : {&stopped, &left}) {
    for (int frame = 0; frame < 200; ++frame) {
      simulation->advance(1e-4);
      set(*simulation, "fun", 0.5);
    }
  }
  EXPECT_ERROR(stopped.step({}, 100, true, stop), SimulationError, "enough");
  EXPECT_TRUE(same_state(stopped, left));
  EXPECT_ERROR(while (stopped.time() < 24) stopped.step({}, 100, true, stop), SimulationError,
               "enough");
  left.advance(stopped.time() - left.time());
  EXPECT_TRUE(same_state(stopped, left));
}

}  // namespace
}  // namespace needsim::test
