// Compiles the decision of a step, and puts the step together.

#include "lower/step_code.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/analysis.hpp"
#include "graph/ceiling.hpp"
#include "lower/formulas.hpp"
#include "lower/length_code.hpp"
#include "vm/assembler.hpp"

namespace needsim::detail {
namespace {

using enum Assembler::Lifetime;

class StepCompiler {
 public:
  StepCompiler(Compiler& compiler, Layout& layout, StepCode& code)
      : compiler_(compiler), catalog_(compiler.catalog()), layout_(layout), code_(code) {}

  void compile_decision() {
    list_options();
    Assembler alarms(layout_, Assembler::Mode::kHoistDaily);
    list_meetings(alarms);
    list_alarms(alarms);
    alarms.cut(code_.alarm);
    alarms.finish();
    Assembler assembler(layout_, Assembler::Mode::kHoistForScores);
    if (!code_.scores_late) score_options(assembler);
    assembler.cut(code_.score);
    for (int action = 0; action < catalog_.action_count(); ++action) detail(assembler, action);
    code_.town.compile_modes(compiler_, assembler);
    list_suppliers(assembler);
    weigh_options(assembler, false);
    offer_actions(assembler);
    temper(assembler);
    assembler.cut(code_.detail);
    for (int action = 0; action < catalog_.action_count(); ++action) {
      code_.actions[action].when =
          assembler.flag(compiler_.each(formulas::action_field, action, &Action::when));
    }
    assembler.cut(code_.order);
    assembler.finish();
    lengths_.finish();
    for (const CostlyScores& scores : code_.costly_scores)
      code_.score.inputs |= scores.program.inputs;
    Assembler answers(layout_, Assembler::Mode::kHoist);
    weigh_options(answers, true);
    if (code_.scores_late) score_options(answers);
    answers.cut(code_.weigh);
    answers.finish();
    for (Option& option : code_.options) {
      option.contested = code_.actions[option.action].contested;
      option.available_word = code_.actions[option.action].available.word;
    }
    for (int action = 0; code_.town.exists && action < catalog_.action_count(); ++action)
      code_.goals.push_back({.drive = kDriveOfTrip, .action = action, .contested = true});
  }
  /// Comes after all that reads daily columns.
  void compile_daily() {
    Assembler daily(layout_, Assembler::Mode::kHoist);
    for (const auto& [node, column] : layout_.daily) {
      daily.assign(column, {&compiler_.graph(), node}, Space::kDaily);
    }
    for (const auto& [node, word] : layout_.daily_conditions) {
      daily.assign_word(word, {&compiler_.graph(), node});
    }
    daily.cut(code_.daily);
    daily.finish();
    Assembler for_scores(layout_, Assembler::Mode::kHoist);
    for (const auto& [node, column] : layout_.score_daily)
      for_scores.assign(column, {&compiler_.graph(), node}, Space::kDaily);
    for_scores.cut(code_.score_daily);
    for_scores.finish();

    // An instruction takes a fraction as long for a lane as it takes to move one number.
    const int moved = code_.score.traffic.columns() + code_.detail.traffic.columns() +
                      code_.score_daily.traffic.columns() + (code_.score_daily.cost / 8) + 8;
    constexpr int kCostOfAPack = 16;
    code_.most_worth_packing = std::clamp(
        kLanes / 2 * (code_.score.cost + code_.detail.cost - kCostOfAPack) / moved, 0, 26);
  }

 private:
  void list_options() {
    for (int drive = 0; drive < catalog_.drive_count; ++drive) {
      const bool external = catalog_.is_external(drive);
      for (int action = 0; action < catalog_.action_count(); ++action) {
        if (!compiler_.fields().may_relieve(action, drive)) continue;
        if (!external && !may_be_nan_or_positive(compiler_.each(formulas::relief, action, drive)))
          continue;
        Option& option = add_option(drive, action);
        option.priority = catalog_.levels[drive].priority;
        if (external)
          option.answer_column = answer_columns_[{drive, action}] = layout_.new_work_column();
      }
    }
    for (int action = 0; action < catalog_.action_count(); ++action) {
      if (compiler_.each(formulas::forced, action).is(0)) continue;
      Option& option = add_option(kNone, action);
      option.score.number = kInfinity;
      option.relieves.word = Flag::kAlways;
    }
  }

  void list_meetings(Assembler& assembler) {
    code_.places.resize(catalog_.spec.places.size());
    for (std::size_t index = 0; index < code_.places.size(); ++index) {
      const Place& place = catalog_.spec.places[index];
      const auto output = [&](FieldName name, Slot& slot) {
        assembler.output(
            compiler_.each([&](Lowerer& lowerer) { return lowerer.field(place.name, name); }), slot,
            kKept);
      };
      if (place.scope == PlaceScope::kHousehold) {
        output(&Place::seats, code_.places[index].seats);
        output(&Place::approach, code_.places[index].approach);
      }
      code_.places[index].seated_word = layout_.words++;
    }
    for (int index = 0; index < catalog_.action_count(); ++index) {
      ActionCode& action = code_.actions[index];
      action.place = catalog_.sites[index].place;
      action.world_place = catalog_.sites[index].world_place;
      action.is_home = catalog_.sites[index].is_home;
      action.participants = catalog_.spec.actions[index].participants;
      if (action.place != kNone) code_.places[action.place].actions.push_back(index);
      if (!action.is_joint()) continue;
      code_.joint_actions.push_back(index);
      action.askable_word = layout_.words++;
    }
    for (int index = 0; index < std::ssize(code_.options); ++index) {
      ActionCode& action = code_.actions[code_.options[index].action];
      if (action.is_joint()) action.options.push_back(index);
    }
  }

  Option& add_option(int drive, int action) {
    code_.actions[action].offered = true;
    return code_.options.emplace_back(Option{.index = static_cast<int>(code_.options.size()),
                                             .drive = drive,
                                             .action = action,
                                             .considered_word = layout_.words++});
  }

  void list_alarms(Assembler& assembler) {
    for (Option& option : code_.options) {
      const bool forced = option.is_forced();
      const Term critical = forced ? compiler_.each(formulas::forced, option.action)
                                   : compiler_.each(formulas::critical, option.drive);
      if (critical.is(0)) continue;
      const std::string path = forced
                                   ? path_of(catalog_.action_name(option.action), &Action::forced)
                                   : path_of(catalog_.levels[option.drive].name, &Drive::critical);
      if (code_.alarms.empty() || code_.alarms.back().first != path) {
        code_.alarms.emplace_back(path, assembler.flag(critical));
      }
      option.critical = code_.alarms.back().second;
    }
  }

  Term relief(Lowerer& lowerer, int action, int drive) {
    if (!catalog_.is_external(drive)) return formulas::relief(lowerer, action, drive);
    const Term answer =
        compiler_.graph().column(answer_columns_.at({drive, action}),
                                 Range::between(-kLargest, kLargest), kByState | kByAnswers);
    return formulas::relief_of_change(lowerer, action, drive, answer);
  }

  /// What a score is made of, for one type of agent.
  Term worth(Lowerer& lowerer, const Option& option) {
    if (!by_mood()) return lowerer.utility(option.drive);
    const auto [gain, added] = gains_.try_emplace({lowerer.type(), option.action});
    if (added) {
      gain->second = formulas::mood_gain(
          lowerer, option.action, [&](int drive) { return relief(lowerer, option.action, drive); });
    }
    return gain->second;
  }

  bool by_mood() const { return catalog_.spec.decider.scoring == Scoring::kMood; }

  void temper(Assembler& assembler) {
    const Term temperature = compiler_.each(formulas::temperature);
    code_.tempered = !temperature.is(0);
    if (!code_.tempered) return;
    assembler.output(temperature, code_.temperature, kKept);
    for (ActionCode& action : code_.actions) action.gumbel = {action.name + ".gumbel", 0};
  }

  /// External equations are asked for all blocks at once, and partners are looked for in any, so
  /// those scores must outlast the other blocks.
  Assembler::Lifetime lifetime_of(const Option& option) const {
    return catalog_.has_external || code_.actions[option.action].is_joint() ? kKept : kBrief;
  }
  Term score_of(const Option& option) {
    return compiler_.each([&](Lowerer& lowerer) {
      return formulas::score(lowerer, option.action, option.drive, worth(lowerer, option));
    });
  }

  void output_score(Assembler& assembler, Option& option, Assembler::Lifetime lifetime) {
    if (by_mood()) {
      assembler.output(compiler_.each([&](Lowerer& lowerer) { return worth(lowerer, option); }),
                       option.mood_gain, lifetime);
    }
    const Term score = score_of(option);
    assembler.output(score, option.score, lifetime);
    option.above_threshold = assembler.flag(exceeds_threshold(score));
    option.worth_weighing_word = code_.scores_late ? Flag::kAlways : option.above_threshold.word;
    option.suspect = option.suspect || !score->range.finite();
  }

  Term exceeds_threshold(Term score) {
    return compare(Op::kGreater, score, compiler_.each(formulas::threshold));
  }

  /// A cheap condition that holds for all to whom the score could matter, or 1 if the score is
  /// hardly dearer.
  Term may_pass_threshold(const Option& option, Term score) {
    constexpr int kDepthOfALongScore = 10;
    const Term always = compiler_.graph().constant(1);
    if (exceeds_threshold(score).is(1)) return always;
    if (!score->costly && !(by_mood() && score->depth >= kDepthOfALongScore)) return always;
    const Term when = truth(compiler_.each(formulas::action_field, option.action, &Action::when));
    const bool is_timetable = (when->varies & kByState) == 0 && !when->costly && !when->range.nan;
    return both(score->costly ? exceeds_threshold(ceiling_of(score)) : always,
                is_timetable ? when : always);
  }

  /// A costly score is left out where it cannot matter.
  void score_options(Assembler& assembler) {
    // By the drive or the action whose worth they share.
    std::map<int, std::vector<int>> left_out;
    for (int index = 0; index < std::ssize(code_.options); ++index) {
      Option& option = code_.options[index];
      if (option.is_forced()) continue;
      const Term score = score_of(option);
      if (score->range.finite() && !code_.scores_late) {
        if (const Term may_pass = may_pass_threshold(option, score); !may_pass.is(1)) {
          option.may_pass_threshold_word = assembler.flag(may_pass).word;
          left_out[by_mood() ? option.action : option.drive].push_back(index);
          continue;
        }
      }
      output_score(assembler, option, lifetime_of(option));
    }
    code_.costly_scores.reserve(left_out.size());
    for (const auto& [shared, options] : left_out) {
      CostlyScores& scores = code_.costly_scores.emplace_back(Program{}, options);
      Assembler aside(layout_, Assembler::Mode::kHoistDaily);
      for (const int index : options) {
        output_score(aside, code_.options[index], kKept);
        code_.options[index].worth_weighing_word = layout_.words++;
        scores.joint = scores.joint || code_.actions[code_.options[index].action].is_joint();
      }
      aside.cut(scores.program);
      aside.finish();
    }
  }

  void weigh_options(Assembler& assembler, bool external) {
    for (Option& option : code_.options) {
      if (option.is_forced() || (option.answer_column != kNone) != external) continue;
      const Term gained = compiler_.each(
          [&](Lowerer& lowerer) { return relief(lowerer, option.action, option.drive); });
      assembler.output(gained, option.relief, lifetime_of(option));
      option.relieves = assembler.flag(compare(Op::kGreater, gained, 0.0));
      option.suspect = option.suspect || !gained->range.finite();
    }
  }

  void effects(Assembler& assembler, int action, Timing timing, std::vector<Effect>& list) {
    compile_effects(compiler_, assembler,
                    path_of(catalog_.action_name(action), kTimingFields.at(timing)),
                    timing == kOnStart, list,
                    // A cost is read of everybody who may be asked to join.
                    timing == kOnStart && code_.actions[action].is_joint() ? kKept : kOnDemand,
                    timing == kOnStart && catalog_.is_travel(action));
  }

  void detail(Assembler& assembler, int action) {
    ActionCode& code = code_.actions[action];
    code.name = catalog_.action_name(action);
    effects(assembler, action, kOnStart, code.on_start);
    effects(assembler, action, kOnInterrupt, code.on_interrupt);
    code.may_cost = std::ranges::any_of(code.on_start, &Effect::may_cost);
    // With joint actions, anybody may be asked to join another before its own turn.
    code.contested =
        code.may_cost || code.meets() || code.is_sited() || !code_.joint_actions.empty();
    lengths_.add(assembler, action);
    code.starts_simply = !code.suspect_minutes && code.on_start.empty() && !code.meets();
    if (catalog_.is_travel(action)) return;  // No drive interrupts it, and no equation weighs it.
    assembler.output(compiler_.each(formulas::action_field, action, &Action::interruptible),
                     code.interruptible, kKept);
    if (catalog_.has_external) describe_mapping(assembler, action);
  }

  void describe_mapping(Assembler& assembler, int action) {
    ActionCode& code = code_.actions[action];
    code.mapping.name = catalog_.action_name(action);
    std::vector<Term> amounts;
    for (const Timing timing : {kRates, kOnStart, kOnFinish}) {
      for (const int level : compiler_.fields().entries(action, timing)) {
        code.mapping.output_changes.push_back(
            {catalog_.levels[level].name, {}, kTimingFields.at(timing).text});
        amounts.push_back(compiler_.each(formulas::output_change, action, timing, level));
      }
    }
    code.output_changes.resize(amounts.size());
    for (std::size_t index = 0; index < amounts.size(); ++index) {
      assembler.output(amounts[index], code.output_changes[index], kKept);
    }
  }

  void list_suppliers(Assembler& assembler) {
    code_.suppliers.resize(catalog_.store_count());
    if (catalog_.spec.decider.plan_depth == 1) return;
    const std::vector<std::vector<int>> by_store = suppliers_by_store(compiler_);
    for (int store = 0; store < catalog_.store_count(); ++store) {
      std::vector<Supplier>& suppliers = code_.suppliers[store];
      suppliers.reserve(by_store[store].size());
      for (const int action : by_store[store]) {
        const Term amount = compiler_.each(formulas::promise, action, store);
        const ActionCode& code = code_.actions[action];
        suppliers.push_back({action, code.place != kNone || code.world_place != kNone, {}});
        assembler.output(amount, suppliers.back().amount, kKept);
        code_.actions[action].offered = true;
      }
    }
  }

  void offer_actions(Assembler& assembler) {
    for (int action = 0; action < catalog_.action_count(); ++action) {
      ActionCode& code = code_.actions[action];
      if (!code.offered) continue;
      const Term available = compiler_.each(formulas::available, action);
      code.available =
          assembler.flag(available->range.nan || !ends_unwanted(action)
                             ? available
                             : compiler_.each(formulas::available_but_for_until, action));
      if (code.world_place != kNone) {
        code.available =
            assembler.within(code.available, code_.town.places[code.world_place].any_open_word);
      }
      code_.suspect_availability = code_.suspect_availability || available->range.nan;
    }
  }

  /// Whether an action's `until` needs no test in a decision, as nobody for whom it holds would
  /// come to the action.
  bool ends_unwanted(int action) {
    const auto supplies = [&](const std::vector<Supplier>& suppliers) {
      return std::ranges::count(suppliers, action, &Supplier::action) > 0;
    };
    if (catalog_.has_external || code_.actions[action].is_joint() ||
        std::ranges::any_of(code_.suppliers, supplies)) {
      return false;
    }
    const Term until = compiler_.each(formulas::until, action);
    return std::ranges::all_of(code_.options, [&](const Option& option) {
      return option.action != action ||
             (!option.is_forced() && rules_out(until, exceeds_threshold(score_of(option))) &&
              rules_out(until, compiler_.each(formulas::critical, option.drive)));
    });
  }

  Compiler& compiler_;
  const Catalog& catalog_;
  Layout& layout_;
  StepCode& code_;
  LengthCompiler lengths_{compiler_, layout_, code_};
  /// By drive and action.
  std::map<std::pair<int, int>, int> answer_columns_;
  /// By type and action.
  std::map<std::pair<int, int>, Term> gains_;
};

}  // namespace

StepCode::StepCode(Compiler& compiler)
    : actions(compiler.catalog().action_count()),
      scores_late(compiler.catalog().has_external &&
                  compiler.catalog().spec.decider.scoring == Scoring::kMood),
      mortal(compiler.mortal()) {
  Layout layout;
  layout.columns = compiler.catalog().columns.count;
  layout.words = compiler.catalog().columns.words;
  layout.moment_size = kBaseMomentSize;
  layout.may_fault = compiler.catalog().has_external;
  if (mortal) counted_column = layout.columns++;  // First, where `counted_term` reads it.
  reset_column = compiler.reset_column();
  if (reset_column != kNone) ++layout.columns;
  compiler.graph().renew_budget();
  town = TownCode(compiler, layout);
  StepCompiler phases(compiler, layout, *this);
  phases.compile_decision();
  compile_advance(compiler, layout, *this);
  compile_finish(compiler, layout, *this);
  phases.compile_daily();
  compile_happen(compiler, layout, *this);
  blueprint = Blueprint(compiler.graph(), std::move(layout));
  town.list_distances(compiler.graph(), blueprint.layout);
  if (compiler.catalog().households_meet()) touched = Touched(compiler.catalog(), *this);
}

}  // namespace needsim::detail
