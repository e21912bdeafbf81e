// The trampoline through which the core calls a DriveTypeEquation written in Python.

#include <pybind11/gil_safe_call_once.h>

#include <cmath>
#include <unordered_map>
#include <utility>

#include "bindings.hpp"
#include "model/default_change.hpp"

namespace needsim::python {
namespace {

using Eigen::ArrayXd;

// Python takes what comes before "--" for the method's signature.
constexpr const char* kMinDoc = R"(get_equation_min(self, agent)
--

The raw level at which the drive is maxed out, at 100. By default it is 0.

Parameters
----------
agent : Agent or AgentBatch
    The agent whose state to read.

Returns
-------
float or numpy.ndarray
)";

constexpr const char* kLevelDoc = R"(get_equation_level(self, agent)
--

The drive's level, which is then clamped to 0..100.

By default it is 100 at the minimum, and falls in a straight line to 0 at the maximum. For another
shape, override `calculate_equation_drive_level_change` too.

Parameters
----------
agent : Agent or AgentBatch
    The agent whose state to read.

Returns
-------
float or numpy.ndarray
)";

constexpr const char* kLevelChangeDoc =
    R"(calculate_equation_drive_level_change(self, agent, drive_type, mapping, output_change=None)
--

How far an action would move the drive's level.

By default it adds up `change_in_output_change`, and follows the straight line from the minimum to
the maximum. It does not call `get_equation_level`.

Parameters
----------
agent : Agent or AgentBatch
    The agent whose state to read.
drive_type : DriveType
    The drive, as the model declares it.
mapping : Mapping
    The action, as this agent would run it.
output_change : OutputChange, optional
    Only this one of its changes. The decider passes None, for the whole action.

Returns
-------
float or numpy.ndarray
    The change, on the scale 0..100. A number below 0 is relief.
)";

/// The deleter of a borrowed equation. Both objects are the Python Model's.
struct Loan {
  py::handle drive_type;
  void operator()(const DriveTypeEquation* /*equation*/) const {}
};

/// The base of the agent that a compiled equation is traced with, which has defaults of its own.
struct SymbolicAgent {};

py::object from_equation_fields(const char* function) {
  return py::module_::import("needsim.equation_fields").attr(function);
}

py::handle python_drive_type(const DriveType& drive_type) {
  const Loan* loan = std::get_deleter<Loan>(drive_type.equation);
  return loan != nullptr && loan->drive_type ? loan->drive_type : py::handle(Py_None);
}

template <class Amount>
py::object to_python(const BasicMapping<Amount>& mapping) {
  using Classes = std::pair<py::object, py::object>;
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<Classes> storage;
  const auto& [mapping_class, change_class] =
      storage
          .call_once_and_store_result([] {
            const py::module_ module = py::module_::import("needsim.equation");
            return Classes(module.attr("Mapping"), module.attr("OutputChange"));
          })
          .get_stored();
  py::list changes;
  for (const auto& change : mapping.output_changes) {
    if constexpr (std::is_same_v<Amount, double>) {
      changes.append(change_class(change.target, change.amount, change.timing));
    } else {
      changes.append(change_class(change.target, to_numpy(change.amount), change.timing));
    }
  }
  return mapping_class(mapping.name, py::tuple(changes));
}

py::tuple changes_to_weigh(py::handle mapping, py::handle output_change) {
  if (output_change.is_none()) return py::tuple(mapping.attr("output_changes"));
  return py::make_tuple(output_change);
}

std::string described(const py::handle& returned) {
  if (returned.is_none()) return "returned None, not a number; is a `return` missing?";
  if (py::isinstance<py::array>(returned)) {
    return py::str("returned an array of shape {} and type {}")
        .format(returned.attr("shape"), returned.attr("dtype"));
  }
  return py::str("returned the {} {}")
      .format(py::type::of(returned).attr("__name__"),
              py::module_::import("reprlib").attr("repr")(returned));
}

/// Runs `call` with the GIL. Ctrl-C and the like are no fault of the equation that they land in.
template <class Call>
auto in_python(const Call& call) {
  const WithGil gil;
  try {
    return call();
  } catch (const py::error_already_set& error) {
    if (error.matches(PyExc_Exception)) throw;
    throw Interruption(std::current_exception());
  }
}

/// A method's name, and what DriveTypeEquation has under it. Both are kept for ever.
struct Method {
  py::handle name;
  py::handle inherited;
};

/// By the address of a literal, since this is asked for each agent. It needs the GIL.
Method method_named(const char* literal) {
  static std::unordered_map<const char*, Method> known;
  if (const auto seen = known.find(literal); seen != known.end()) return seen->second;
  const py::handle found =
      py::getattr(py::type::of<DriveTypeEquation>(), literal, py::none()).release();
  const Method method{
      PyUnicode_InternFromString(literal),
      PyInstanceMethod_Check(found.ptr()) ? PyInstanceMethod_GET_FUNCTION(found.ptr()) : found};
  if (!method.name) throw py::error_already_set();
  return known[literal] = method;
}

class Trampoline : public DriveTypeEquation, public py::trampoline_self_life_support {
 public:
  double get_equation_max(const Agent& agent) const override {
    return required("get_equation_max", agent);
  }

  double get_equation_raw_level(const Agent& agent) const override {
    return required("get_equation_raw_level", agent);
  }

  double get_equation_min(const Agent& agent) const override {
    const auto own = overridden("get_equation_min", agent);
    return own ? *own : DriveTypeEquation::get_equation_min(agent);
  }

  double get_equation_level(const Agent& agent) const override {
    const auto own = overridden("get_equation_level", agent);
    return own ? *own : DriveTypeEquation::get_equation_level(agent);
  }

  double change_in_output_change(const Agent& /*agent*/, const DriveType& /*drive_type*/,
                                 const OutputChange& /*output_change*/,
                                 const Mapping& /*mapping*/) const override {
    throw std::logic_error("default_change calls Python's change_in_output_change itself");
  }

  // Only `level_changes` calls this, for the whole action.
  double calculate_equation_drive_level_change(
      const Agent& agent, const DriveType& drive_type, const Mapping& mapping,
      const OutputChange* /*output_change*/) const override {
    const py::object action = to_python(mapping);
    const py::handle drive = python_drive_type(drive_type);
    const auto own =
        overridden("calculate_equation_drive_level_change", agent, drive, action, py::none());
    return own ? *own : default_change(0.0, agent, drive, action, py::none());
  }

  ArrayXd levels(const AgentBatch& agents) const override {
    return in_python([&] {
      return vectorized() ? ask("get_equation_level", agents) : DriveTypeEquation::levels(agents);
    });
  }

  ArrayXd level_changes(const AgentBatch& agents, const DriveType& drive_type,
                        const MappingBatch& mapping) const override {
    return in_python([&] {
      if (!vectorized()) return DriveTypeEquation::level_changes(agents, drive_type, mapping);
      return ask("calculate_equation_drive_level_change", agents, python_drive_type(drive_type),
                 to_python(mapping), py::none());
    });
  }

  // Threads would only queue for the GIL.
  bool concurrent() const override { return false; }

  std::string class_name() const override {
    const WithGil gil;
    return py::type::of(self()).attr("__name__").cast<std::string>();
  }

  EquationFields numeric_fields() const override {
    const WithGil gil;
    return from_equation_fields("for_core")(self()).cast<EquationFields>();
  }

  std::shared_ptr<const DriveTypeEquation> with_fields(
      const EquationFields& changed) const override {
    return in_python([&] {
      if (!variants_) variants_ = py::dict();
      const py::object variant = from_equation_fields("variant")(self(), changed, variants_);
      return std::shared_ptr<const DriveTypeEquation>(
          variant.cast<DriveTypeEquation*>(), [held = py::handle(variant).inc_ref()](auto*) {
            const WithGil gil;
            held.dec_ref();
          });
    });
  }

  /// The default calculation, which hands on the very objects that it is given.
  template <class Number, class Agents>
  Number default_change(const Number& zero, const Agents& agents, py::handle drive_type,
                        py::handle mapping, py::handle output_change) const {
    const Number raw_change = detail::total_raw_change(
        zero, changes_to_weigh(mapping, output_change), [&](py::handle one) {
          return ask("change_in_output_change", agents, drive_type, one, mapping);
        });
    return detail::default_level_change(raw_change, [&] { return gauge(agents); });
  }

  /// Calls a method, and gives a finite number.
  template <class... Arguments>
  double ask(const char* method, const Agent& agent, const Arguments&... arguments) const {
    return require_finite(agent, method, required(method, agent, arguments...));
  }

  /// Calls a method of a vectorized subclass, and gives one finite number for each agent.
  template <class... Arguments>
  ArrayXd ask(const char* method, const AgentBatch& agents, const Arguments&... arguments) const {
    const py::object returned = self().attr(method)(AgentBatch(agents), arguments...);
    const auto array = py::array::ensure(returned);
    const bool numeric =
        array && std::string_view("biuf").find(array.dtype().kind()) != std::string_view::npos;
    if (!numeric || array.ndim() > 1 || (array.ndim() == 1 && array.size() != agents.size())) {
      fail(agents.at(0), method,
           described(returned) + (returned.is_none()
                                      ? ""
                                      : ", but must return a number or an array of shape (" +
                                            std::to_string(agents.size()) + ",)"));
    }
    const auto numbers = py::array_t<double, py::array::c_style | py::array::forcecast>(array);
    if (array.ndim() == 0) {
      return ArrayXd::Constant(agents.size(),
                               require_finite(agents.at(0), method, *numbers.data()));
    }
    return require_finite(agents, method, Eigen::Map<const ArrayXd>(numbers.data(), agents.size()));
  }

  detail::Gauge<double> gauge(const Agent& agent) const { return detail::read_gauge(*this, agent); }

  detail::Gauge<ArrayXd> gauge(const AgentBatch& agents) const {
    detail::Gauge<ArrayXd> read{ask("get_equation_raw_level", agents),
                                ask("get_equation_min", agents), ask("get_equation_max", agents)};
    Eigen::Index worst = 0;
    (read.max - read.min).minCoeff(&worst);
    require_span(agents.at(worst), read.min[worst], read.max[worst]);
    return read;
  }

 private:
  /// The Python object owns this one, so it needs no reference.
  py::handle self() const {
    if (!self_) {
      self_ =
          py::cast(static_cast<const DriveTypeEquation*>(this), py::return_value_policy::reference);
    }
    return self_;
  }

  bool vectorized() const { return py::bool_(self().attr("vectorized")); }

  double number(const char* method, const Agent& agent, const py::object& returned) const {
    const bool is_array = !PyFloat_Check(returned.ptr()) && py::isinstance<py::array>(returned) &&
                          returned.cast<py::array>().ndim() > 0;
    const double converted = is_array ? -1 : PyFloat_AsDouble(returned.ptr());
    if (is_array || (converted == -1 && PyErr_Occurred() != nullptr)) {
      PyErr_Clear();
      fail(agent, method, described(returned) + (returned.is_none() ? "" : ", not a number"));
    }
    return converted;
  }

  template <class... Arguments>
  std::optional<double> overridden(const char* method, const Agent& agent,
                                   const Arguments&... arguments) const {
    // Not `get_override`, which remembers for a whole class that one instance had none.
    const auto [name, inherited] = method_named(method);
    const py::object own = py::getattr(self(), name);
    if (PyMethod_Check(own.ptr()) && PyMethod_GET_FUNCTION(own.ptr()) == inherited.ptr()) {
      return std::nullopt;
    }
    return number(method, agent, own(Agent(agent), arguments...));
  }

  template <class... Arguments>
  double required(const char* method, const Agent& agent, const Arguments&... arguments) const {
    const py::object own = py::getattr(self(), method_named(method).name);
    return number(method, agent, own(Agent(agent), arguments...));
  }

  mutable py::handle self_;
  /// What `with_fields` has made.
  mutable py::object variants_;
};

double default_level_change(const DriveTypeEquation& equation, const Agent& agent,
                            const py::object& drive_type, const py::object& mapping,
                            const py::object& output_change) {
  if (const auto* python = dynamic_cast<const Trampoline*>(&equation))
    return python->default_change(0.0, agent, drive_type, mapping, output_change);
  Mapping native{py::str(py::getattr(mapping, "name", py::str())), {}};
  for (const py::handle change : changes_to_weigh(mapping, output_change)) {
    native.output_changes.push_back({py::str(change.attr("target")),
                                     py::float_(change.attr("amount")),
                                     py::str(change.attr("timing"))});
  }
  DriveType drive;
  drive.name = py::str(py::getattr(drive_type, "name", py::str()));
  return equation.DriveTypeEquation::calculate_equation_drive_level_change(agent, drive, native,
                                                                           nullptr);
}

py::array_t<double> default_level_changes(const DriveTypeEquation& equation,
                                          const AgentBatch& agents, const py::object& drive_type,
                                          const py::object& mapping,
                                          const py::object& output_change) {
  return to_numpy(dynamic_cast<const Trampoline&>(equation).default_change<ArrayXd>(
      ArrayXd::Zero(agents.size()), agents, drive_type, mapping, output_change));
}

}  // namespace

std::shared_ptr<const DriveTypeEquation> share_equation(const py::object& equation) {
  // `built_by_new` will not do here, since a subclass bound elsewhere builds another C++ object.
  if (py::isinstance<DriveTypeEquation>(equation) &&
      !reinterpret_cast<py::detail::instance*>(equation.ptr())
           ->get_value_and_holder()
           .holder_constructed()) {
    throw py::type_error("this equation was never initialised; make it by calling its class");
  }
  if (const auto* python = dynamic_cast<const Trampoline*>(equation.cast<DriveTypeEquation*>())) {
    return {python, Loan{}};
  }
  return equation.cast<std::shared_ptr<DriveTypeEquation>>();
}

void introduce(const DriveType& drive_type, const py::handle& python_drive_type) {
  if (Loan* loan = std::get_deleter<Loan>(drive_type.equation))
    loan->drive_type = python_drive_type;
}

void bind_equation(py::module_& module) {
  py::options options;
  options.disable_function_signatures();
  py::class_<SymbolicAgent>(module, "SymbolicAgent").def(py::init<>());
  // The defaults are bound non-virtually, or super() would call the override again.
  py::class_<DriveTypeEquation, Trampoline, py::smart_holder>(module, "Equation")
      .def(py::init_alias<>())
      .def(
          "get_equation_min", [](const DriveTypeEquation&, const py::object&) { return 0.0; },
          py::arg("agent"), kMinDoc)
      .def(
          "get_equation_level",
          [](const DriveTypeEquation& self, const Agent& agent) {
            return self.DriveTypeEquation::get_equation_level(agent);
          },
          py::arg("agent"), kLevelDoc)
      .def(
          "get_equation_level",
          [](const DriveTypeEquation& self, const AgentBatch& agents) {
            return to_numpy(dynamic_cast<const Trampoline&>(self).gauge(agents).level());
          },
          py::arg("agent"))
      .def(
          "get_equation_level",
          [](const DriveTypeEquation& self, const SymbolicAgent& agent) {
            return py::cast(&agent).attr("_default_level")(&self);
          },
          py::arg("agent"))
      .def("calculate_equation_drive_level_change", &default_level_change, py::arg("agent"),
           py::arg("drive_type"), py::arg("mapping"), py::arg("output_change") = py::none(),
           kLevelChangeDoc)
      .def("calculate_equation_drive_level_change", &default_level_changes, py::arg("agent"),
           py::arg("drive_type"), py::arg("mapping"), py::arg("output_change") = py::none())
      .def(
          "calculate_equation_drive_level_change",
          [](const DriveTypeEquation& self, const SymbolicAgent& agent,
             const py::object& drive_type, const py::object& mapping,
             const py::object& output_change) {
            return py::cast(&agent).attr("_default_change")(&self, drive_type, mapping,
                                                            output_change);
          },
          py::arg("agent"), py::arg("drive_type"), py::arg("mapping"),
          py::arg("output_change") = py::none());
}

}  // namespace needsim::python
