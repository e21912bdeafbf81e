#pragma once

#include <cstdint>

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
  // Of a.
  kNegate,
  kAbs,
  kSqrt,
  kSquare,
  kExp,
  kFloor,
  // Of a and b.
  kCopy,  ///< b
  kAdd,
  kSubtract,
  kSubtractFrom,  ///< b - a
  kMultiply,
  kDivide,
  kDivideInto,  ///< b / a
  kMin,
  kMax,
  kWrap,       ///< a mod b, for -b <= a < 2b
  kTaint,      ///< a, or NaN where b is NaN
  kTaintFrom,  ///< b, or NaN where a is NaN
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  // Of a, b and c.
  kSelect,   ///< b if a else c
  kThen,     ///< a if b else c
  kElse,     ///< c if b else a
  kClamp,    ///< min(max(a, b), c)
  kInside,   ///< b <= a < c
  kOutside,  ///< a >= b or a < c
  kCall,     ///< a LaneFunction of three columns
  kStop,
};

/// Where an operand lives. The first two hold columns, the others one number for all lanes.
enum class Space : std::uint8_t { kBlock, kScratch, kConstant, kMoment };
inline constexpr int kSpaces = 4;

struct Operand {
  Space space = Space::kConstant;
  /// In doubles from the start of the space.
  std::int32_t offset = 0;
};

/// Where a result goes, besides staying in registers for the next instruction.
enum class Sink : std::uint8_t { kRegisters, kColumn, kWord };

/// Which variant of an operation an instruction is.
struct Form {
  Op op = Op::kStop;
  /// A second operation on the first's result, with c as its other operand.
  Op then = Op::kNone;
  /// Whether a is a column, rather than the previous instruction's result.
  bool loads = false;
  bool uniform_b = true;
  bool uniform_c = true;
  Sink sink = Sink::kRegisters;
};

class LaneFunction;
using Handler = void (*)();

struct Instruction {
  /// For passes of one packet, and of eight.
  Handler narrow = nullptr;
  Handler wide = nullptr;
  Operand a;
  Operand b;
  Operand c;
  /// For Sink::kWord, the offset is the word's index.
  Operand out;
  const LaneFunction* function = nullptr;
};

/// The memory that a program runs on. Columns are aligned to 64 bytes.
struct Frame {
  double* spaces[kSpaces];  // NOLINT(modernize-avoid-c-arrays): std::array is inline code.
  Word* words;
};

struct Kernel {
  const char* name;
  /// Sets an instruction's handlers, or returns false if there is no such form.
  bool (*select)(const Form& form, Instruction& instruction);
  /// Runs a program on at least the first `lanes` lanes. Every lane takes the packet path.
  void (*run)(const Instruction* begin, const Instruction* end, const Frame& frame, int lanes);
};

/// Calls `function` from the kernel, which must not see that class.
void apply_function(const LaneFunction& function, const double* a, const double* b, const double* c,
                    double* out, int lanes);

/// The best kernel for this processor, unless NEEDSIM_ISA says otherwise.
const Kernel& kernel();

namespace baseline {
Kernel make_kernel();
}
namespace avx2 {
Kernel make_kernel();
}

}  // namespace needsim::detail
