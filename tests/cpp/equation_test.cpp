#include "models.hpp"
#include "pantry.hpp"

namespace needsim::test {

inline Model worried(std::shared_ptr<const DriveTypeEquation> equation) {
  ModelSpec spec = camp();
  spec.drive_types.emplace_back().name = "worry";
  spec.drive_types[0].equation = std::move(equation);
  spec.stocks[0].capacity = 100;
  return Model(spec);
}

TEST(Equation, TheDefaultLevelFallsFromTheMinToTheMax) {
  Simulation simulation(worried(std::make_shared<Pantry>()));
  for (const auto& [food, level] : {std::pair(0, 100), {2, 100}, {11, 50}, {20, 0}, {50, 0}}) {
    set(simulation, "food", food);
    EXPECT_EQ(simulation.read("worry")[0], level);
  }
}

TEST(Equation, TheDefaultChangeStopsAtTheMax) {
  const ExpressionEquation native(named("food"), 2, 20);
  const Pantry pantry;
  Simulation simulation(worried(std::make_shared<Pantry>()));
  const Mapping fish{"fish", {{"food", 4.5, "on_finish"}, {"fun", 1, "rates"}}};
  for (const DriveTypeEquation* equation :
       std::vector<const DriveTypeEquation*>{&native, &pantry}) {
    const auto change = [&](double food) {
      set(simulation, "food", food);
      return equation->calculate_equation_drive_level_change(simulation.agent(0), {}, fish,
                                                             nullptr);
    };
    EXPECT_NEAR(change(11), -25, 1e-12);
    EXPECT_NEAR(change(19), -100.0 / 18, 1e-12);
  }
}

TEST(Equation, AMaxAtTheMinIsAnErrorAndNotNaN) {
  struct Flat : Pantry {
    double get_equation_max(const Agent& /*agent*/) const override { return 2; }
  };
  EXPECT_ERROR(Simulation(worried(std::make_shared<Flat>())).mood(), SimulationError,
               "get_equation_max, for agent 0 of world 0");
  EXPECT_ERROR(worried(std::make_shared<ExpressionEquation>(named("food"), 2, 2)), ModelError,
               "worry.equation.max: must be above");
}

TEST(Equation, AnOverrideOfANumericFieldReachesEachAgent) {
  struct Listed : Pantry {
    double get_equation_max(const Agent& /*agent*/) const override { return plenty; }
    EquationFields numeric_fields() const override { return {{"plenty", plenty}}; }
    double plenty = 20;
  };
  struct Varied : Listed {
    std::shared_ptr<const DriveTypeEquation> with_fields(
        const EquationFields& changed) const override {
      const auto other = std::make_shared<Varied>();
      other->plenty = changed.at(0).second;
      return other;
    }
  };
  SimulationOptions options = crowd(2, 1);
  options.overrides = {{"worry.equation.plenty", {}, Eigen::MatrixXd{{4, 6}}}};
  Simulation simulation(worried(std::make_shared<Varied>()), options);
  set(simulation, "food", 3);
  EXPECT_EQ(simulation.read("worry")[0], 50);
  EXPECT_EQ(simulation.read("worry")[1], 75);
  EXPECT_ERROR(Simulation(worried(std::make_shared<Listed>()), options).mood(), ModelError,
               "must define with_fields");
}

TEST(Equation, ABatchOfTheWrongSizeIsRefused) {
  struct Short : Pantry {
    Eigen::ArrayXd levels(const AgentBatch& /*agents*/) const override { return {}; }
  };
  EXPECT_ERROR(Simulation(worried(std::make_shared<Short>())).mood(), SimulationError,
               "0 numbers for a batch of 1");
}

TEST(Equation, AKeptAgentOutlivesItsSimulation) {
  struct Keeper : Pantry {
    double get_equation_raw_level(const Agent& agent) const override {
      kept->push_back(agent);
      return agent["food"];
    }
    std::vector<Agent>* kept = nullptr;
  };
  std::vector<Agent> kept;
  const auto keeper = std::make_shared<Keeper>();
  keeper->kept = &kept;
  Simulation(worried(keeper)).mood();
  EXPECT_EQ(kept.at(0)["food"], 3);
  EXPECT_EQ(kept.at(0)["hunger.decay"], 0.08);
  EXPECT_ERROR(kept.at(0).mood(), SimulationError, "cannot read mood");
}

TEST(Threads, ASubclassOnManyThreadsMatchesTheNativeEquation) {
  Simulation native(worried(std::make_shared<ExpressionEquation>(named("food"), 2, 20)),
                    crowd(3, 3000));
  Simulation subclass(worried(std::make_shared<Pantry>()), crowd(3, 3000, 3));
  native.advance(3);
  subclass.advance(3);
  const auto levels = [](const Simulation& each) {
    return each.state().columns.at("levels").read();
  };
  EXPECT_TRUE(levels(native).isApprox(levels(subclass), 1e-12));
  EXPECT_TRUE((native.actions() == subclass.actions()).all());
}

}  // namespace needsim::test
