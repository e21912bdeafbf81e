#include "format/town_json.hpp"

#include <cstring>
#include <utility>

#include "format/arrays.hpp"

namespace needsim::detail {
namespace {

Json texts_json(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> lengths;
  std::string all;
  for (const std::string& text : texts) {
    lengths.push_back(std::ssize(text));
    all += text;
  }
  return Json::Entries{{"lengths", array_of_wholes(lengths)},
                       {"text", array_of_bytes(std::move(all))}};
}

std::vector<std::string> read_texts(const Given& given) {
  const std::string all = bytes_in(given.with_only({"lengths", "text"})["text"]);
  std::string_view rest = all;
  std::vector<std::string> texts;
  for (const std::int64_t length : wholes_in(given["lengths"])) {
    if (length < 0 || length > std::ssize(rest)) given.refuse("its arrays do not fit one another");
    texts.emplace_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return texts;
}

template <class Number>
Json columns_json(const std::map<std::string, std::vector<Number>>& columns) {
  Json json = Json::Entries();
  for (const auto& [name, numbers] : columns) json.add(name, array_of(numbers));
  return json;
}

template <class Number>
void read_columns(const Given& given, std::map<std::string, std::vector<Number>>& columns) {
  for (const auto& [name, numbers] : given.entries())
    columns[name] = numbers_in<Number>({numbers, given.place_of(name)});
}

}  // namespace

Json town_json(const std::shared_ptr<const Town>& town) {
  Json measures = Json::Entries();
  for (const auto& [name, matrix] : town->measures) {
    const auto copy = [town, numbers = matrix.data()](std::size_t first, std::size_t count,
                                                      char* out) {
      std::memcpy(out, numbers + first, count * sizeof(double));
    };
    measures.add(name, RawArray{dtype_of<double>(), {matrix.rows(), matrix.cols()}, copy});
  }
  return Json::Entries{{"zones", texts_json(town->zones)},
                       {"measures", measures},
                       {"places", texts_json(town->places)},
                       {"venues", texts_json(town->venues)},
                       {"venue_places", array_of(town->venue_places)},
                       {"venue_zones", array_of(town->venue_zones)},
                       {"parameters", columns_json(town->parameters)},
                       {"first_venues", columns_json(town->first_venues)}};
}

std::shared_ptr<const Town> read_town(const Given& given) {
  given.with_only({"zones", "measures", "places", "venues", "venue_places", "venue_zones",
                   "parameters", "first_venues"});
  const auto town = std::make_shared<Town>();
  town->zones = read_texts(given["zones"]);
  const Given measures = given["measures"];
  for (const auto& [name, numbers] : measures.entries()) {
    const Given matrix(numbers, measures.place_of(name));
    const RawArray& array = matrix.array(2);
    if (array.dtype != dtype_of<double>()) matrix.refuse("it has numbers of another type");
    Town::Distances& own = town->measures[name];
    own.resize(array.shape[0], array.shape[1]);
    array.copy(0, own.size(), reinterpret_cast<char*>(own.data()));
  }
  town->places = read_texts(given["places"]);
  town->venues = read_texts(given["venues"]);
  town->venue_places = numbers_in<std::int32_t>(given["venue_places"]);
  town->venue_zones = numbers_in<std::int32_t>(given["venue_zones"]);
  read_columns(given["parameters"], town->parameters);
  read_columns(given["first_venues"], town->first_venues);
  return town;
}

}  // namespace needsim::detail
