#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "vm/program.hpp"

namespace needsim::detail {

/// Turns graph nodes into a chain of programs. A later program reuses what earlier ones computed,
/// so it may run only after them, on the same block.
class Assembler {
 public:
  enum class Mode : std::uint8_t {
    /// What depends only on traits or only on time is left to the Layout's lists.
    kRenew,
    /// For a step: the same, and so is what depends only on traits and daily draws.
    kHoist,
    /// The same, and so is what depends only on traits and the time of day.
    kHoistDaily,
    /// The same, but into the daily columns for scores.
    kHoistForScores,
    /// Computes everything from the base columns and the base moment.
    kInline,
    /// For a timetable: each lane is a moment, whose slots are columns.
    kMoments,
  };

  enum class Lifetime : std::uint8_t {
    /// Until the chain runs on another block.
    kBrief,
    /// Until the chain runs on this block again.
    kKept,
    /// The same, but if it draws, that is done only when it is read: by a Workspace, at the same
    /// moment.
    kOnDemand,
  };

  Assembler(Layout& layout, Mode mode) : layout_(layout), mode_(mode) {}

  /// Makes a number readable through `slot`, which `finish` fills in and which must stay put until
  /// then. Later changes to the state do not alter it.
  void output(Term term, Slot& slot, Lifetime lifetime);
  Flag flag(Term condition);
  /// Those for whom a flag holds and who are also in `word`, which is made before the chain runs.
  Flag within(Flag flag, int word) {
    flag.word = push_logic(WordStep::Kind::kBoth, flag.word, word);
    return flag;
  }
  /// Makes a comparison of columns as they are now, even if it was made before an `assign`.
  Flag compare_anew(Term comparison);
  /// Takes on a condition whose word another chain has made whenever this one runs.
  void adopt(const Flag& known) { words_.emplace(known.node, known.word); }
  /// Says for whom each term is needed, so that its calls are left out for the others and for
  /// branches not taken. No other term in the rest of the chain may share a call with them.
  void call_where_needed(const std::vector<std::pair<Term, Term>>& terms_and_needs);
  /// The term, with all that it reads of the state kept in work columns as it is now. Its parts
  /// that are in `frozen` are replaced as that says.
  Term freeze_state(Term term, std::unordered_map<NodeId, Term>& frozen) {
    return freeze_state(term, frozen, {});
  }
  /// As `output` with kOnDemand, but one stored `column` is seen as it is when that is read.
  void output_reading_late(Term term, Slot& slot, Term column);
  /// Has what changes with the action picked by comparing that, unless it has a column already or
  /// many actions differ. A column is quicker to read, but each start must write it.
  void pick_by_action() { picks_by_action_ = true; }
  /// Computes a term now, ahead of an `assign` that would change what it reads.
  void prepare(Term term) { emit(term); }
  void assign(int column, Term term) { assign(column_operand(column), term); }
  void assign(int column, Term term, Space space) { assign({space, column * kLanes}, term); }
  /// Puts where a condition is not 0 into a word.
  void assign_word(int word, Term condition);
  /// Takes a term into the sum, least and greatest that are the three columns from `column` on.
  void tally(int column, Term term);
  /// Ends one program of the chain, which `finish` fills in.
  void cut(Program& program);
  void finish();

 private:
  /// An operand, or a temporary that has no scratch column yet.
  struct Value {
    Operand at;
    double number = 0;
    int temporary = -1;

    bool uniform() const { return at.space == Space::kConstant || at.space == Space::kMoment; }
    bool same_column(const Value& other) const;
  };

  struct Step {
    Form form;
    /// a, b, c and d.
    std::array<Value, 4> in;
    Value out;
    const LaneFunction* function = nullptr;
    int word = 0;
    double low = 0;
    double high = 0;
  };

  // In laziness.cpp.
  /// The `late` nodes are computed when the result is, as draws are.
  Term freeze_state(Term term, std::unordered_map<NodeId, Term>& frozen,
                    const std::set<NodeId>& late);
  void output_on_demand(Term term, Slot& slot, const std::set<NodeId>& late = {});

  void assign(Operand column, Term term);
  Value emit(Term term);
  Value emit_operation(Term term, std::optional<int> word);
  std::optional<Value> emit_add_product(Term term);
  std::optional<Value> locate(Term term);
  Value locate_by_action(Term term);
  Value push(Op op, const std::array<Value, 4>& in, const LaneFunction* function = nullptr);
  bool hoists() const { return mode_ <= Mode::kHoistForScores; }
  static bool is_of_time(Term term) { return (term->varies & ~(kByHour | kByTime)) == 0; }
  /// Whether it is a distance between what two stored columns say, which can be kept beside them.
  static bool is_kept_distance(Term term) {
    const auto is_stored = [](Term end) {
      return end.is_constant() ||
             (end->kind == Node::Kind::kColumn && end->index < kFirstWorkColumn);
    };
    return term->function != nullptr && term->function->is_kept() && is_stored(term.operand(0)) &&
           is_stored(term.operand(1));
  }
  bool is_daily(Term term) const {
    return hoists() && mode_ > Mode::kHoist && term->varies == (kByAgent | kByHour);
  }
  static int reserve(std::map<NodeId, int>& list, NodeId node, int& count);
  Operand trait_column(std::map<NodeId, int>& list, NodeId node);
  bool hoists_day_traits() const { return hoists() && mode_ != Mode::kRenew; }
  Inputs inputs_of(Term term) const {
    const Inputs stored = kFromEquations | (hoists_day_traits() ? Inputs{kByDailyDraw} : 0);
    return (term->varies & stored) | term->aggregates;
  }

  // In conditions.cpp.
  int word_for(Term condition);
  int make_word(Term condition);
  int word_from_lanes(Term condition);
  int push_logic(WordStep::Kind kind, int a, int b = 0);

  // The passes of `finish`, in schedule.cpp.
  void chain_registers();
  void drop_dead_stores();
  static std::optional<Step> fused(Step first, const Step& second);
  void fuse_pairs();
  void unchain();
  std::vector<int> allocate_scratch();
  void encode(const std::vector<int>& scratch_columns);

  Layout& layout_;
  Mode mode_;
  bool picks_by_action_ = false;
  std::vector<Step> steps_;
  int temporaries_ = 0;
  std::unordered_map<NodeId, Value> emitted_;
  /// The words of conditions, and those of them that the kernel itself makes.
  std::unordered_map<NodeId, int> words_;
  std::unordered_map<NodeId, int> kernel_words_;
  /// For a call, the word of the lanes that need it.
  std::unordered_map<NodeId, int> needs_;
  std::vector<std::pair<Slot*, int>> brief_outputs_;
  struct Cut {
    Program* program;
    Inputs inputs;
    std::vector<WordStep> logic;
  };
  std::vector<Cut> cuts_;
  /// Those of the program being assembled.
  Inputs inputs_ = 0;
  std::vector<WordStep> logic_;
  int scratch_ = 0;
};

}  // namespace needsim::detail
