#include "api/curve_sampler.hpp"
#include "api/questions.hpp"
#include "base/text.hpp"
#include "bindings.hpp"
#include "check/findings.hpp"
#include "format/model_json.hpp"
#include "lower/compiler.hpp"
#include "model/paths.hpp"

namespace needsim::python {
namespace {

Model model_of(py::handle description, const py::dict& instances) {
  Equations equations;
  for (const auto& [drive, instance] : instances)
    equations[drive.cast<std::string>()] =
        share_equation(py::reinterpret_borrow<py::object>(instance));
  return Model(detail::read_model(to_json(description), equations));
}

/// The agent type, and the steps from the model to the value.
py::tuple route(const Model& model, const std::string& path) {
  const detail::Location location = locate(*model.catalog(), path);
  py::list steps;
  steps.append(location.section);
  if (location.item != kNone) steps.append(location.item);
  for (const std::string& name : location.names) steps.append(name);
  return py::make_tuple(model.catalog()->type_name(location.type), py::tuple(steps));
}

/// A CurveSampler's two members, as functions that keep it alive.
py::tuple curve_sampler(const Model& model) {
  const auto sampler = std::make_shared<detail::CurveSampler>(model);
  const auto sample = [sampler](const std::string& path, const Array<double>& x,
                                const std::optional<std::string>& type) {
    return to_numpy(sampler->sample(path, to_eigen(x), sampler->catalog().type_index(type, path)));
  };
  const auto types_changing = [sampler](const std::string& path) {
    return sampler->types_changing(path);
  };
  return py::make_tuple(py::cpp_function(sample), py::cpp_function(types_changing));
}

bool reads_network(const Model& model, const Table& measures) {
  detail::Compiler compiler(model, {}, {0});
  for (const auto& measure : measures) {
    compiler.each([&](detail::Lowerer& lowerer) {
      return lowerer.expression(measure.second, "measures." + measure.first);
    });
  }
  return compiler.reads_network();
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Model>(module, "Model", built_by_new<Model>())
      .def(py::init(&model_of))
      .def("to_json", &Model::to_json)
      .def_property_readonly("drive_names", &Model::drive_names)
      .def_property_readonly("level_names", &Model::level_names)
      .def_property_readonly("action_names", &Model::action_names)
      .def_property_readonly("event_names", &Model::event_names)
      .def_property_readonly("warnings", &Model::warnings)
      .def("warnings_under",
           [](const Model& self, const py::sequence& overrides) {
             return detail::warnings_under(self, to_overrides(overrides));
           })
      .def("unread_parameters",
           [](const Model& self, const std::vector<std::optional<std::string>>& types,
              const Table& measures, const py::sequence& overrides) {
             return detail::unread_parameters(self, types, measures, to_overrides(overrides));
           })
      .def(
          "words",
          [](const Model& self, const Table& measures, const py::sequence& overrides) {
            return detail::words_in(self, measures, to_overrides(overrides));
          },
          py::arg(), py::arg("overrides") = py::tuple())
      .def("curve_sampler", &curve_sampler)
      .def("route", &route)
      .def("check_type",
           [](const Model& self, const std::optional<std::string>& type) {
             self.catalog()->type_index(type, "agents");
           })
      .def("metric_names",
           [](const Model& self, std::optional<std::vector<std::string>> metrics, Table measures) {
             return detail::metric_names(self, {std::move(metrics), std::move(measures)});
           })
      .def("reads_network", &reads_network)
      .def("taking_arrays", &detail::taking_arrays)
      .def("is_of_household", &detail::is_of_household)
      .def("reading_the_hour", &detail::reading_the_hour)
      .def("promised_changes", &detail::promised_changes)
      .def("best_and_worst", &detail::best_and_worst)
      .def(
          "weights_only_average",
          [](const Model& self, const std::vector<std::string>& drives, const Table& measures,
             const py::sequence& overrides) {
            return detail::weights_only_average(self, drives, measures, to_overrides(overrides));
          },
          py::arg(), py::arg(), py::arg("overrides") = py::tuple());
  module.def("override_order", &detail::override_order);
  module.def("closest", &detail::closest);
}

}  // namespace needsim::python
