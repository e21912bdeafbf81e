#pragma once

#include <cstdint>

#include "kernel/operation_table.hpp"

// The vector machine that does all of a simulation's batched arithmetic.
//
// kernel.cpp is compiled once for each instruction set. This header is all that it shares with the
// rest, so it must hold no inline code: the linker could keep the AVX2 copy for everyone.
namespace needsim::detail {

/// The agents in a block. A column holds one number for each, and a word one bit.
inline constexpr int kLanes = 64;
using Word = std::uint64_t;

/// Each operation rounds as the same scalar arithmetic would; none is contracted into an FMA. So a
/// result does not depend on what was folded, hoisted or fused. Conditions are 1 or 0.
enum class Op : std::uint8_t {
  kNone,
#define NEEDSIM_ROW(name, ...) name,
  NEEDSIM_OPERATIONS(NEEDSIM_ROW)
#undef NEEDSIM_ROW
  /// Takes a into the running sum, least and greatest that are the three columns from `out` on.
  kTally,
  /// A LaneFunction of three columns. Those up to kStop are LaneFunctions with a packet form, which
  /// leave only unusual lanes to the function itself. All are computed only where they are wanted.
  kCall,
  kDraw,
  kLog,
  kSin,
  kCos,
  kModulo,
  kPower,
  kPolyline,
  kStop,
};

struct OpFacts {
  int arity;
  /// The operation that gives the same with a and b swapped.
  Op mirror;
  /// Whether it gives 1 or 0, and so can go straight to a word.
  bool compares;
};

/// By Op. The operations from kTally on have no facts, and read as kNone does.
// NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array is inline code.
constexpr OpFacts kOpFacts[static_cast<int>(Op::kStop) + 1] = {{0, Op::kNone, false},
#define NEEDSIM_ROW(name, arity, mirror, compares, range) {arity, Op::mirror, compares},
                                                               NEEDSIM_OPERATIONS(NEEDSIM_ROW)
#undef NEEDSIM_ROW
};

/// Where an operand lives. kConstant and kMoment hold one number for all lanes, the rest columns.
/// kBlock is a block's stored columns, and kWork those that a worker has for it meanwhile. kOutput
/// is wherever the caller wants a program's results.
enum class Space : std::uint8_t {
  kBlock,
  kScratch,
  kConstant,
  kMoment,
  kDaily,
  kAggregates,
  kOutput,
  kWork,
};
inline constexpr int kSpaces = 8;

/// Where a straight piece of a polyline begins, and its slope from there on.
struct Knot {
  double x;
  double y;
  double slope;
};

struct Operand {
  Space space = Space::kConstant;
  /// In doubles from the start of the space.
  std::int32_t offset = 0;
};

/// Where a result goes, besides staying in registers for the next instruction.
enum class Sink : std::uint8_t {
  kRegisters,
  kColumn,
  /// To the column, once clamped between the constants `low` and `high`.
  kClampedColumn,
  /// To a word, for a comparison. It leaves nothing in registers.
  kWord,
  /// The first operation's result to the column, and the second's to a word.
  kColumnThenWord,
  /// The same, with the first's result clamped.
  kClampedColumnThenWord,
};

/// Which variant of an operation an instruction is.
struct Form {
  Op op = Op::kStop;
  /// A second operation on the first's result, with d as its other operand.
  Op then = Op::kNone;
  /// Whether a is a column, rather than the previous instruction's result.
  bool loads = false;
  bool uniform_b = true;
  bool uniform_c = true;
  bool uniform_d = true;
  Sink sink = Sink::kRegisters;
};

class LaneFunction;
struct Lookahead;
using Handler = void (*)();

struct Instruction {
  /// For passes of one packet, and of eight.
  Handler narrow = nullptr;
  Handler wide = nullptr;
  /// For a whole block at once, if it can stand alone. A chain runs that way if its first
  /// instruction has one, so that is cleared unless all do.
  Handler whole = nullptr;
  Operand a;
  Operand b;
  Operand c;
  Operand d;
  Operand out;
  /// The word that is its sink. For a call, the word of the lanes that need it, or 0 for all. For
  /// the kStop that ends a chain, how many instructions come before it there.
  std::int32_t word = 0;
  /// The bounds of a clamped sink, or of a polyline's values.
  double low = 0;
  double high = 0;
  const LaneFunction* function = nullptr;
  const Knot* knots = nullptr;
  const Knot* knots_end = nullptr;
};

/// The memory that a program runs on. Columns are aligned to 64 bytes.
struct Frame {
  double* spaces[kSpaces];  // NOLINT(modernize-avoid-c-arrays): std::array is inline code.
  Word* words;
  /// Of every draw. It is data, so that no program depends on it.
  std::uint64_t seed;
  /// The lanes whose results will be read. The others may be left with any number or bit.
  Word wanted = ~Word{0};
  /// The words that go with the columns of Space::kDaily.
  Word* daily_words = nullptr;
  /// If there is one, calls help it along.
  Lookahead* ahead = nullptr;
};

/// Runs a chain on at least the first `lanes` lanes, all as packets, and returns what follows it.
using Runner = const Instruction* (*)(const Instruction* chain, const Frame* frame, int lanes);

/// One level's straight lines in a block: `clamp(anchor + slope * (hours - since), least, most)`.
struct Lines {
  const double* anchors;
  const double* slopes;
  /// Without these, every `since` is 0.
  const double* sinces;
  /// Each lane's own `most`, if they differ.
  const double* mosts;
  double hours, least, most;
  /// If there are any, these columns are fetched meanwhile, so that the wait hides the work.
  const double* levels_ahead = nullptr;
  const double* slopes_ahead = nullptr;
};

struct Kernel {
  const char* name;
  /// Sets an instruction's handlers, or returns false if there is no such form.
  bool (*select)(const Form& form, Instruction& instruction);
  Runner run;
  /// The same, but if the wanted lanes lie in few packets, on those alone.
  Runner run_sparse;
  /// Gives at least the first `lanes` lanes their levels, rounded as in a whole step.
  void (*follow)(const Lines& lines, double* levels, int lanes);
};

/// Calls `function` from the kernel, which must not see that class.
void apply_function(const LaneFunction& function, const double* a, const double* b, const double* c,
                    double* out, int lanes, std::uint64_t seed);

/// The same for a draw, which is made for the `wanted` lanes. It leaves the others alone, or gives
/// them some other number that it could have drawn.
void apply_draw(const LaneFunction& function, const double* worlds, const double* agents,
                const double* steps, double* out, Word wanted, const Frame& frame);

/// The best kernel for this processor, unless NEEDSIM_ISA says otherwise.
const Kernel& kernel();

namespace baseline {
Kernel make_kernel();
}
namespace avx2 {
Kernel make_kernel();
}
namespace avx512 {
Kernel make_kernel();
}

}  // namespace needsim::detail
