#include "bindings.hpp"

namespace needsim::python {
namespace {

// Python takes what comes before "--" for the method's signature.
constexpr const char* kEvaluateDoc = R"(evaluate(self, expression)
--

The value of an expression for this agent.

Parameters
----------
expression : str or float
    Any expression of the model's names, such as "food / 4".

Returns
-------
float or numpy.ndarray
    A condition gives 1 or 0. An AgentBatch gives a number for each agent.

Raises
------
ModelError
    If the expression cannot be read, or has an unknown name.
)";

constexpr const char* kShiftDoc = R"(shift(self, expression, target, amount)
--

How far an expression would move if a level were changed. Nothing is changed.

Parameters
----------
expression : str or float
    Any expression of the model's names.
target : str
    The name of the level.
amount : float or numpy.ndarray
    What is added to that level, without clamping. An AgentBatch takes a number for each agent.

Returns
-------
float or numpy.ndarray
    The expression's value after the change, minus its value now.
)";

constexpr const char* kAgentDoc = R"(A read-only view of one agent, safe to keep.

`agent["hunger"]` reads a level in its own scale, a parameter, or a path such as "fun.decay".

A view from `Simulation.agent` follows the simulation. One that is given to an equation keeps
showing the moment of that call. You do not make one yourself.

Examples
--------
>>> import needsim as ns
>>> model = ns.Model(needs=[ns.Need("fun", start=0.5)])
>>> agent = ns.Simulation(model).agent(agent=0)
>>> agent["fun"], agent.evaluate("fun < 0.6"), agent.shift("4 * fun", "fun", 0.25)
(0.5, 1.0, 1.0)
)";

Expr to_expr(const py::object& expression) {
  return py::module_::import("needsim.model.values")
      .attr("to_expr")(expression, "evaluate")
      .cast<Expr>();
}

/// A property of each agent of a batch, as a NumPy array.
template <class Getter>
auto for_each_agent(Getter getter) {
  return [getter](const AgentBatch& agents) {
    py::list values;
    for (Eigen::Index position = 0; position < agents.size(); ++position) {
      values.append((agents.at(position).*getter)());
    }
    return py::module_::import("numpy").attr("array")(values);
  };
}

double from_python(double amount) { return amount; }
Eigen::ArrayXd from_python(const Array<double>& amounts) { return to_eigen(amounts); }
double for_python(double number) { return number; }
py::array_t<double> for_python(const Eigen::ArrayXd& numbers) { return to_numpy(numbers); }

template <class View>
auto reading(const char* name) {
  return [name](const View& self) { return for_python(self[name]); };
}

/// What one agent and a batch have in common.
template <class View, class Amount>
void bind_reads(py::class_<View>& view) {
  view.def(
          "__getitem__",
          [](const View& self, const py::str& name) { return for_python(self[normal_name(name)]); },
          py::arg("name"), "A level in its own scale, a parameter or a path such as `fun.decay`.")
      .def("__setitem__",
           [](const View&, const py::object&, const py::object&) {
             throw py::type_error("an Agent only reads; write with sim[name, index] = level");
           })
      .def(
          "evaluate",
          [](const View& self, const py::object& expression) {
            return for_python(self.evaluate(to_expr(expression)));
          },
          py::arg("expression"), kEvaluateDoc)
      .def(
          "shift",
          [](const View& self, const py::object& expression, const py::str& target,
             const Amount& amount) {
            return for_python(
                self.shift(to_expr(expression), normal_name(target), from_python(amount)));
          },
          py::arg("expression"), py::arg("target"), py::arg("amount"), kShiftDoc)
      .def_property_readonly("mood", reading<View>("mood"), "Mood, 0..1.")
      .def_property_readonly("time", reading<View>("time"), "Game hours since the start.")
      .def_property_readonly("hour", reading<View>("hour"), "The time of day, 0..24.");
  // Else Python would iterate by calling __getitem__ with numbers.
  view.attr("__iter__") = py::none();
}

}  // namespace

py::custom_type_setup made_only_by_needsim() {
  return py::custom_type_setup([](PyHeapTypeObject* type) {
    type->ht_type.tp_new = [](PyTypeObject* made, PyObject*, PyObject*) {
      return PyErr_Format(PyExc_TypeError, "only a simulation makes a %s", made->tp_name);
    };
  });
}

std::string normal_name(const py::str& name) {
  if (PyUnicode_IS_ASCII(name.ptr())) return name;
  const py::object normal = py::module_::import("unicodedata").attr("normalize")("NFKC", name);
  return normal.attr("encode")("utf-8", "backslashreplace").cast<std::string>();
}

void bind_agent(py::module_& module) {
  py::options options;
  options.disable_function_signatures();
  py::class_<Agent> agent(module, "Agent", py::dynamic_attr(), made_only_by_needsim(), kAgentDoc);
  bind_reads<Agent, double>(agent);
  agent.def_property_readonly("action", &Agent::action, "Its action's name, or 'idle'.")
      .def_property_readonly("name", &Agent::name, "The name given to `add_agent`, or None.")
      .def_property_readonly("type", &Agent::type, "Its agent type's name, or None.")
      .def_property_readonly("index", &Agent::index, "Its index within its world.")
      .def_property_readonly("world", &Agent::world, "Its world's index.")
      .def("__repr__", [](const Agent& self) {
        return py::str("<Agent {!r} of world {}: {}>")
            .format(self.name() ? py::cast(self.name()) : py::cast(self.index()), self.world(),
                    self.action());
      });

  py::class_<AgentBatch> batch(module, "AgentBatch", made_only_by_needsim(),
                               "The agents given to a vectorized equation. It reads as an Agent "
                               "does, but gives arrays of shape (len(batch),).");
  bind_reads<AgentBatch, Array<double>>(batch);
  batch.def("__len__", &AgentBatch::size)
      .def_property_readonly("action", for_each_agent(&Agent::action),
                             "Each one's action, or 'idle'.")
      .def_property_readonly("name", for_each_agent(&Agent::name), "Each one's name, or None.")
      .def_property_readonly("type", for_each_agent(&Agent::type),
                             "Each one's agent type, or None.")
      .def_property_readonly("index", for_each_agent(&Agent::index),
                             "Each one's index within its world.")
      .def_property_readonly("world", for_each_agent(&Agent::world), "Each one's world.");
}

}  // namespace needsim::python
