#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <string>

#include "gil.hpp"
#include "needsim/needsim.hpp"

namespace needsim::python {

namespace py = pybind11;

void bind_errors();
void bind_curves(py::module_& module);
void bind_agent(py::module_& module);
void bind_equation(py::module_& module);
void bind_model(py::module_& module);
void bind_clock(py::module_& module);
void bind_result(py::module_& module);
void bind_simulation(py::module_& module);

/// A name as the model knows it: after NFKC normalisation.
std::string normal_name(const py::str& name);

/// A pointer to an equation that the core can hold. One written in Python is only borrowed: the
/// Python Model owns it, where the garbage collector can see that.
std::shared_ptr<const DriveTypeEquation> share_equation(const py::object& equation);
/// Tells a borrowed equation which Python DriveType its methods are to be given.
void introduce(const DriveType& drive_type, const py::handle& python_drive_type);

py::dict state_to_dict(const State& state);
State state_from_dict(const py::dict& fields);

}  // namespace needsim::python
