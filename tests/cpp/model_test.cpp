#include <functional>

#include "models.hpp"

namespace needsim::test {

/// The ModelError for the camp after `spoil`.
inline std::string refusal(const std::function<void(ModelSpec&)>& spoil) {
  ModelSpec spec = camp();
  spoil(spec);
  return message_of<ModelError>([&] { const Model model(spec); });
}

#define EXPECT_REFUSED(change, text) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, refusal([](ModelSpec& spec) { change; }))

TEST(Model, BadNamesAreRefused) {
  EXPECT_REFUSED(spec.needs[2].name = "", "a name is letters");
  EXPECT_REFUSED(spec.needs[2].name = "a.b", "a name is letters");
  EXPECT_REFUSED(spec.needs[2].name = "mood", "reserved");
  EXPECT_REFUSED(spec.needs[2].name = "food", "used twice");
  EXPECT_REFUSED(spec.actions[0].until = named("hungr") >= 1,
                 "eat.until: unknown name 'hungr'; did you mean 'hunger'?");
  EXPECT_REFUSED(spec.actions[0].rates.emplace_back("hunger", 1), "given twice");
}

TEST(Model, BadNumbersAreRefused) {
  EXPECT_REFUSED(spec.needs[0].start = 80, "hunger.start: must lie in 0..1");
  EXPECT_REFUSED(spec.needs[0].decay = kNaN, "hunger.decay: must be finite");
  EXPECT_REFUSED(spec.needs[0].weight = -1, "hunger.weight: must be 0 or more");
  EXPECT_REFUSED(for (Need& each : spec.needs) each.weight = 0, "all zero");
  EXPECT_REFUSED(spec.actions[3].minutes = 0, "fish.minutes: must be above 0");
  EXPECT_REFUSED(spec.step_minutes = 7, "divide a day");
  EXPECT_REFUSED(spec.step_minutes = kNaN, "divide a day");
  EXPECT_REFUSED(spec.start_hour = 24, "start_hour");
  EXPECT_REFUSED(spec.decider.plan_depth = kMaxPlanDepth + 1, "plan_depth");
  EXPECT_REFUSED(spec.attributes.push_back({"health", 5, 5}), "health.max");
}

TEST(Model, MalformedTreesAreRefused) {
  EXPECT_REFUSED(spec.needs[0].decay = Expr::call("+", {}), "takes 2 arguments");
  EXPECT_REFUSED(spec.needs[0].decay = Expr::call("if", {1}), "takes 3 arguments");
  EXPECT_REFUSED(spec.needs[0].decay = Expr::call("doing", {1}), "an action's name");
  EXPECT_REFUSED(spec.needs[0].decay = Expr::call("open", {1}), "unknown function");
  EXPECT_REFUSED(spec.needs[0].utility = Expr::call("Power", {2}), "such as \"x**2\"");
  EXPECT_REFUSED(spec.needs[0].utility = named("linear"), "such as \"x**2\"");
  EXPECT_REFUSED(spec.needs[0].decay = curves::power(2), "only a curve has an x");
  EXPECT_REFUSED(spec.needs[0].utility = curves::power(2) + curves::power(3), "two fields");
  Expr sum = named("hour");
  EXPECT_ERROR(for (int term = 0; term < 100'000; ++term) sum = sum + 1, ModelError, "deep");
}

TEST(Model, FieldsReadOnlyWhatTheirKindAllows) {
  EXPECT_REFUSED(spec.needs[0].critical = named("fun"), "reads 'fun'");
  EXPECT_REFUSED(spec.needs[0].utility = named("x") * named("hour"), "reads 'hour'");
  EXPECT_REFUSED(spec.stocks[0].rate = named("hunger.start"), "equal across");
  EXPECT_REFUSED(spec.needs[0].weight = named("mood"), "cycle");
}

TEST(Model, ParametersThatDoubleDoNotExpand) {
  ModelSpec spec = basic();
  spec.parameters = {{"p0", named("hunger")}};
  for (int index = 1; index <= 200; ++index) {
    const Expr last = Expr::name(spec.parameters.back().first);
    spec.parameters.emplace_back("p" + std::to_string(index), last + last);
  }
  EXPECT_EQ(Simulation(Model(spec)).read("p200")[0], 0x1p200);
}

TEST(Model, WarnsOfAnUntilBeyondALevelsRange) {
  ModelSpec spec = camp();
  spec.actions[0].until = named("hunger") >= 100;
  EXPECT_TRUE(Model(spec).warnings().back().starts_with("eat: this action would never end"));
  spec.actions[0].minutes = 30;
  EXPECT_EQ(Model(spec).warnings(), Model(camp()).warnings());
}

TEST(Model, WarnsOfWhatCanNeverHappen) {
  ModelSpec spec = camp();
  ASSERT_EQ(Model(spec).warnings().size(), 1);
  EXPECT_TRUE(Model(spec).warnings()[0].starts_with("social: no action can relieve"));
  spec.actions[0].rates.clear();
  spec.actions[0].on_finish = {{"hunger", 0.5}};
  spec.actions[3].on_finish.clear();
  const std::vector<std::string> warnings = Model(spec).warnings();
  ASSERT_EQ(warnings.size(), 3);
  EXPECT_TRUE(warnings[1].starts_with("eat: this action would never end"));
  EXPECT_TRUE(warnings[2].starts_with("fish: this action relieves nothing"));
}

}  // namespace needsim::test
