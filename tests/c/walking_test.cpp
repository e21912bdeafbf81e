// A game that walks its characters itself: trips last until it finishes or stops them.

#include <gtest/gtest.h>
#include <needsim.h>

#include <array>
#include <string>
#include <tuple>
#include <vector>

namespace {

/// Only hunger is ever acted on without an order. A step is a quarter of an hour.
std::string model_with(const std::string& first_actions = "", const std::string& food = "3") {
  return R"json({
    "step_minutes": 15,
    "needs": {"hunger": {"decay": 0.0625, "start": 0.5}},
    "stocks": {"food": {"start": ")json" +
         food + R"json("}},
    "places": {"fridge": {"approach": true}, "pub": {"scope": "world"}},
    "actions": {)json" +
         first_actions + R"json(
      "walk": {"travel": true, "until": false},
      "eat": {"place": "fridge", "when": "hunger <= 0.5", "minutes": 30, "cooldown_minutes": 60,
              "on_start": {"food": -1}, "rates": {"hunger": 1}},
      "drink": {"place": "pub", "minutes": 30}}
  })json";
}

enum { kWalk, kEat, kDrink };
constexpr int kPub = 0;

/// A notice's kind, subject and goal.
using News = std::vector<std::array<int, 3>>;
/// At, inside, destination and goal.
using Where = std::array<int, 4>;
constexpr Where kAtHome = {NS_HOME, 0, NS_NO_TRIP, -1};

class Walking : public testing::Test {
 protected:
  void SetUp() override { begin(model_with()); }
  void TearDown() override { ns_sim_free(sim); }

  static void ok(ns_status status) { EXPECT_EQ(status, NS_OK) << ns_last_error(); }

  template <class Use>
  static void with_model(const std::string& json, const Use& use) {
    ns_model* model = nullptr;
    ok(ns_model_load(json.data(), std::ssize(json), &model));
    ok(use(model));
    ns_model_free(model);
  }

  void begin(const std::string& json) {
    ns_sim_free(sim);
    with_model(json, [&](ns_model* model) { return ns_sim_create(model, 1, &sim); });
    ann = add();
    news();
  }
  void reload(const std::string& json) {
    with_model(json, [&](ns_model* model) { return ns_sim_reload(sim, model); });
  }
  void save_and_load() {
    std::vector<char> bytes(1 << 20);
    int64_t size = 0;
    ok(ns_sim_save(sim, bytes.data(), std::ssize(bytes), &size));
    ns_sim_free(sim);
    ok(ns_sim_load(bytes.data(), size, &sim));
  }
  ns_agent add() {
    ns_agent agent = 0;
    ok(ns_agent_add(sim, 1, nullptr, nullptr, nullptr, 0, &agent));
    return agent;
  }
  void skip(double hours) { ok(ns_advance(sim, hours)); }
  bool order(const char* action) {
    int32_t started = 0;
    ok(ns_start_action(sim, ann, action, &started));
    return started == 1;
  }
  double read(const char* expression) {
    double value = 0;
    ok(ns_read(sim, expression, &ann, 1, &value));
    return value;
  }
  /// Of Ann's actions.
  News news() {
    std::vector<ns_notice> notices(100);
    int32_t count = 0;
    ok(ns_poll(sim, notices.data(), 100, &count));
    notices.resize(count);
    News told;
    for (const ns_notice& each : notices) {
      if (each.agent == ann && each.kind < NS_EVENT)
        told.push_back({each.kind, each.subject, each.goal});
    }
    return told;
  }
  Where where() {
    ns_whereabouts found{};
    ok(ns_locate(sim, &ann, 1, &found));
    EXPECT_EQ(found.home_zone, -1);
    return {found.at, found.inside, found.destination, found.goal};
  }

  ns_sim* sim = nullptr;
  ns_agent ann = 0;
};

TEST_F(Walking, NobodyEatsBeforeTheGameSaysThatItHasArrived) {
  EXPECT_EQ(where(), kAtHome);
  skip(2.125);
  EXPECT_EQ(news(), (News{{NS_STARTED, kWalk, kEat}}));
  EXPECT_STREQ(ns_model_name(ns_sim_model(sim), NS_ACTION_PLACES, kEat), "fridge");
  EXPECT_STREQ(ns_model_name(ns_sim_model(sim), NS_ACTION_PLACES, kWalk), "");
  EXPECT_EQ(read("food"), 3);
  EXPECT_DOUBLE_EQ(read("hunger"), 0.5 - (2.125 / 16));

  ok(ns_finish_action(sim, ann));
  EXPECT_EQ(where(), (Where{NS_HOME, 0, NS_NO_TRIP, kEat}));
  skip(0.125 + 0.25);
  EXPECT_EQ(news(), (News{{NS_FINISHED, kWalk, kEat}, {NS_STARTED, kEat, -1}}));
  EXPECT_EQ(where(), kAtHome);
  EXPECT_EQ(read("food"), 2);
  EXPECT_DOUBLE_EQ(read("hunger"), 0.5 - (2.25 / 16) + 0.25);
}

TEST_F(Walking, AFailedPathCostsNothingAndIsTriedAgainAfterTheCooldown) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    skip(0.125);
    ok(ns_stop_action(sim, ann));
    EXPECT_EQ(where(), kAtHome);
    skip(1.125);
    EXPECT_EQ(news(), (News{{NS_STARTED, kWalk, kEat}, {NS_INTERRUPTED, kWalk, kEat}}));
  }
  EXPECT_EQ(read("food"), 3);
}

TEST_F(Walking, ASaveKnowsWhereAWalkIsToThoughItHasNoNotices) {
  skip(0.125);
  save_and_load();
  EXPECT_EQ(news(), News{});
  EXPECT_EQ(where(), (Where{NS_HOME, 0, NS_HOME, kEat}));
  ok(ns_finish_action(sim, ann));
  save_and_load();
  skip(0.25);
  EXPECT_EQ(news(), (News{{NS_STARTED, kEat, -1}}));
}

TEST_F(Walking, AnOrderSetsOutOnceAndIsCarriedOutOnArrival) {
  EXPECT_TRUE(order("drink"));
  skip(0.5);
  EXPECT_TRUE(order("drink"));
  EXPECT_EQ(where(), (Where{NS_HOME, 0, kPub, kDrink}));
  ok(ns_finish_action(sim, ann));
  EXPECT_EQ(where(), (Where{kPub, 0, NS_NO_TRIP, kDrink}));
  skip(0.125);
  EXPECT_EQ(where(), (Where{kPub, 1, NS_NO_TRIP, -1}));
  EXPECT_TRUE(order("eat"));
  EXPECT_EQ(where(), (Where{kPub, 0, NS_HOME, kEat}));
  EXPECT_EQ(news(), (News{{NS_STARTED, kWalk, kDrink},
                          {NS_FINISHED, kWalk, kDrink},
                          {NS_STARTED, kDrink, -1},
                          {NS_INTERRUPTED, kDrink, -1},
                          {NS_STARTED, kWalk, kEat}}));
}

TEST_F(Walking, OneWhoFindsTheFridgeTakenOrEmptyPaysNothing) {
  const ns_agent bob = add();
  skip(0.125);
  ok(ns_finish_action(sim, bob));
  skip(0.25);
  ok(ns_finish_action(sim, ann));
  skip(0.25);
  EXPECT_EQ(read("food"), 2);
  EXPECT_EQ(where(), kAtHome);

  skip(0.25);
  const double none = 0;
  ok(ns_write(sim, "food", &ann, 1, &none));
  ok(ns_finish_action(sim, ann));
  skip(0.25);
  const std::array<int, 3> started = {NS_STARTED, kWalk, kEat};
  const std::array<int, 3> finished = {NS_FINISHED, kWalk, kEat};
  EXPECT_EQ(news(), (News{started, finished, started, finished}));
  EXPECT_DOUBLE_EQ(read("hunger"), 0.5 - (1.125 / 16));
}

TEST_F(Walking, TheWayHomeHasNoGoalAndIsTriedAgainIfItFails) {
  const double full = 1;
  ok(ns_write(sim, "hunger", &ann, 1, &full));
  order("drink");
  ok(ns_finish_action(sim, ann));
  skip(0.25);
  news();
  skip(0.375);
  EXPECT_EQ(where(), (Where{kPub, 0, NS_HOME, -1}));
  ok(ns_stop_action(sim, ann));
  EXPECT_EQ(where(), (Where{kPub, 0, NS_NO_TRIP, -1}));
  skip(0.25);
  ok(ns_finish_action(sim, ann));
  EXPECT_EQ(where(), kAtHome);
  EXPECT_EQ(news(), (News{{NS_FINISHED, kDrink, -1},
                          {NS_STARTED, kWalk, -1},
                          {NS_INTERRUPTED, kWalk, -1},
                          {NS_STARTED, kWalk, -1},
                          {NS_FINISHED, kWalk, -1}}));
}

TEST_F(Walking, ATravelActionCannotBeOrdered) {
  int32_t started = 0;
  EXPECT_EQ(ns_start_action(sim, ann, "walk", &started), NS_BAD_ARGUMENT);
  EXPECT_NE(std::string(ns_last_error()).find("walk is a travel action"), std::string::npos);
  EXPECT_EQ(news(), News{});
}

TEST_F(Walking, AnUnpolledGoalIsAPlaceInTheReloadedModel) {
  for (const bool has_time_moved : {false, true}) {
    begin(model_with());
    if (has_time_moved) skip(0.125);
    order("eat");
    add();
    reload(model_with(R"("wave": {"minutes": 5},)"));
    EXPECT_EQ(news(), (News{{NS_STARTED, kWalk + 1, kEat + 1}}));
    EXPECT_EQ(where(), (Where{NS_HOME, 0, NS_HOME, kEat + 1}));

    begin(model_with());
    if (has_time_moved) skip(0.125);
    order("eat");
    add();
    std::string renamed = model_with();
    reload(renamed.replace(renamed.find("\"eat\""), 5, "\"sup\""));
    EXPECT_EQ(news(), (News{{NS_STARTED, kWalk, -1}}));
    EXPECT_EQ(where(), (Where{NS_HOME, 0, NS_HOME, -1}));
  }
}

TEST_F(Walking, AWalkThatALaterFounderUndoesEndsWithItsGoal) {
  begin(model_with("", "2 - household_size"));
  EXPECT_TRUE(order("eat"));
  news();
  add();
  EXPECT_EQ(news(), (News{{NS_INTERRUPTED, kWalk, kEat}}));
}

TEST_F(Walking, WithoutTablesThereIsNoZoneAndOneVenueForEachWorldPlace) {
  ns_venue venue{};
  int32_t count = -1;
  ok(ns_zones(sim, nullptr, 0, &count));
  EXPECT_EQ(count, 0);
  EXPECT_EQ(ns_venues(sim, nullptr, 0, &count), NS_TOO_SMALL);
  EXPECT_EQ(count, 1);
  ok(ns_venues(sim, &venue, 1, &count));
  EXPECT_EQ(std::tuple(std::string(venue.name), std::string(venue.place), venue.zone),
            std::tuple("pub", "pub", -1));
  EXPECT_EQ(ns_agent_move_to_zone(sim, ann, 2, "north"), NS_UNKNOWN_NAME);
  EXPECT_EQ(ns_zones(nullptr, nullptr, 0, &count), NS_BAD_ARGUMENT);
  EXPECT_EQ(ns_venues(sim, nullptr, 1, &count), NS_BAD_ARGUMENT);
  EXPECT_EQ(ns_venues(sim, &venue, 1, nullptr), NS_BAD_ARGUMENT);
  EXPECT_EQ(ns_locate(sim, &ann, 1, nullptr), NS_BAD_ARGUMENT);
}

}  // namespace
