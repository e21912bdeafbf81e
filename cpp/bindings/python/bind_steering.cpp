// Notices, and the calls that change who is in a simulation or the rules that they live by.

#include <array>
#include <utility>

#include "bindings.hpp"
#include "format/values.hpp"

namespace needsim::python {
namespace {

using Indices = Array<std::int64_t>;

/// A list of `type`, which is a named tuple. They are dropped only once it is whole.
py::list poll_notices(Simulation& simulation, const py::type& type) {
  static constexpr std::array kKinds = {"started", "finished", "interrupted",
                                        "event",   "began",    "ended"};
  if (!simulation.has_notices()) {
    throw std::invalid_argument(
        "this simulation keeps no notices; build or load it with notices=True, or set "
        "sim.notices = True");
  }
  py::list list;
  const Model model = simulation.model();
  simulation.poll(SIZE_MAX, [&](const std::vector<Notice>& notices) {
    if (notices.empty()) return;
    const std::vector<std::string> drives = model.drive_names();
    const std::vector<std::string> actions = model.action_names();
    std::map<std::string, py::object> texts = {{"", py::none()}};
    const auto text = [&](const std::string& name) {
      py::object& made = texts[name];
      return made ? made : made = py::str(name);
    };
    const py::object make = py::type::of(py::tuple()).attr("__new__");
    for (const Notice& notice : notices) {
      list.append(make(
          type,
          py::make_tuple(notice.time, notice.world, notice.agent,
                         text(kKinds.at(static_cast<int>(notice.kind))), text(notice.name),
                         text(notice.goal == kNone ? "" : actions[notice.goal]),
                         text(notice.drive == kNone ? "" : drives[notice.drive]), notice.number)));
    }
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  return list;
}

std::int64_t add_agent(Simulation& simulation, const std::optional<std::string>& name,
                       const std::optional<std::string>& type, std::int64_t household,
                       py::handle traits, std::optional<std::int64_t> replace, std::int64_t home) {
  using Traits = std::map<std::string, double>;
  return simulation.add_agent(name, type, household,
                              traits.is_none() ? Traits() : traits.cast<Traits>(), replace, home);
}

py::object numbers_of(const Override& given) {
  if (!given.numbers) return py::none();
  const Eigen::MatrixXd& numbers = *given.numbers;
  return py::array_t<double, py::array::f_style>({numbers.rows(), numbers.cols()}, numbers.data());
}

/// Each as its path and its numbers.
py::list newcomers_traits(const Simulation& simulation) {
  py::list traits;
  for (const Override& given : simulation.newcomers_traits())
    traits.append(py::make_tuple(given.path, numbers_of(given)));
  return traits;
}

/// As `to_overrides` takes them, but with each expression as a file has it.
py::list standing_list(const Simulation& simulation) {
  py::list overrides;
  for (const Override& given : simulation.options().overrides) {
    const py::object value = given.numbers
                                 ? numbers_of(given)
                                 : from_json(detail::value_json(given.expression, given.path));
    overrides.append(
        py::make_tuple(given.path, value, given.beneath_types, given.each, given.has_gaps));
  }
  return overrides;
}

/// The types, the households, the count of newcomers and the turnover, as `build` takes them.
py::tuple members(const Simulation& simulation) {
  SimulationOptions options = simulation.options(false);
  options.households.resize(options.types.size());
  const auto& [numbers, homes, sizes, dissolved] = options.turnover;
  return py::make_tuple(
      copy_of(options.types), copy_of(options.households), options.newcomers,
      py::make_tuple(copy_of(numbers), copy_of(homes), copy_of(sizes), dissolved));
}

/// The three arrays of a CSR matrix.
py::tuple links(const Simulation& simulation) {
  const std::shared_ptr<const Network> network = simulation.options(false).network;
  if (!network) throw std::invalid_argument("this simulation has no network");
  return py::make_tuple(copy_of(std::span(network->outerIndexPtr(), network->rows() + 1)),
                        copy_of(std::span(network->innerIndexPtr(), network->nonZeros())),
                        copy_of(std::span(network->valuePtr(), network->nonZeros())));
}

}  // namespace

void bind_steering(py::class_<Simulation>& simulation) {
  simulation.def_property("notices", &Simulation::has_notices, &Simulation::set_notices)
      .def("poll", &poll_notices)
      .def("finish_action",
           [](Simulation& self, const Indices& rows) { self.finish_action(to_vector(rows)); })
      .def("add_agent", &add_agent, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("home") = 0)
      .def(
          "move_agent",
          [](Simulation& self, const Indices& agents, std::int64_t household, std::int64_t home) {
            self.move_agent(to_vector(agents), household, home);
          },
          py::arg(), py::arg(), py::arg("home") = 0)
      .def("reset", [](Simulation& self, const Indices& worlds) { self.reset(to_vector(worlds)); })
      .def("override",
           [](Simulation& self, const py::sequence& given) { self.override(to_overrides(given)); })
      .def(
          "give_traits",
          [](Simulation& self, const Indices& agents, const std::map<std::string, double>& traits) {
            self.give_traits(to_vector(agents), traits);
          })
      .def("reload",
           [](Simulation& self, const Model& model, const py::sequence& drive_types) {
             introduce_all(model, drive_types);
             self.reload(model);
           })
      .def("overrides_lost_in", &Simulation::overrides_lost_in)
      .def("has_model",
           [](const Simulation& self, const Model& model) {
             return self.model().catalog() == model.catalog();
           })
      .def("overrides", &standing_list)
      .def("newcomers_traits", &newcomers_traits)
      .def("members", &members)
      .def("links", &links)
      .def("numbers", [](const Simulation& self) { return copy_of(self.numbers()); })
      .def("household_numbered", &Simulation::household_numbered)
      .def("household_members",
           [](const Simulation& self, std::int64_t household) {
             return copy_of(self.members(household));
           })
      .def_property_readonly("revision", &Simulation::revision)
      .def_property_readonly("agents_made", &Simulation::agents_made)
      .def_property_readonly("households_made", &Simulation::households_made);
}

}  // namespace needsim::python
