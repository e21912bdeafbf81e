#include "models.hpp"

namespace needsim::test {

TEST(Mood, IsTheWeightedMeanWhateverTheWeightsSumTo) {
  for (const double factor : {1.0, 10.0}) {
    ModelSpec spec = basic();
    for (Need& each : spec.needs) each.weight = each.weight * factor;
    Simulation simulation{Model(spec)};
    EXPECT_EQ(simulation.mood()[0], 1);
    set(simulation, "hunger", 0.5);
    set(simulation, "fun", 0.2);
    EXPECT_NEAR(simulation.mood()[0], 0.68, 1e-15);
  }
}

TEST(Mood, GoesThroughEachDrivesCurve) {
  ModelSpec spec = basic();
  for (Need& each : spec.needs) each.mood_curve = curves::power(0.5);
  Simulation simulation{Model(spec)};
  set(simulation, "hunger", 0.5);
  set(simulation, "fun", 0.2);
  EXPECT_NEAR(simulation.mood()[0], (0.4 * std::sqrt(0.5)) + 0.45 + (0.15 * std::sqrt(0.2)), 1e-15);
}

TEST(Mood, ManyWeightingsAreOneProduct) {
  const Eigen::MatrixXd satisfaction{{0.1, 1, 1, 1}, {1, 1, 1, 0.1}};
  const Eigen::MatrixXd weights{{0.4, 0.3, 0.15, 0.15}, {1, 1, 1, 1}};
  const Eigen::MatrixXd expected{{0.64, 0.775}, {0.865, 0.775}};
  EXPECT_TRUE(weighted_mood(satisfaction, weights).isApprox(expected));
  EXPECT_THROW(weighted_mood(satisfaction, 0 * weights), std::invalid_argument);
  EXPECT_THROW(weighted_mood(satisfaction, weights.leftCols(3)), std::invalid_argument);
  EXPECT_THROW(weighted_mood(100 * satisfaction, weights), std::invalid_argument);
}

}  // namespace needsim::test
