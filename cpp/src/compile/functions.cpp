#include "compile/functions.hpp"

#include <algorithm>
#include <numbers>
#include <stdexcept>
#include <utility>

namespace needsim::detail {
namespace {

/// Python's `%`: the result takes the divisor's sign.
double modulo(double a, double b) {
  if (a >= 0 && a < b) return a;
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double power(double base, double exponent) {
  if (const auto product = power_by_products(base, exponent)) return *product;
  return std::pow(base, exponent);
}

class MathFunction final : public LaneFunction {
 public:
  explicit MathFunction(Math which) : which_(which) {}

  void apply(const double* a, const double* b, const double* /*c*/, double* out,
             int lanes) const override {
    for (int lane = 0; lane < lanes; ++lane) out[lane] = of(a[lane], b[lane]);
  }

  Range range(const Range& a, const Range& b) const override {
    switch (which_) {
      case Math::kLog:
        if (!(a.finite() && a.low > 0)) return {};
        return Range::between(std::log(a.low) - 1e-12, std::log(a.high) + 1e-12);
      case Math::kPower:
        if (a.nan || b.nan || a.low < 0) return {};
        return Range::between(0, a.high <= 1 && b.low >= 0 ? 1 : kInfinity);
      case Math::kModulo:
        return a.finite() && b.finite() && b.low > 0 ? Range::between(0, b.high) : Range{};
      default:
        return {-1, 1, !a.finite()};
    }
  }

  Op prepare(Instruction& /*instruction*/) const override {
    if (which_ == Math::kLog) return Op::kLog;
    return which_ == Math::kPower ? Op::kPower : Op::kCall;
  }

 private:
  double of(double a, double b) const {
    switch (which_) {
      case Math::kLog:
        return std::log(a);
      case Math::kSin:
        return std::sin(a);
      case Math::kCos:
        return std::cos(a);
      case Math::kPower:
        return power(a, b);
      default:
        return modulo(a, b);
    }
  }

  Math which_;
};

/// 64-bit FNV-1a.
std::uint64_t hash(const std::string& text) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (const char letter : text) sum = (sum ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return sum;
}

std::uint64_t whole(double index) {
  return index >= 0 && index < 0x1p63 ? static_cast<std::uint64_t>(index) : 0;
}

class Draw final : public LaneFunction {
 public:
  Draw(Distribution distribution, std::uint64_t seed, const std::string& path, int position)
      : distribution_(distribution), key_{seed, hash(path)}, position_(position) {}

  void apply(const double* world, const double* agent, const double* step, double* out,
             int lanes) const override {
    const auto unit = [](std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; };
    for (int lane = 0; lane < lanes; ++lane) {
      const auto bits =
          philox({whole(world[lane]), whole(agent[lane]), whole(step[lane]), position_}, key_);
      out[lane] = distribution_ == Distribution::kUniform
                      ? unit(bits[0])
                      : std::sqrt(-2 * std::log(1 - unit(bits[0]))) *
                            std::cos(2 * std::numbers::pi * unit(bits[1]));
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override {
    // Box-Muller on 53 bits reaches sqrt(2 * 53 * log(2)) = 8.57.
    return distribution_ == Distribution::kUniform ? Range::between(0, 1)
                                                   : Range::between(-8.6, 8.6);
  }

 private:
  Distribution distribution_;
  std::array<std::uint64_t, 2> key_;
  std::uint64_t position_;
};

class Lookup final : public LaneFunction {
 public:
  explicit Lookup(std::shared_ptr<const Eigen::MatrixXd> numbers)
      : numbers_(std::move(numbers)),
        range_(Range::between(numbers_->minCoeff(), numbers_->maxCoeff())) {}

  void apply(const double* world, const double* agent, const double* /*c*/, double* out,
             int lanes) const override {
    const auto within = [](double index, Eigen::Index size) {
      return std::min(static_cast<Eigen::Index>(whole(index)), size - 1);
    };
    const Eigen::MatrixXd& numbers = *numbers_;
    for (int lane = 0; lane < lanes; ++lane) {
      out[lane] = numbers(within(world[lane], numbers.rows()), within(agent[lane], numbers.cols()));
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override { return range_; }

 private:
  std::shared_ptr<const Eigen::MatrixXd> numbers_;
  Range range_;
};

}  // namespace

void bind_handlers(Form form, const LaneFunction* function, Instruction& instruction) {
  instruction.function = function;
  if (function != nullptr) form.op = function->prepare(instruction);
  if (!kernel().select(form, instruction)) throw std::logic_error("no such instruction");
}

void apply_function(const LaneFunction& function, const double* a, const double* b, const double* c,
                    double* out, int lanes) {
  function.apply(a, b, c, out, lanes);
}

std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> counter,
                                    std::array<std::uint64_t, 2> key) {
  __extension__ using Wide = unsigned __int128;
  for (int round = 0; round < 10; ++round) {
    const Wide first = Wide{0xD2E7470EE14C6C93} * counter[0];
    const Wide second = Wide{0xCA5A826395121157} * counter[2];
    counter = {static_cast<std::uint64_t>(second >> 64U) ^ counter[1] ^ key[0],
               static_cast<std::uint64_t>(second),
               static_cast<std::uint64_t>(first >> 64U) ^ counter[3] ^ key[1],
               static_cast<std::uint64_t>(first)};
    key = {key[0] + 0x9E3779B97F4A7C15, key[1] + 0xBB67AE8584CAA73B};
  }
  return counter;
}

Function math_function(Math which) { return std::make_shared<MathFunction>(which); }

Function draw_function(Distribution distribution, std::uint64_t seed, const std::string& path,
                       int position) {
  return std::make_shared<Draw>(distribution, seed, path, position);
}

Function lookup_function(std::shared_ptr<const Eigen::MatrixXd> numbers) {
  return std::make_shared<Lookup>(std::move(numbers));
}

}  // namespace needsim::detail
