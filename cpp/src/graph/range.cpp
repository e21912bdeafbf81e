#include "graph/range.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

namespace needsim::detail {
namespace {
namespace bounds {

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

Range root(const Range& a) {
  return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0)), a.nan || a.low < 0};
}

Range square(const Range& a) {
  const Range size = magnitude(a);
  return {size.low * size.low, size.high * size.high, a.nan};
}

// The kernel's is within a few units of the last place, and may flush tiny results.
Range exponential(const Range& a) {
  return {a.low < -700 ? 0 : std::exp(std::min(a.low, 700.0)) * (1 - 1e-14),
          std::exp(std::max(a.high, -700.0)) * (1 + 1e-14), a.nan};
}

Range floored(const Range& a) { return {std::floor(a.low), std::floor(a.high), a.nan}; }

Range second(const Range& /*a*/, const Range& b) { return b; }

Range difference(const Range& a, const Range& b) { return sum(a, negated(b)); }

Range gap_squared(const Range& a, const Range& b) { return square(difference(a, b)); }

Range wrapped(const Range& a, const Range& b) { return {0, b.high, a.nan || b.nan}; }

Range tainted(const Range& a, const Range& b) { return {a.low, a.high, a.nan || b.nan}; }

Range verdict(bool always, bool never, const Range& a, const Range& b) {
  const bool nan = a.nan || b.nan;
  return Range::between(always && !nan ? 1 : 0, never && !nan ? 0 : 1);
}

bool are_apart(const Range& a, const Range& b) { return a.high < b.low || b.high < a.low; }

Range is_less(const Range& a, const Range& b) {
  return verdict(a.high < b.low, a.low >= b.high, a, b);
}

Range is_at_most(const Range& a, const Range& b) {
  return verdict(a.high <= b.low, a.low > b.high, a, b);
}

Range is_equal(const Range& a, const Range& b) { return verdict(false, are_apart(a, b), a, b); }

Range is_unequal(const Range& a, const Range& b) { return verdict(are_apart(a, b), false, a, b); }

Range second_or_third(const Range& /*a*/, const Range& b, const Range& c) { return b.joined(c); }

Range first_or_third(const Range& a, const Range& /*b*/, const Range& c) { return a.joined(c); }

Range clamped(const Range& a, const Range& b, const Range& c) { return least(greatest(a, b), c); }

Range weighted_gap(const Range& a, const Range& b, const Range& c) {
  return product(gap_squared(a, b), c);
}

Range sum_with_product(const Range& a, const Range& b, const Range& c) {
  return sum(a, product(b, c));
}

Range is_inside(const Range& a, const Range& b, const Range& c) {
  return least(is_at_most(b, a), is_less(a, c));
}

Range is_outside(const Range& a, const Range& b, const Range& c) {
  return greatest(is_at_most(b, a), is_less(a, c));
}

template <Range (*kRange)(const Range&, const Range&)>
Range swapped(const Range& a, const Range& b) {
  return kRange(b, a);
}

/// Calls a row's function, which must take as many operands as the row says.
template <int kArity, auto kRange>
Range of_operands(const Range& a, const Range& b, const Range& c) {
  if constexpr (kArity == 1) return kRange(a);
  if constexpr (kArity == 2) return kRange(a, b);
  if constexpr (kArity == 3) return kRange(a, b, c);
}

constexpr std::array kRanges = {
// NOLINTNEXTLINE(bugprone-macro-parentheses): they are template arguments.
#define NEEDSIM_ROW(name, arity, mirror, compares, range) &of_operands<arity, &range>,
    NEEDSIM_OPERATIONS(NEEDSIM_ROW)
#undef NEEDSIM_ROW
};

}  // namespace bounds
}  // namespace

Range Range::joined(const Range& other) const {
  return {std::min(low, other.low), std::max(high, other.high), nan || other.nan};
}

Range range_of(Op op, const Range& a, const Range& b, const Range& c) {
  return bounds::kRanges.at(static_cast<std::size_t>(op) - 1)(a, b, c);
}

}  // namespace needsim::detail
