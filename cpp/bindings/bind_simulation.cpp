#include <pybind11/native_enum.h>

#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "api/parts.hpp"
#include "api/reading.hpp"
#include "base/interruption.hpp"
#include "bindings.hpp"
#include "inspect/reasons.hpp"

namespace needsim::python {
namespace {

using Rows = Array<std::int64_t>;
using Use = detail::SimulationParts::Use;

/// Lets go of the GIL, unless there are so few agents that a frame's work is shorter than the wait
/// to get it back can be.
class ReleaseIfLarge {
 public:
  explicit ReleaseIfLarge(const Simulation& simulation, bool is_long = false) {
    constexpr std::int64_t kFewAgents = 1024;
    if (is_long ||
        std::max<std::int64_t>(simulation.agents(), 1) * simulation.worlds() > kFewAgents) {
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
      throw detail::Interruption(std::current_exception());
    }
  };
}

void advance_by(Simulation& simulation, double game_hours, py::handle progress) {
  const ReleaseIfLarge release(simulation, game_hours > 1);
  simulation.advance(game_hours, poll_for(progress));
}

void step(Simulation& simulation, const std::optional<Rows>& actions, std::int64_t steps,
          bool decide) {
  Eigen::ArrayXi orders(actions ? actions->size() : 0);
  const std::int64_t* const given = actions ? actions->data() : nullptr;
  std::uint64_t lost = 0;
  for (Eigen::Index row = 0; row < orders.size(); ++row) {
    orders[row] = static_cast<int>(given[row]);
    lost |= static_cast<std::uint64_t>(given[row]) + 1;
  }
  if (lost > std::numeric_limits<int>::max())
    throw std::invalid_argument("actions: a number is no action's, and not -1");
  const ReleaseIfLarge release(simulation, steps > 32);
  simulation.step(orders, steps, decide, poll_for(Py_None));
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
  if (!by_world && simulation.worlds() != 1) {
    throw std::invalid_argument("an array of several worlds needs an axis for them");
  }
  std::array<py::ssize_t, 3> sizes{simulation.worlds()};
  const auto* const end = std::ranges::copy(shape, sizes.data() + (by_world ? 1 : 0)).out;
  py::array_t<double> numbers(std::vector<py::ssize_t>(std::as_const(sizes).data(), end));
  double* const out = numbers.mutable_data();
  {
    const ReleaseIfLarge release(simulation);
    if (numbers.size() > 0) fill(out);
  }
  make_read_only(numbers);
  return numbers;
}

py::array_t<double> read_agents(const Simulation& simulation, const Use& parts,
                                const detail::Query& query, bool by_world) {
  return filled(simulation, by_world, {simulation.agents()},
                [&](double* out) { read_rows(*parts, query, out); });
}

py::array_t<double> read_name(const Simulation& simulation, const py::str& name, bool by_world) {
  const std::string normal = normal_name(name);
  const Use parts(simulation.parts());
  return read_agents(simulation, parts, *parts->scenario.queries->named(normal), by_world);
}

py::array_t<double> read_by_drive(const Simulation& simulation, const std::string& reading,
                                  bool by_world) {
  const Use parts(simulation.parts());
  return filled(simulation, by_world, {simulation.agents(), parts->scenario.catalog().drive_count},
                [&](double* out) { read_drives(*parts, reading, out); });
}

py::array_t<double> read_stock(const Simulation& simulation, const py::str& name, bool by_world) {
  const std::string normal = normal_name(name);
  const Use parts(simulation.parts());
  const detail::Level& level =
      parts->scenario.catalog().levels[parts->scenario.level_index(normal)];
  if (!level.is_stock()) throw UnknownName(normal + " is not a stock");
  return filled(simulation, by_world, {parts->population().households()},
                [&](double* out) { read_households(*parts, level.store, out); });
}

/// What one event's active occurrences add to each agent's mood.
py::array_t<double> event_mood(const Simulation& simulation, int event, bool by_world) {
  const Use parts(simulation.parts());
  if (event < 0 || event >= parts->scenario.catalog().event_count()) throw py::index_error();
  const auto compiler = parts->scenario.compiled->extend();
  const detail::Query query(
      {compiler->each([&](detail::Lowerer& lowerer) { return lowerer.event_mood(event); })});
  return read_agents(simulation, parts, query, by_world);
}

/// The numbers, and whether they are those of a condition.
py::tuple evaluate(const Simulation& simulation, const Expr& expression, bool by_world) {
  const Use parts(simulation.parts());
  const auto query = parts->scenario.queries->of(expression);
  return py::make_tuple(read_agents(simulation, parts, *query, by_world), query->is_condition);
}

/// From the three arrays of a square CSR matrix whose rows are sorted, with no column twice.
std::shared_ptr<const Network> to_network(const py::tuple& arrays) {
  const Array<int> starts(arrays[0]);
  const Array<int> others(arrays[1]);
  const Array<double> weights(arrays[2]);
  const std::span first(starts.data(), starts.size());
  const py::ssize_t agents = starts.size() - 1;
  bool is_sound = agents >= 0 && first.front() == 0 && first.back() == others.size() &&
                  weights.size() == others.size() && std::ranges::is_sorted(first);
  for (py::ssize_t agent = 0; is_sound && agent < agents; ++agent) {
    int last = -1;
    for (int link = first[agent]; link < first[agent + 1]; ++link) {
      is_sound = is_sound && others.data()[link] < agents &&
                 std::exchange(last, others.data()[link]) < others.data()[link];
    }
  }
  if (!is_sound)
    throw std::invalid_argument("network: its arrays are not those of a sparse matrix");
  return std::make_shared<Network>(Eigen::Map<const Network>(
      agents, agents, others.size(), starts.data(), others.data(), weights.data()));
}

Simulation build(const Model& model, const py::sequence& drive_types, const py::sequence& groups,
                 std::int64_t worlds, std::uint64_t seed, const py::sequence& overrides,
                 int threads, const Rows& world_ids, const py::dict& names, const Rows& households,
                 const std::optional<Array<std::int16_t>>& types, std::int64_t newcomers,
                 const std::optional<py::tuple>& network, bool to_restore) {
  for (std::size_t index = 0; index < model.spec().drive_types.size(); ++index) {
    introduce(model.spec().drive_types[index], py::object(drive_types[index]));
  }
  SimulationOptions options{{},
                            worlds,
                            seed,
                            to_overrides(overrides),
                            threads,
                            to_vector(world_ids),
                            {},
                            to_vector(households),
                            listed(types),
                            newcomers,
                            network ? to_network(*network) : nullptr,
                            to_restore};
  for (const py::tuple group : groups) {
    options.agents.push_back(
        {group[0].cast<std::optional<std::string>>(), group[1].cast<std::int64_t>()});
  }
  for (const auto& [agent, name] : names)
    options.names[agent.cast<std::int64_t>()] = name.cast<std::string>();
  const WithoutGil release;
  return Simulation(model, std::move(options));
}

/// The types, the households and the count of newcomers, as `build` takes them.
py::tuple members(const Simulation& simulation) {
  const Use parts(simulation.parts());
  const detail::Population& population = parts->population();
  std::vector<std::int64_t> households(population.agents());
  std::ranges::copy(population.each_household(), households.begin());
  return py::make_tuple(copy_of(population.each_type()), copy_of(households),
                        population.newcomers());
}

py::dict run(Simulation& simulation, double game_hours,
             std::optional<std::vector<std::string>> metrics, Table measures, const Rows& record,
             std::optional<double> record_minutes, py::handle progress,
             std::optional<double> bin_minutes, const std::optional<Array<double>>& weights,
             const std::optional<Rows>& groups) {
  const RunOptions options{std::move(metrics), std::move(measures), to_vector(record),
                           record_minutes,     bin_minutes,         listed(weights),
                           listed(groups)};
  Result result;
  {
    const WithoutGil release;
    result = simulation.run(game_hours, options, poll_for(progress));
  }
  return result_to_dict(std::move(result));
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

/// Each ReasonCount as a tuple, with names for its indices and None for kNone.
py::list reasons(const Simulation& simulation, const Rows& rows, std::int64_t steps,
                 const std::optional<std::string>& drive, double urgency) {
  const Use parts(simulation.parts());
  const detail::Catalog& catalog = parts->scenario.catalog();
  const std::vector<std::int64_t> watched = to_vector(rows);
  detail::check_rows(watched, simulation.worlds() * simulation.agents());
  const int in_question = drive ? parts->scenario.level_index(*drive) : kNone;
  if (in_question >= catalog.drive_count) throw UnknownName(drive.value_or("") + " is not a drive");
  std::vector<detail::ReasonCount> counts;
  {
    const WithoutGil release;
    counts = count_reasons(parts->scenario, parts->state(), watched, steps, in_question, urgency,
                           poll_for(Py_None));
  }
  const auto level = [&](int index) {
    return index == kNone ? py::none() : py::object(py::str(catalog.levels[index].name));
  };
  const auto action = [&](int index) {
    return index == kNone ? py::none() : py::object(py::str(catalog.action_name(index)));
  };
  py::list list;
  for (const detail::ReasonCount& count : counts) {
    list.append(
        py::make_tuple(level(count.drive), action(count.action), count.reason, action(count.other),
                       level(count.lacking == kNone ? kNone : catalog.stores[count.lacking]),
                       count.steps, count.pressing_steps));
  }
  return list;
}

/// For each level that costs are paid from, the actions that a plan could use to supply it.
py::dict suppliers(const Simulation& simulation) {
  const Use parts(simulation.parts());
  const detail::Catalog& catalog = parts->scenario.catalog();
  const auto by_store = suppliers_by_store(*parts->scenario.compiled->extend());
  py::dict found;
  for (int store = 0; store < catalog.store_count(); ++store) {
    py::list actions;
    for (const int action : by_store[store]) actions.append(catalog.action_name(action));
    found[py::str(catalog.stored(store).name)] = actions;
  }
  return found;
}

void bind_reasons(py::module_& module) {
  using enum detail::Reason;
  py::native_enum<detail::Reason>(module, "Reason", "enum.Enum")
      .value("CHOSEN", kChosen)
      .value("ALREADY_DOING", kAlreadyDoing)
      .value("UNDER_WAY", kUnderWay)
      .value("WHEN", kWhen)
      .value("UNTIL", kUntil)
      .value("PREFERENCE", kPreference)
      .value("COOLDOWN", kCooldown)
      .value("NO_RELIEF", kNoRelief)
      .value("THRESHOLD", kThreshold)
      .value("BUSY_OBLIGED", kBusyObliged)
      .value("BUSY", kBusy)
      .value("BUSY_URGENTLY", kBusyUrgently)
      .value("BUSY_UNINTERRUPTIBLY", kBusyUninterruptibly)
      .value("BUSY_WITH_IT", kBusyWithIt)
      .value("NO_SEAT", kNoSeat)
      .value("SHORTAGE", kShortage)
      .value("NO_COMPANY", kNoCompany)
      .value("JOINS_OTHER", kJoinsOther)
      .value("OUTRANKED", kOutranked)
      .value("FORCED_FIRST", kForcedFirst)
      .finalize();
}

}  // namespace

std::vector<Override> to_overrides(const py::sequence& given) {
  std::vector<Override> overrides;
  for (const py::tuple each : given) {
    Override& made = overrides.emplace_back(each[0].cast<std::string>(), Expr(), std::nullopt,
                                            each[2].cast<bool>(), each[3].cast<bool>());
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
  py::class_<Simulation>(module, "Simulation", built_by_new<Simulation>())
      .def(py::init(&build), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg(), py::arg(), py::arg(), py::arg(), py::arg("types") = py::none(),
           py::arg("newcomers") = 0, py::arg("network") = py::none(), py::arg("to_restore") = false)
      .def("fork",
           [](const Simulation& self, const py::sequence& given) {
             const std::vector<Override> overrides = to_overrides(given);
             const WithoutGil release;
             return self.fork(overrides);
           })
      .def("standing_overrides",
           [](const Simulation& self) { return Use(self.parts())->scenario.compiled->standing; })
      .def("members", &members)
      .def("names", [](const Simulation& self) { return Use(self.parts())->population().names(); })
      .def_property_readonly(
          "households",
          [](const Simulation& self) { return Use(self.parts())->population().households(); })
      .def("named",
           [](const Simulation& self, const std::string& name) {
             return Use(self.parts())->population().named(name);
           })
      .def("is_as_built",
           [](const Simulation& self) {
             const Use parts(self.parts());
             return parts->is_as_built && parts->time().fraction == 0;
           })
      .def("poll_without_delay",
           [](const Simulation& self) { Use(self.parts())->pacing.poll_interval = {}; })
      .def_property_readonly("agents", &Simulation::agents)
      .def_property_readonly("clock", &Simulation::clock)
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
           py::arg("groups") = py::none())
      .def("read", &read_name)
      .def("read_drives", &read_by_drive)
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
      .def(
          "add_agent",
          [](Simulation& self, const std::optional<std::string>& name,
             const std::optional<std::string>& type,
             std::int64_t household) { return self.add_agent_to(household, name, type); },
          py::arg(), py::arg(), py::arg("household") = 0)
      .def("stop_action",
           [](Simulation& self, const Rows& rows) { self.stop_action(to_vector(rows)); })
      .def("trigger", [](Simulation& self, const py::str& event,
                         const Rows& rows) { self.trigger(normal_name(event), to_vector(rows)); })
      .def("remove_agent",
           [](Simulation& self, const Rows& rows) { self.remove_agent(to_vector(rows)); })
      .def("alive", [](const Simulation& self) { return to_numpy(self.alive()); })
      .def("busy", [](const Simulation& self) { return to_numpy(self.busy()); })
      .def("event_mood", &event_mood)
      .def("explain", &explain)
      .def("reasons", &reasons)
      .def("suppliers", &suppliers)
      .def("state", &state_to_dict)
      .def("restore", &restore_from_dict);
}

}  // namespace needsim::python
