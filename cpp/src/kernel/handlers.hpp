#pragma once

#include "kernel/calls.hpp"
#include "kernel/elementary.hpp"
#include "kernel/kernel.hpp"
#include "kernel/packets.hpp"

// A threaded interpreter whose accumulator is eight packets wide and stays in registers: each
// handler passes it on as the arguments of a tail call. A chain of operations therefore touches
// memory only for its other operands. Only kernel.cpp includes this, once for each instruction set.
namespace needsim::detail::NEEDSIM_ISA {

// Windows on x86-64 passes vectors through memory. That rules out tail calls, so a long chain would
// overflow the stack.
#if defined(_WIN32) && defined(__x86_64__)
#define NEEDSIM_IN_REGISTERS __attribute__((sysv_abi))
#else
#define NEEDSIM_IN_REGISTERS
#endif

template <int kIndex>
EIGEN_ALWAYS_INLINE Packet fetch(const double* column) {
  return simd::pload<Packet>(column + (kIndex * kWidth));
}

/// A Form, known at compile time.
template <Op kFirst, Op kSecond, Sink kTo, bool kLoadsA, bool kOneB, bool kOneC, bool kOneD>
struct FixedForm {
  static constexpr Op kOp = kFirst;
  static constexpr Op kThen = kSecond;
  static constexpr Sink kSink = kTo;
  static constexpr bool kToWord = kTo >= Sink::kWord;
  static constexpr bool kLoads = kLoadsA;
  static constexpr bool kUniformB = kOneB;
  static constexpr bool kUniformC = kOneC;
  static constexpr bool kUniformD = kOneD;
};

/// A column, or one number for all lanes.
template <bool kUniform>
struct Source {
  EIGEN_ALWAYS_INLINE Source(const Frame* frame, const Operand& operand)
      : column(address(frame, operand, 0)), number(all(kUniform ? *column : 0)) {}

  EIGEN_ALWAYS_INLINE Packet at(Lane lane, Lane packet) const {
    return kUniform ? number : simd::pload<Packet>(column + lane + (packet * kWidth));
  }

  const double* column;
  Packet number;
};

/// All that an instruction reads, found before its first store: after that the compiler would have
/// to fetch it again. What its form does not use costs nothing.
template <class Variant>
struct Operands {
  EIGEN_ALWAYS_INLINE Operands(const Instruction* self, const Frame* frame)
      : a(frame, self->a),
        b(frame, self->b),
        c(frame, self->c),
        d(frame, self->d),
        low(all(self->low)),
        high(all(self->high)),
        out(address(frame, self->out, 0)) {}

  Source<false> a;
  Source<Variant::kUniformB> b;
  Source<Variant::kUniformC> c;
  Source<Variant::kUniformD> d;
  Packet low;
  Packet high;
  double* out;
};

using WholeSignature = const Instruction*(NEEDSIM_IN_REGISTERS*)(const Instruction*, const Frame*);

EIGEN_ALWAYS_INLINE WholeSignature whole_of(const Instruction* instruction) {
  return reinterpret_cast<WholeSignature>(instruction->whole);
}

template <int>
struct Register {
  using Type = Packet;
};

template <int... kIndex>
struct Handlers {
  static constexpr int kCovered = sizeof...(kIndex) * kWidth;
  using Signature = const Instruction*(NEEDSIM_IN_REGISTERS*)(const Instruction*, const Frame*,
                                                              Lane,
                                                              typename Register<kIndex>::Type...);

  static EIGEN_ALWAYS_INLINE Signature of(const Instruction* instruction) {
    return reinterpret_cast<Signature>(kCovered > kWidth ? instruction->wide : instruction->narrow);
  }

  static EIGEN_ALWAYS_INLINE void store(double* out, typename Register<kIndex>::Type... result) {
    (simd::pstore(out + (kIndex * kWidth), result), ...);
  }

  /// Runs an instruction on one pass of lanes, and gives their bits if its sink is a word.
  template <class Variant>
  static EIGEN_ALWAYS_INLINE Word compute(const Operands<Variant>& in, Lane lane,
                                          typename Register<kIndex>::Type&... result) {
    constexpr Sink kSink = Variant::kSink;
    if constexpr (kCovered == kLanes) lane = 0;
    if constexpr (Variant::kLoads) ((result = in.a.at(lane, kIndex)), ...);
    if constexpr (Variant::kToWord && Variant::kThen == Op::kNone) {
      return bits(test<Variant::kOp>(result, in.b.at(lane, kIndex), in.c.at(lane, kIndex))...);
    } else if constexpr (Variant::kOp == Op::kExp) {
      exponentials(result...);
    } else if constexpr (Variant::kOp == Op::kDivide && Variant::kUniformB) {
      divide(in.b.number, result...);
    } else {
      ((result = operate<Variant::kOp>(result, in.b.at(lane, kIndex), in.c.at(lane, kIndex))), ...);
    }
    if constexpr (kSink == Sink::kClampedColumnThenWord) {
      ((result = operate<Op::kClamp>(result, in.low, in.high)), ...);
    }
    if constexpr (kSink >= Sink::kColumnThenWord) store(in.out + lane, result...);
    if constexpr (Variant::kToWord && Variant::kThen != Op::kNone) {
      return bits(test<Variant::kThen>(result, in.d.at(lane, kIndex), result)...);
    } else if constexpr (Variant::kThen != Op::kNone) {
      ((result = operate<Variant::kThen>(result, in.d.at(lane, kIndex), result)), ...);
    }
    if constexpr (kSink == Sink::kClampedColumn) {
      ((result = operate<Op::kClamp>(result, in.low, in.high)), ...);
    }
    if constexpr (kSink == Sink::kColumn || kSink == Sink::kClampedColumn) {
      store(in.out + lane, result...);
    }
    return 0;
  }

  template <class Variant>
  NEEDSIM_IN_REGISTERS static const Instruction* step(const Instruction* self, const Frame* frame,
                                                      Lane lane,
                                                      typename Register<kIndex>::Type... result) {
    const Word found = compute(Operands<Variant>(self, frame), lane, result...);
    if constexpr (Variant::kToWord) {
      Word& word = frame->words[self->word];
      word = kCovered == kLanes ? found : (word & ~(first_lanes(kCovered) << lane)) | found << lane;
    }
    return of(self + 1)(self + 1, frame, lane, result...);
  }

  /// All the passes of an instruction that neither takes from registers nor leaves anything there.
  template <class Variant>
  NEEDSIM_IN_REGISTERS static const Instruction* whole(const Instruction* self,
                                                       const Frame* frame) {
    const Operands<Variant> in(self, frame);
    Word found = 0;
#pragma GCC unroll 2
    for (Lane lane = 0; lane < kLanes; lane += kCovered) {
      Packet result[sizeof...(
          kIndex)];  // NOLINT(modernize-avoid-c-arrays): std::array is inline code.
      found |= compute(in, lane, result[kIndex]...) << lane;
    }
    if constexpr (Variant::kToWord) frame->words[self->word] = found;
    return whole_of(self + 1)(self + 1, frame);
  }

  template <Op kOp>
  NEEDSIM_IN_REGISTERS static const Instruction* call(
      const Instruction* self, const Frame* frame, Lane lane,
      typename Register<kIndex>::Type... /*result*/) {
    const double* const out = call_where_wanted<kOp, kCovered>(*self, frame, lane);
    if (frame->ahead != nullptr) frame->ahead->fetch_one();
    return of(self + 1)(self + 1, frame, lane, fetch<kIndex>(out)...);
  }

  template <bool kLoads>
  NEEDSIM_IN_REGISTERS static const Instruction* tally(const Instruction* self, const Frame* frame,
                                                       Lane lane,
                                                       typename Register<kIndex>::Type... result) {
    const double* a = address(frame, self->a, lane);
    double* const totals = address(frame, self->out, lane);
    const auto take = [](Packet number, double* sum) {
      double* const least = sum + kLanes;
      double* const greatest = least + kLanes;
      simd::pstore(sum, simd::padd(number, simd::pload<Packet>(sum)));
      simd::pstore(least, smaller(number, simd::pload<Packet>(least)));
      simd::pstore(greatest, larger(number, simd::pload<Packet>(greatest)));
    };
    (take(kLoads ? fetch<kIndex>(a) : result, totals + (kIndex * kWidth)), ...);
    return of(self + 1)(self + 1, frame, lane, result...);
  }

  /// After a wide pass it begins the one before.
  NEEDSIM_IN_REGISTERS static const Instruction* stop(const Instruction* self, const Frame* frame,
                                                      Lane lane,
                                                      typename Register<kIndex>::Type... result) {
    if constexpr (kCovered > kWidth) {
      if (kCovered < kLanes && lane > 0) {
        self -= self->word;
        return of(self)(self, frame, lane - kCovered, result...);
      }
      leave_vector_code();
    }
    return self + 1;
  }

  static EIGEN_ALWAYS_INLINE const Instruction* begin(const Instruction* chain, const Frame* frame,
                                                      Lane lane) {
    return of(chain)(chain, frame, lane, all(0 * kIndex)...);
  }
};

using Narrow = Handlers<0>;
using Wide = Handlers<0, 1, 2, 3, 4, 5, 6, 7>;

}  // namespace needsim::detail::NEEDSIM_ISA
