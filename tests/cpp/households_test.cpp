#include <algorithm>
#include <numeric>

#include "models.hpp"

namespace needsim::test {
namespace {

SimulationOptions housed(std::vector<std::int64_t> households, std::int64_t worlds = 1) {
  SimulationOptions options = crowd(std::ssize(households), worlds);
  options.households = std::move(households);
  return options;
}

/// Everybody is starving, and each meal takes one of a household's two.
ModelSpec two_meals() {
  ModelSpec spec;
  spec.needs = {need("hunger", 0, 1, 0)};
  spec.stocks = {{"food", 10, 0, 2}};
  spec.actions = {filling("eat", "hunger", 0.1)};
  spec.actions[0].on_start = {{"food", -1}};
  return spec;
}

TEST(Households, EachSharesItsOwnStocksWhateverTheOrderOfItsRows) {
  Simulation simulation(Model(two_meals()), housed({0, 1, 0, 2, 0, 2}));
  simulation.advance(1);
  EXPECT_EQ(listed(simulation.read("food")), (std::vector<double>{0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(listed(simulation.actions().cast<double>()), (std::vector<double>{0, 0, 0, 0, -1, 0}));
}

TEST(Households, AStockIsWrittenOnceForItsHousehold) {
  Simulation simulation(Model(two_meals()), housed({0, 1, 0}, 2));
  simulation.set("food", {2}, Eigen::ArrayXd::Constant(1, 7));
  EXPECT_EQ(listed(simulation.read("food")), (std::vector<double>{2, 2, 2, 7, 2, 7}));
}

TEST(Households, ANewcomerJoinsOneOrFoundsTheNext) {
  Simulation simulation(Model(two_meals()), housed({0, 1}));
  simulation.advance(1.01);
  EXPECT_EQ(simulation.add_agent({}, {}, 0), 2);
  EXPECT_EQ(simulation.add_agent({}, {}, 2), 3);
  EXPECT_EQ(listed(simulation.read("food")), (std::vector<double>{1, 1, 1, 2}));
  EXPECT_THROW(simulation.add_agent({}, {}, 4), std::invalid_argument);
  simulation.advance(1);
  EXPECT_EQ(listed(simulation.read("food")), (std::vector<double>{0, 1, 0, 1}));
}

TEST(Households, AnArrayEqualWithinEachReachesTheirStocksAndTheirNewcomers) {
  SimulationOptions options = housed({0, 1, 0});
  options.overrides = {{"food.start", {}, Eigen::MatrixXd{{5, 7, 5}}}};
  Simulation simulation(Model(two_meals()), options);
  simulation.add_agent({}, {}, 1);
  simulation.add_agent({}, {}, 2);
  EXPECT_EQ(listed(simulation.read("food.start")), (std::vector<double>{5, 7, 5, 7, 2}));
  EXPECT_EQ(listed(simulation.read("household_size")), (std::vector<double>{2, 1, 2, 1, 1}));
  options.overrides[0].numbers = Eigen::MatrixXd{{5, 7, 6}};
  EXPECT_ERROR(Simulation(Model(two_meals()), options), ModelError, "agents 0 and 2");
}

TEST(Households, WhatReachesANewcomerGoesByHowItWasGiven) {
  const auto decays = [](Override::Each each, Eigen::MatrixXd numbers) {
    SimulationOptions options = housed({0, 1});
    options.overrides = {{"hunger.decay", {}, std::move(numbers), false, each}};
    Simulation simulation(Model(two_meals()), options);
    simulation.add_agent({}, {}, 1);
    simulation.add_agent({}, {}, 2);
    simulation.add_agent({}, {}, 0, {{"hunger.decay", 9}});
    return listed(Simulation(simulation.model(), simulation.options()).read("hunger.decay"));
  };
  using enum Override::Each;
  EXPECT_EQ(decays(kWorld, Eigen::MatrixXd::Constant(1, 1, 5)),
            (std::vector<double>{5, 5, 5, 5, 9}));
  EXPECT_EQ(decays(kHousehold, Eigen::MatrixXd{{5, 5}}), (std::vector<double>{5, 5, 5, 0, 9}));
  EXPECT_EQ(decays(kAgent, Eigen::MatrixXd{{5, 5}}), (std::vector<double>{5, 5, 0, 0, 9}));
  EXPECT_ERROR(decays(kHousehold, Eigen::MatrixXd{{5, 5, 5}}), ModelError, "(worlds, households)");
}

TEST(Households, ASeriesIsTheWeightedMeanOfEachBinAndGroup) {
  SimulationOptions options = crowd(3);
  options.overrides = {{"hunger.decay", {}, Eigen::MatrixXd{{0.01, 0.02, 0.04}}}};
  ModelSpec spec = basic();
  spec.step_minutes = 60;
  const RunOptions wanted{.bin_minutes = 180, .weights = {3, 1, 1}, .groups = {0, 1, 0}};
  const Series series = Simulation(Model(spec), options).run(4, wanted).series;
  // From 08:00, the bin from 06:00 has the step that ends after 1 hour, and the next those to 4.
  EXPECT_EQ(series.hours, (std::vector<double>{6, 9}));
  const Eigen::Vector4d hunger{1 - 0.0175, 1 - 0.02, 1 - (3 * 0.0175), 1 - (3 * 0.02)};
  EXPECT_TRUE(series.values.col(0).isApprox(hunger));
  EXPECT_EQ(series.values.rightCols(1), Eigen::Vector4d(4, 1, 12, 3));
}

TEST(Households, TheyAreNumberedAsTheyFirstAppear) {
  EXPECT_THROW(Simulation(Model(two_meals()), housed({1, 0})), std::invalid_argument);
}

// An agent's draws follow its index, so a household lives the same whoever else is in its world.
TEST(Households, OneOfAnyLengthLivesTheSameAmongAnyNeighbours) {
  for (const std::int64_t size : {1, 3, 64, 150}) {
    std::vector<std::int64_t> among(size + 200);
    for (std::int64_t other = 0; other < 200; ++other) among[size + other] = 1 + (other % 37);
    SimulationOptions options = housed(among, 3);
    options.threads = 2;
    Simulation alone(Model(camp()), crowd(size));
    Simulation neighbour(Model(camp()), options);
    for (Simulation* each : {&alone, &neighbour}) each->advance(48.01);
    for (const char* level : {"hunger", "fun", "food"}) {
      EXPECT_EQ(listed(neighbour.read(level).head(size)), listed(alone.read(level))) << size;
    }
  }
}

TEST(Households, ARestoredStateHasTheSameFuture) {
  const SimulationOptions options = housed({0, 1, 0, 2, 1}, 2);
  Simulation first(Model(camp()), options);
  Simulation second(Model(camp()), options);
  first.advance(20.01);
  set(first, "food", 1);
  second.restore(first.state());
  for (Simulation* each : {&first, &second}) each->advance(30);
  EXPECT_TRUE(same_state(first, second));
}

TEST(Households, OnlyTheLivingDecide) {
  Simulation simulation(Model(two_meals()), crowd(3));
  State state = simulation.state();
  edit(state, "living", 0, 0);
  simulation.restore(state);
  simulation.advance(1);
  EXPECT_EQ(listed(simulation.actions().cast<double>()), (std::vector<double>{-1, 0, 0}));
}

}  // namespace
}  // namespace needsim::test
