// Every function of needsim.h, through the shared library, with all that a game can get wrong.

#include <gtest/gtest.h>
#include <needsim.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <clocale>
#include <cstring>
#include <functional>
#include <limits>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

const char* const kModel = R"json({
  "step_minutes": 15, "start_hour": 6,
  "parameters": {"appetite": 1, "luck": "uniform(0, 1)"},
  "needs": {"hunger": {"decay": "0.0625 * appetite", "weight": 3}, "fun": {"start": 0.5}},
  "stocks": {"food": {"start": "4 * household_size"}},
  "actions": {"eat": {"when": "hunger <= 0.25", "minutes": 60, "on_start": {"food": -1},
                      "on_finish": {"hunger": 1}}},
  "events": {"gift": {"changes": {"fun": 0.25}}},
  "agent_types": {"child": {"overrides": {"appetite": 2}}}
})json";

ns_status load(const std::string& json, ns_model** model) {
  // In a block of just its size, so that AddressSanitizer sees a read beyond it.
  const std::vector<char> bytes(json.begin(), json.end());
  return ns_model_load(bytes.data(), std::ssize(bytes), model);
}

std::string replaced(std::string text, const std::string& old, const std::string& later) {
  return text.replace(text.find(old), old.size(), later);
}

testing::AssertionResult says(const std::string& words) {
  const std::string message = ns_last_error();
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << message;
}

/// Ann and Bob, a child, live in household 7, and Cy in household -1. With the parameter, an hour
/// has passed.
class Interface : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    ASSERT_EQ(load(kModel, &model), NS_OK) << ns_last_error();
    ASSERT_EQ(ns_sim_create(model, 3, &sim), NS_OK);
    ann = add(7);
    bob = add(7, "child");
    cy = add(-1);
    if (GetParam()) skip(1);
    poll();
  }
  void TearDown() override {
    ns_model_free(model);
    ns_sim_free(sim);
  }

  ns_agent add(int64_t household, const char* type = nullptr) {
    ns_agent agent = 0;
    EXPECT_EQ(ns_agent_add(sim, household, type, nullptr, nullptr, 0, &agent), NS_OK)
        << ns_last_error();
    return agent;
  }
  void skip(double hours) { EXPECT_EQ(ns_advance(sim, hours), NS_OK) << ns_last_error(); }
  double read(const char* expression, ns_agent agent) {
    double value = kNaN;
    EXPECT_EQ(ns_read(sim, expression, &agent, 1, &value), NS_OK) << ns_last_error();
    return value;
  }
  void write(const char* level, ns_agent agent, double value) {
    EXPECT_EQ(ns_write(sim, level, &agent, 1, &value), NS_OK) << ns_last_error();
  }
  std::vector<ns_notice> poll(int32_t capacity = 100) {
    std::vector<ns_notice> notices(capacity);
    int32_t count = 0;
    EXPECT_EQ(ns_poll(sim, notices.data(), capacity, &count), NS_OK);
    notices.resize(count);
    return notices;
  }
  std::vector<char> saved() {
    int64_t size = 0;
    EXPECT_EQ(ns_sim_save(sim, nullptr, 0, &size), NS_TOO_SMALL);
    std::vector<char> bytes(size);
    EXPECT_EQ(ns_sim_save(sim, bytes.data(), size, &size), NS_OK);
    return bytes;
  }

  /// Each must give that status and a message, and change nothing.
  void expect_refusals(ns_status status, const std::vector<std::function<ns_status()>>& calls) {
    const std::vector<char> before = saved();
    for (int index = 0; const auto& call : calls) {
      ns_model_count(model, -1);
      const std::string earlier = ns_last_error();
      EXPECT_EQ(call(), status) << "call " << index << ": " << ns_last_error();
      EXPECT_NE(ns_last_error(), earlier) << "call " << index;
      EXPECT_TRUE(saved() == before && poll().empty()) << "call " << index;
      ++index;
    }
  }

  /// Every call that takes an agent, for that one after Ann where it takes several.
  std::vector<std::function<ns_status()>> calls_for(ns_sim* target, ns_agent agent) {
    const std::array pair = {ann, agent};
    return {
        [=] { return ns_agent_remove(target, agent); },
        [=] { return ns_agent_move(target, agent, 1); },
        [=] { return ns_agent_move_to_zone(target, agent, 1, nullptr); },
        [=, this] { return ns_locate(target, pair.data(), 2, found.data()); },
        [=, this] { return ns_agent_get(target, agent, &wide, &whole); },
        [=, this] { return ns_read(target, "mood", pair.data(), 2, numbers.data()); },
        [=, this] { return ns_write(target, "fun", pair.data(), 2, numbers.data()); },
        [=, this] { return ns_write(target, "food", pair.data(), 2, numbers.data()); },
        [=, this] { return ns_change(target, "fun", pair.data(), 2, numbers.data()); },
        [=, this] { return ns_override(target, "appetite", pair.data(), 2, numbers.data()); },
        [=, this] { return ns_actions(target, pair.data(), 2, wholes.data()); },
        [=, this] { return ns_start_action(target, agent, "eat", &whole); },
        [=] { return ns_stop_action(target, agent); },
        [=] { return ns_finish_action(target, agent); },
        [=] { return ns_trigger(target, agent, "gift"); },
        [=, this] { return ns_explain(target, agent, &text); },
    };
  }

  ns_model* model = nullptr;
  ns_sim* sim = nullptr;
  ns_agent ann = 0, bob = 0, cy = 0;
  // Room for answers that nobody reads.
  std::array<double, 2> numbers = {0.125, 0.25};
  std::array<int32_t, 2> wholes{};
  std::array<ns_whereabouts, 2> found{};
  int32_t whole = 0;
  int64_t wide = 0;
  ns_agent made = 0;
  const char* text = nullptr;
};

INSTANTIATE_TEST_SUITE_P(BeforeAndAfterTimeMoves, Interface, testing::Bool());

#define CALL(call) [&] { return call; }

TEST_P(Interface, AModelListsItsNames) {
  EXPECT_EQ(ns_abi_version(), NS_ABI_VERSION);
  ns_model* const kept = ns_model_retain(ns_sim_model(sim));
  ns_sim_free(sim);
  sim = nullptr;
  const std::array counts = {2, 3, 1, 1, 1};
  const std::array lasts = {"fun", "food", "eat", "gift", "child"};
  for (int32_t list = NS_DRIVES; list <= NS_TYPES; ++list) {
    EXPECT_EQ(ns_model_count(kept, list), counts[list]);
    EXPECT_STREQ(ns_model_name(kept, list, counts[list] - 1), lasts[list]);
    EXPECT_EQ(ns_model_name(kept, list, counts[list]), nullptr);
    EXPECT_EQ(ns_model_name(kept, list, -1), nullptr);
  }
  EXPECT_EQ(ns_model_count(kept, NS_WARNINGS), 0);
  EXPECT_EQ(ns_model_count(kept, NS_ACTION_PLACES + 1), -1);
  EXPECT_EQ(ns_model_name(kept, -1, 0), nullptr);
  ns_model_free(kept);
}

TEST_P(Interface, AModelHasItsWarnings) {
  ns_model* other = nullptr;
  ASSERT_EQ(
      load(R"({"needs": {"fun": {"decay": 0.1}}, "actions": {"nap": {"minutes": 5}}})", &other),
      NS_OK);
  ASSERT_EQ(ns_model_count(other, NS_WARNINGS), 2);
  EXPECT_TRUE(
      std::string(ns_model_name(other, NS_WARNINGS, 0)).starts_with("fun: no action can relieve"));
  ns_model_free(other);
}

TEST_P(Interface, TheFirstAgentsLiveAsAPopulation) {
  EXPECT_EQ((std::array{ann, bob, cy}), (std::array<ns_agent, 3>{1, 2, 3}));
  EXPECT_EQ(read("food", ann), 8);
  EXPECT_EQ(read("food", cy), 4);
  const ns_agent di = add(7);
  EXPECT_EQ(read("food", di), GetParam() ? 8 : 12);
  ASSERT_EQ(ns_agent_get(sim, bob, &wide, &whole), NS_OK);
  EXPECT_EQ(wide, 7);
  EXPECT_EQ(whole, 0);
  const std::vector<ns_notice> notices = poll();
  ASSERT_EQ(notices.size(), 1U);
  EXPECT_EQ(notices[0].kind, NS_BEGAN);
  EXPECT_EQ(notices[0].agent, di);
}

TEST_P(Interface, TheClockPausesAndRunsFast) {
  const double start = GetParam() ? 1 : 0;
  for (const int32_t speed : {NS_PAUSED, NS_NORMAL, NS_FAST}) {
    ASSERT_EQ(ns_clock_set(sim, speed, 4, 2), NS_OK);
    for (int frame = 0; frame < 8 * 144; ++frame) ASSERT_EQ(ns_tick(sim, 1.0 / 144), NS_OK);
  }
  ns_clock clock;
  ASSERT_EQ(ns_clock_get(sim, &clock), NS_OK);
  EXPECT_EQ(clock.time, start + 4 + 16);
  EXPECT_EQ(clock.hour, start + 2);
  EXPECT_EQ(clock.day, 1);
  EXPECT_EQ(clock.speed, NS_FAST);
  EXPECT_EQ(clock.fast_multiplier, 4);
  EXPECT_EQ(clock.seconds_per_hour, 2);
  // She ate from hour 12 to hour 13.
  EXPECT_EQ(read("hunger", ann), 1 - ((clock.time - 13) / 16));
}

TEST_P(Interface, WritesOverridesAndOrdersReachJustThoseAgents) {
  const std::array two = {cy, ann};
  ASSERT_EQ(ns_write(sim, "hunger", two.data(), 2, numbers.data()), NS_OK);
  ASSERT_EQ(ns_change(sim, "food", two.data(), 2, numbers.data()), NS_OK);
  ASSERT_EQ(ns_override(sim, "appetite", two.data(), 2, numbers.data()), NS_OK);
  ASSERT_EQ(ns_override(sim, "food.rate", two.data(), 2, numbers.data()), NS_OK);
  ASSERT_EQ(ns_trigger(sim, bob, "gift"), NS_OK);
  EXPECT_EQ(read("hunger + 10 * appetite", cy), 0.125 + 1.25);
  EXPECT_EQ(read("food + food.rate", bob), 8.5);
  EXPECT_EQ(read("appetite + fun", bob), 2.75);
  EXPECT_EQ(read("mood", ann), ((3 * 0.25) + 0.5) / 4);

  ASSERT_EQ(ns_start_action(sim, bob, "eat", &whole), NS_OK);
  EXPECT_EQ(whole, 0);
  for (const ns_agent agent : two) ASSERT_EQ(ns_start_action(sim, agent, "eat", &whole), NS_OK);
  EXPECT_EQ(whole, 1);
  ASSERT_EQ(ns_actions(sim, std::array{bob, cy}.data(), 2, wholes.data()), NS_OK);
  EXPECT_EQ(wholes, (std::array{-1, 0}));
  ASSERT_EQ(ns_finish_action(sim, ann), NS_OK);
  ASSERT_EQ(ns_stop_action(sim, cy), NS_OK);
  EXPECT_EQ(read("hunger", ann), 1);
  EXPECT_EQ(read("hunger", cy), 0.125);

  std::vector<int32_t> kinds;
  for (int turn = 0; turn < 4; ++turn) {
    for (const ns_notice& notice : poll(2)) kinds.push_back(notice.kind);
  }
  EXPECT_EQ(kinds,
            (std::vector<int32_t>{NS_EVENT, NS_STARTED, NS_STARTED, NS_FINISHED, NS_INTERRUPTED}));
}

TEST_P(Interface, ExplainGivesJson) {
  write("hunger", ann, 0.25);
  ASSERT_EQ(ns_explain(sim, ann, &text), NS_OK);
  EXPECT_TRUE(std::string(text).starts_with(R"([{"drive":"hunger","action":"eat","utility":0.75,)"))
      << text;
}

TEST_P(Interface, AMoverHasItsNewHouseholdsStocks) {
  ASSERT_EQ(ns_agent_move(sim, cy, 7), NS_OK);
  ASSERT_EQ(ns_agent_move(sim, ann, -1), NS_OK);  // It had ceased to be, so she founds it anew.
  write("food", ann, 1);
  EXPECT_EQ(read("food", cy), 8);
  EXPECT_EQ(read("food", ann), 1);
  ASSERT_EQ(ns_agent_get(sim, ann, &wide, &whole), NS_OK);
  EXPECT_EQ(wide, -1);
  EXPECT_EQ(whole, -1);
}

TEST_P(Interface, AReloadKeepsTheLevelsOrChangesNothing) {
  ns_model* other = nullptr;
  ASSERT_EQ(load(replaced(kModel, "15", "5"), &other), NS_OK);
  expect_refusals(NS_BAD_MODEL, {CALL(ns_sim_reload(sim, other))});
  ns_model_free(other);
  ASSERT_EQ(
      load(replaced(kModel, R"("hunger": {)", R"("thirst": {"start": 0.75}, "hunger": {)"), &other),
      NS_OK);
  write("fun", ann, 0.125);
  ASSERT_EQ(ns_sim_reload(sim, other), NS_OK);
  ns_model_free(other);
  ASSERT_EQ(ns_sim_reload(sim, ns_sim_model(sim)), NS_OK);
  add(7);
  EXPECT_STREQ(ns_model_name(ns_sim_model(sim), NS_DRIVES, 0), "thirst");
  EXPECT_EQ(read("thirst + fun", ann), 0.875);
}

TEST_P(Interface, ALoadedGameHasTheSameFuture) {
  ASSERT_EQ(ns_tick(sim, GetParam() ? 100.5 : 0), NS_OK);
  const std::vector<char> bytes = saved();
  skip(40);
  const std::vector<char> later = saved();
  ns_sim_free(sim);
  ASSERT_EQ(ns_sim_load(bytes.data(), std::ssize(bytes), &sim), NS_OK) << ns_last_error();
  skip(40);
  EXPECT_TRUE(saved() == later);
  EXPECT_FALSE(poll().empty());
}

TEST_P(Interface, NullPointersAreRefused) {
  ns_model* no_model = nullptr;
  ns_sim* no_sim = nullptr;
  ns_clock clock;
  ns_notice notice;
  const char* const path = "appetite";
  const char* const no_path = nullptr;
  const double* const one = numbers.data();
  expect_refusals(NS_BAD_ARGUMENT, calls_for(nullptr, bob));
  expect_refusals(NS_BAD_ARGUMENT,
                  {
                      CALL(ns_model_load(nullptr, 2, &no_model)),
                      CALL(ns_model_load("{}", 2, nullptr)),
                      CALL(ns_sim_create(nullptr, 0, &no_sim)),
                      CALL(ns_sim_create(model, 0, nullptr)),
                      CALL(ns_sim_reload(nullptr, model)),
                      CALL(ns_sim_reload(sim, nullptr)),
                      CALL(ns_sim_save(nullptr, nullptr, 0, &wide)),
                      CALL(ns_sim_save(sim, nullptr, 9999, &wide)),
                      CALL(ns_sim_save(sim, nullptr, 0, nullptr)),
                      CALL(ns_sim_load(nullptr, 2, &no_sim)),
                      CALL(ns_sim_load("{}", 2, nullptr)),
                      CALL(ns_tick(nullptr, 1)),
                      CALL(ns_advance(nullptr, 1)),
                      CALL(ns_clock_get(nullptr, &clock)),
                      CALL(ns_clock_get(sim, nullptr)),
                      CALL(ns_clock_set(nullptr, NS_FAST, 1, 1)),
                      CALL(ns_notices_set(nullptr, 0)),
                      CALL(ns_poll(nullptr, &notice, 1, &whole)),
                      CALL(ns_poll(sim, nullptr, 1, &whole)),
                      CALL(ns_poll(sim, &notice, 1, nullptr)),
                      CALL(ns_agent_add(nullptr, 0, nullptr, &path, one, 1, &made)),
                      CALL(ns_agent_add(sim, 0, nullptr, nullptr, one, 1, &made)),
                      CALL(ns_agent_add(sim, 0, nullptr, &no_path, one, 1, &made)),
                      CALL(ns_agent_add(sim, 0, nullptr, &path, nullptr, 1, &made)),
                      CALL(ns_agent_add(sim, 0, nullptr, &path, one, 1, nullptr)),
                      CALL(ns_agent_get(sim, ann, nullptr, &whole)),
                      CALL(ns_agent_get(sim, ann, &wide, nullptr)),
                      CALL(ns_agents(nullptr, &made, 1, &whole)),
                      CALL(ns_agents(sim, nullptr, 9, &whole)),
                      CALL(ns_agents(sim, &made, 1, nullptr)),
                      CALL(ns_read(sim, nullptr, &ann, 1, numbers.data())),
                      CALL(ns_read(sim, "mood", nullptr, 1, numbers.data())),
                      CALL(ns_read(sim, "mood", &ann, 1, nullptr)),
                      CALL(ns_actions(sim, nullptr, 1, &whole)),
                      CALL(ns_actions(sim, &ann, 1, nullptr)),
                      CALL(ns_start_action(sim, ann, nullptr, &whole)),
                      CALL(ns_start_action(sim, ann, "eat", nullptr)),
                      CALL(ns_trigger(sim, ann, nullptr)),
                      CALL(ns_explain(sim, ann, nullptr)),
                  });
  for (const auto give : {ns_write, ns_change, ns_override}) {
    const char* const name = give == ns_override ? path : "fun";
    expect_refusals(
        NS_BAD_ARGUMENT,
        {CALL(give(sim, nullptr, &ann, 1, one)), CALL(give(sim, name, nullptr, 1, one)),
         CALL(give(sim, name, &ann, 1, nullptr)), CALL(give(sim, name, &ann, -1, one))});
    EXPECT_EQ(give(sim, name, nullptr, 0, nullptr), NS_OK);
  }
  EXPECT_EQ(ns_read(sim, "mood", nullptr, 0, nullptr), NS_OK);
  EXPECT_EQ(ns_actions(sim, nullptr, 0, nullptr), NS_OK);
  EXPECT_EQ(ns_poll(sim, nullptr, 0, &whole), NS_OK);
  EXPECT_EQ(ns_model_count(nullptr, NS_DRIVES), -1);
  EXPECT_EQ(ns_model_name(nullptr, NS_DRIVES, 0), nullptr);
  EXPECT_EQ(ns_model_retain(nullptr), nullptr);
  EXPECT_EQ(ns_sim_model(nullptr), nullptr);
  EXPECT_TRUE(no_model == nullptr && no_sim == nullptr && made == 0);
  ns_model_free(nullptr);
  ns_sim_free(nullptr);
}

TEST_P(Interface, ShortBuffersGetTheSizeAndNothingElse) {
  std::vector<char> bytes(saved().size() - 1, 'x');
  std::vector<ns_agent> agents(2);
  EXPECT_EQ(ns_sim_save(sim, bytes.data(), std::ssize(bytes), &wide), NS_TOO_SMALL);
  EXPECT_EQ(wide, std::ssize(bytes) + 1);
  EXPECT_EQ(bytes, std::vector<char>(bytes.size(), 'x'));
  EXPECT_EQ(ns_agents(sim, agents.data(), 2, &whole), NS_TOO_SMALL);
  EXPECT_EQ(whole, 3);
  EXPECT_EQ(agents, std::vector<ns_agent>(2));
  ns_model* no_model = nullptr;
  ns_sim* no_sim = nullptr;
  expect_refusals(NS_BAD_ARGUMENT,
                  {
                      CALL(ns_sim_save(sim, bytes.data(), -1, &wide)),
                      CALL(ns_agents(sim, agents.data(), -1, &whole)),
                      CALL(ns_poll(sim, nullptr, -1, &whole)),
                      CALL(ns_model_load("{}", -1, &no_model)),
                      CALL(ns_sim_load("{}", -1, &no_sim)),
                      CALL(ns_read(sim, "mood", &ann, -1, numbers.data())),
                      CALL(ns_actions(sim, &ann, -1, &whole)),
                      CALL(ns_agent_add(sim, 0, nullptr, nullptr, nullptr, -1, &made)),
                  });
}

TEST_P(Interface, AFileThatIsCutOrChangedIsRefused) {
  const std::vector<char> bytes = saved();
  ns_sim* no_sim = nullptr;
  ns_model* no_model = nullptr;
  for (std::ptrdiff_t size = 0; size < std::ssize(bytes); size += size < 200 ? 1 : 97) {
    std::vector<char> other(bytes.begin(), bytes.begin() + size);
    EXPECT_EQ(ns_sim_load(other.data(), size, &no_sim), NS_BAD_SAVE);
    EXPECT_TRUE(says("truncated"));
    other = bytes;
    other[size] ^= 4;
    EXPECT_EQ(ns_sim_load(other.data(), std::ssize(other), &no_sim), NS_BAD_SAVE);
    EXPECT_TRUE(says("altered"));
  }
  for (std::size_t size = 0; size < std::strlen(kModel); ++size)
    EXPECT_EQ(load({kModel, size}, &no_model), NS_BAD_MODEL);
  EXPECT_EQ(ns_model_load(bytes.data(), std::ssize(bytes), &no_model), NS_BAD_MODEL);
  EXPECT_TRUE(says("saved simulation"));
  EXPECT_EQ(load(replaced(kModel, "* appetite", "* apetite"), &no_model), NS_BAD_MODEL);
  EXPECT_TRUE(says("hunger.decay: unknown name 'apetite'; did you mean 'appetite'?"));
  EXPECT_TRUE(no_model == nullptr && no_sim == nullptr);
}

TEST_P(Interface, NumbersThatCannotBeAreRefused) {
  const std::array pair = {ann, bob};
  const char* const path = "fun.weight";
  for (const double wrong : {kNaN, kInfinity, -kInfinity, -1.0}) {
    const std::array values = {0.25, wrong};
    expect_refusals(NS_BAD_ARGUMENT,
                    {
                        CALL(ns_tick(sim, wrong)),
                        CALL(ns_advance(sim, wrong)),
                        CALL(ns_clock_set(sim, NS_FAST, wrong, 2)),
                        CALL(ns_clock_set(sim, NS_FAST, 2, wrong)),
                        CALL(ns_write(sim, "fun", pair.data(), 2, values.data())),
                        CALL(ns_write(sim, "food", pair.data(), 2, values.data())),
                        CALL(ns_override(sim, path, pair.data(), 2, values.data())),
                        CALL(ns_agent_add(sim, 7, nullptr, &path, &wrong, 1, &made)),
                    });
    if (wrong != -1)
      expect_refusals(NS_BAD_ARGUMENT,
                      {CALL(ns_change(sim, "fun", pair.data(), 2, values.data()))});
  }
  const std::array twice = {path, path};
  expect_refusals(NS_BAD_ARGUMENT,
                  {
                      CALL(ns_clock_set(sim, 3, 2, 2)),
                      CALL(ns_clock_set(sim, -1, 2, 2)),
                      CALL(ns_advance(sim, 1e300)),
                      CALL(ns_read(sim, "fun +", &ann, 1, numbers.data())),
                      CALL(ns_read(sim, "\xff", &ann, 1, numbers.data())),
                      CALL(ns_agent_add(sim, 7, nullptr, twice.data(), numbers.data(), 2, &made)),
                  });
  EXPECT_EQ(add(7), 4U);
}

TEST_P(Interface, UnknownNamesAreRefusedWithTheNearest) {
  const double* const one = numbers.data();
  const std::string endless(100'000, 'a');
  for (const char* const name : {"hungr", "hunger.decai", endless.c_str()}) {
    expect_refusals(NS_UNKNOWN_NAME,
                    {
                        CALL(ns_write(sim, name, &ann, 1, one)),
                        CALL(ns_change(sim, name, &ann, 1, one)),
                        CALL(ns_override(sim, name, &ann, 1, one)),
                        CALL(ns_start_action(sim, ann, name, &whole)),
                        CALL(ns_trigger(sim, ann, name)),
                        CALL(ns_agent_add(sim, 7, name, nullptr, nullptr, 0, &made)),
                        CALL(ns_agent_add(sim, 8, nullptr, &name, one, 1, &made)),
                    });
  }
  for (const char* const read : {"hunger.decai", "doing(sing)", "sing(1)", "2 * hungr"})
    expect_refusals(NS_UNKNOWN_NAME, {CALL(ns_read(sim, read, &ann, 1, numbers.data()))});
  EXPECT_EQ(ns_read(sim, "hungr", &ann, 1, numbers.data()), NS_UNKNOWN_NAME);
  EXPECT_TRUE(says("did you mean 'hunger'?"));
}

TEST_P(Interface, AGoneAgentLastsUntilItsEndIsPolledAndItsRoomIsTaken) {
  skip(1);
  ASSERT_EQ(ns_agent_remove(sim, bob), NS_OK);
  EXPECT_EQ(add(7), 4U);
  for (const auto& call : calls_for(sim, bob)) EXPECT_EQ(call(), NS_OK) << ns_last_error();
  EXPECT_EQ(read("alive", bob), 0);
  poll();
  EXPECT_EQ(add(7), 5U);
  poll();
  std::vector<ns_agent> agents(4);
  ASSERT_EQ(ns_agents(sim, agents.data(), 4, &whole), NS_OK);
  EXPECT_EQ(agents, (std::vector<ns_agent>{1, 3, 4, 5}));
  for (const ns_agent nobody : {bob, ns_agent{0}, ns_agent{6}, ns_agent{UINT64_MAX}})
    expect_refusals(NS_NO_SUCH_AGENT, calls_for(sim, nobody));
}

TEST_P(Interface, WithoutNoticesRoomsAreTakenAtOnceAndSavesDoNotGrow) {
  ASSERT_EQ(ns_notices_set(sim, 0), NS_OK);
  skip(1);
  std::size_t first = 0;
  for (int birth = 0; birth < 50; ++birth) {
    ASSERT_EQ(ns_agent_remove(sim, cy), NS_OK);
    cy = add(100 + birth);
    if (birth == 0) first = saved().size();
  }
  EXPECT_TRUE(poll().empty());
  EXPECT_LT(saved().size(), first + 10);
}

TEST_P(Interface, AFaultLeavesTheGameUsable) {
  ns_model* other = nullptr;
  ASSERT_EQ(load(replaced(kModel, "0.0625 * appetite", "0.0625 * sqrt(appetite - time)"), &other),
            NS_OK);
  ASSERT_EQ(ns_sim_reload(sim, other), NS_OK);
  ns_model_free(other);
  EXPECT_EQ(ns_advance(sim, 5), NS_FAULT);
  EXPECT_TRUE(says("hunger.decay"));
  EXPECT_EQ(read("time", ann), 1);
  ASSERT_EQ(ns_sim_reload(sim, model), NS_OK);
  skip(1);
}

TEST_P(Interface, ASecondThreadIsToldThatItIsBusyAndHasItsOwnError) {
  ASSERT_EQ(ns_notices_set(sim, 0), NS_OK);
  EXPECT_EQ(ns_tick(sim, -1), NS_BAD_ARGUMENT);
  std::atomic<bool> was_busy = false;
  std::thread other([&] {
    while (!was_busy) ns_advance(sim, 24);
    EXPECT_FALSE(says("real"));
  });
  for (ns_clock clock; !was_busy; std::this_thread::yield())
    was_busy = ns_clock_get(sim, &clock) == NS_BUSY;
  EXPECT_TRUE(says("another thread"));
  other.join();
  std::thread([&] { ns_sim_free(std::exchange(sim, nullptr)); }).join();
}

TEST_P(Interface, TheCallersRoundingAndLocaleChangeNothing) {
  const auto life = [&] {
    TearDown();
    SetUp();
    skip(30.1);
    const std::array reads = {"luck / 3 + 0.1", "hunger * 1e-300 * 1e-10"};
    numbers = {read(reads[0], ann), read(reads[1], bob)};
    return std::pair(saved(), numbers);
  };
  const auto usual = life();
  EXPECT_GT(usual.second[1], 0);
  std::fenv_t environment;
  std::fegetenv(&environment);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  const unsigned flushing = __builtin_ia32_stmxcsr() | 0x8040U;
  __builtin_ia32_ldmxcsr(flushing);
#endif
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) std::setlocale(LC_ALL, "German");
  const auto odd = life();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
#ifdef __x86_64__
  EXPECT_EQ(__builtin_ia32_stmxcsr() & 0xFFC0U, flushing & 0xFFC0U);
#endif
  std::setlocale(LC_ALL, "C");
  std::fesetenv(&environment);
  EXPECT_TRUE(odd == usual);
}

}  // namespace
