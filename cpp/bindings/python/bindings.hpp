#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "gil.hpp"
#include "needsim/needsim.hpp"

namespace needsim::python {

namespace py = pybind11;

void bind_errors();
void bind_agent(py::module_& module);
void bind_equation(py::module_& module);
void bind_model(py::module_& module);
void bind_clock(py::module_& module);
void bind_result(py::module_& module);
void bind_simulation(py::module_& module);
void bind_files(py::module_& module, py::class_<Simulation>& simulation);
void bind_steering(py::class_<Simulation>& simulation);
void bind_town(py::module_& module, py::class_<Simulation>& simulation);

/// A town that simulations share.
struct HeldTown {
  std::shared_ptr<const Town> town;
};

// Arrays are converted here, as pybind11's Eigen support takes as long to compile as all the rest.
template <class Number>
using Array = py::array_t<Number, py::array::c_style | py::array::forcecast>;
using Matrix = py::array_t<double, py::array::f_style | py::array::forcecast>;

template <class Number>
py::array_t<Number> to_numpy(const Eigen::Array<Number, Eigen::Dynamic, 1>& numbers) {
  return py::array_t<Number>(numbers.size(), numbers.data());
}

template <class Numbers>
auto copy_of(const Numbers& numbers) {
  return py::array_t<std::ranges::range_value_t<Numbers>>(std::ssize(numbers), numbers.data());
}

template <class Number>
std::vector<Number> to_vector(const Array<Number>& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

inline Eigen::ArrayXd to_eigen(const Array<double>& numbers) {
  return Eigen::Map<const Eigen::ArrayXd>(numbers.data(), numbers.size());
}

inline Eigen::MatrixXd to_eigen(const Matrix& numbers) {
  return Eigen::Map<const Eigen::MatrixXd>(numbers.data(), numbers.shape(0), numbers.shape(1));
}

/// A view of a matrix that `owner` keeps alive.
inline Matrix view_of(const Eigen::MatrixXd& numbers, py::handle owner) {
  return Matrix({numbers.rows(), numbers.cols()}, numbers.data(), owner);
}

/// A Python object that keeps `thing` until it is freed itself.
template <class Thing>
py::capsule keeper_of(std::unique_ptr<Thing> thing) {
  return {thing.release(), [](void* kept) { delete static_cast<Thing*>(kept); }};
}

inline void make_read_only(const py::array& numbers) {
  py::detail::array_proxy(numbers.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
}

/// One member of each record, as an array.
template <class Number, class Record, class Member>
py::array_t<Number> gather(const std::vector<Record>& records, Member Record::* member) {
  py::array_t<Number> numbers(std::ssize(records));
  Number* out = numbers.mutable_data();
  for (const Record& record : records) *out++ = static_cast<Number>(record.*member);
  return numbers;
}

/// Keeps Python from making an instance that has no C++ object in it.
py::custom_type_setup made_only_by_needsim();

/// The same for a class that Python may make: `__new__` builds the C++ object, and pybind11 then
/// ignores `__init__`. The clock takes no arguments, so it leaves any to a subclass.
template <class Class>
py::custom_type_setup built_by_new() {
  return py::custom_type_setup([](PyHeapTypeObject* type) {
    type->ht_type.tp_new = [](PyTypeObject* made, PyObject* args, PyObject* keywords) -> PyObject* {
      auto* const bound = reinterpret_cast<PyTypeObject*>(py::type::handle_of<Class>().ptr());
      auto self = py::reinterpret_steal<py::object>(bound->tp_base->tp_new(made, args, keywords));
      const int failed = !self ? -1
                         : std::is_same_v<Class, GameClock>
                             ? bound->tp_init(self.ptr(), py::tuple().ptr(), nullptr)
                             : bound->tp_init(self.ptr(), args, keywords);
      return failed != 0 ? nullptr : self.release().ptr();
    };
  });
}

/// A name as the model knows it: after NFKC normalisation.
std::string normal_name(const py::str& name);

/// A pointer to an equation that the core can hold. One written in Python is only borrowed: the
/// Python Model owns it, where the garbage collector can see that.
std::shared_ptr<const DriveTypeEquation> share_equation(const py::object& equation);
/// Tells a borrowed equation which Python DriveType its methods are to be given.
void introduce(const DriveType& drive_type, const py::handle& python_drive_type);

/// The same for each of a model's.
void introduce_all(const Model& model, const py::sequence& drive_types);

/// Each is a path, an Expr or a matrix, and then the rest of an Override's members.
std::vector<Override> to_overrides(const py::sequence& given);

py::dict result_to_dict(Result result);

/// Dicts, lists, text, numbers, None and NumPy arrays, and back.
detail::Json to_json(py::handle value);
py::object from_json(const detail::Json& json);

}  // namespace needsim::python
