#include "inspect/witness.hpp"

#include <utility>

#include "lower/formulas.hpp"
#include "needsim/errors.hpp"
#include "state/arrange.hpp"
#include "step/step.hpp"

namespace needsim::detail {
namespace {

/// What scores and availability are made of, in the order in which `read_terms` takes them.
std::vector<Term> decision_terms(Compiler& compiler) {
  std::vector<Term> terms = {compiler.each(formulas::threshold),
                             compiler.each(formulas::temperature)};
  for (int action = 0; action < compiler.catalog().action_count(); ++action) {
    terms.push_back(compiler.each(formulas::action_field, action, &Action::preference));
    terms.push_back(compiler.each(formulas::cooldown_left, action));
    for (std::size_t test = 0; test < formulas::kAvailabilityTests; ++test) {
      terms.push_back(compiler.each([&](Lowerer& lowerer) {
        return formulas::availability_tests(lowerer, action).at(test);
      }));
    }
  }
  for (int drive = 0; drive < compiler.catalog().drive_count; ++drive) {
    terms.push_back(compiler.each([&](Lowerer& lowerer) { return lowerer.utility(drive); }));
    terms.push_back(compiler.each([&](Lowerer& lowerer) { return lowerer.urgency(drive); }));
  }
  return terms;
}

}  // namespace

Reason Account::reason(const Option& option, const OfOption& found) const {
  const OfAction& action = actions[option.action];
  if (absence) return *absence;
  if (running == option.action) return Reason::kAlreadyDoing;
  if (option.is_forced() && !found.critical) return Reason::kNotForced;
  if (action.obstacle) return *action.obstacle;
  if (!option.is_forced() && !(found.relief > 0)) return Reason::kNoRelief;
  if (joined != kNone && &option == winner) return Reason::kChosen;
  if (!found.considered) {
    if (running == kNone) return Reason::kThreshold;
    if (obliged) return Reason::kBusyObliged;
    if (!found.critical) return Reason::kBusy;
    if (urgent) return Reason::kBusyUrgently;
    return yielding ? Reason::kBusyWithIt : Reason::kBusyUninterruptibly;
  }
  if (action.no_seat) return Reason::kNoSeat;
  if (action.plan.empty() && action.shortage) return Reason::kShortage;
  if (action.no_company && joined != option.action) return Reason::kNoCompany;
  if (joined != kNone) return Reason::kJoinsOther;
  if (&option != winner) {
    return winner != nullptr && winner->is_forced() ? Reason::kForcedFirst : Reason::kOutranked;
  }
  return running == action.plan.front() ? Reason::kUnderWay : Reason::kChosen;
}

Witness::Witness(const Scenario& scenario, const StoredState& state,
                 std::span<const std::int64_t> rows)
    : compiler_(scenario.compiled->extend()),
      terms_(decision_terms(*compiler_)),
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

  timetable_.fill_steps(step_, state.time.into_step(), 1);
  worker_.work.open(copy_->tiles()[0], timetable_.moment(0));
  worker_.work.derive();
  if (state.in_mid_step()) {
    leave_step(worker_, timetable_.moment(1), nullptr);
    ++step_;
  }
  worker_.chooser.watcher = this;
  accounts_.resize(lanes_.size());
  places_.resize(worker_.work.lanes());
  for (std::size_t place = 0; place < lanes_.size(); ++place) places_[lanes_[place]] = place;
}

const std::vector<Account>& Witness::next_decision() {
  Workspace& work = worker_.work;
  if (std::exchange(has_decided_, true)) {
    advance_and_finish(worker_, timetable_.moment(1));
    happen(worker_);
    measure(worker_, nullptr);
    ++step_;
  }
  timetable_.fill_steps(step_, 0, 1);
  work.set_moment(timetable_.moment(0));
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
  constexpr std::array<Reason, formulas::kAvailabilityTests> kObstacles = {
      Reason::kWhen, Reason::kUntil, Reason::kPreference, Reason::kCooldown};
  const Slot* output = terms_.outputs.data();
  const auto next = [&] { return (output++)->read(frame, lane.index); };
  Account& account = account_of(lane);
  account.running = lane.is("running") ? lane.whole("action") : kNone;
  account.urgent = lane.is("urgent");
  account.yielding = lane.in(lane.block.yielding());
  account.winner = nullptr;
  account.joined = kNone;
  account.obliged = account.urgent && lane.whole("drive") == kNone;
  account.absence.reset();
  if (!lane.is("living")) account.absence = lane.is("gone") ? Reason::kGone : Reason::kWaiting;
  account.threshold = next();
  account.temperature = next();
  account.actions.resize(worker_.work.catalog.action_count());
  for (Account::OfAction& action : account.actions) {
    action.preference = next();
    action.cooldown_left = next();
    action.obstacle.reset();
    for (const Reason obstacle : kObstacles) {
      if (next() != 1 && !action.obstacle) action.obstacle = obstacle;
    }
  }
  account.drives.resize(worker_.work.catalog.drive_count);
  for (Account::OfDrive& drive : account.drives) drive = {next(), next()};
}

void Witness::see_options(Lane lane) {
  const Workspace& work = worker_.work;
  std::vector<Account::OfOption>& options = account_of(lane).options;
  options.clear();
  for (const Option& option : work.code.options) {
    options.push_back({lane.in(lane.block.words[option.considered_word]),
                       lane.in(lane.block.words[option.critical.word]),
                       work.read(option.score, lane), work.read(option.relief, lane),
                       work.read(option.mood_gain, lane)});
  }
  find_plans(lane, false);
}

void Witness::see_turn(Lane lane, const Option* winner) {
  account_of(lane).winner = winner;
  find_plans(lane, true);
}

void Witness::see_joining(Lane lane, int action, const Option* best) {
  Account& account = account_of(lane);
  account.winner = best;
  account.joined = action;
  account.actions[action].plan = {action};
}

/// Finds the way to every available action, as the agent would if it came to that one now.
void Witness::find_plans(Lane lane, bool in_turn) {
  std::vector<Account::OfAction>& actions = account_of(lane).actions;
  for (int index = 0; index < std::ssize(actions); ++index) {
    Account::OfAction& action = actions[index];
    action.shortage.reset();
    action.no_company = false;
    action.no_seat = !action.obstacle && !worker_.effects.seats.has_room(lane, index);
    action.plan.assign(action.obstacle || action.no_seat ? 0 : 1, index);
    if (action.plan.empty()) continue;
    try {
      action.shortage = worker_.effects.shortage(lane, index);
      if (action.shortage) action.plan = worker_.planner.plan(lane, index, *action.shortage);
      // Before its turn it is not known who else is free.
      const ActionCode& code = worker_.work.code.actions[index];
      if (!in_turn || action.shortage || !code.is_joint() || !code.offered ||
          lane.in(lane.block.doing[index]))
        continue;
      if (worker_.partners.find({lane.in_tile()}, index)) continue;
      action.no_seat = worker_.partners.lacked_seats;
      action.no_company = !action.no_seat;
      action.plan.clear();
    } catch (const SimulationError&) {  // NOLINT(bugprone-empty-catch)
      // It is a fault only if the agent really comes to this action.
    }
  }
}

}  // namespace needsim::detail
