#include <pybind11/native_enum.h>

#include "bindings.hpp"

namespace needsim::python {
namespace {

/// An array that takes over the memory of `numbers`.
template <class Number, int Columns>
py::array moved_to_numpy(Eigen::Array<Number, Eigen::Dynamic, Columns>& numbers) {
  auto kept = std::make_unique<Eigen::Array<Number, Eigen::Dynamic, Columns>>(std::move(numbers));
  std::vector<py::ssize_t> shape{kept->rows()};
  if (Columns != 1) shape.push_back(kept->cols());
  const Number* const data = kept->data();
  return py::array_t<Number, py::array::f_style>(shape, data, keeper_of(std::move(kept)));
}

template <class Number>
std::span<const Number> span_of(const Array<Number>& numbers) {
  return {numbers.data(), static_cast<std::size_t>(numbers.size())};
}

void add_episodes(StretchCounter& counter, const Array<std::int64_t>& recorded, const Matrix& lives,
                  const Array<std::int64_t>& row, const Array<std::int16_t>& action,
                  const Array<double>& start, const Array<double>& end,
                  std::pair<double, double> span, double start_hour) {
  const Eigen::Map<const Eigen::MatrixXd> lived(lives.data(), lives.shape(0), lives.shape(1));
  const RecordedEpisodes episodes{span_of(recorded), lived,          span_of(row),
                                  span_of(action),   span_of(start), span_of(end)};
  const WithoutGil release;
  count_stretches(episodes, {span.first, span.second, start_hour}, counter);
}

py::array tally_arrays(const Array<std::int64_t>& firsts, const Array<std::int32_t>& starts,
                       const Array<std::int32_t>& ends, const Array<std::int16_t>& states,
                       const Array<double>& weights, const Array<std::int64_t>& groups,
                       const std::tuple<std::int64_t, int, std::int64_t, std::int64_t>& shape) {
  Eigen::ArrayXXd sums =
      tally({span_of(firsts), span_of(starts), span_of(ends), span_of(states), span_of(weights),
             span_of(groups)},
            {std::get<0>(shape), std::get<1>(shape), std::get<2>(shape), std::get<3>(shape)});
  return moved_to_numpy(sums);
}

void bind_time_use(py::module_& module) {
  module.attr("TICKS_AN_HOUR") = kTicksAnHour;
  module.def("on_the_clock", [](const Array<double>& game_hours, double start_hour) {
    ClockTimes times = on_the_clock(span_of(game_hours), start_hour);
    return py::make_tuple(moved_to_numpy(times.days), moved_to_numpy(times.hours));
  });
  py::class_<StretchCounter>(module, "StretchCounter", made_only_by_needsim())
      .def("add_episodes", &add_episodes);
  py::class_<Diary, StretchCounter>(module, "Diary", made_only_by_needsim())
      .def("take_cells", [](Diary& diary) {
        return std::visit([](auto&& cells) { return moved_to_numpy(cells); }, diary.take_cells());
      });
  py::class_<Transitions, StretchCounter>(module, "Transitions", made_only_by_needsim())
      .def("counts", [](const Transitions& transitions) {
        Eigen::ArrayXX<std::int64_t> counts = transitions.counts();
        return moved_to_numpy(counts);
      });
  py::class_<DiaryKeeper, StretchCounter>(module, "DiaryKeeper", made_only_by_needsim())
      .def("take", [](DiaryKeeper& keeper, std::int64_t days) {
        auto [firsts, starts, ends, states] = keeper.take(days);
        return py::make_tuple(moved_to_numpy(firsts), moved_to_numpy(starts), moved_to_numpy(ends),
                              moved_to_numpy(states));
      });
  module.def("diary_keeper", [](std::int64_t people, int states, std::int64_t first_tick) {
    return std::make_unique<DiaryKeeper>(people, states, first_tick);
  });
  module.def("tally", &tally_arrays);
  module.def("empty_diary", [](std::int64_t people, int states, std::int64_t first_day,
                               std::int64_t days, std::int64_t slot_ticks) {
    return std::make_unique<Diary>(people, states, first_day, days, slot_ticks);
  });
  module.def("empty_transitions", [](std::int64_t people, int states) {
    return std::make_unique<Transitions>(people, states);
  });
}

}  // namespace

py::dict result_to_dict(Result result) {
  py::dict fields;
  fields["episode_row"] = moved_to_numpy(result.episodes.row);
  fields["episode_action"] = moved_to_numpy(result.episodes.action);
  fields["episode_drive"] = moved_to_numpy(result.episodes.drive);
  fields["episode_start"] = moved_to_numpy(result.episodes.start);
  fields["episode_end"] = moved_to_numpy(result.episodes.end);
  fields["episode_outcome"] = moved_to_numpy(result.episodes.outcome);
  fields["episode_host"] = moved_to_numpy(result.episodes.host);
  fields["episode_goal"] = moved_to_numpy(result.episodes.goal);
  fields["episode_venue"] = moved_to_numpy(result.episodes.venue);
  fields["episode_origin"] = moved_to_numpy(result.episodes.origin);
  fields["episode_destination"] = moved_to_numpy(result.episodes.destination);
  fields["visits_present"] = moved_to_numpy(result.visits.present);
  fields["visits_entered"] = moved_to_numpy(result.visits.entered);
  fields["visits_turned_away"] = moved_to_numpy(result.visits.turned_away);
  fields["trip_world"] = moved_to_numpy(result.trips.world);
  fields["trip_origin"] = moved_to_numpy(result.trips.origin);
  fields["trip_destination"] = moved_to_numpy(result.trips.destination);
  fields["trip_goal"] = moved_to_numpy(result.trips.goal);
  fields["trip_mode"] = moved_to_numpy(result.trips.mode);
  fields["trip_measures"] = moved_to_numpy(result.trips.measures);
  fields["trip_counts"] = moved_to_numpy(result.trips.trips);
  fields["event_row"] = moved_to_numpy(result.events.row);
  fields["event_time"] = moved_to_numpy(result.events.time);
  fields["event_index"] = moved_to_numpy(result.events.event);
  auto kept = std::make_unique<Result>(std::move(result));
  const Result& own = *kept;
  const History& history = own.history;
  const py::capsule owner = keeper_of(std::move(kept));
  fields["steps"] = own.steps;
  fields["metrics"] = own.metrics;
  fields["reset_times"] = copy_of(own.reset_times);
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
  fields["lives"] = view_of(history.lives, owner);
  return fields;
}

void bind_result(py::module_& module) {
  py::native_enum<Outcome>(module, "Outcome", "enum.IntEnum")
      .value("FINISHED", Outcome::kFinished)
      .value("INTERRUPTED", Outcome::kInterrupted)
      .value("RUNNING", Outcome::kRunning)
      .finalize();
  bind_time_use(module);
}

}  // namespace needsim::python
