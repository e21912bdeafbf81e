#pragma once

// The one table of the kernel's operations. The enum, the kernel's handlers, the assembler and the
// graph's ranges all follow from it, so a row that lacks a part does not compile, and neither does
// one without a packet form in packets.hpp.
//
// The columns are: the name; how many of the operands a, b and c it takes; the operation that
// gives the same with a and b swapped, if any; whether it gives only 1 or 0; and the function in
// graph/range.cpp that bounds its result.

// clang-format off
#define NEEDSIM_OPERATIONS(ROW)                                                                    \
  ROW(kNegate,       1, kNone,         false, negated)                                             \
  ROW(kAbs,          1, kNone,         false, magnitude)                                           \
  ROW(kSqrt,         1, kNone,         false, root)                                                \
  ROW(kSquare,       1, kNone,         false, square)                                              \
  ROW(kExp,          1, kNone,         false, exponential)                                         \
  ROW(kFloor,        1, kNone,         false, floored)                                             \
  ROW(kCopy,         2, kNone,         false, second)               /* b */                        \
  ROW(kAdd,          2, kAdd,          false, sum)                                                 \
  ROW(kSubtract,     2, kSubtractFrom, false, difference)                                          \
  ROW(kSubtractFrom, 2, kSubtract,     false, swapped<difference>)  /* b - a */                    \
  ROW(kGapSquared,   2, kGapSquared,   false, gap_squared)          /* (a - b)**2 */               \
  ROW(kMultiply,     2, kMultiply,     false, product)                                             \
  ROW(kDivide,       2, kDivideInto,   false, quotient)                                            \
  ROW(kDivideInto,   2, kDivide,       false, swapped<quotient>)    /* b / a */                    \
  ROW(kMin,          2, kMin,          false, least)                                               \
  ROW(kMax,          2, kMax,          false, greatest)                                            \
  ROW(kWrap,         2, kNone,         false, wrapped)              /* a mod b, if -b <= a < 2b */ \
  ROW(kTaint,        2, kTaintFrom,    false, tainted)              /* a, or NaN where b is */     \
  ROW(kTaintFrom,    2, kTaint,        false, swapped<tainted>)     /* b, or NaN where a is */     \
  ROW(kLess,         2, kGreater,      true,  is_less)                                             \
  ROW(kLessEqual,    2, kGreaterEqual, true,  is_at_most)                                          \
  ROW(kGreater,      2, kLess,         true,  swapped<is_less>)                                    \
  ROW(kGreaterEqual, 2, kLessEqual,    true,  swapped<is_at_most>)                                 \
  ROW(kEqual,        2, kEqual,        true,  is_equal)                                            \
  ROW(kNotEqual,     2, kNotEqual,     true,  is_unequal)                                          \
  ROW(kSelect,       3, kThen,         false, second_or_third)      /* b if a else c */            \
  ROW(kThen,         3, kSelect,       false, first_or_third)       /* a if b else c */            \
  ROW(kElse,         3, kNone,         false, first_or_third)       /* c if b else a */            \
  ROW(kClamp,        3, kNone,         false, clamped)              /* min(max(a, b), c) */        \
  ROW(kAddProduct,   3, kNone,         false, sum_with_product)     /* a + b * c, rounded twice */ \
  ROW(kWeightedGap,  3, kNone,         false, weighted_gap)         /* (a - b)**2 * c */           \
  ROW(kInside,       3, kNone,         true,  is_inside)            /* b <= a < c */               \
  ROW(kOutside,      3, kNone,         true,  is_outside)           /* a >= b or a < c */
// clang-format on
