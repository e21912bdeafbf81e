#include "compile/range.hpp"

#include <algorithm>
#include <initializer_list>

namespace needsim::detail {
namespace {

// Rounding is monotonic, so the rounded corners bound every rounded result.
Range hull(std::initializer_list<double> corners, bool nan) {
  if (std::ranges::any_of(corners, [](double corner) { return std::isnan(corner); })) return {};
  return {std::min(corners), std::max(corners), nan};
}

Range negated(const Range& a) { return {-a.high, -a.low, a.nan}; }

Range magnitude(const Range& a) {
  const Range ends = hull({std::abs(a.low), std::abs(a.high)}, a.nan);
  return {a.holds_zero() ? 0 : ends.low, ends.high, a.nan};
}

Range sum(const Range& a, const Range& b) {
  return hull({a.low + b.low, a.low + b.high, a.high + b.low, a.high + b.high}, a.nan || b.nan);
}

Range product(const Range& a, const Range& b) {
  const bool nan =
      a.nan || b.nan || (a.holds_zero() && !b.bounded()) || (b.holds_zero() && !a.bounded());
  return hull({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high}, nan);
}

Range quotient(const Range& a, const Range& b) {
  if (b.holds_zero()) return {};
  return hull({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high}, a.nan || b.nan);
}

// Given a NaN, the processor's min and max return either operand.
Range least(const Range& a, const Range& b) {
  if (a.nan || b.nan) return a.joined(b);
  return Range::between(std::min(a.low, b.low), std::min(a.high, b.high));
}

Range greatest(const Range& a, const Range& b) { return negated(least(negated(a), negated(b))); }

Range verdict(bool always, bool never, bool nan) {
  return Range::between(always && !nan ? 1 : 0, never && !nan ? 0 : 1);
}

}  // namespace

Range Range::joined(const Range& other) const {
  return {std::min(low, other.low), std::max(high, other.high), nan || other.nan};
}

Range range_of(Op op, const Range& a, const Range& b, const Range& c) {
  const bool nan = a.nan || b.nan;
  const bool apart = a.high < b.low || b.high < a.low;
  switch (op) {
    case Op::kNegate:
      return negated(a);
    case Op::kAbs:
      return magnitude(a);
    case Op::kSqrt:
      return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0)),
              a.nan || a.low < 0};
    case Op::kSquare: {
      const Range size = magnitude(a);
      return {size.low * size.low, size.high * size.high, a.nan};
    }
    case Op::kExp:
      // The kernel's is within a few units of the last place, and may flush tiny results.
      return {a.low < -700 ? 0 : std::exp(std::min(a.low, 700.0)) * (1 - 1e-14),
              std::exp(std::max(a.high, -700.0)) * (1 + 1e-14), a.nan};
    case Op::kFloor:
      return {std::floor(a.low), std::floor(a.high), a.nan};
    case Op::kAdd:
      return sum(a, b);
    case Op::kSubtract:
      return sum(a, negated(b));
    case Op::kMultiply:
      return product(a, b);
    case Op::kDivide:
      return quotient(a, b);
    case Op::kMin:
      return least(a, b);
    case Op::kMax:
      return greatest(a, b);
    case Op::kClamp:
      return least(greatest(a, b), c);
    case Op::kWrap:
      return {0, b.high, nan};
    case Op::kTaint:
      return {a.low, a.high, nan};
    case Op::kLess:
      return verdict(a.high < b.low, a.low >= b.high, nan);
    case Op::kLessEqual:
      return verdict(a.high <= b.low, a.low > b.high, nan);
    case Op::kGreater:
      return range_of(Op::kLess, b, a, c);
    case Op::kGreaterEqual:
      return range_of(Op::kLessEqual, b, a, c);
    case Op::kEqual:
      return verdict(false, apart, nan);
    case Op::kNotEqual:
      return verdict(apart, false, nan);
    case Op::kInside:
    case Op::kOutside:
      return Range::between(0, 1);
    case Op::kSelect:
      return b.joined(c);
    default:
      return {};
  }
}

}  // namespace needsim::detail
