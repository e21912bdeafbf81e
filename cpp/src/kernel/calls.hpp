#pragma once

#include "kernel/elementary.hpp"
#include "kernel/lookahead.hpp"

// The instructions that call a function, which cost enough to be worth computing only for the lanes
// that need them. Only kernel.cpp includes this, once for each instruction set.
namespace needsim::detail::NEEDSIM_ISA {

using Lane = std::int64_t;

EIGEN_ALWAYS_INLINE double* address(const Frame* frame, const Operand& operand, Lane lane) {
  return frame->spaces[static_cast<int>(operand.space)] + (operand.offset + lane);
}

template <Op kOp>
EIGEN_ALWAYS_INLINE Attempt attempt(const Instruction& self, Packet a, Packet b) {
  // clang-format off
  if constexpr (kOp == Op::kLog) return logarithm(a);
  else if constexpr (kOp == Op::kSin) return wave<0>(a);
  else if constexpr (kOp == Op::kCos) return wave<1>(a);
  else if constexpr (kOp == Op::kModulo) return remainder(a, b);
  else if constexpr (kOp == Op::kPower) return power(a, b);
  else return polyline(self, a);
  // clang-format on
}

/// Fills at least the `wanted` of the first `lanes` results, which must lie apart from the
/// operands. Whether the packet form serves a lane depends only on that lane's numbers.
template <Op kOp>
[[gnu::noinline]] void evaluate(const Instruction& self, const double* a, const double* b,
                                const double* c, double* results, int lanes, Word wanted,
                                std::uint64_t seed) {
  if constexpr (kOp == Op::kCall || kOp == Op::kDraw) {
    leave_vector_code();
    apply_function(*self.function, a, b, c, results, lanes, seed);
  } else {
    for (int lane = 0; lane < lanes; lane += kWidth) {
      const Attempt tried =
          attempt<kOp>(self, simd::pload<Packet>(a + lane), simd::pload<Packet>(b + lane));
      simd::pstore(results + lane, tried.result);
      wanted &= ~(bits(tried.usable) << lane);
    }
    for (; wanted != 0; wanted &= wanted - 1) {
      const int lane = __builtin_ctzll(wanted);
      evaluate<Op::kCall>(self, a + lane, b + lane, c + lane, results + lane, 1, 1, seed);
    }
  }
}

/// Runs a call on `kCovered` lanes from `first` on, and returns where their results are. If few are
/// wanted, they are packed together for it, and the others get 0.
template <Op kOp, int kCovered>
[[gnu::noinline]] const double* call_where_wanted(const Instruction& self, const Frame* frame,
                                                  Lane first) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is inline code.
  const double* const operands[] = {address(frame, self.a, first), address(frame, self.b, first),
                                    address(frame, self.c, first)};
  alignas(64) double packed[3][kCovered];
  alignas(64) double results[kCovered];
  // NOLINTEND(modernize-avoid-c-arrays)
  double* const out = address(frame, self.out, first);
  const Word needed = self.word != 0 ? frame->wanted & frame->words[self.word] : frame->wanted;
  const Word wanted = (needed >> first) & first_lanes(kCovered);
  if (frame->ahead != nullptr) frame->ahead->fetch_one();
  if constexpr (kOp == Op::kDraw) {
    for (int lane = 0; lane < kCovered; lane += kWidth) simd::pstore(results + lane, all(0));
    leave_vector_code();
    if (wanted != 0)
      apply_draw(*self.function, operands[0], operands[1], operands[2], results, wanted, *frame);
    for (int lane = 0; lane < kCovered; lane += kWidth)
      simd::pstore(out + lane, simd::pload<Packet>(results + lane));
    return out;
  }
  const int count = __builtin_popcountll(wanted);
  if (kOp == Op::kCall ? count == kCovered : kCovered == kWidth || 3 * count > kCovered) {
    evaluate<kOp>(self, operands[0], operands[1], operands[2], results, kCovered, wanted,
                  frame->seed);
    for (int lane = 0; lane < kCovered; lane += kWidth) {
      simd::pstore(out + lane, simd::pload<Packet>(results + lane));
    }
    return out;
  }
  if (count > 0) {
    for (int operand = 0; operand < (kOp == Op::kCall ? 3 : 2); ++operand) {
      double* next = packed[operand];
      simd::pstore(next + ((count - 1) / kWidth * kWidth), all(1));
      for (Word rest = wanted; rest != 0; rest &= rest - 1) {
        *next++ = operands[operand][__builtin_ctzll(rest)];
      }
    }
    evaluate<kOp>(self, packed[0], packed[1], packed[2], results, count, first_lanes(count),
                  frame->seed);
  }
  for (int lane = 0; lane < kCovered; lane += kWidth) simd::pstore(out + lane, all(0));
  const double* next = results;
  for (Word rest = wanted; rest != 0; rest &= rest - 1) out[__builtin_ctzll(rest)] = *next++;
  return out;
}

}  // namespace needsim::detail::NEEDSIM_ISA
