// A town's tables, and where the agents are in it.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/pages.hpp"
#include "bindings.hpp"

namespace needsim::python {
namespace {

using Texts = std::vector<std::string>;

Texts texts_of(const py::sequence& given) {
  Texts texts;
  texts.reserve(given.size());
  for (const py::handle text : given) texts.push_back(to_utf8(text));
  return texts;
}

py::list list_of(const Texts& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(from_utf8(text));
  return list;
}

template <class Number>
std::map<std::string, std::vector<Number>> columns_of(const py::dict& given) {
  std::map<std::string, std::vector<Number>> columns;
  for (const auto& [name, numbers] : given)
    columns[to_utf8(name)] = to_vector(Array<Number>(py::reinterpret_borrow<py::object>(numbers)));
  return columns;
}

template <class Columns>
py::dict dict_of(const Columns& columns) {
  py::dict table;
  for (const auto& [name, numbers] : columns) table[from_utf8(name)] = copy_of(numbers);
  return table;
}

HeldTown town_of(const py::sequence& zones, const py::dict& measures, const py::sequence& places,
                 const py::sequence& venues, const Array<std::int32_t>& venue_places,
                 const Array<std::int32_t>& venue_zones, const py::dict& parameters,
                 const py::dict& first_venues) {
  Town town{texts_of(zones),
            {},
            texts_of(places),
            texts_of(venues),
            to_vector(venue_places),
            to_vector(venue_zones),
            columns_of<double>(parameters),
            columns_of<std::int32_t>(first_venues)};
  for (const auto& [name, given] : measures) {
    const Array<double> matrix(py::reinterpret_borrow<py::object>(given));
    if (matrix.ndim() != 2) throw std::invalid_argument("a map's measure is a matrix");
    require_memory(static_cast<double>(matrix.nbytes()),
                   "a map of " + std::to_string(matrix.shape(0)) + " zones", "merge zones");
    Town::Distances& own = town.measures[to_utf8(name)];
    own.resize(matrix.shape(0), matrix.shape(1));
    detail::prefer_large_pages(own.data(), matrix.nbytes());
    own = Eigen::Map<const Town::Distances>(matrix.data(), matrix.shape(0), matrix.shape(1));
  }
  return {std::make_shared<const Town>(std::move(town))};
}

/// Its matrices are views, which keep it alive.
py::dict fields_of(const py::object& self) {
  const Town& town = *self.cast<const HeldTown&>().town;
  py::dict measures;
  for (const auto& [name, matrix] : town.measures) {
    const py::array_t<double> view({matrix.rows(), matrix.cols()}, matrix.data(), self);
    make_read_only(view);
    measures[from_utf8(name)] = view;
  }
  py::dict fields;
  fields["zones"] = list_of(town.zones);
  fields["measures"] = measures;
  fields["places"] = list_of(town.places);
  fields["venues"] = list_of(town.venues);
  fields["venue_places"] = copy_of(town.venue_places);
  fields["venue_zones"] = copy_of(town.venue_zones);
  fields["parameters"] = dict_of(town.parameters);
  fields["first_venues"] = dict_of(town.first_venues);
  return fields;
}

py::tuple venue_table(const Simulation& simulation) {
  const std::vector<Venue> venues = simulation.venue_table();
  py::list names;
  py::list places;
  for (const Venue& venue : venues) {
    names.append(from_utf8(venue.name));
    places.append(from_utf8(venue.place));
  }
  return py::make_tuple(names, places, gather<std::int32_t>(venues, &Venue::zone));
}

}  // namespace

void bind_town(py::module_& module, py::class_<Simulation>& simulation) {
  py::class_<HeldTown>(module, "Town", built_by_new<HeldTown>())
      .def(py::init(&town_of), py::arg("zones"), py::arg("measures"), py::arg("places"),
           py::arg("venues"), py::arg("venue_places"), py::arg("venue_zones"),
           py::arg("parameters"), py::arg("first_venues"))
      .def("fields", &fields_of);
  simulation
      .def("town",
           [](const Simulation& self) {
             const auto town = self.options(false).town;
             return town ? py::cast(HeldTown{town}) : py::none();
           })
      .def("homes",
           [](const Simulation& self) {
             std::vector<std::int64_t> homes = self.options(false).homes;
             homes.resize(self.households());
             return copy_of(homes);
           })
      .def("venue_table", &venue_table)
      .def("venues", [](const Simulation& self) { return to_numpy(self.venues()); })
      .def("venues_in_mind",
           [](const Simulation& self, const py::str& place) {
             return to_numpy(self.venues_in_mind(normal_name(place)));
           })
      .def("goals", [](const Simulation& self) { return to_numpy(self.goals()); });
}

}  // namespace needsim::python
