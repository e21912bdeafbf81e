// A threaded interpreter whose accumulator is eight packets wide and stays in registers: each
// handler passes it on as the arguments of a tail call. A chain of operations therefore touches
// memory only for its other operands.
//
// The build renames Eigen's namespace for each instruction set, and nothing here uses inline code
// from anywhere else, so no symbol is shared between two builds of this file. A test checks that.

#include "kernel/kernel.hpp"

#include <utility>

#include "kernel/operations.hpp"

namespace needsim::detail::NEEDSIM_ISA {
namespace {

using Lane = std::int64_t;

/// An operand's numbers, from `lane` on if it is a column.
template <bool kUniform>
EIGEN_ALWAYS_INLINE double* address(const Frame* frame, const Operand& operand, Lane lane) {
  return frame->spaces[static_cast<int>(operand.space)] + (operand.offset + (kUniform ? 0 : lane));
}

template <bool kUniform, int kIndex>
EIGEN_ALWAYS_INLINE Packet fetch(const double* operand) {
  if constexpr (kUniform) return all(*operand);
  return simd::pload<Packet>(operand + (kIndex * kWidth));
}

template <int>
struct Register {
  using Type = Packet;
};

template <int... kIndex>
struct Handlers {
  static constexpr int kCovered = sizeof...(kIndex) * kWidth;
  using Signature = const Instruction* (*)(const Instruction*, const Frame*, Lane,
                                           typename Register<kIndex>::Type...);

  static EIGEN_ALWAYS_INLINE Signature of(const Instruction* instruction) {
    return reinterpret_cast<Signature>(kCovered > kWidth ? instruction->wide : instruction->narrow);
  }

  template <Op kOp, Op kThen, bool kLoads, bool kUniformB, bool kUniformC, Sink kSink>
  static const Instruction* step(const Instruction* self, const Frame* frame, Lane lane,
                                 typename Register<kIndex>::Type... result) {
    constexpr bool kAsMask = kSink == Sink::kWord;
    if constexpr (kLoads) {
      const double* a = address<false>(frame, self->a, lane);
      ((result = fetch<false, kIndex>(a)), ...);
    }
    const double* b = address<kUniformB>(frame, self->b, lane);
    const double* c = address<kUniformC>(frame, self->c, lane);
    if constexpr (kOp == Op::kExp) {
      exponentials(result...);
    } else {
      ((result = operate<kOp, (kAsMask && kThen == Op::kNone)>(result, fetch<kUniformB, kIndex>(b),
                                                               fetch<kUniformC, kIndex>(c))),
       ...);
    }
    if constexpr (kThen != Op::kNone) {
      ((result = operate<kThen, kAsMask>(result, fetch<kUniformC, kIndex>(c), result)), ...);
    }
    if constexpr (kSink == Sink::kColumn) {
      double* out = address<false>(frame, self->out, lane);
      (simd::pstore(out + (kIndex * kWidth), result), ...);
    } else if constexpr (kSink == Sink::kWord) {
      Word& word = frame->words[self->out.offset];
      word = (lane == 0 ? 0 : word) | (bits(result...) << lane);
    }
    return of(self + 1)(self + 1, frame, lane, result...);
  }

  static const Instruction* call(const Instruction* self, const Frame* frame, Lane lane,
                                 typename Register<kIndex>::Type... /*result*/) {
    double* out = address<false>(frame, self->out, lane);
    apply_function(*self->function, address<false>(frame, self->a, lane),
                   address<false>(frame, self->b, lane), address<false>(frame, self->c, lane), out,
                   kCovered);
    return of(self + 1)(self + 1, frame, lane, fetch<false, kIndex>(out)...);
  }

  static const Instruction* stop(const Instruction* self, const Frame* /*frame*/, Lane /*lane*/,
                                 typename Register<kIndex>::Type... /*result*/) {
    return self + 1;
  }

  static EIGEN_ALWAYS_INLINE void run(const Instruction* next, const Instruction* end,
                                      const Frame& frame, Lane& lane) {
    while (next != end) next = of(next)(next, &frame, lane, all(0 * kIndex)...);
    lane += kCovered;
  }
};

using Narrow = Handlers<0>;
using Wide = Handlers<0, 1, 2, 3, 4, 5, 6, 7>;

void run(const Instruction* begin, const Instruction* end, const Frame& frame, int lanes) {
  Lane lane = 0;
  while (lanes - lane > Lane{2} * kWidth) Wide::run(begin, end, frame, lane);
  while (lane < lanes) Narrow::run(begin, end, frame, lane);
}

template <class NarrowHandler, class WideHandler>
bool install(Instruction& instruction, NarrowHandler narrow, WideHandler wide) {
  instruction.narrow = reinterpret_cast<Handler>(narrow);
  instruction.wide = reinterpret_cast<Handler>(wide);
  return true;
}

/// Turns the form's run-time choices into template arguments, one at a time.
template <Op kOp, Op kThen, bool... kChosen>
bool select_variant(const Form& form, Instruction& instruction) {
  constexpr int kCount = sizeof...(kChosen);
  if constexpr (kCount < 3) {
    constexpr bool kUsesC = arity(kOp) > 2 || (kThen != Op::kNone && arity(kThen) > 1);
    if constexpr (kCount == 0 || (kCount == 1 && arity(kOp) > 1) || (kCount == 2 && kUsesC)) {
      if (!(kCount == 0 ? form.loads : kCount == 1 ? form.uniform_b : form.uniform_c)) {
        return select_variant<kOp, kThen, kChosen..., false>(form, instruction);
      }
    }
    return select_variant<kOp, kThen, kChosen..., true>(form, instruction);
  } else {
    const auto into = [&]<Sink kSink>() {
      return install(instruction, &Narrow::step<kOp, kThen, kChosen..., kSink>,
                     &Wide::step<kOp, kThen, kChosen..., kSink>);
    };
    if (form.sink == Sink::kRegisters) return into.template operator()<Sink::kRegisters>();
    if (form.sink == Sink::kColumn) return into.template operator()<Sink::kColumn>();
    if constexpr (compares(kThen == Op::kNone ? kOp : kThen)) {
      return into.template operator()<Sink::kWord>();
    }
    return false;
  }
}

template <Op kOp, Op... kThen>
bool select_pair(const Form& form, Instruction& instruction) {
  return form.op == kOp &&
         ((form.then == kThen && select_variant<kOp, kThen>(form, instruction)) || ...);
}

template <int... kCode>
bool select_single(const Form& form, Instruction& instruction,
                   std::integer_sequence<int, kCode...> /*codes*/) {
  return (select_pair<static_cast<Op>(kCode + 1), Op::kNone>(form, instruction) || ...);
}

bool select(const Form& form, Instruction& instruction) {
  using enum Op;
  if (form.op == kStop) return install(instruction, &Narrow::stop, &Wide::stop);
  if (form.op == kCall) {
    return form.then == kNone && install(instruction, &Narrow::call, &Wide::call);
  }
  return select_single(form, instruction,
                       std::make_integer_sequence<int, static_cast<int>(kOutside)>{}) ||
         // The pairs that formulas are commonly made of, which save a jump between handlers.
         select_pair<kMultiply, kAdd, kMultiply, kGreater>(form, instruction) ||
         select_pair<kAdd, kMax, kMin, kDivideInto, kMultiply>(form, instruction) ||
         select_pair<kSubtract, kMultiply>(form, instruction) ||
         select_pair<kSubtractFrom, kSquare, kMultiply, kWrap>(form, instruction) ||
         select_pair<kSquare, kMultiply, kSubtractFrom>(form, instruction) ||
         select_pair<kSqrt, kMultiply>(form, instruction);
}

}  // namespace

Kernel make_kernel() { return {NEEDSIM_ISA_NAME, &select, &run}; }

}  // namespace needsim::detail::NEEDSIM_ISA
