// Warns of fields that are allowed, but do something other than they seem to.

#include <algorithm>

#include "base/text.hpp"
#include "check/findings.hpp"
#include "check/patterns.hpp"
#include "lower/formulas.hpp"

namespace needsim::detail {
namespace {

constexpr const char* kConditionAdvice =
    "; a need lies in 0..1 and a drive type in 0..100, and hours through midnight are written as "
    "between(hour, 22, 6)";

class TrapFinder {
 public:
  explicit TrapFinder(Compiler& compiler)
      : catalog_(compiler.catalog()), compiler_(compiler), types_(compiler.as_things_stand()) {}

  std::vector<std::string> find() && {
    for (const Level& named : catalog_.levels) {
      if (named.kind == Level::Kind::kNeed) check_decay(named);
    }
    for (int action = 0; action < catalog_.action_count(); ++action) {
      const Fields& fields = compiler_.fields();
      for (const int level : fields.entries(action, kOnStart)) check_cost(action, level);
      check_seats(action);
      check_trip(action);
      check_when(path_of(catalog_.action_name(action), &Action::when));
    }
    for (int place = 0; place < catalog_.world_place_count(); ++place) check_redraws(place);
    for (const Event& event : catalog_.spec.events) check_event(event.name);
    const std::string begins = path_of(&ModelSpec::life, &Life::begins);
    if (holds_for_nobody(begins)) {
      found_.push_back(begins + ": can never hold, so nobody ever lives" + kConditionAdvice);
    }
    return std::move(found_);
  }

 private:
  void check_decay(const Level& need) {
    const std::string path = path_of(need.name, &Need::decay);
    bool is_negative = false;
    compiler_.for_each_variant(
        [&](Lowerer& type) { is_negative = type.field(path)->range.high < 0 || is_negative; });
    if (is_negative) {
      found_.push_back(path + ": is negative, so the need fills by itself; decay is how much it " +
                       "falls in an hour, so drop the minus sign");
    }
  }

  void check_cost(int action, int level) {
    const Level& named = catalog_.levels[level];
    if (!named.takes_costs()) return;
    double least_cost = kInfinity;
    double most_held = 0;
    for (const auto& type : types_) {
      const auto [least, most] = type->bounds(named.store);
      const double cost = -formulas::amount(*type, action, kOnStart, level)->range.high;
      const double held = most->range.high - least->range.low;
      if (!(cost > held + kSlack)) return;
      least_cost = std::min(least_cost, cost);
      most_held = std::max(most_held, held);
    }
    found_.push_back(compiler_.fields().entry_path(action, kOnStart, level) + ": costs " +
                     show(least_cost) + ", but " + quote(named.name) + " never has more than " +
                     show(most_held) + " to give, so the action can never start; lower the " +
                     "cost, or raise its " + (named.is_stock() ? "capacity" : "max"));
  }

  /// Whether all have the field, and it is sure to be 0.
  bool holds_for_nobody(const std::string& path) const {
    bool never = true;
    compiler_.for_each_variant([&](Lowerer& type) {
      const std::optional<Term> condition = type.optional_field(path);
      never = never && condition && never_holds(*condition);
    });
    return never;
  }

  void check_when(const std::string& path) {
    if (!holds_for_nobody(path)) return;
    found_.push_back(path + ": can never hold, so the action can never start" + kConditionAdvice);
  }

  void check_seats(int index) {
    const Action& action = catalog_.spec.actions[index];
    if (catalog_.sites[index].place == kNone && catalog_.sites[index].world_place == kNone) return;
    const std::string path = path_of(action.place.value_or(""), &Place::seats);
    const double most = types_[0]->field(path)->range.high;
    if (most >= action.participants) return;
    found_.push_back(action.name + ": takes " + std::to_string(action.participants) +
                     (action.participants > 1 ? " participants, each with a seat" : " seat") +
                     ", but " + path + " is at most " + show(most) +
                     ", so it can never start; add seats");
  }

  void check_trip(int action) {
    const Action& declared = catalog_.spec.actions[action];
    if (declared.travel || !catalog_.has_town()) return;
    for (const FieldName field :
         std::initializer_list<FieldName>{&Action::when, &Action::forced, &Action::preference}) {
      const Reads read =
          compiler_.reads([&](Lowerer& type) { formulas::action_field(type, action, field); });
      if (read.trip.empty()) continue;
      found_.push_back(
          path_of(declared.name, field) + ": reads " + read.trip +
          ", which is 0 for one who chooses, as it is on no trip; for the way there, write " +
          declared.place.value_or(kHomeName) + read.trip.substr(read.trip.find('.')));
    }
  }

  /// The action's `when` or `preference`, if its venue in mind may keep it from being chosen.
  std::optional<std::string> gate_by_venue(int action, int place) {
    const auto reads_venue = [&](FieldName field) {
      const Reads read =
          compiler_.reads([&](Lowerer& type) { formulas::action_field(type, action, field); });
      return read.venues.test(place);
    };
    const std::string& name = catalog_.action_name(action);
    if (reads_venue(&Action::when)) return path_of(name, &Action::when);
    const Term preference = compiler_.each(formulas::action_field, action, &Action::preference);
    if (reads_venue(&Action::preference) &&
        preference->range.low <= std::max(compiler_.each(formulas::threshold)->range.high, 0.0)) {
      return path_of(name, &Action::preference);
    }
    return std::nullopt;
  }

  void check_redraws(int place) {
    const std::string& name = catalog_.world_place(place).name;
    const Term keep = compiler_.each([&](Lowerer& type) { return type.field(name, &Place::keep); });
    std::vector<std::string> gates;
    for (int action = 0; keep->range.low < 1 && action < catalog_.action_count(); ++action) {
      if (catalog_.sites[action].world_place != place) continue;
      const std::optional<std::string> gate = gate_by_venue(action, place);
      if (!gate) return;
      gates.push_back(*gate);
    }
    for (const std::string& gate : gates) {
      found_.push_back(gate + ": reads the " + name + " that the agent has in mind, and only a " +
                       "visit or a refusal brings another, so one that fails this is never " +
                       "replaced; say which are near in " + name + ".pull, which are attractive " +
                       "in its size, and which are shut in its open");
    }
  }

  bool waits_for_chance(const std::string& event) const {
    const FieldsByPath& fields = compiler_.fields().of_type(0);
    const std::optional<Expr>& when = fields.at(path_of(event, &Event::when)).expression;
    return when && !fields.at(path_of(event, &Event::per_hour)).expression &&
           !fields.contains("chance") && std::ranges::any_of(calls_in(*when), [](const Expr& call) {
             return call->text == "chance";
           });
  }

  void check_event(const std::string& name) {
    if (const std::string when = path_of(name, &Event::when); holds_for_nobody(when)) {
      found_.push_back(when + ": can never hold, so the event can never fire" + kConditionAdvice);
    }
    if (waits_for_chance(name)) {
      found_.push_back(path_of(name, &Event::when) +
                       ": fires only when it becomes true, so less often than its chance() says; "
                       "give that rate as the event's per_hour");
    }
    if (const std::string rate = path_of(name, &Event::per_hour); holds_for_nobody(rate)) {
      found_.push_back(rate +
                       ": is always 0, so the event can never fire; give it a rate, such as 1 / 24 "
                       "for once a day");
    }
  }

  const Catalog& catalog_;
  Compiler& compiler_;
  const Compiler::Lowerers& types_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> traps_in_fields(Compiler& compiler) { return TrapFinder(compiler).find(); }

}  // namespace needsim::detail
