#include <pybind11/pybind11.h>

#include "pantry.hpp"

PYBIND11_MODULE(needsim_pantry, module) {
  pybind11::module_::import("needsim");
  pybind11::class_<Pantry, needsim::DriveTypeEquation, pybind11::smart_holder>(module, "Pantry")
      .def(pybind11::init());
}
