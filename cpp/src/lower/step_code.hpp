#pragma once

#include <string>
#include <vector>

#include "graph/draws.hpp"
#include "lower/compiler.hpp"
#include "lower/touched.hpp"
#include "lower/town_code.hpp"
#include "vm/assembler.hpp"
#include "vm/blueprint.hpp"

namespace needsim::detail {

/// One entry of `on_start`, `on_finish`, `on_interrupt` or an event's `changes`.
struct Effect {
  int store = 0;
  /// The store's minimum.
  double floor = 0;
  bool on_stock = false;
  /// Whether it is a cost wherever it is negative.
  bool may_cost = false;
  /// In the store's scale.
  Slot amount;
  std::string path;
};

struct PlaceCode {
  Slot seats;
  Slot approach;
  std::vector<int> actions;
  /// The word in which a decision notes who has a seat.
  int seated_word = 0;
};

/// A draw in an action's `minutes`, and the column that says whose it is.
struct LengthDraw {
  DrawSite site;
  int who_column;
};

struct ActionCode {
  bool is_joint() const { return participants > 1; }
  /// Whether it may be elsewhere.
  bool is_sited() const { return world_place != kNone || is_home; }
  /// Whether starting it takes a household's seat or partners.
  bool meets() const { return place != kNone || is_joint(); }

  std::string name;
  /// Whether its `minutes` need no check, it has no `on_start`, and it takes no seat or partners.
  bool starts_simply = false;
  /// Whether an agent could choose it, as an option or as a supplier.
  bool offered = false;
  bool may_cost = false;
  /// Whether others, a door or the way there can keep an agent from starting it.
  bool contested = false;
  /// As in its Site.
  bool is_home = false;
  int place = kNone;
  int world_place = kNone;
  int participants = 1;
  /// If it is joint: its options, and the word in which a decision notes who may be asked to join.
  std::vector<int> options;
  int askable_word = 0;
  /// It may leave out an `until` that holds only for those who do not consider the action.
  Flag available;
  Flag when;
  Flag until;
  bool timed = false;
  /// Infinity if it has none, or if they have `length_draws`: `lengths` then puts them in `length`.
  Slot minutes;
  std::vector<LengthDraw> length_draws;
  Slot length;
  /// Whether they might not be finite.
  bool suspect_minutes = false;
  Slot nominal_minutes;
  Slot interruptible;
  std::vector<Effect> on_start;
  std::vector<Effect> on_interrupt;
  std::vector<Effect> on_finish;
  /// `on_interrupt` again, as `stops` computes it.
  std::vector<Effect> on_stop;
  /// The stores that its `rates` name, each with the agents for whom they do.
  std::vector<std::pair<int, Flag>> rated_stores;
  /// Its draw under a temperature.
  DrawSite gumbel;
  /// What external equations are told of it; the amounts are in the slots.
  MappingBatch mapping;
  std::vector<Slot> output_changes;
};

struct EventCode {
  /// Its `when`, and its chance for those who have it `by_chance`.
  Flag holds;
  Flag by_chance;
  /// The word in which a step notes whose `when` is to be read again.
  int retest_word = 0;
  /// Only by chance: for whom it comes at least once, the draw and the mean that say how often, and
  /// the work column and the word in which a step notes that count and who has more to come.
  Flag comes;
  Slot draw;
  Slot expected;
  int count_column = kNone;
  int repeat_word = 0;
  /// The work column that keeps the mean as it was at first, and the mean in a further round.
  int expected_column = kNone;
  Slot still_expected;
  /// Its `when` alone, and for whom that reads a fresh draw.
  Flag when;
  Flag is_when_drawn;
  Slot hours;
  std::vector<Effect> changes;
};

/// As an option's drive: the one for which the agent set out.
inline constexpr int kDriveOfTrip = -3;

/// A drive, and an action that might relieve it. Or an action that might be forced, which counts as
/// critical while it is.
struct Option {
  bool is_forced() const { return drive == kNone; }

  /// Its place among the step's options.
  int index = 0;
  int drive = 0;
  int action = 0;
  double priority = 0;
  Flag critical;
  Flag above_threshold;
  /// The word of that; of all, while a score that comes late is unknown; and if the score is among
  /// the `costly_scores`, of that within `may_pass_threshold_word`, which has those to whom it
  /// could matter.
  int worth_weighing_word = Flag::kNever;
  int may_pass_threshold_word = Flag::kAlways;
  Flag relieves;
  Slot score;
  Slot relief;
  Slot mood_gain;
  /// Whether its score or its relief might not be finite.
  bool suspect = false;
  /// Those of its action.
  bool contested = false;
  int available_word = Flag::kNever;
  /// The word in which the decider notes who considers it.
  int considered_word = 0;
  /// For a drive with an external equation: the column that takes its answers.
  int answer_column = kNone;
};

/// Scores that are computed only for those who might use them, by a program that stands alone.
struct CostlyScores {
  Program program;
  std::vector<int> options;
  /// Whether one is for a joint action, which partners weigh whatever the threshold.
  bool joint = false;
};

/// An action that might add to a store which costs are paid from.
struct Supplier {
  int action = 0;
  bool has_place = false;
  Slot amount;
};

/// A rate that might not be finite, or might be too quick for the step.
struct RateCheck {
  Flag broken;
  /// The rate or, if it `is_of_pull`, the condition that it is too quick.
  NodeId rate = kNoNode;
  std::string path;
  /// The actions under which it applies or, for a level's own rate, does not.
  std::vector<int> actions;
  bool own = false;
  bool of_stock = false;
  bool is_of_pull = false;
};

/// One step of a simulation, compiled. The programs of each group form a chain.
struct StepCode {
  explicit StepCode(Compiler& compiler);

  /// Whether a step, or a call between steps, might throw.
  bool may_fault() const { return blueprint.layout.may_fault; }
  /// Whether a decision waits for external equations' answers, once all are scored.
  bool asks_equations() const { return weigh.inputs != 0; }
  Inputs score_inputs() const { return alarm.inputs | score.inputs | detail.inputs; }

  /// Keeps mood, equation drives and `active` for the rates that read them.
  Program hold;
  /// The layout's daily columns.
  Program daily;
  Program score_daily;

  /// Who is critical.
  Program alarm;
  /// Who scores above the threshold; all else that a start needs; and `when`.
  Program score;
  Program detail;
  Program order;
  std::vector<CostlyScores> costly_scores;
  /// Up to so many of a full block are quicker to pack than to score in place.
  int most_worth_packing = 0;
  /// Turns external equations' answers into relief and, with `scores_late`, into scores.
  Program weigh;
  /// The `minutes` that are drawn once all have started, from the Pack's work columns that have
  /// each agent's first draw, its second, and so on.
  Program lengths;
  std::vector<int> length_columns;
  /// Others of those columns have conditions that the decision has as words.
  std::vector<std::pair<int, int>> length_conditions;

  /// The rates that might not be finite, then the levels' moves over a whole step.
  Program rates;
  Program move;
  /// Tests of levels that an `until` needs, which `move` makes as it has them at hand.
  std::vector<Flag> level_tests;
  /// In the place of `move`, for a step that is taken in parts: each store's slope, into
  /// Space::kOutput, and at the end those tests.
  Program slopes;
  Program test_levels;
  /// Each store's rate at the moment itself.
  Program present;
  std::vector<Slot> present_rates;
  /// Whose action ends, then the `on_finish` amounts.
  Program until;
  Program rewards;

  /// Which events are due, then their amounts.
  Program tests;
  Program changes;
  /// Whose life begins or ends.
  Program life;
  /// The `on_interrupt` amounts, outside a decision.
  Program stops;

  std::vector<ActionCode> actions;
  std::vector<int> joint_actions;
  std::vector<PlaceCode> places;
  std::vector<EventCode> events;
  /// By drive, then by action; the forced come last.
  std::vector<Option> options;
  /// In a town, what stands for each action as a goal, and for going home. They have no slots.
  std::vector<Option> goals;
  Option homeward{.drive = kDriveOfTrip, .action = kNone, .contested = true};
  TownCode town;
  Touched touched;
  /// For each drive that can be critical and each action that can be forced, with the field's path.
  std::vector<std::pair<std::string, Flag>> alarms;
  /// Whether scores need external equations' answers, as mood gains do.
  bool scores_late = false;
  /// Whether anybody's temperature may be above 0.
  bool tempered = false;
  Slot temperature;
  /// Whether an agent may be other than alive.
  bool mortal = false;
  Flag begins;
  Flag ends;
  /// Whether some action's availability might be NaN.
  bool suspect_availability = false;
  /// For each store.
  std::vector<std::vector<Supplier>> suppliers;
  std::vector<Slot> upper_bounds;
  std::vector<RateCheck> rate_checks;
  /// Who has run out the `minutes` of an action.
  Flag due;
  /// The actions that have an `until`, each with its word; and whether one might be NaN.
  std::vector<std::pair<int, int>> untils;
  bool suspect_until = false;
  /// Whether any action has an `on_finish`.
  bool has_rewards = false;

  /// If it is `mortal`, the column that has the flag "counted" as a number.
  int counted_column = kNone;
  /// If a world has been reset, the column that has the step of each one's last reset.
  int reset_column = kNone;
  Blueprint blueprint;
};

/// Fills in `hold`, and `rates` to `present`, with their lists.
void compile_advance(Compiler& compiler, Layout& layout, StepCode& code);

/// Fills in `until` and `rewards`, with their lists.
void compile_finish(Compiler& compiler, Layout& layout, StepCode& code);

/// Fills in `tests`, `changes`, `life` and `stops`, with their lists.
void compile_happen(Compiler& compiler, Layout& layout, StepCode& code);

/// The entries of the table at a path, each in its store's scale.
std::vector<Term> effect_amounts(Compiler& compiler, const std::string& table);

/// Fills `list` with the entries of the table at a path. `takes_costs` holds only of `on_start`.
void compile_effects(Compiler& compiler, Assembler& assembler, const std::string& table,
                     bool takes_costs, std::vector<Effect>& list,
                     Assembler::Lifetime lifetime = Assembler::Lifetime::kOnDemand,
                     bool starts_trip = false);

/// For each store, the actions that may pay a cost from it.
std::vector<std::vector<int>> payers_by_store(Compiler& compiler);
/// For each store that a cost may be paid from, the actions that may add to it.
std::vector<std::vector<int>> suppliers_by_store(Compiler& compiler);

}  // namespace needsim::detail
