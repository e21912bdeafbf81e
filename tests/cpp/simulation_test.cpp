#include "models.hpp"

namespace needsim::test {

TEST(Simulation, AnActionLastsExactlyAsLongAsItsNeedTakesToFill) {
  ModelSpec spec;
  spec.needs = {need("hunger", 0, 1, 0.4)};
  spec.actions = {filling("eat", "hunger", 1.2)};
  RunOptions options;
  options.record = {0};
  const Result result = Simulation(Model(spec)).run(2, options);
  ASSERT_EQ(result.episodes.size(), 1);
  EXPECT_EQ(result.episodes[0].end - result.episodes[0].start, 0.5);
  EXPECT_EQ(result.metric("eat.hours_per_day")[0], 6);
  EXPECT_EQ(result.metric("eat.starts_per_day")[0], 12);
  EXPECT_EQ(result.history.times.size(), 121);
}

TEST(Simulation, SyncedDrivesReadAndWriteTheirAttribute) {
  ModelSpec spec;
  spec.attributes = {{"health", 0, 200, 0, 150}};
  spec.drive_types.resize(2);
  spec.drive_types[0].name = "vigour";
  spec.drive_types[1].name = "injury";
  spec.drive_types[0].sync = spec.drive_types[1].sync = "health";
  spec.drive_types[1].direction = Direction::kOpposite;
  Simulation simulation{Model(spec)};
  EXPECT_EQ(simulation.read("vigour")[0], 75);
  EXPECT_EQ(simulation.read("injury")[0], 25);
  set(simulation, "injury", 60);
  EXPECT_EQ(simulation.read("health")[0], 80);
  EXPECT_EQ(simulation.change("injury", {0}, Eigen::ArrayXd::Constant(1, -90))[0], -60);
}

TEST(Simulation, AScoreMayShareWorkWithACriticalTestAndReadTheHour) {
  ModelSpec spec;
  spec.parameters = {{"late", Expr::call("uniform", {0, 1})}};
  spec.attributes = {{"health", 0, 200, 0, 50}};
  DriveType& injury = spec.drive_types.emplace_back();
  injury.name = "injury";
  injury.sync = "health";
  injury.direction = Direction::kOpposite;
  injury.critical = 99;
  Action& heal = spec.actions.emplace_back();
  heal.name = "heal";
  heal.minutes = 5;
  heal.on_finish = {{"health", 1}};
  heal.preference = (named("hour") - named("late")) * (named("hour") + named("late"));
  const Simulation simulation{Model(spec)};
  const double late = simulation.read("late")[0];
  EXPECT_DOUBLE_EQ(simulation.explain().at(0).score, 0.75 * (8 - late) * (8 + late));
}

TEST(Simulation, FramesAndReadsLeaveTheFutureUnchanged) {
  Simulation whole(Model(camp()), crowd(5, 3));
  Simulation framed = whole;
  whole.advance(30);
  for (int frame = 0; frame < 30 * 60; ++frame) {
    framed.tick(1);
    framed.mood();
    if (frame % 97 == 0) framed.explain(2, 1);
  }
  EXPECT_TRUE(same_state(whole, framed));
}

TEST(Simulation, AWorldLivesTheSameInAnyBatch) {
  for (const std::int64_t agents : {1, 7, 33, 70}) {
    Simulation many(Model(camp()), crowd(agents, 20));
    SimulationOptions options = crowd(agents);
    options.world_ids = {13};
    Simulation alone(Model(camp()), options);
    EXPECT_EQ(many.run(48).summary.middleRows(13 * agents, agents), alone.run(48).summary);
  }
}

TEST(Simulation, AHungryAgentWithNoFoodFishesFirst) {
  Simulation simulation{Model(camp())};
  set(simulation, "food", 0.4);
  set(simulation, "hunger", 0.1);
  const Consideration eat = simulation.explain().at(0);
  EXPECT_TRUE(eat.chosen);
  EXPECT_EQ(eat.plan, (std::vector<std::string>{"fish", "eat"}));
  simulation.advance(1);
  EXPECT_EQ(simulation.agent(0).action(), "fish");
}

TEST(Simulation, ACopyAndARestoredStateHaveTheSameFuture) {
  Simulation simulation(Model(camp()), crowd(0, 2));
  simulation.advance(1.02);
  for (const char* name : {"a", "b", "c"}) simulation.add_agent(name);
  simulation.advance(7.33);
  EXPECT_EQ(simulation.start_action("play", {1, 4}).count() >= 2, true);
  Simulation restored(simulation.model(), simulation.options());
  restored.restore(simulation.state());
  Simulation copy = simulation.fork({});
  const Eigen::MatrixXd expected = simulation.run(24).summary;
  EXPECT_EQ(restored.run(24).summary, expected);
  EXPECT_EQ(copy.run(24).summary, expected);
}

TEST(Simulation, AFaultNamesItsPlaceAndStopsJustBeforeIt) {
  ModelSpec spec = basic();
  spec.needs[1].decay = 0.01 * Expr::call("sqrt", {3 - named("time")});
  Simulation simulation(Model(spec), crowd(200));
  EXPECT_ERROR(simulation.advance(10), SimulationError,
               "energy.decay: is NaN for agent 0 of world 0 at time 3 h");
  EXPECT_EQ(simulation.time(), 3);
}

TEST(Simulation, BadOptionsAreRefused) {
  const Model model(camp());
  EXPECT_THROW(Simulation(model, {.types = {-1}}), std::invalid_argument);
  EXPECT_THROW(Simulation(model, crowd(1, 0)), std::invalid_argument);
  EXPECT_THROW(Simulation(model, crowd(1, 1, -1)), std::invalid_argument);
  EXPECT_THROW(Simulation(model, crowd(1000, 1LL << 40)), std::length_error);
  SimulationOptions options = crowd(2, 2);
  options.world_ids = {0};
  EXPECT_THROW(Simulation(model, options), std::invalid_argument);
  options = crowd(2, 2);
  options.overrides = {{"hunger.decay", {}, Eigen::MatrixXd::Zero(3, 2)}};
  EXPECT_ERROR(Simulation(model, options), ModelError, "does not fit");
  options.overrides = {{"step_minutes", 1}};
  EXPECT_ERROR(Simulation(model, options), ModelError, "is fixed");
}

TEST(Simulation, ARefusedCallChangesNothing) {
  Simulation simulation(Model(camp()), crowd(2, 2));
  simulation.advance(0.51);
  const Simulation before = simulation;
  const Eigen::ArrayXd one = Eigen::ArrayXd::Ones(1);
  EXPECT_THROW(simulation.set("hunger", {4}, one), std::out_of_range);
  EXPECT_THROW(simulation.set("food", {2}, one), std::out_of_range);
  EXPECT_THROW(simulation.set("hunger", {0, 1}, one), std::invalid_argument);
  EXPECT_THROW(simulation.set("hunger", {0}, 2 * one), std::invalid_argument);
  EXPECT_THROW(simulation.change("hunger", {0}, kNaN * one), std::invalid_argument);
  EXPECT_THROW(simulation.change("thirst", {0}, one), UnknownName);
  EXPECT_THROW(simulation.start_action("eat", {-1}), std::out_of_range);
  EXPECT_THROW(simulation.add_agent({}, "child"), ModelError);
  EXPECT_THROW(simulation.agent(2), std::out_of_range);
  EXPECT_THROW(simulation.explain(0, 2), std::out_of_range);
  RunOptions options;
  options.record = {3, 1};
  EXPECT_THROW(simulation.run(1, options), std::invalid_argument);
  State state = simulation.state();
  edit(state, "action", 0, 99);
  EXPECT_THROW(simulation.restore(state), ModelError);
  EXPECT_THROW(simulation.restore({}), ModelError);
  EXPECT_TRUE(same_state(simulation, before));
}

}  // namespace needsim::test
