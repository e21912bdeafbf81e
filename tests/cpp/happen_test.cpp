#include "models.hpp"

namespace needsim::test {
namespace {

TEST(Happen, AHouseholdsEventChangesItsStockOnce) {
  ModelSpec spec = basic();
  spec.stocks = {{"food", 100, 0, 100}};
  spec.events = {event("blight")};
  spec.events[0].scope = EventScope::kHousehold;
  spec.events[0].when = named("time") >= 1;
  spec.events[0].changes = {{"food", -0.5 * named("food")}};
  for (const std::int64_t agents : {0, 1, 70}) {
    Simulation simulation(Model(spec), crowd(agents));
    simulation.advance(3);
    EXPECT_EQ(simulation.read("food")[0], 50) << agents;
  }
}

TEST(Happen, OccurrencesStackUpToTheirLimitAndExpire) {
  ModelSpec spec;
  spec.needs = {need("fun", 0)};
  spec.events = {event("insulted")};
  spec.events[0].hours = 2;
  spec.events[0].stacks = 3;
  spec.events[0].mood = -0.05;
  spec.events[0].stack_multiplier = 0.75;
  Simulation simulation{Model(spec)};
  for (int time = 0; time < 4; ++time) simulation.trigger("insulted", {0});
  EXPECT_DOUBLE_EQ(simulation.mood()[0], 1 - 0.115625);
  EXPECT_EQ(simulation.run(2, {.record = {0}}).events.size(), 4);
  EXPECT_EQ(simulation.mood()[0], 1);
  EXPECT_THROW(simulation.trigger("praised", {0}), UnknownName);
}

TEST(Happen, MetricsCoverOnlyAnAgentsOwnLife) {
  ModelSpec spec;
  spec.step_minutes = 60;
  spec.needs = {need("fun", 0.1)};
  spec.life = {named("time") >= 2, named("time") >= 5};
  const Result result = Simulation(Model(spec)).run(10, {.record = {0}});
  EXPECT_DOUBLE_EQ(result.metric("fun.mean")[0], 0.8);
  EXPECT_EQ(result.metric("idle.hours_per_day")[0], 24);
  EXPECT_DOUBLE_EQ(result.metric("alive.mean")[0], 0.3);
  EXPECT_EQ(result.history.lives, Eigen::MatrixXd({{2, 5}}));
}

TEST(Happen, OneWhoIsRemovedStandsStillInAModelWithoutLife) {
  Simulation simulation(Model(basic()), crowd(2));
  simulation.advance(1.005);
  simulation.remove_agent({0});
  Simulation restored(Model(basic()), crowd(2));
  restored.restore(simulation.state());
  restored.advance(2);
  EXPECT_NEAR(restored.read("hunger")[0], 1 - (0.08 * 1.005), 1e-9);
  EXPECT_NEAR(restored.read("hunger")[1], 1 - (0.08 * 3.005), 1e-9);
  EXPECT_EQ(listed(restored.alive().cast<double>()), (std::vector<double>{0, 1}));
}

}  // namespace
}  // namespace needsim::test
