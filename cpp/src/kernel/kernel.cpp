// A threaded interpreter whose accumulator is eight packets wide and stays in registers: each
// handler passes it on as the arguments of a tail call. A chain of operations therefore touches
// memory only for its other operands.
//
// The build renames Eigen's namespace for each instruction set, and nothing here uses inline code
// from anywhere else, so no symbol is shared between two builds of this file. A test checks that.

#include "kernel/kernel.hpp"

#include <utility>

#include "kernel/elementary.hpp"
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

template <Op kOp>
[[gnu::noinline]] void apply_packets(const Instruction& self, const double* a, const double* b,
                                     double* out, int lanes) {
  // Not straight to `out`, which may be an operand that the other lanes still need.
  alignas(64) double results[kLanes];
  Word rest = 0;
  for (int lane = 0; lane < lanes; lane += kWidth) {
    const auto x = simd::pload<Packet>(a + lane);
    const Attempt attempt = kOp == Op::kLog     ? logarithm(x)
                            : kOp == Op::kPower ? power(x, simd::pload<Packet>(b + lane))
                                                : polyline(self, x);
    simd::pstore(results + lane, attempt.result);
    rest |= (bits(attempt.usable) ^ ((Word{1} << kWidth) - 1)) << lane;
  }
  for (; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctzll(rest);
    leave_vector_code();
    apply_function(*self.function, a + lane, b + lane, b + lane, results + lane, 1);
  }
  for (int lane = 0; lane < lanes; lane += kWidth) {
    simd::pstore(out + lane, simd::pload<Packet>(results + lane));
  }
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

  template <Op kOp, Op kThen, bool kLoads, bool kUniformB, bool kUniformC, bool kUniformD,
            Sink kSink>
  static const Instruction* step(const Instruction* self, const Frame* frame, Lane lane,
                                 typename Register<kIndex>::Type... result) {
    constexpr bool kAsMask = kSink == Sink::kWord || kSink == Sink::kColumnThenWord;
    double* const out = address<false>(frame, self->out, lane);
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
      const double* d = address<kUniformD>(frame, self->d, lane);
      // Before the stores, or the compiler would have to fetch it again after each.
      const Packet first_d = fetch<kUniformD, 0>(d);
      if constexpr (kSink == Sink::kColumnThenWord)
        (simd::pstore(out + (kIndex * kWidth), result), ...);
      ((result = operate<kThen, kAsMask>(result, kUniformD ? first_d : fetch<kUniformD, kIndex>(d),
                                         result)),
       ...);
    }
    if constexpr (kSink == Sink::kClampedColumn) {
      ((result = operate<Op::kClamp>(result, all(self->low), all(self->high))), ...);
    }
    if constexpr (kSink == Sink::kColumn || kSink == Sink::kClampedColumn) {
      (simd::pstore(out + (kIndex * kWidth), result), ...);
    } else if constexpr (kAsMask) {
      Word& word = frame->words[self->word];
      word = (lane == 0 ? 0 : word) | (bits(result...) << lane);
    }
    return of(self + 1)(self + 1, frame, lane, result...);
  }

  static const Instruction* call(const Instruction* self, const Frame* frame, Lane lane,
                                 typename Register<kIndex>::Type... /*result*/) {
    double* out = address<false>(frame, self->out, lane);
    leave_vector_code();
    apply_function(*self->function, address<false>(frame, self->a, lane),
                   address<false>(frame, self->b, lane), address<false>(frame, self->c, lane), out,
                   kCovered);
    return of(self + 1)(self + 1, frame, lane, fetch<false, kIndex>(out)...);
  }

  /// A call whose function has a packet form. Which lanes that serves depends only on their
  /// numbers.
  template <Op kOp>
  static const Instruction* attempt(const Instruction* self, const Frame* frame, Lane lane,
                                    typename Register<kIndex>::Type... /*result*/) {
    double* out = address<false>(frame, self->out, lane);
    apply_packets<kOp>(*self, address<false>(frame, self->a, lane),
                       address<false>(frame, self->b, lane), out, kCovered);
    return of(self + 1)(self + 1, frame, lane, fetch<false, kIndex>(out)...);
  }

  template <bool kLoads>
  static const Instruction* tally(const Instruction* self, const Frame* frame, Lane lane,
                                  typename Register<kIndex>::Type... result) {
    const double* a = address<false>(frame, self->a, lane);
    double* const totals = address<false>(frame, self->out, lane);
    const auto take = [](Packet number, double* sum) {
      double* const least = sum + kLanes;
      double* const greatest = least + kLanes;
      simd::pstore(sum, simd::padd(number, simd::pload<Packet>(sum)));
      simd::pstore(least, simd::pmin(number, simd::pload<Packet>(least)));
      simd::pstore(greatest, simd::pmax(number, simd::pload<Packet>(greatest)));
    };
    (take(kLoads ? fetch<false, kIndex>(a) : result, totals + (kIndex * kWidth)), ...);
    return of(self + 1)(self + 1, frame, lane, result...);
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
  leave_vector_code();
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
  if constexpr (kCount < 4) {
    constexpr bool kMatters[] = {true, arity(kOp) > 1, arity(kOp) > 2, arity(kThen) > 1};
    const bool chosen[] = {form.loads, form.uniform_b, form.uniform_c, form.uniform_d};
    if constexpr (kMatters[kCount]) {
      if (!chosen[kCount]) return select_variant<kOp, kThen, kChosen..., false>(form, instruction);
    }
    return select_variant<kOp, kThen, kChosen..., true>(form, instruction);
  } else {
    const auto into = [&]<Sink kSink>() {
      return install(instruction, &Narrow::step<kOp, kThen, kChosen..., kSink>,
                     &Wide::step<kOp, kThen, kChosen..., kSink>);
    };
    if (form.sink == Sink::kRegisters) return into.template operator()<Sink::kRegisters>();
    if (form.sink == Sink::kColumn) return into.template operator()<Sink::kColumn>();
    constexpr Op kLast = kThen == Op::kNone ? kOp : kThen;
    if constexpr (kLast == Op::kAdd) {
      if (form.sink == Sink::kClampedColumn)
        return into.template operator()<Sink::kClampedColumn>();
    }
    if constexpr (compares(kLast)) {
      if (form.sink == Sink::kWord) return into.template operator()<Sink::kWord>();
    }
    if constexpr (compares(kThen)) {
      if (form.sink == Sink::kColumnThenWord)
        return into.template operator()<Sink::kColumnThenWord>();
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

bool select_special(const Form& form, Instruction& instruction) {
  using enum Op;
  switch (form.op) {
    case kTally:
      return form.loads ? install(instruction, &Narrow::tally<true>, &Wide::tally<true>)
                        : install(instruction, &Narrow::tally<false>, &Wide::tally<false>);
    case kCall:
      return install(instruction, &Narrow::call, &Wide::call);
    case kLog:
      return install(instruction, &Narrow::attempt<kLog>, &Wide::attempt<kLog>);
    case kPower:
      return install(instruction, &Narrow::attempt<kPower>, &Wide::attempt<kPower>);
    case kPolyline:
      return install(instruction, &Narrow::attempt<kPolyline>, &Wide::attempt<kPolyline>);
    default:
      return install(instruction, &Narrow::stop, &Wide::stop);
  }
}

bool select(const Form& form, Instruction& instruction) {
  using enum Op;
  if (form.op >= kTally)
    return form.then == kNone && form.sink != Sink::kClampedColumn &&
           select_special(form, instruction);
  return select_single(form, instruction,
                       std::make_integer_sequence<int, static_cast<int>(kOutside)>{}) ||
         // The pairs that formulas are commonly made of, which save a jump between handlers.
         select_pair<kMultiply, kAdd, kMultiply, kGreater>(form, instruction) ||
         select_pair<kAdd, kMax, kMin, kDivideInto, kMultiply>(form, instruction) ||
         select_pair<kSubtract, kMultiply>(form, instruction) ||
         select_pair<kSubtractFrom, kSquare, kMultiply, kWrap>(form, instruction) ||
         select_pair<kSquare, kMultiply, kSubtractFrom>(form, instruction) ||
         select_pair<kSqrt, kMultiply>(form, instruction) ||
         select_pair<kInside, kMax>(form, instruction);
}

}  // namespace

Kernel make_kernel() { return {NEEDSIM_ISA_NAME, &select, &run}; }

}  // namespace needsim::detail::NEEDSIM_ISA
