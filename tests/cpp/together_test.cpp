#include <numeric>

#include "models.hpp"

namespace needsim::test {
namespace {

Eigen::ArrayXd aggregate(const Simulation& simulation, const char* function, const Expr& operand) {
  return simulation.evaluate(Expr::call(function, {operand}));
}

TEST(Together, AggregatesCoverTheLivingOfAHouseholdOrAlongTheNetwork) {
  SimulationOptions options = crowd(4);
  options.households = {0, 1, 0, 0};
  options.network = ring(4);
  options.overrides = {{"fun.start", {}, Eigen::MatrixXd{{0.125, 0.25, 0.5, 0.625}}}};
  Simulation simulation(Model(basic()), options);
  simulation.remove_agent({2});
  const Expr fun = named("fun");
  EXPECT_EQ(listed(aggregate(simulation, "count", fun < 0.2)), (std::vector<double>{1, 0, 1, 1}));
  EXPECT_EQ(listed(aggregate(simulation, "mean", fun)), (std::vector{0.375, 0.25, 0.375, 0.375}));
  EXPECT_EQ(listed(aggregate(simulation, "network_total", fun)),
            (std::vector{0.25, 0.0, 0.625, 0.125}));
  EXPECT_EQ(listed(aggregate(simulation, "network_mean", fun)),
            (std::vector{0.25, 0.25, 0.625, 0.125}));
}

TEST(Together, MoreAggregatesThanThereAreBitsForAllStayUpToDate) {
  ModelSpec spec = basic();
  spec.step_minutes = 60;
  Expr nested = named("fun");
  for (int depth = 0; depth < 70; ++depth) nested = Expr::call("mean", {nested});
  spec.stocks = {{"joy", kInfinity, nested, 0}};
  Simulation simulation(Model(spec), crowd(2));
  simulation.advance(3);
  EXPECT_NEAR(simulation.read("joy")[0], 1 + 0.91 + 0.82, 1e-12);
}

TEST(Together, AModelThatReadsTheNetworkNeedsOneOfItsShape) {
  SimulationOptions options = crowd(3);
  EXPECT_ERROR(Simulation(Model(commune()), options), ModelError, "there is no network");
  options.network = ring(4);
  EXPECT_ERROR(Simulation(Model(commune()), options), std::invalid_argument, "(4, 4)");
}

TEST(Together, NoSeatIsOverfullAndNoJointActionIsShort) {
  Simulation simulation(Model(commune()), linked_crowd(1, 1));
  std::vector<std::int64_t> all(150);
  std::iota(all.begin(), all.end(), 0);
  double sung = 0;
  for (std::int64_t round = 0; round < 60; ++round) {
    simulation.advance(0.31);
    if (round % 4 == 0) simulation.stop_action({all.begin(), all.begin() + 100});
    if (round % 4 == 1) simulation.start_action("sing", all);
    if (round % 4 == 2) simulation.remove_agent({round});
    simulation.explain(round);
    // Of five seats, a song for three can fill only three.
    const Eigen::ArrayXd singing = aggregate(simulation, "count", doing("sing"));
    EXPECT_TRUE((singing == 0 || singing == 3).all()) << round;
    sung += singing.sum();
  }
  EXPECT_GT(sung, 0);
}

TEST(Together, AStateFromMidStepHasTheSameFutureUnlessAPartnerIsMissing) {
  Simulation first(Model(commune()), linked_crowd(2, 1));
  first.advance(6.01);
  first.trigger("storm", {0});
  first.add_agent({}, {}, 1);
  Simulation second(Model(commune()), first.options());
  State state = first.state();
  second.restore(state);
  Simulation forked = first.fork({{"fun.decay", Expr::call("mean", {named("fun.start")}), {}}});
  forked.advance(1);
  for (Simulation* each : {&first, &second}) each->advance(6);
  EXPECT_TRUE(same_state(first, second));

  Eigen::Index partner = 0;
  ASSERT_GE(state.columns.at("host").read().col(0).maxCoeff(&partner), 0);
  edit(state, "host", partner, kNone);
  EXPECT_ERROR(second.restore(state), ModelError, "participants");
}

}  // namespace
}  // namespace needsim::test
