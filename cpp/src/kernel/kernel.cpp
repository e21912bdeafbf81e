// Finds each instruction's handlers, and runs programs.
//
// The build renames Eigen's namespace for each instruction set, and nothing here uses inline code
// from anywhere else, so no symbol is shared between two builds of this file. A test checks that.

#include "kernel/kernel.hpp"

#include <utility>

#include "kernel/handlers.hpp"

namespace needsim::detail::NEEDSIM_ISA {
namespace {

/// A kernel that serves only old processors goes without the handlers that merely save some jumps:
/// those for a whole block, and fused pairs. They take longer to compile than all the rest.
#ifdef NEEDSIM_FALLBACK
constexpr bool kIsFallback = true;
#else
constexpr bool kIsFallback = false;
#endif

/// Where one pass covers a block, the handlers for a whole block would add nothing.
constexpr bool kHasWhole = !kIsFallback && Wide::kCovered < kLanes;

/// `packets` has a bit for the first lane of each.
[[gnu::noinline]] const Instruction* run_packets(const Instruction* chain, const Frame* frame,
                                                 Word packets) {
  const Instruction* after = nullptr;
  for (; packets != 0; packets &= packets - 1) {
    after = Narrow::begin(chain, frame, __builtin_ctzll(packets));
  }
  leave_vector_code();
  return after;
}

const Instruction* run(const Instruction* chain, const Frame* frame, int lanes) {
  if (lanes > Wide::kCovered) {
    if (kHasWhole && chain->whole != nullptr) return whole_of(chain)(chain, frame);
  } else if (lanes <= 2 * kWidth) {
    return run_packets(chain, frame, lanes > kWidth ? Word{1} << kWidth | 1 : 1);
  }
  return Wide::begin(chain, frame, (lanes - 1) & -Wide::kCovered);
}

const Instruction* run_sparse(const Instruction* chain, const Frame* frame, int lanes) {
  Word packets = frame->wanted;
  for (int shift = 1; shift < kWidth; shift *= 2) packets |= packets >> shift;
  packets &= ~Word{0} / first_lanes(kWidth);
  const bool are_few = packets != 0 && 4 * kWidth * __builtin_popcountll(packets) <= lanes;
  return are_few ? run_packets(chain, frame, packets) : run(chain, frame, lanes);
}

void follow(const Lines& lines, double* levels, int lanes) {
  const Lines own = lines;  // No store can change a copy.
  const Packet hours = all(own.hours);
  const Packet least = all(own.least);
  const Packet most = all(own.most);
  for (int lane = 0; lane < lanes; lane += kWidth) {
    if (own.levels_ahead != nullptr) {
      __builtin_prefetch(own.levels_ahead + lane, 0, 1);
      __builtin_prefetch(own.slopes_ahead + lane, 0, 1);
    }
    const auto at = [lane](const double* column) { return simd::pload<Packet>(column + lane); };
    const Packet passed = own.sinces == nullptr ? hours : simd::psub(hours, at(own.sinces));
    const Packet level = operate<Op::kAddProduct>(at(own.anchors), at(own.slopes), passed);
    simd::pstore(levels + lane,
                 operate<Op::kClamp>(level, least, own.mosts == nullptr ? most : at(own.mosts)));
  }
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
    const auto into = [&]<Sink kSink> {
      using Variant = FixedForm<kOp, kThen, kSink, kChosen...>;
      if constexpr (kHasWhole && Variant::kLoads && kSink != Sink::kRegisters) {
        instruction.whole = reinterpret_cast<Handler>(&Wide::whole<Variant>);
      }
      return install(instruction, &Narrow::step<Variant>, &Wide::step<Variant>);
    };
    if (form.sink == Sink::kRegisters) return into.template operator()<Sink::kRegisters>();
    if (form.sink == Sink::kColumn) return into.template operator()<Sink::kColumn>();
    constexpr Op kLast = kThen == Op::kNone ? kOp : kThen;
    if constexpr (kLast == Op::kAdd || kLast == Op::kAddProduct) {
      if (form.sink == Sink::kClampedColumn)
        return into.template operator()<Sink::kClampedColumn>();
    }
    if constexpr (compares(kLast)) {
      if (form.sink == Sink::kWord) return into.template operator()<Sink::kWord>();
    }
    if constexpr (compares(kThen)) {
      constexpr Sink kBoth = kOp == Op::kAdd || kOp == Op::kAddProduct
                                 ? Sink::kClampedColumnThenWord
                                 : Sink::kColumnThenWord;
      if (form.sink == kBoth) return into.template operator()<kBoth>();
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

NEEDSIM_IN_REGISTERS const Instruction* stop_whole(const Instruction* self,
                                                   const Frame* /*frame*/) {
  leave_vector_code();
  return self + 1;
}

template <Op... kOp>
bool select_call(const Form& form, Instruction& instruction) {
  return ((form.op == kOp && install(instruction, &Narrow::call<kOp>, &Wide::call<kOp>)) || ...);
}

bool select_special(const Form& form, Instruction& instruction) {
  using enum Op;
  switch (form.op) {
    case kTally:
      return form.loads ? install(instruction, &Narrow::tally<true>, &Wide::tally<true>)
                        : install(instruction, &Narrow::tally<false>, &Wide::tally<false>);
    case kStop:
      instruction.whole = reinterpret_cast<Handler>(&stop_whole);
      return install(instruction, &Narrow::stop, &Wide::stop);
    default:
      return select_call<kCall, kDraw, kLog, kSin, kCos, kModulo, kPower, kPolyline>(form,
                                                                                     instruction);
  }
}

/// The pairs that formulas are commonly made of, which save a jump between handlers.
bool select_fused([[maybe_unused]] const Form& form, [[maybe_unused]] Instruction& instruction) {
#ifdef NEEDSIM_FALLBACK
  return false;
#else
  using enum Op;
  return select_pair<kMultiply, kAdd, kMultiply, kGreater>(form, instruction) ||
         select_pair<kAdd, kMax, kMin, kDivideInto, kMultiply, kGreaterEqual, kLessEqual>(
             form, instruction) ||
         select_pair<kSubtract, kMultiply>(form, instruction) ||
         select_pair<kSubtractFrom, kMultiply, kWrap, kAdd>(form, instruction) ||
         select_pair<kGapSquared, kSubtractFrom>(form, instruction) ||
         select_pair<kWeightedGap, kMultiply, kGreater>(form, instruction) ||
         select_pair<kAddProduct, kAdd, kMax, kGreaterEqual, kLessEqual>(form, instruction) ||
         select_pair<kSquare, kMultiply, kSubtractFrom>(form, instruction) ||
         select_pair<kSqrt, kMultiply>(form, instruction) ||
         select_pair<kGreater, kAdd, kMultiply>(form, instruction) ||
         select_pair<kInside, kMax>(form, instruction);
#endif
}

bool select(const Form& form, Instruction& instruction) {
  if (form.op >= Op::kTally) {
    return form.then == Op::kNone && form.sink != Sink::kClampedColumn &&
           select_special(form, instruction);
  }
  constexpr int kRows = static_cast<int>(Op::kTally) - 1;
  return select_single(form, instruction, std::make_integer_sequence<int, kRows>{}) ||
         select_fused(form, instruction);
}

}  // namespace

Kernel make_kernel() { return {NEEDSIM_ISA_NAME, &select, &run, &run_sparse, &follow}; }

}  // namespace needsim::detail::NEEDSIM_ISA
