#include "models.hpp"

namespace needsim::test {

TEST(Curves, LogisticIsExactAtItsEndsAndFiniteBetween) {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(101, 0, 1);
  for (const double steepness : {-50.0, 0.0, 1e-3, 10.0, 1e4}) {
    for (const double midpoint : {0.0, 0.3, 1.0}) {
      const Eigen::ArrayXd y = curves::sample(curves::logistic(steepness, midpoint), x);
      EXPECT_EQ(y[0], 0);
      EXPECT_EQ(y[100], 1);
      EXPECT_TRUE((y >= 0 && y <= 1).all());
    }
  }
}

TEST(Curves, PointsAreStraightBetweenAndFlatOutside) {
  const Expr curve = curves::points({{0, 1}, {0.25, 0}, {0.75, 0}, {1, 2}});
  const Eigen::ArrayXd x{{-kInfinity, -1, 0.125, 0.5, 0.875, 1, 7, kInfinity}};
  const Eigen::ArrayXd expected{{1, 1, 0.5, 0, 1, 2, 2, 2}};
  EXPECT_TRUE((curves::sample(curve, x) == expected).all());
  EXPECT_ERROR(curves::points({{1, 0}, {0, 1}}), ModelError, "increasing x");
  EXPECT_ERROR(curves::points({}), ModelError, "at least one");
}

TEST(Curves, FlatKeyframesMakeASmoothstepThatCanPingPong) {
  const Expr curve =
      curves::keyframes({{0, 0}, {1, 1}}, curves::Wrap::kClamp, curves::Wrap::kPingPong);
  const Eigen::ArrayXd y = curves::sample(curve, Eigen::ArrayXd{{-1, 0.25, 1.75, kNaN}});
  const double smoothstep = (3 * 0.25 * 0.25) - (2 * 0.25 * 0.25 * 0.25);
  EXPECT_EQ(y[0], 0);
  EXPECT_DOUBLE_EQ(y[1], smoothstep);
  EXPECT_DOUBLE_EQ(y[2], smoothstep);
  EXPECT_TRUE(std::isnan(y[3]));
  EXPECT_ERROR(curves::keyframes({{kNaN, 0}}), ModelError, "key 0");
}

TEST(Kernel, ExpIsWithinTwoUnitsOfTheLastPlace) {
  const Expr curve = Expr::call("exp", {named("x")});
  for (const double reach : {1.0, 30.0, 708.3}) {
    const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(20'001, -reach, reach);
    const Eigen::ArrayXd exact = x.unaryExpr([](double one) { return std::exp(one); });
    EXPECT_LE((curves::sample(curve, x) / exact - 1).abs().maxCoeff(), 0x1p-51);
  }
  const Eigen::ArrayXd y =
      curves::sample(curve, Eigen::ArrayXd{{-kInfinity, -800, 0, 709.78, 709.79, kInfinity, kNaN}});
  EXPECT_TRUE((y.head(3) == Eigen::Array3d(0, 0, 1)).all());
  EXPECT_DOUBLE_EQ(y[3], std::exp(709.78));
  EXPECT_TRUE((y.segment(4, 2) == kInfinity).all());
  EXPECT_TRUE(std::isnan(y[6]));
}

TEST(Kernel, LogIsWithinTwoUnitsOfTheLastPlace) {
  const Expr curve = Expr::call("log", {named("x")});
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(20'000, -740, 709).unaryExpr([](double power) {
    return std::exp(power);
  });
  for (const Eigen::ArrayXd& some :
       {x, Eigen::ArrayXd(Eigen::ArrayXd::LinSpaced(20'000, 0.5, 2))}) {
    const Eigen::ArrayXd exact = some.unaryExpr([](double one) { return std::log(one); });
    EXPECT_TRUE(((curves::sample(curve, some) - exact).abs() <= 0x1p-51 * exact.abs()).all());
  }
  const Eigen::ArrayXd y = curves::sample(curve, Eigen::ArrayXd{{0, 1, kInfinity, -1, kNaN}});
  EXPECT_TRUE((y.head(3) == Eigen::Array3d(-kInfinity, 0, kInfinity)).all());
  EXPECT_TRUE(y.tail(2).isNaN().all());
}

TEST(Kernel, EveryLaneGivesWhatItWouldAlone) {
  const Expr x = named("x");
  const Expr curve = Expr::call("if", {x > 0.4, Expr::call("exp", {900 * x - 500}),
                                       Expr::call("**", {x, 2.7}) + Expr::call("%", {x, 0.07})});
  const Eigen::ArrayXd all = Eigen::ArrayXd::LinSpaced(137, 0, 1.5);
  const Eigen::ArrayXd together = curves::sample(curve, all);
  for (Eigen::Index at = 0; at < all.size(); ++at) {
    EXPECT_EQ(curves::sample(curve, all.segment(at, 1))[0], together[at]);
  }
}

}  // namespace needsim::test
