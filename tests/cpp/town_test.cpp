#include "models.hpp"

namespace needsim::test {
namespace {

/// Hungry people who walk to shops with few seats, and meet at home over a shared stove.
ModelSpec market() {
  return Model::from_json(R"json({
    "step_minutes": 10, "start_hour": 8, "map": {"km": 1},
    "needs": {"hunger": {"decay": 0.2, "start": "uniform(0, 0.6)"},
              "social": {"decay": "0.3 / here_total(1)", "start": "uniform(0.2, 1)"}},
    "stocks": {"food": {"start": "floor(uniform(0, 3))"}, "money": {"start": 100}},
    "places": {"stove": {},
               "shop": {"scope": "world", "parameters": {"tills": 40}, "seats": "shop.tills",
                        "pull": "exp(-trip.km)", "keep": 0.5,
                        "open": "hour < 9.5 or shop.tills > 20 * world_mean(hunger)"}},
    "actions": {
      "walk": {"travel": true, "minutes": "12 * trip.km", "on_start": {"money": "-trip.km"}},
      "eat": {"place": "stove", "minutes": 20, "on_start": {"food": -1}, "rates": {"hunger": 2}},
      "buy": {"place": "shop", "minutes": 20, "on_start": {"money": -5}, "on_finish": {"food": 2}},
      "talk": {"participants": 2, "minutes": 30, "rates": {"social": 1}}}})json")
      .spec();
}

/// Two zones 3 km apart, with a small shop in the first and two in the second.
std::shared_ptr<Town> two_zones() {
  auto town = std::make_shared<Town>();
  town->zones = {"west", "east"};
  town->measures["km"] = Town::Distances{{0.5, 3}, {3, 0.5}};
  town->places = {"shop"};
  town->venues = {"kiosk", "grocer", "market"};
  town->venue_places = {0, 0, 0};
  town->venue_zones = {0, 1, 1};
  town->parameters["tills"] = {2, std::nan(""), 100};
  return town;
}

SimulationOptions townsfolk(int agents, int threads = 1) {
  SimulationOptions options = crowd(agents, 1, threads);
  for (int agent = 0; agent < agents; ++agent) options.households.push_back(agent / 3);
  for (int home = 0; home <= options.households.back(); ++home) options.homes.push_back(home % 2);
  options.town = two_zones();
  return options;
}

}  // namespace

TEST(Towns, AnOrderWalksThereAndIsGivenAgain) {
  SimulationOptions options = townsfolk(1);
  const auto town = two_zones();
  town->first_venues["shop"] = {2};
  options.town = town;
  Simulation simulation(Model(market()), options);
  EXPECT_TRUE(simulation.start_action("buy", {0})[0]);
  EXPECT_EQ(simulation.destinations()[0], 2);
  EXPECT_EQ(simulation.read("money")[0], 100 - 3);
  // 36 minutes take four steps.
  simulation.step({}, 4, false);
  EXPECT_EQ(simulation.spots()[0], 2);
  EXPECT_EQ(simulation.venues()[0], kNone);
  simulation.step({}, 1, false);
  EXPECT_EQ(simulation.venues()[0], 2);
  EXPECT_EQ(simulation.read("money")[0], 100 - 3 - 5);
  EXPECT_EQ(simulation.venue_table()[2].name, "market");
}

TEST(Towns, ThreeThreadsLiveTheSameAsOneAndFillNoVenueBeyondItsSeats) {
  constexpr int kPeople = 12'400;
  RunOptions options{.record = {0, 5000, kPeople - 1}, .bin_minutes = 10, .town = true};
  for (int agent = 0; agent < kPeople; ++agent) options.weights.push_back(1.0 / (1 + (agent % 7)));
  Simulation one(Model(market()), townsfolk(kPeople, 1));
  Simulation three(Model(market()), townsfolk(kPeople, 3));
  const Result alone = one.run(3, options);
  const Result shared = three.run(3, options);
  EXPECT_TRUE(same_state(one, three));
  EXPECT_EQ(shared.summary, alone.summary);
  EXPECT_EQ(listed(shared.trips.trips), listed(alone.trips.trips));
  EXPECT_EQ(listed(shared.visits.turned_away), listed(alone.visits.turned_away));
  EXPECT_GT(alone.visits.turned_away.sum(), 0);
  const Eigen::ArrayXd fullest = alone.visits.present.reshaped(3, 18).rowwise().maxCoeff();
  EXPECT_EQ(listed(fullest), (std::vector<double>{2, 40, 100}));
}

TEST(Towns, ASaveInMidTripHasTheSameFuture) {
  Simulation simulation(Model(market()), townsfolk(30));
  simulation.advance(0.05);
  ASSERT_TRUE((simulation.destinations() >= 0).any());
  Simulation loaded = Simulation::load(simulation.save());
  const Result first = simulation.run(4, {.town = true});
  const Result second = loaded.run(4, {.town = true});
  EXPECT_TRUE(same_state(simulation, loaded));
  EXPECT_EQ(listed(first.trips.trips), listed(second.trips.trips));
}

TEST(Towns, ARunThatIsStoppedLeavesTheTownOnABoundaryOfTheSameLife) {
  Simulation stopped(Model(market()), townsfolk(3000));
  Simulation plain = stopped;
  stopped.set_poll_interval({});
  int polls = 0;
  const Poll stop = [&](double /*done*/) {
    if (++polls == 5) throw std::runtime_error("stop");
  };
  EXPECT_ERROR(stopped.advance(48, stop), std::runtime_error, "stop");
  ASSERT_LT(stopped.time(), 48);
  stopped.advance(48 - stopped.time());
  plain.advance(48);
  EXPECT_TRUE(same_state(stopped, plain));
}

TEST(Towns, TablesThatDoNotFitAreRefusedByName) {
  const auto build_with = [](const std::function<void(Town&)>& change) {
    SimulationOptions options = townsfolk(3);
    const auto town = two_zones();
    change(*town);
    options.town = town;
    const Simulation simulation(Model(market()), options);
  };
  EXPECT_ERROR(build_with([](Town& town) { town.places = {"shops"}; }), ModelError,
               "did you mean 'shop'?");
  EXPECT_ERROR(build_with([](Town& town) { town.parameters["till"] = {1, 1, 1}; }), ModelError,
               "did you mean 'tills'?");
  EXPECT_ERROR(build_with([](Town& town) { town.parameters["tills"][0] = 1.5; }), ModelError,
               "shop.seats: must be a whole number of 0 or more, but is 1.5 for the venue 'kiosk'");
  EXPECT_ERROR(build_with([](Town& town) { town.measures["km"](0, 1) = -1; }), ModelError,
               "from zone 'west' to 'east'");
  EXPECT_ERROR(build_with([](Town& town) { town.measures["km"].setConstant(1000); }), ModelError,
               "is 0 for every venue from zone 'west'");
  EXPECT_ERROR(build_with([](Town& town) { town.venue_zones[0] = 2; }), std::invalid_argument,
               "one of its zones");
}

}  // namespace needsim::test
