#include "models.hpp"

namespace needsim::test {

TEST(Clock, MultipliersAreOneEightAndZero) {
  GameClock clock;
  EXPECT_EQ(clock.time_multiplier(), 1);
  clock.set_speed(GameSpeed::kFast);
  EXPECT_EQ(clock.time_multiplier(), 8);
  clock.set_speed(GameSpeed::kPaused);
  EXPECT_EQ(clock.time_multiplier(), 0);
}

TEST(Clock, AShortFrameShowsItsDecayAtEachSpeed) {
  Simulation simulation{Model(basic())};
  const double fall = 0.08 * 0.1 / 60;
  simulation.tick(0.1);
  EXPECT_NEAR(simulation.read("hunger")[0], 1 - fall, 1e-15);
  simulation.clock().set_speed(GameSpeed::kPaused);
  simulation.tick(0.1);
  EXPECT_NEAR(simulation.read("hunger")[0], 1 - fall, 1e-15);
  simulation.clock().set_speed(GameSpeed::kFast);
  simulation.tick(0.1);
  EXPECT_NEAR(simulation.read("hunger")[0], 1 - (9 * fall), 1e-15);
}

TEST(Clock, AMillionFramesDoNotDrift) {
  GameTime time;
  for (int frame = 0; frame < 1'200'000; ++frame) time = time.after(1.0 / 120);
  EXPECT_EQ(time.step, 10'000);
  EXPECT_NEAR(time.fraction, 0, 1e-11);
  EXPECT_EQ(time.into_step(), 0);
}

TEST(Clock, HalfPastTenIsExactOnAnyDay) {
  Simulation simulation{Model(basic())};
  simulation.advance((24 * 30) + 14.5);
  EXPECT_EQ(simulation.hour(), 22.5);
  EXPECT_EQ(simulation.day(), 30);
}

TEST(Clock, BadTimesAreRefused) {
  Simulation simulation{Model(basic())};
  for (const double seconds : {-1.0, kNaN, kInfinity, 1e300}) {
    EXPECT_THROW(simulation.tick(seconds), std::invalid_argument);
  }
  EXPECT_THROW(simulation.run(0), std::invalid_argument);
  EXPECT_THROW(simulation.clock().set_seconds_per_hour(0), std::invalid_argument);
  EXPECT_THROW(simulation.clock().set_fast_multiplier(-1), std::invalid_argument);
  EXPECT_EQ(simulation.time(), 0);
}

}  // namespace needsim::test
