#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>

#include "graph/range.hpp"

namespace needsim::detail {

struct DrawSite;

/// An operation that can run lane by lane.
class LaneFunction {
 public:
  LaneFunction() = default;
  LaneFunction(const LaneFunction&) = delete;
  LaneFunction& operator=(const LaneFunction&) = delete;
  virtual ~LaneFunction() = default;

  /// `out` may be one of the operands. Lanes that hold no agent can hold any number.
  virtual void apply(const double* a, const double* b, const double* c, double* out, int lanes,
                     std::uint64_t seed) const = 0;
  virtual Range range(const Range& a, const Range& b) const = 0;
  /// Whether it gives only 1 or 0.
  virtual bool is_boolean() const { return false; }
  /// Whether it is worth a stored column, which is renewed when the agent moves or draws a venue.
  virtual bool is_kept() const { return false; }
  /// Null unless it is a random draw.
  virtual const DrawSite* draw_site() const { return nullptr; }
  /// Whether it is a curve with a step in it, and a bound on its slope if it is none.
  virtual bool has_steps() const { return false; }
  virtual double steepest() const { return kInfinity; }
  /// The kernel's operation for it. Fills in whatever that needs of the instruction.
  virtual Op prepare(Instruction& /*instruction*/) const { return Op::kCall; }
};

/// Sets an instruction's handlers and, for Op::kCall, its function.
void bind_handlers(Form form, const LaneFunction* function, Instruction& instruction);

using Function = std::shared_ptr<const LaneFunction>;

/// The functions that are no operation of the kernel. Like those, none can be without a range.
namespace library {
const LaneFunction& log();
const LaneFunction& sin();
const LaneFunction& cos();
const LaneFunction& power();
const LaneFunction& modulo();
}  // namespace library

/// `base ** exponent` by products and square roots, if the exponent is a multiple of 1/4 up to 16.
/// Numbers and graph terms share it, so that a literal exponent gives what an array of it gives.
template <class Number>
std::optional<Number> power_by_products(Number base, double exponent) {
  using std::sqrt;
  const double quarters = std::abs(exponent) * 4;
  if (!(quarters >= 1 && quarters <= 64 && quarters == std::floor(quarters))) return std::nullopt;
  const auto count = static_cast<unsigned>(quarters);
  std::optional<Number> result;
  const auto include = [&](const Number& factor) { result = result ? *result * factor : factor; };
  if ((count & 1U) != 0) include(sqrt(sqrt(base)));
  if ((count & 2U) != 0) include(sqrt(base));
  for (unsigned whole = count >> 2U; whole != 0; whole >>= 1U) {
    if ((whole & 1U) != 0) include(base);
    if (whole > 1) base = base * base;
  }
  if (result && exponent < 0) result = 1.0 / *result;
  return result;
}

/// An operand that stands for an index, or 0 in a lane that holds none.
inline std::uint64_t whole_index(double index) {
  return index >= 0 && index < 0x1p63 ? static_cast<std::int64_t>(index) : 0;
}

/// Looks (world, agent) up in an override's numbers.
Function lookup_function(std::shared_ptr<const Eigen::MatrixXd> numbers);

}  // namespace needsim::detail
