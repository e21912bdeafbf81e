#include "graph/functions.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace needsim::detail {
namespace {

/// Python's `%`: the result takes the divisor's sign.
double modulo_of(double a, double b) {
  if (a >= 0 && a < b) return a;
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double power_of(double base, double exponent) {
  if (const auto product = power_by_products(base, exponent)) return *product;
  return std::pow(base, exponent);
}

double log_of(double a, double /*b*/) { return std::log(a); }
double sin_of(double a, double /*b*/) { return std::sin(a); }
double cos_of(double a, double /*b*/) { return std::cos(a); }

Range log_range(const Range& a, const Range& /*b*/) {
  if (!(a.finite() && a.low > 0)) return {};
  return Range::between(std::log(a.low) - 1e-12, std::log(a.high) + 1e-12);
}

/// A wave's slope is at most 1.
template <double (&kOf)(double, double)>
Range wave_range(const Range& a, const Range& /*b*/) {
  if (!a.finite()) return {-1, 1, true};
  const double ends = (kOf(a.low, 0) + kOf(a.high, 0)) / 2;
  const double most = ((a.high - a.low) / 2) + 1e-12;
  return Range::between(std::max(ends - most, -1.0), std::min(ends + most, 1.0));
}

Range power_range(const Range& a, const Range& b) {
  if (a.nan || b.nan || a.low < 0) return {};
  if (b.low < 0 || !b.bounded()) {
    return Range::between(0, a.high <= 1 && b.low >= 0 ? 1 : kInfinity);
  }
  // It rises with the base, and moves one way with the exponent. The kernel's is good to 1e-14.
  const double low = std::min(std::pow(a.low, b.low), std::pow(a.low, b.high)) * (1 - 1e-12);
  const double high = std::max(std::pow(a.high, b.low), std::pow(a.high, b.high)) * (1 + 1e-12);
  return Range::between(low < 1e-290 ? 0 : std::min(low, 1e290),
                        std::min(std::max(high, 1e-290), a.high <= 1 ? 1 : kInfinity));
}

Range modulo_range(const Range& a, const Range& b) {
  return a.finite() && b.finite() && b.low > 0 ? Range::between(0, b.high) : Range{};
}

/// `kOf` on each lane, unless the kernel has `kOp` as a packet form of it.
template <double (&kOf)(double, double), Range (&kRange)(const Range&, const Range&), Op kOp>
class LibraryFunction final : public LaneFunction {
 public:
  static const LaneFunction& instance() {
    // Never destroyed, since a daemon thread may still be in a run as the process exits.
    static const auto* const made = new LibraryFunction();
    return *made;
  }

  void apply(const double* a, const double* b, const double* /*c*/, double* out, int lanes,
             std::uint64_t /*seed*/) const override {
    for (int lane = 0; lane < lanes; ++lane) out[lane] = kOf(a[lane], b[lane]);
  }
  Range range(const Range& a, const Range& b) const override { return kRange(a, b); }
  Op prepare(Instruction& /*instruction*/) const override { return kOp; }
};

class Lookup final : public LaneFunction {
 public:
  explicit Lookup(std::shared_ptr<const Eigen::MatrixXd> numbers)
      : numbers_(std::move(numbers)),
        range_(Range::between(numbers_->minCoeff(), numbers_->maxCoeff())),
        is_boolean_((numbers_->array() == 0 || numbers_->array() == 1).all()) {}

  void apply(const double* world, const double* agent, const double* /*c*/, double* out, int lanes,
             std::uint64_t /*seed*/) const override {
    const auto within = [](double index, Eigen::Index size) {
      return std::min(static_cast<Eigen::Index>(whole_index(index)), size - 1);
    };
    const Eigen::MatrixXd& numbers = *numbers_;
    for (int lane = 0; lane < lanes; ++lane) {
      out[lane] = numbers(within(world[lane], numbers.rows()), within(agent[lane], numbers.cols()));
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override { return range_; }
  bool is_boolean() const override { return is_boolean_; }

 private:
  std::shared_ptr<const Eigen::MatrixXd> numbers_;
  Range range_;
  bool is_boolean_;
};

}  // namespace

void bind_handlers(Form form, const LaneFunction* function, Instruction& instruction) {
  instruction.function = function;
  if (function != nullptr) form.op = function->prepare(instruction);
  if (!kernel().select(form, instruction)) throw std::logic_error("no such instruction");
}

void apply_function(const LaneFunction& function, const double* a, const double* b, const double* c,
                    double* out, int lanes, std::uint64_t seed) {
  function.apply(a, b, c, out, lanes, seed);
}

namespace library {
const LaneFunction& log() { return LibraryFunction<log_of, log_range, Op::kLog>::instance(); }
const LaneFunction& sin() {
  return LibraryFunction<sin_of, wave_range<sin_of>, Op::kSin>::instance();
}
const LaneFunction& cos() {
  return LibraryFunction<cos_of, wave_range<cos_of>, Op::kCos>::instance();
}
const LaneFunction& power() {
  return LibraryFunction<power_of, power_range, Op::kPower>::instance();
}
const LaneFunction& modulo() {
  return LibraryFunction<modulo_of, modulo_range, Op::kModulo>::instance();
}
}  // namespace library

Function lookup_function(std::shared_ptr<const Eigen::MatrixXd> numbers) {
  return std::make_shared<Lookup>(std::move(numbers));
}

}  // namespace needsim::detail
