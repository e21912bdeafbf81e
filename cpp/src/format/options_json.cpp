#include "format/options_json.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "format/arrays.hpp"
#include "format/town_json.hpp"
#include "format/values.hpp"
#include "model/array_layers.hpp"

namespace needsim::detail {
namespace {

std::vector<std::string> each_words() { return {"world", "household", "agent", "newcomer", "own"}; }

RawArray matrix_array(const Eigen::MatrixXd& numbers) {
  std::vector<double> flat;
  flat.reserve(numbers.size());
  for (Eigen::Index row = 0; row < numbers.rows(); ++row) {
    for (Eigen::Index column = 0; column < numbers.cols(); ++column)
      flat.push_back(numbers(row, column));
  }
  RawArray array = array_of(flat);
  array.shape = {numbers.rows(), numbers.cols()};
  return array;
}

Eigen::MatrixXd read_matrix(const Given& given) {
  const std::vector<double> flat = numbers_in<double>(given, 2);
  const std::vector<std::int64_t>& shape = given.array(2).shape;
  if (shape[0] == 0) given.refuse("it needs one row, or one for each world");
  Eigen::MatrixXd numbers(shape[0], shape[1]);
  for (Eigen::Index at = 0; at < numbers.size(); ++at)
    numbers(at / shape[1], at % shape[1]) = flat[at];
  return numbers;
}

Json override_json(const Override& given) {
  return Json::Entries{
      {"path", given.path},
      {"value",
       given.numbers ? matrix_array(*given.numbers) : value_json(given.expression, given.path)},
      {"beneath_types", given.beneath_types},
      {"each", each_words().at(given.numbers ? static_cast<std::size_t>(each_of(given)) : 0)},
      {"has_gaps", given.has_gaps}};
}

Override read_override(const Given& given) {
  given.with_only({"path", "value", "beneath_types", "each", "has_gaps"});
  Override made{.path = given["path"].text(),
                .beneath_types = given["beneath_types"].flag(),
                .each = static_cast<Override::Each>(given["each"].choice(each_words())),
                .has_gaps = given["has_gaps"].flag()};
  if (const Given value = given["value"]; value.json.as<Json::Array>() != nullptr) {
    made.numbers = read_matrix(value);
  } else {
    made.expression = read_value(value, Also::kEither);
  }
  return made;
}

Json names_json(const std::map<std::int64_t, std::string>& names) {
  std::vector<std::int64_t> agents;
  std::vector<std::int64_t> lengths;
  std::string text;
  for (const auto& [agent, name] : names) {
    agents.push_back(agent);
    lengths.push_back(std::ssize(name));
    text += name;
  }
  return Json::Entries{{"agents", array_of_wholes(agents)},
                       {"lengths", array_of_wholes(lengths)},
                       {"text", array_of_bytes(std::move(text))}};
}

std::map<std::int64_t, std::string> read_names(const Given& given) {
  const auto agents = wholes_in(given.with_only({"agents", "lengths", "text"})["agents"]);
  const auto lengths = wholes_in(given["lengths"]);
  const std::string text = bytes_in(given["text"]);
  std::map<std::int64_t, std::string> names;
  std::string_view rest = text;
  for (std::size_t at = 0; at < std::min(agents.size(), lengths.size()); ++at) {
    if (lengths[at] < 0 || lengths[at] > std::ssize(rest)) break;
    names.emplace_hint(names.end(), agents[at], rest.substr(0, lengths[at]));
    rest.remove_prefix(lengths[at]);
  }
  if (names.size() != agents.size() || names.size() != lengths.size() || !rest.empty())
    given.refuse("its arrays do not fit one another");
  return names;
}

Json network_json(Network network) {
  network.makeCompressed();
  const auto first = [](const auto* numbers, Eigen::Index count) {
    return array_of(std::vector(numbers, numbers + count));
  };
  return Json::Entries{{"starts", first(network.outerIndexPtr(), network.rows() + 1)},
                       {"others", first(network.innerIndexPtr(), network.nonZeros())},
                       {"weights", first(network.valuePtr(), network.nonZeros())}};
}

}  // namespace

Json options_json(const SimulationOptions& options) {
  Json::List overrides;
  for (const Override& given : options.overrides) overrides.push_back(override_json(given));
  Json json;
  json.add("worlds", options.worlds)
      .add("world_ids", array_of_wholes(options.world_ids))
      .add("seed", options.seed)
      .add("threads", options.threads)
      .add("types", array_of(options.types))
      .add("households", array_of_wholes(options.households))
      .add("names", names_json(options.names))
      .add("newcomers", options.newcomers)
      .add("numbers", array_of_wholes(options.turnover.numbers))
      .add("household_numbers", array_of_wholes(options.turnover.household_numbers))
      .add("household_sizes", array_of_wholes(options.turnover.household_sizes))
      .add("dissolved", options.turnover.dissolved)
      .add("network", options.network ? network_json(*options.network) : Json())
      .add("overrides", std::move(overrides));
  if (options.town)
    json.add("town", town_json(options.town)).add("homes", array_of_wholes(options.homes));
  Given(json, "")["overrides"].check_bulk();
  return json;
}

SimulationOptions read_options(const Given& given) {
  given.with_only({"worlds", "world_ids", "seed", "threads", "types", "households", "names",
                   "newcomers", "numbers", "household_numbers", "household_sizes", "dissolved",
                   "network", "overrides", "town", "homes"});
  SimulationOptions options;
  options.worlds = given["worlds"].whole(1);
  options.world_ids = wholes_in(given["world_ids"]);
  const auto* const large_seed = given["seed"].json.as<std::uint64_t>();
  options.seed = large_seed != nullptr ? *large_seed : given["seed"].whole(0);
  options.threads = static_cast<int>(given["threads"].whole(0, 1U << 20U));
  options.types = numbers_in<std::int16_t>(given["types"]);
  options.households = wholes_in(given["households"]);
  options.names = read_names(given["names"]);
  options.newcomers = given["newcomers"].whole();
  options.turnover = {wholes_in(given["numbers"]), wholes_in(given["household_numbers"]),
                      wholes_in(given["household_sizes"]), given["dissolved"].whole()};
  if (const Given links = given["network"]; !links.is_null()) {
    links.with_only({"starts", "others", "weights"});
    options.network = network_of(numbers_in<int>(links["starts"]), numbers_in<int>(links["others"]),
                                 numbers_in<double>(links["weights"]));
  }
  if (const auto town = given.find("town")) {
    options.town = read_town(*town);
    options.homes = wholes_in(given["homes"]);
  }
  const Given overrides = given["overrides"];
  overrides.check_bulk();
  for (std::size_t at = 0; at < overrides.length(); ++at)
    options.overrides.push_back(read_override(overrides.item(at)));
  return options;
}

std::shared_ptr<const Network> network_of(std::span<const int> starts, std::span<const int> others,
                                          std::span<const double> weights) {
  const std::ptrdiff_t agents = std::ssize(starts) - 1;
  bool is_sound = agents >= 0 && starts.front() == 0 && starts.back() == std::ssize(others) &&
                  weights.size() == others.size() && std::ranges::is_sorted(starts);
  for (std::ptrdiff_t agent = 0; is_sound && agent < agents; ++agent) {
    int last = -1;
    for (const int other : others.subspan(starts[agent], starts[agent + 1] - starts[agent]))
      is_sound = is_sound && other < agents && std::exchange(last, other) < other;
  }
  if (!is_sound)
    throw std::invalid_argument("network: its arrays are not those of a sparse matrix");
  auto network = std::make_shared<Network>(agents, agents);
  network->resizeNonZeros(std::ssize(others));
  std::ranges::copy(starts, network->outerIndexPtr());
  std::ranges::copy(others, network->innerIndexPtr());
  std::ranges::copy(weights, network->valuePtr());
  return network;
}

}  // namespace needsim::detail
