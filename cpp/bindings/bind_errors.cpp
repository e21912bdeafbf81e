#include "bindings.hpp"

namespace needsim::python {
namespace {

void raise(const char* class_name, const char* message, std::optional<std::int64_t> world = {}) {
  const py::object type = py::module_::import("needsim.errors").attr(class_name);
  const py::object error = type(message);
  if (world) error.attr("world") = *world;
  py::set_error(type, error);
}

}  // namespace

void bind_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const ModelError& error) {
      raise("ModelError", error.what(), error.world);
    } catch (const SimulationError& error) {
      raise("SimulationError", error.what(), error.world);
    } catch (const UnknownName& error) {
      raise("UnknownNameError", error.what());
    } catch (const std::out_of_range& error) {
      raise("BadIndexError", error.what());
    }
  });
}

}  // namespace needsim::python
