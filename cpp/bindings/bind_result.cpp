#include <pybind11/native_enum.h>

#include "bindings.hpp"

namespace needsim::python {

py::dict result_to_dict(Result result) {
  const std::vector<Episode> episodes = std::move(result.episodes);
  auto kept = std::make_unique<Result>(std::move(result));
  const Result& own = *kept;
  const History& history = own.history;
  const py::capsule owner = keeper_of(std::move(kept));
  py::dict fields;
  fields["steps"] = own.steps;
  fields["metrics"] = own.metrics;
  fields["of_households"] = own.of_households;
  fields["summary"] = view_of(own.summary, owner);
  fields["series_names"] = history.names;
  fields["series"] = view_of(history.series, owner);
  fields["times"] = py::array_t<double>(std::ssize(history.times), history.times.data(), owner);
  fields["actions"] =
      py::array_t<std::int16_t>(std::ssize(history.actions), history.actions.data(), owner);
  const Series& binned = own.series;
  fields["bin_names"] = binned.names;
  fields["bin_times"] = copy_of(binned.times);
  fields["bin_days"] = copy_of(binned.days);
  fields["bin_hours"] = copy_of(binned.hours);
  fields["bin_values"] = view_of(binned.values, owner);
  fields["episode_row"] = gather<std::int64_t>(episodes, &Episode::row);
  fields["episode_action"] = gather<std::int16_t>(episodes, &Episode::action);
  fields["episode_drive"] = gather<std::int16_t>(episodes, &Episode::drive);
  fields["episode_start"] = gather<double>(episodes, &Episode::start);
  fields["episode_end"] = gather<double>(episodes, &Episode::end);
  fields["episode_outcome"] = gather<std::int16_t>(episodes, &Episode::outcome);
  fields["episode_host"] = gather<std::int32_t>(episodes, &Episode::host);
  fields["lives"] = view_of(history.lives, owner);
  fields["event_row"] = gather<std::int64_t>(own.events, &Occurrence::row);
  fields["event_time"] = gather<double>(own.events, &Occurrence::time);
  fields["event_index"] = gather<std::int16_t>(own.events, &Occurrence::event);
  return fields;
}

void bind_result(py::module_& module) {
  py::native_enum<Outcome>(module, "Outcome", "enum.IntEnum")
      .value("FINISHED", Outcome::kFinished)
      .value("INTERRUPTED", Outcome::kInterrupted)
      .value("RUNNING", Outcome::kRunning)
      .finalize();
}

}  // namespace needsim::python
