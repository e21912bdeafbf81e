#include <optional>
#include <utility>

#include "bindings.hpp"

namespace needsim::python {
namespace {

using Rows = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;
using Release = py::call_guard<WithoutGil>;

/// Below this many agents, a frame's work is shorter than the wait to get the GIL back can be.
constexpr std::int64_t kFewAgents = 1024;

std::vector<std::int64_t> to_vector(const Rows& rows) {
  return {rows.data(), rows.data() + rows.size()};
}

/// Lets Ctrl-C in, and reports to `progress` unless that is None.
Poll poll_for(py::handle progress) {
  return [progress](double done) {
    const WithGil gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(done);
  };
}

void advance(Simulation& simulation, double game_hours, py::handle progress) {
  std::optional<WithoutGil> release;
  if (game_hours > 1 || simulation.agents() * simulation.worlds() > kFewAgents) release.emplace();
  simulation.advance(game_hours, poll_for(progress));
}

/// A new read-only array of shape (seats,), or else (worlds, seats).
py::array_t<double> read(const Simulation& simulation, const py::str& name, py::ssize_t worlds,
                         py::ssize_t seats) {
  auto numbers = worlds == 0 ? py::array_t<double>(seats) : py::array_t<double>({worlds, seats});
  const std::string normal = normal_name(name);
  Eigen::Map<Eigen::ArrayXd> out(numbers.mutable_data(), numbers.size());
  {
    std::optional<WithoutGil> release;
    if (out.size() > kFewAgents) release.emplace();
    simulation.read_into(normal, out);
  }
  py::detail::array_proxy(numbers.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return numbers;
}

using Groups = std::vector<std::pair<std::optional<std::string>, std::int64_t>>;

Simulation make(const Model& model, const py::sequence& drive_types, const Groups& agents,
                std::int64_t worlds, std::uint64_t seed, std::vector<Override> overrides,
                int threads, const Rows& world_ids, std::map<std::int64_t, std::string> names) {
  for (std::size_t index = 0; index < model.spec().drive_types.size(); ++index) {
    introduce(model.spec().drive_types[index], py::object(drive_types[index]));
  }
  SimulationOptions options{
      {}, worlds, seed, std::move(overrides), threads, to_vector(world_ids), std::move(names)};
  for (const auto& [type, count] : agents) options.agents.push_back({type, count});
  const WithoutGil release;
  return Simulation(model, std::move(options));
}

}  // namespace

void bind_simulation(py::module_& module) {
  py::class_<Override>(module, "Override")
      .def(py::init([](std::string path, const Expr& expression, bool beneath_types) {
        return Override{std::move(path), expression, std::nullopt, beneath_types};
      }))
      .def(py::init([](std::string path, Eigen::MatrixXd numbers, bool beneath_types) {
        return Override{std::move(path), {}, std::move(numbers), beneath_types};
      }));

  py::class_<Simulation>(module, "Simulation")
      .def(py::init(&make))
      .def("fork", &Simulation::fork, Release())
      .def_property_readonly("clock", &Simulation::clock)
      .def_property_readonly("time", &Simulation::time)
      .def_property_readonly("hour", &Simulation::hour)
      .def_property_readonly("day", &Simulation::day)
      .def("tick",
           [](Simulation& self, double real_seconds) {
             advance(self, self.clock().game_hours(real_seconds), Py_None);
           })
      .def("advance", &advance)
      .def("run",
           [](Simulation& self, double game_hours, std::optional<std::vector<std::string>> metrics,
              Table measures, const Rows& record, std::optional<double> record_minutes,
              py::handle progress) {
             const RunOptions options{std::move(metrics), std::move(measures), to_vector(record),
                                      record_minutes};
             const WithoutGil release;
             return self.run(game_hours, options, poll_for(progress));
           })
      .def("read", &read)
      .def("evaluate", &Simulation::evaluate, Release())
      .def("actions", &Simulation::actions)
      .def("agent", &Simulation::agent)
      .def("set",
           [](Simulation& self, const py::str& level, const Rows& rows,
              const Eigen::ArrayXd& levels) {
             self.set(normal_name(level), to_vector(rows), levels);
           })
      .def("change",
           [](Simulation& self, const py::str& level, const Rows& rows,
              const Eigen::ArrayXd& amounts) {
             return self.change(normal_name(level), to_vector(rows), amounts);
           })
      .def("start_action",
           [](Simulation& self, const py::str& action, const Rows& rows) {
             return self.start_action(normal_name(action), to_vector(rows));
           })
      .def("add_agent", &Simulation::add_agent)
      .def("explain", &Simulation::explain)
      .def("state", [](const Simulation& self) { return state_to_dict(self.state()); })
      .def("restore",
           [](Simulation& self, const py::dict& fields) { self.restore(state_from_dict(fields)); });
}

}  // namespace needsim::python
