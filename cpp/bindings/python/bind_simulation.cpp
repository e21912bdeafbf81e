#include <pybind11/native_enum.h>

#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "bindings.hpp"
#include "format/options_json.hpp"

namespace needsim::python {
namespace {

using Rows = Array<std::int64_t>;
using Out = Eigen::Map<Eigen::ArrayXd>;

/// Lets go of the GIL, unless there are so few agents that a frame's work is shorter than the wait
/// to get it back can be.
class ReleaseIfLarge {
 public:
  explicit ReleaseIfLarge(const Simulation& simulation, bool is_long = false) {
    constexpr std::int64_t kFewAgents = 1024;
    if (is_long || simulation.rows() > kFewAgents) {
      release_.emplace();
    }
  }

 private:
  std::optional<WithoutGil> release_;
};

/// An array that may be left out.
template <class Number>
std::vector<Number> listed(const std::optional<Array<Number>>& numbers) {
  return numbers ? to_vector(*numbers) : std::vector<Number>();
}

/// Lets Ctrl-C in, and reports to `progress` unless that is None.
Poll poll_for(py::handle progress) {
  return [progress](double done) {
    const WithGil gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(done);
    } catch (const py::error_already_set&) {
      throw Interruption(std::current_exception());
    }
  };
}

void advance_by(Simulation& simulation, double game_hours, py::handle progress) {
  const ReleaseIfLarge release(simulation, game_hours > 1);
  simulation.advance(game_hours, poll_for(progress));
}

py::object step(Simulation& simulation, const std::optional<Rows>& actions, std::int64_t steps,
                bool decide) {
  Eigen::ArrayXi orders(actions ? actions->size() : 0);
  const std::int64_t* const given = actions ? actions->data() : nullptr;
  std::uint64_t lost = 0;
  int* const out = orders.data();
  for (Eigen::Index row = 0, rows = orders.size(); row < rows; ++row) {
    out[row] = static_cast<int>(given[row]);
    lost |= static_cast<std::uint64_t>(given[row]) + 1;
  }
  if (lost > std::numeric_limits<int>::max())
    throw std::invalid_argument("actions: a number is no action's, and not -1");
  const auto obeyed = [&] {
    const ReleaseIfLarge release(simulation, steps > 32);
    return simulation.step(orders, steps, decide, poll_for(Py_None));
  }();
  if (!actions) return py::none();
  py::array_t<bool> mask(
      std::vector<py::ssize_t>(actions->shape(), actions->shape() + actions->ndim()),
      obeyed.data());
  make_read_only(mask);
  return mask;
}

py::array_t<bool> can_start(const Simulation& simulation) {
  const auto able = [&] {
    const ReleaseIfLarge release(simulation);
    return simulation.can_start();
  }();
  return py::array_t<bool>({able.rows(), able.cols()}, able.data());
}

/// A new read-only array of that shape, after any axis for the worlds, which `fill` fills.
template <class Fill>
py::array_t<double> filled(const Simulation& simulation, bool by_world,
                           std::initializer_list<py::ssize_t> shape, const Fill& fill) {
  const py::ssize_t width = shape.size() > 1 ? shape.begin()[1] : 1;
  if (!by_world && simulation.worlds() != 1) {
    throw std::invalid_argument("an array of several worlds needs an axis for them");
  }
  std::array<py::ssize_t, 3> sizes{simulation.worlds()};
  const auto* const end = std::ranges::copy(shape, sizes.data() + (by_world ? 1 : 0)).out;
  py::array_t<double> numbers(std::vector<py::ssize_t>(std::as_const(sizes).data(), end));
  {
    const ReleaseIfLarge release(simulation);
    // A world without agents still has a row.
    Eigen::ArrayXd unseen(numbers.size() > 0 ? 0 : simulation.worlds() * width);
    Out out = numbers.size() > 0 ? Out(numbers.mutable_data(), numbers.size())
                                 : Out(unseen.data(), unseen.size());
    fill(out);
  }
  make_read_only(numbers);
  return numbers;
}

py::array_t<double> read_name(const Simulation& simulation, const py::str& name, bool by_world) {
  const std::string normal = normal_name(name);
  return filled(simulation, by_world, {simulation.agents()},
                [&](Out& out) { simulation.read_into(normal, out); });
}

py::array_t<double> read_drives(const Simulation& simulation, const std::string& reading,
                                bool by_world) {
  const Model model = simulation.model();
  const auto drives = std::ssize(model.spec().needs) + std::ssize(model.spec().drive_types);
  return filled(simulation, by_world, {simulation.agents(), drives},
                [&](Out& out) { simulation.read_drives_into(reading, out); });
}

py::array_t<double> read_stock(const Simulation& simulation, const py::str& name, bool by_world) {
  const std::string normal = normal_name(name);
  return filled(simulation, by_world, {simulation.households()},
                [&](Out& out) { simulation.read_stock_into(normal, out); });
}

py::array_t<double> event_mood(const Simulation& simulation, int event, bool by_world) {
  const std::string name = simulation.model().event_names().at(event);
  return filled(simulation, by_world, {simulation.agents()},
                [&](Out& out) { out = simulation.event_mood(name).head(out.size()); });
}

/// The numbers, and whether they are those of a condition.
py::tuple evaluate(const Simulation& simulation, const Expr& expression, bool by_world) {
  bool is_condition = false;
  const auto numbers = filled(simulation, by_world, {simulation.agents()}, [&](Out& out) {
    is_condition = simulation.evaluate_into(expression, out);
  });
  return py::make_tuple(numbers, is_condition);
}

std::shared_ptr<const Network> to_network(const py::tuple& arrays) {
  const Array<int> starts(arrays[0]);
  const Array<int> others(arrays[1]);
  const Array<double> weights(arrays[2]);
  const auto all = [](const auto& array) { return std::span(array.data(), array.size()); };
  return detail::network_of(all(starts), all(others), all(weights));
}

Simulation build(const Model& model, const py::sequence& drive_types,
                 const Array<std::int16_t>& types, std::int64_t worlds, std::uint64_t seed,
                 const py::sequence& overrides, int threads, const Rows& world_ids,
                 const py::dict& names, const Rows& households, std::int64_t newcomers,
                 const std::optional<py::tuple>& network, bool to_restore, bool notices,
                 const std::optional<py::tuple>& turnover, const HeldTown* town,
                 const std::optional<Rows>& homes) {
  introduce_all(model, drive_types);
  SimulationOptions options{to_vector(types),
                            worlds,
                            seed,
                            to_overrides(overrides),
                            threads,
                            to_vector(world_ids),
                            {},
                            to_vector(households),
                            newcomers,
                            network ? to_network(*network) : nullptr,
                            to_restore,
                            notices};
  if (town != nullptr) options.town = town->town;
  options.homes = listed(homes);
  if (turnover) {
    const auto list = [&](int at) { return to_vector(Rows(py::object((*turnover)[at]))); };
    options.turnover = {list(0), list(1), list(2), (*turnover)[3].cast<std::int64_t>()};
  }
  for (const auto& [agent, name] : names)
    options.names[agent.cast<std::int64_t>()] = name.cast<std::string>();
  const WithoutGil release;
  return Simulation(model, std::move(options));
}

/// Fills `fields`, if that is given, even if the run is stopped on its way.
py::dict run(Simulation& simulation, double game_hours,
             std::optional<std::vector<std::string>> metrics, Table measures, const Rows& record,
             std::optional<double> record_minutes, py::handle progress,
             std::optional<double> bin_minutes, const std::optional<Array<double>>& weights,
             const std::optional<Rows>& groups, const std::optional<py::dict>& fields,
             StretchCounter* counter, bool town) {
  const RunOptions options{std::move(metrics),
                           std::move(measures),
                           to_vector(record),
                           record_minutes,
                           bin_minutes,
                           listed(weights),
                           listed(groups),
                           counter,
                           town};
  py::dict out = fields.value_or(py::dict());
  std::optional<Result> result;
  const auto hand_over = [&] {
    if (result) out.attr("update")(result_to_dict(std::move(*result)));
  };
  try {
    const WithoutGil release;
    result = simulation.run(game_hours, options, poll_for(progress), fields ? &result : nullptr);
  } catch (const std::exception&) {
    hand_over();
    throw;
  }
  hand_over();
  return out;
}

py::list explain(const Simulation& simulation, std::int64_t agent, std::int64_t world) {
  py::list rows;
  for (const Consideration& row : simulation.explain(agent, world)) {
    rows.append(py::make_tuple(row.drive, row.action, row.utility, row.preference, row.relief,
                               row.score, py::tuple(py::cast(row.plan)), row.chosen, row.reason,
                               row.mood_gain, row.probability));
  }
  return rows;
}

ReasonCounts reasons(const Simulation& simulation, const Rows& rows, std::int64_t steps,
                     const std::vector<double>& urgencies) {
  const std::vector<std::int64_t> watched = to_vector(rows);
  const WithoutGil release;
  return simulation.count_reasons(watched, steps, urgencies, poll_for(Py_None));
}

py::list counted_options(const ReasonCounts& counts) {
  py::list list;
  for (const ReasonSubject& option : counts.options())
    list.append(py::make_tuple(option.served, option.action));
  return list;
}

/// Each ReasonCount as a tuple, with the value of its reason.
py::list sum_of_counts(const ReasonCounts& counts, const std::vector<std::int64_t>& rows,
                       int action, int served, int urgent, double urgency) {
  py::list list;
  for (const ReasonCount& count : counts.sum(rows, {action, served, urgent}, urgency)) {
    list.append(py::make_tuple(static_cast<int>(count.reason), count.other, count.lacking,
                               count.is_decisive, count.steps));
  }
  return list;
}

void bind_reasons(py::module_& module) {
  using enum Reason;
  py::native_enum<Reason>(module, "Reason", "enum.IntEnum")
      .value("CHOSEN", kChosen)
      .value("ALREADY_DOING", kAlreadyDoing)
      .value("UNDER_WAY", kUnderWay)
      .value("WHEN", kWhen)
      .value("UNTIL", kUntil)
      .value("PREFERENCE", kPreference)
      .value("COOLDOWN", kCooldown)
      .value("CLOSED", kClosed)
      .value("NO_RELIEF", kNoRelief)
      .value("THRESHOLD", kThreshold)
      .value("BUSY_OBLIGED", kBusyObliged)
      .value("BUSY", kBusy)
      .value("BUSY_URGENTLY", kBusyUrgently)
      .value("BUSY_UNINTERRUPTIBLY", kBusyUninterruptibly)
      .value("BUSY_WITH_IT", kBusyWithIt)
      .value("NO_SEAT", kNoSeat)
      .value("SHORTAGE", kShortage)
      .value("NO_WAY", kNoWay)
      .value("NO_COMPANY", kNoCompany)
      .value("JOINS_OTHER", kJoinsOther)
      .value("OUTRANKED", kOutranked)
      .value("FORCED_FIRST", kForcedFirst)
      .value("GOAL_FIRST", kGoalFirst)
      .finalize();
  py::class_<ReasonCounts>(module, "ReasonCounts")
      .def("options", &counted_options)
      .def("sum", &sum_of_counts);
}

}  // namespace

void introduce_all(const Model& model, const py::sequence& drive_types) {
  for (std::size_t index = 0; index < model.spec().drive_types.size(); ++index)
    introduce(model.spec().drive_types[index], py::object(drive_types[index]));
}

std::vector<Override> to_overrides(const py::sequence& given) {
  std::vector<Override> overrides;
  for (const py::tuple each : given) {
    Override& made = overrides.emplace_back(each[0].cast<std::string>(), Expr(), std::nullopt,
                                            each[2].cast<bool>(), each[3].cast<Override::Each>(),
                                            each[4].cast<bool>());
    if (py::isinstance<Expr>(each[1])) {
      made.expression = each[1].cast<Expr>();
    } else {
      made.numbers = to_eigen(Matrix(py::object(each[1])));
    }
  }
  return overrides;
}

void bind_simulation(py::module_& module) {
  bind_reasons(module);
  py::native_enum<Override::Each>(module, "Each", "enum.Enum")
      .value("WORLD", Override::Each::kWorld)
      .value("HOUSEHOLD", Override::Each::kHousehold)
      .value("AGENT", Override::Each::kAgent)
      .value("NEWCOMER", Override::Each::kNewcomer)
      .value("OWN", Override::Each::kOwn)
      .finalize();
  py::class_<Simulation> simulation(module, "Simulation", built_by_new<Simulation>());
  bind_files(module, simulation);
  bind_steering(simulation);
  bind_town(module, simulation);
  simulation
      .def(py::init(&build), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg(), py::arg("town") = py::none(), py::arg("homes") = py::none())
      .def("fork",
           [](const Simulation& self, const py::sequence& given) {
             const std::vector<Override> overrides = to_overrides(given);
             const WithoutGil release;
             return self.fork(overrides);
           })
      .def("standing_overrides", &Simulation::standing_overrides)
      .def("names", &Simulation::names)
      .def("named", &Simulation::named)
      .def("is_as_built", &Simulation::is_as_built)
      .def("poll_without_delay", [](Simulation& self) { self.set_poll_interval({}); })
      .def_property_readonly("households", &Simulation::households)
      .def_property_readonly("agents", &Simulation::agents)
      .def_property_readonly("clock", py::overload_cast<>(&Simulation::clock))
      .def_property_readonly("time", &Simulation::time)
      .def_property_readonly("hour", &Simulation::hour)
      .def_property_readonly("day", &Simulation::day)
      .def("tick",
           [](Simulation& self, double real_seconds) {
             advance_by(self, self.clock().game_hours(real_seconds), Py_None);
           })
      .def("advance", &advance_by)
      .def("step", &step)
      .def("can_start", &can_start)
      .def("run", &run, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("bin_minutes") = py::none(), py::arg("weights") = py::none(),
           py::arg("groups") = py::none(), py::arg("into") = py::none(),
           py::arg("counter") = py::none(), py::arg("town") = false)
      .def("read", &read_name)
      .def("read_drives", &read_drives)
      .def("read_stock", &read_stock)
      .def("evaluate", &evaluate)
      .def("actions", [](const Simulation& self) { return to_numpy(self.actions()); })
      .def("agent", &Simulation::agent)
      .def("set",
           [](Simulation& self, const py::str& level, const Rows& rows,
              const Array<double>& levels) {
             self.set(normal_name(level), to_vector(rows), to_eigen(levels));
           })
      .def("change",
           [](Simulation& self, const py::str& level, const Rows& rows,
              const Array<double>& amounts) {
             return to_numpy(self.change(normal_name(level), to_vector(rows), to_eigen(amounts)));
           })
      .def("start_action",
           [](Simulation& self, const py::str& action, const Rows& rows) {
             // Handed on without a copy, as all that grows with the simulation is this answer.
             auto doing = std::make_unique<Eigen::Array<bool, Eigen::Dynamic, 1>>(
                 self.start_action(normal_name(action), to_vector(rows)));
             const auto& mask = *doing;
             return py::array_t<bool>(mask.size(), mask.data(), keeper_of(std::move(doing)));
           })
      .def("stop_action",
           [](Simulation& self, const Rows& rows) { self.stop_action(to_vector(rows)); })
      .def("trigger", [](Simulation& self, const py::str& event,
                         const Rows& rows) { self.trigger(normal_name(event), to_vector(rows)); })
      .def("remove_agent",
           [](Simulation& self, const Rows& rows) { self.remove_agent(to_vector(rows)); })
      .def("gone", [](const Simulation& self) { return to_numpy(self.gone()); })
      .def("alive", [](const Simulation& self) { return to_numpy(self.alive()); })
      .def("busy", [](const Simulation& self) { return to_numpy(self.busy()); })
      .def("event_mood", &event_mood)
      .def("explain", &explain)
      .def("reasons", &reasons)
      .def("suppliers", &Simulation::suppliers);
}

}  // namespace needsim::python
