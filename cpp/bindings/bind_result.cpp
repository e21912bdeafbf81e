#include "bindings.hpp"

namespace needsim::python {
namespace {

/// One member of each record, as an array.
template <class Number, class Record, class Member>
py::array_t<Number> gather(const std::vector<Record>& records, Member Record::* member) {
  py::array_t<Number> numbers(std::ssize(records));
  Number* out = numbers.mutable_data();
  for (const Record& record : records) *out++ = static_cast<Number>(record.*member);
  return numbers;
}

/// The reverse, for a field of a saved state.
template <class Record, class Member>
void scatter(const py::dict& fields, const char* name, std::vector<Record>& records,
             Member Record::* member) {
  const auto numbers = fields[name].cast<Eigen::ArrayXd>();
  if (records.empty()) records.resize(numbers.size());
  bool fits = numbers.size() == std::ssize(records);
  if constexpr (!std::is_floating_point_v<Member>) {
    const double most = std::min(static_cast<double>(std::numeric_limits<Member>::max()), 0x1p53);
    fits = fits && (numbers >= kNone && numbers <= most && numbers == numbers.floor()).all();
  }
  if (!fits) throw ModelError("the state's " + std::string(name) + " does not fit the others");
  for (Eigen::Index index = 0; index < numbers.size(); ++index) {
    records[index].*member = static_cast<Member>(numbers[index]);
  }
}

/// Calls `visit(name, records, member)` for each per-record field of a state.
template <class AnyState, class Visit>
void for_each_record_field(AnyState& state, const Visit& visit) {
  visit("started_minutes", state.activities, &Activity::started_minutes);
  visit("due_minutes", state.activities, &Activity::due_minutes);
  visit("paid_minutes", state.activities, &Activity::paid_minutes);
  visit("action", state.activities, &Activity::action);
  visit("drive", state.activities, &Activity::drive);
  visit("running", state.activities, &Activity::running);
  visit("urgent", state.activities, &Activity::urgent);
  visit("pending_row", state.pending, &PendingCount::row);
  visit("pending_action", state.pending, &PendingCount::action);
  visit("pending_refused", state.pending, &PendingCount::refused);
  visit("interrupted_row", state.interrupted, &Episode::row);
  visit("interrupted_action", state.interrupted, &Episode::action);
  visit("interrupted_drive", state.interrupted, &Episode::drive);
  visit("interrupted_start", state.interrupted, &Episode::start);
  visit("interrupted_end", state.interrupted, &Episode::end);
}

template <class Number>
py::array_t<Number> view_of(const std::vector<Number>& numbers, const py::object& owner) {
  return py::array_t<Number>(std::ssize(numbers), numbers.data(), owner);
}

}  // namespace

py::dict state_to_dict(const State& state) {
  using namespace py::literals;  // NOLINT(google-build-using-namespace)
  py::dict fields("step"_a = state.time.step, "fraction"_a = state.time.fraction,
                  "carry"_a = state.time.carry, "settled"_a = state.settled,
                  "levels"_a = Eigen::MatrixXd(state.levels),
                  "ended_minutes"_a = Eigen::MatrixXd(state.ended_minutes),
                  "held"_a = Eigen::MatrixXd(state.held));
  for_each_record_field(state, [&]<class Record, class Member>(
                                   const char* name, const auto& records, Member Record::* member) {
    fields[name] = gather<Member>(records, member);
  });
  return fields;
}

State state_from_dict(const py::dict& fields) {
  State state;
  try {
    state.time = {fields["step"].cast<std::int64_t>(), fields["fraction"].cast<double>(),
                  fields["carry"].cast<double>()};
    state.settled = fields["settled"].cast<double>();
    state.levels = fields["levels"].cast<Eigen::MatrixXd>();
    state.ended_minutes = fields["ended_minutes"].cast<Eigen::MatrixXd>();
    state.held = fields["held"].cast<Eigen::MatrixXd>();
    for_each_record_field(state, [&](const char* name, auto& records, auto member) {
      scatter(fields, name, records, member);
    });
    for (Episode& episode : state.interrupted) episode.outcome = Outcome::kInterrupted;
  } catch (const py::cast_error&) {
    throw ModelError("a field of the state is of the wrong type or shape");
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_KeyError)) throw;
    throw ModelError("the state lacks the field " + std::string(py::str(error.value())));
  }
  return state;
}

void bind_result(py::module_& module) {
  py::class_<Result>(module, "Result")
      .def_readonly("steps", &Result::steps)
      .def_readonly("metrics", &Result::metrics)
      .def_property_readonly("summary",
                             [](Result& self) -> Eigen::MatrixXd& { return self.summary; })
      .def_property_readonly("series_names", [](const Result& self) { return self.history.names; })
      .def_property_readonly("series",
                             [](Result& self) -> Eigen::MatrixXd& { return self.history.series; })
      .def_property_readonly(
          "times",
          [](const py::object& self) { return view_of(self.cast<Result&>().history.times, self); })
      .def_property_readonly("actions",
                             [](const py::object& self) {
                               return view_of(self.cast<Result&>().history.actions, self);
                             })
      .def_property_readonly("episodes", [](const Result& self) {
        py::dict columns;
        columns["row"] = gather<std::int64_t>(self.episodes, &Episode::row);
        columns["action"] = gather<std::int64_t>(self.episodes, &Episode::action);
        columns["drive"] = gather<std::int64_t>(self.episodes, &Episode::drive);
        columns["start"] = gather<double>(self.episodes, &Episode::start);
        columns["end"] = gather<double>(self.episodes, &Episode::end);
        columns["outcome"] = gather<std::int64_t>(self.episodes, &Episode::outcome);
        return columns;
      });

  py::class_<Consideration>(module, "Consideration")
      .def_readonly("drive", &Consideration::drive)
      .def_readonly("action", &Consideration::action)
      .def_readonly("utility", &Consideration::utility)
      .def_readonly("preference", &Consideration::preference)
      .def_readonly("relief", &Consideration::relief)
      .def_readonly("score", &Consideration::score)
      .def_readonly("plan", &Consideration::plan)
      .def_readonly("chosen", &Consideration::chosen)
      .def_readonly("reason", &Consideration::reason);
}

}  // namespace needsim::python
