#include "inspect/witness.hpp"

#include <utility>

#include "lower/formulas.hpp"
#include "needsim/errors.hpp"
#include "state/arrange.hpp"
#include "state/standing.hpp"
#include "step/orders.hpp"
#include "step/step.hpp"

namespace needsim::detail {

// An obstacle's bit is its test's place, and its reason lies as far after kWhen.
static_assert(static_cast<std::size_t>(Reason::kCooldown) + 1 ==
              static_cast<std::size_t>(Reason::kWhen) + formulas::kAvailabilityTests);

Witness::Witness(const Scenario& scenario, const StoredState& state,
                 std::span<const std::int64_t> rows, Detail detail)
    : detail_(detail),
      compiler_(scenario.compiled->extend()),
      terms_(list_terms()),
      worker_(scenario),
      timetable_(scenario.catalog(), scenario.compiled->step.blueprint),
      step_(state.time.step) {
  const Population& population = *scenario.population;
  const std::vector<std::int64_t> positions = population.positions_of(rows);
  const std::vector<Span> units = population.units_at(positions, scenario.reach());
  copy_ = copy_units(scenario, state, units);
  auto position = positions.begin();
  for (std::int64_t first_lane = 0; const Span& unit : units) {
    for (; position != positions.end() && *position < unit.end(); ++position)
      lanes_.push_back(static_cast<int>(first_lane + *position - unit.first));
    first_lane += unit.count;
  }

  timetable_.fill_steps(step_, state.time.into_step(), kStepsAtATime);
  worker_.work.open(copy_->tiles()[0], timetable_.moment(0));
  worker_.work.derive();
  if (state.in_mid_step()) {
    leave_step(worker_, timetable_.moment(1), nullptr);
    ++step_;
    ++moment_;
  }
  worker_.chooser.watcher = this;

  const StepCode& code = worker_.work.code;
  Account blank;
  blank.drives.resize(scenario.catalog().drive_count);
  blank.options.resize(code.options.size());
  for (int index = 0; const ActionCode& action : code.actions) {
    blank.actions.emplace_back().plan = {index};
    if ((action.may_cost || action.meets() || action.is_sited()) &&
        !scenario.catalog().is_travel(index))
      refusable_.push_back(index);
    ++index;
  }
  places_.resize(worker_.work.lanes());
  for (std::size_t place = 0; place < lanes_.size(); ++place) {
    places_[lanes_[place]] = place;
    accounts_.emplace_back(blank).row = population.row_at(positions[place]);
  }
}

/// What scores and availability are made of, in the order in which `read_terms` takes them.
std::vector<Term> Witness::list_terms() {
  Compiler& compiler = *compiler_;
  const Catalog& catalog = compiler.catalog();
  std::vector<Term> terms = {compiler.each(formulas::threshold)};
  for (int action = 0; action < catalog.action_count(); ++action) {
    for (std::size_t test = 0; test < formulas::kAvailabilityTests; ++test) {
      const Term passes = compiler.each(
          [&](Lowerer& lowerer) { return formulas::availability_tests(lowerer, action).at(test); });
      if (passes.is(1)) continue;
      terms.push_back(passes);
      tests_.push_back({action, 1U << test});
    }
  }
  for (int drive = 0; drive < catalog.drive_count; ++drive)
    terms.push_back(compiler.each([&](Lowerer& lowerer) { return lowerer.urgency(drive); }));
  if (detail_ != Detail::kFull) return terms;

  terms.push_back(compiler.each(formulas::temperature));
  for (int action = 0; action < catalog.action_count(); ++action) {
    terms.push_back(compiler.each(formulas::action_field, action, &Action::preference));
    terms.push_back(compiler.each(formulas::cooldown_left, action));
  }
  for (int drive = 0; drive < catalog.drive_count; ++drive)
    terms.push_back(compiler.each([&](Lowerer& lowerer) { return lowerer.utility(drive); }));
  return terms;
}

const std::vector<Account>& Witness::next_decision() {
  Workspace& work = worker_.work;
  if (std::exchange(has_decided_, true)) {
    advance_and_finish(worker_, timetable_.moment(++moment_));
    happen(worker_);
    measure(worker_, nullptr);
    ++step_;
  }
  if (moment_ == kStepsAtATime) {
    timetable_.fill_steps(step_, 0, kStepsAtATime);
    moment_ = 0;
  }
  work.set_moment(timetable_.moment(moment_));
  if (work.code.town.exists) resume_orders(worker_);
  for (const int index : lanes_) {
    const Lane lane = work.lane_at(index);
    lane.put(lane.block.watched, true);
  }
  const auto read_block = [&](Block& block, const Frame& frame) {
    for_each_lane(block.watched, [&](int lane) { read_terms({block, lane}, frame); });
  };
  run_query(work, terms_, read_block, &Block::watched);
  decide(worker_);
  return accounts_;
}

void Witness::read_terms(Lane lane, const Frame& frame) {
  const Slot* output = terms_.outputs.data();
  const auto next = [&] { return (output++)->read(frame, lane.index); };
  Account& account = account_of(lane);
  account.running = lane.is("running") ? lane.whole("action") : kNone;
  account.urgent = lane.is("urgent");
  account.yielding = lane.in(lane.block.yielding());
  account.winner = nullptr;
  account.joined = kNone;
  const Standing standing(worker_.work.catalog, worker_.work.tile(), lane.in_tile());
  account.goal = standing.goal;
  account.goal_drive = lane.whole("drive");
  account.is_travelling = standing.is_travelling();
  account.goal_won = false;
  account.goal_option = nullptr;
  account.obliged = account.urgent && lane.whole("drive") == kNone;
  account.absence.reset();
  if (!lane.is("living")) account.absence = lane.is("gone") ? Reason::kGone : Reason::kWaiting;
  account.threshold = next();
  for (const Test& test : tests_) {
    unsigned& obstacles = account.actions[test.action].obstacles;
    obstacles = next() == 1 ? obstacles & ~test.obstacle : obstacles | test.obstacle;
  }
  for (Account::OfDrive& drive : account.drives) drive.urgency = next();
  if (detail_ != Detail::kFull) return;

  account.in_mind.clear();
  for (const WorldPlaceCode& place : worker_.work.code.town.places)
    account.in_mind.push_back(lane.whole(place.in_mind_column));
  account.temperature = next();
  for (Account::OfAction& action : account.actions) {
    action.preference = next();
    action.cooldown_left = next();
  }
  for (Account::OfDrive& drive : account.drives) drive.utility = next();
}

void Witness::see_options(Lane lane) {
  const Workspace& work = worker_.work;
  Account::OfOption* found = account_of(lane).options.data();
  for (const Option& option : work.code.options) {
    *found++ = {lane.in(lane.block.words[option.considered_word]),
                lane.in(lane.block.words[option.critical.word]), work.read(option.score, lane),
                work.read(option.relief, lane),
                detail_ == Detail::kFull ? work.read(option.mood_gain, lane) : 0};
  }
  for (const WorldPlaceCode& place : work.code.town.places) {
    for (const int action : place.actions) {
      unsigned& obstacles = account_of(lane).actions[action].obstacles;
      obstacles &= ~Account::OfAction::kAllClosed;
      if (!lane.in(lane.block.words[place.any_open_word]))
        obstacles |= Account::OfAction::kAllClosed;
    }
  }
  find_plans(lane, false);
}

void Witness::see_turn(Lane lane, const Option* winner) {
  Account& account = account_of(lane);
  account.goal_won = winner != nullptr && winner->drive == kDriveOfTrip;
  account.winner = account.goal_won ? nullptr : winner;
  find_plans(lane, true);
  if (!account.goal_won) return;
  for (const Option& option : worker_.work.code.options) {
    if (account.leads_to_goal(option) &&
        (account.goal_option == nullptr || option.action == account.goal))
      account.goal_option = &option;
  }
}

void Witness::see_turned_away(Lane lane, int action) {
  for (Account::OfAction& each : account_of(lane).actions) {
    if (each.plan.empty() || each.plan.front() != action) continue;
    each.no_seat = true;
    each.stopped_at = action;
  }
}

void Witness::see_joining(Lane lane, int action, const Option* best) {
  Account& account = account_of(lane);
  account.winner = best;
  account.joined = action;
  account.actions[action].plan = {action};
}

/// Finds the way to every action that is available, or would be but for its `when`, as the agent
/// would if it came to that one now.
void Witness::find_plans(Lane lane, bool in_turn) {
  for (const int index : refusable_) {
    try {
      find_plan(lane, index, in_turn);
    } catch (const SimulationError&) {  // NOLINT(bugprone-empty-catch)
      // It is a fault only if the agent really comes to this action.
    }
  }
}

/// After a search for a plan that found none.
int Witness::closed_supplier(Lane lane, int store) {
  if (!worker_.planner.found_closed().empty()) return worker_.planner.found_closed().front();
  for (const Supplier& supplier : worker_.work.code.suppliers[store]) {
    if (account_of(lane).actions[supplier.action].obstacles == Account::OfAction::kAllClosed)
      return supplier.action;
  }
  return kNone;
}

void Witness::find_plan(Lane lane, int index, bool in_turn) {
  const Travel& travel = worker_.travel;
  const ActionCode& code = worker_.work.code.actions[index];
  Account::OfAction& action = account_of(lane).actions[index];
  action.shortage.reset();
  action.plan.clear();
  action.no_company = action.no_way = false;
  action.mode = action.closed_supplier = kNone;
  action.stopped_at = index;
  // A goal is tried whether or not it is available.
  const bool is_barred =
      action.obstacles > Account::OfAction::kWhenAlone && account_of(lane).goal != index;
  action.is_closed = !is_barred && travel.is_closed(lane, index);
  action.no_seat = !is_barred && !travel.has_seat(lane, index);
  if (is_barred || action.is_closed || action.no_seat) return;
  action.plan.push_back(index);
  action.shortage = worker_.effects.shortage(lane, index);
  if (action.shortage) action.plan = worker_.planner.plan(lane, index, *action.shortage);
  if (action.shortage && action.plan.empty())
    action.closed_supplier = closed_supplier(lane, action.shortage->store);
  if (action.plan.empty() || lane.in(lane.block.doing[action.plan.front()])) return;
  if (const int first = action.plan.front(); travel.must_travel(lane, first)) {
    action.mode = travel.way_to(lane, first);
    action.no_way = action.mode == kNone;
    action.stopped_at = first;
    return;
  }
  // Before its turn it is not known who else is free.
  if (!in_turn || action.obstacles != 0 || action.shortage || !code.is_joint() || !code.offered ||
      worker_.partners.find({lane.in_tile()}, index)) {
    return;
  }
  action.no_seat = worker_.partners.lacked_seats;
  action.no_company = !action.no_seat;
  action.plan.clear();
}

}  // namespace needsim::detail
