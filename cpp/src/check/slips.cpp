// Warns of what is written in a way that is allowed, but is almost always a slip.

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "check/findings.hpp"
#include "check/patterns.hpp"

namespace needsim::detail {
namespace {

class SlipFinder {
 public:
  explicit SlipFinder(Compiler& compiler) : catalog_(compiler.catalog()), compiler_(compiler) {}

  std::vector<std::string> find() && {
    for (const int type : compiler_.types()) {
      for (const auto& [path, field] : compiler_.fields().of_type(type).own()) {
        if (field.expression) check_field(path, field.kind, *field.expression);
      }
    }
    for (const EquationDrive& equation : catalog_.equations) {
      const TracedEquation* traced = catalog_.traced(equation.drive);
      if (traced == nullptr) continue;
      const std::string path = equation_path(catalog_.levels[equation.drive]);
      for (const auto& [name, written] : traced->expressions) check_field(path, {}, written);
      for (const Expr& written : traced->terms) check_field(path, {}, written);
    }
    compiler_.for_each_variant([&](Lowerer& lowerer) {
      if (!lowerer.is_mood_weighted()) check_mood(lowerer.own_mood()->range);
    });
    for (const Event& event : catalog_.spec.events) check_event(event.name);
    for (const Action& action : catalog_.spec.actions) check_forced(action);
    for (const Place& place : catalog_.spec.places) {
      check_keep(place);
      if (std::ranges::count(catalog_.spec.actions, place.name, &Action::place) > 0) continue;
      note(place.name +
           ": no action takes a seat in this place; give one place = " + quote(place.name));
    }
    return std::move(found_);
  }

 private:
  void note(std::string warning) {
    if (noted_.insert(warning).second) found_.push_back(std::move(warning));
  }

  Term field(const std::string& owner, FieldName name) {
    return compiler_.each([&](Lowerer& lowerer) { return lowerer.field(owner, name); });
  }

  void check_field(const std::string& path, const FieldKind& kind, const Expr& written) {
    if (kind.is(FieldKind::kCondition)) {
      check_truth(path, written);
      if (written->kind == Expr::Kind::kNumber && written->number != 0 && written->number != 1) {
        note(path + ": is a condition, and the number " + show(written->number) +
             " always holds; " +
             "write a test such as time >= 24 or, for a rate an hour, chance(0.01)");
      }
    }
    for (const Expr& call : calls_in(written)) {
      const std::string& name = call->text;
      if (catalog_.has_curve(name)) continue;
      if (name == "active" && !call->arguments.empty())
        read_events_.insert(call->arguments[0]->text);
      if (name == "if") check_truth(path, call->arguments[0]);
      if (name != "and" && name != "or" && name != "not") continue;
      for (const Expr& argument : call->arguments) check_truth(path, argument);
    }
  }

  void check_truth(const std::string& path, const Expr& tested) {
    const std::string name = "weekday";
    if (tested->kind != Expr::Kind::kName || tested->text != name || catalog_.find_level(name) ||
        compiler_.fields().of_type(0).contains(name)) {
      return;
    }
    note(path +
         ": weekday is a number from 0 for Monday, so by itself it holds from Tuesday to Sunday; "
         "for Monday to Friday write weekday < 5");
  }

  /// A far wider range than 100 is only a loose bound, as that of a count or of the time is.
  void check_mood(const Range& range) {
    const double width = range.high - range.low;
    if (range.low <= 1 && range.high >= 0 && !(width >= 50 && width <= 1'000)) return;
    note("mood: is clamped to 0..1, but its expression spans " + show(range.low, 3) + ".." +
         show(range.high, 3) +
         "; scale it, or read a drive type's satisfaction, as in stress.satisfaction");
  }

  void check_event(const std::string& name) {
    const Term mood = field(name, &Event::mood);
    if (mood->range.low > 1 || mood->range.high < -1) {
      note(path_of(name, &Event::mood) +
           ": is more than the whole of mood, which lies in 0..1; write 5 points in 100 as 0.05");
    }
    if (!field(name, &Event::hours).is(0) || (mood.is(0) && !read_events_.contains(name))) return;
    note(path_of(name, &Event::hours) + ": is 0, so the event is never active and " +
         (mood.is(0) ? "active(" + name + ") is always 0" : "its mood does nothing") +
         "; give the game hours for which it lasts");
  }

  void check_keep(const Place& place) {
    for (const Expr& call : calls_in(place.keep)) {
      if (call->text != "at" || catalog_.has_curve("at") || call->arguments[0]->text != place.name)
        continue;
      note(path_of(place.name, &Place::keep) +
           ": is read once the agent has left or been refused, so at(" + place.name +
           ") does not hold there; to keep a venue that let it in, read what a visit changes, such "
           "as here_total(1) > 1");
    }
  }

  void check_forced(const Action& action) {
    if (action.forced->kind == Expr::Kind::kNumber ||
        !never_holds(field(action.name, &Action::forced)))
      return;
    note(path_of(action.name, &Action::forced) +
         ": can never hold; weekday lies in 0..6, and hours through midnight are written as "
         "between(hour, 22, 6)");
  }

  const Catalog& catalog_;
  Compiler& compiler_;
  std::set<std::string> read_events_;
  std::set<std::string> noted_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> slips_in_fields(Compiler& compiler) { return SlipFinder(compiler).find(); }

}  // namespace needsim::detail
