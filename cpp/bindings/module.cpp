#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  namespace python = needsim::python;
  module.doc() = "The C++ core. Private: its names may change in any release.";
  python::bind_errors();
  python::bind_curves(module);
  python::bind_agent(module);
  python::bind_equation(module);
  python::bind_model(module);
  python::bind_clock(module);
  python::bind_result(module);
  python::bind_simulation(module);

  module.def("build_info", [] {
    const needsim::BuildInfo info = needsim::build_info();
    return std::map<std::string, std::string>{
        {"isa", info.isa}, {"eigen", info.eigen}, {"compiler", info.compiler}};
  });
  module.def("usable_processors", &needsim::usable_processors);
  module.def("require_memory", &needsim::require_memory);
  module.def("weighted_mood", &needsim::weighted_mood, pybind11::call_guard<python::WithoutGil>());
}
