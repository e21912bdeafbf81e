#include <thread>

#include "models.hpp"

namespace needsim::test {

TEST(Threads, ResultsAreIdenticalOnOneTwoAndEight) {
  RunOptions options;
  options.record = {0, 70, 399};
  const auto run = [&](int threads) {
    return Simulation(Model(camp()), crowd(4, 100, threads)).run(72, options);
  };
  const Result one = run(1);
  for (const int threads : {2, 8}) {
    const Result many = run(threads);
    EXPECT_EQ(many.summary, one.summary);
    EXPECT_EQ(many.history.series, one.history.series);
    EXPECT_EQ(many.episodes.size(), one.episodes.size());
  }
}

TEST(Threads, ASeriesIsIdenticalOnAnyNumber) {
  const auto run = [&](int threads) {
    SimulationOptions options = crowd(600, 1, threads);
    for (int agent = 0; agent < 600; ++agent) options.households.push_back(agent % 170);
    return Simulation(Model(camp()), options).run(24, {.bin_minutes = 30}).series.values;
  };
  EXPECT_EQ(run(4), run(1));
}

TEST(Threads, AWorldWithANetworkLivesTheSameBesideOthers) {
  Simulation alone(Model(commune()), linked_crowd(1, 1));
  Simulation among(Model(commune()), linked_crowd(3, 3));
  for (Simulation* each : {&alone, &among}) each->advance(12.01);
  EXPECT_EQ(listed(among.mood().head(150)), listed(alone.mood()));
}

TEST(Threads, TheEarliestFaultIsReportedWhateverTheirNumber) {
  ModelSpec spec = basic();
  spec.parameters = {{"doom", 100}};
  spec.needs[0].decay = Expr::call("log", {named("doom") - named("time")}) * 0;
  for (const int threads : {1, 4}) {
    SimulationOptions options = crowd(1000, 1, threads);
    options.overrides = {{"doom", {}, Eigen::RowVectorXd::LinSpaced(1000, 1000, 1)}};
    Simulation simulation(Model(spec), options);
    EXPECT_ERROR(simulation.advance(20), SimulationError, "agent 999 of world 0 at time 1 h");
    EXPECT_EQ(simulation.time(), 1);
  }
}

TEST(Threads, AStoppedRunGoesOnToTheSameFuture) {
  Simulation stopped(Model(camp()), crowd(4, 50, 3));
  Simulation whole = stopped;
  struct Interrupt : std::exception {};
  EXPECT_THROW(stopped.advance(1e7, [](double /*done*/) { throw Interrupt{}; }), Interrupt);
  const double end = stopped.time() + 24;
  stopped.advance(24);
  whole.advance(end);
  EXPECT_TRUE(same_state(stopped, whole));
}

TEST(Threads, ACallDuringAnotherIsRefused) {
  Simulation simulation(Model(camp()), crowd(4, 50));
  std::string refusal;
  const auto intrude = [&](double /*done*/) {
    std::thread([&] { refusal = message_of<SimulationError>([&] { simulation.mood(); }); }).join();
    throw std::runtime_error("enough");
  };
  EXPECT_ERROR(simulation.advance(1e7, intrude), std::runtime_error, "enough");
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "in the middle of another call", refusal);
}

TEST(Threads, ForksRunSideBySide) {
  Simulation first(Model(camp()), crowd(4, 20));
  Simulation second = first.fork({});
  const auto live = [](Simulation& simulation) {
    RunOptions options;
    options.measures = {{"hungry", named("hunger") < 0.5}};
    for (int hour = 0; hour < 20; ++hour) {
      simulation.run(1, options);
      simulation.evaluate(named("mood") + hour);
    }
  };
  std::thread other(live, std::ref(second));
  live(first);
  other.join();
  EXPECT_TRUE(same_state(first, second));
}

}  // namespace needsim::test
