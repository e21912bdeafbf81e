// Lays agent types' and simulations' overrides over a model's fields.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "model/fields.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

Numbers share(Eigen::MatrixXd numbers) {
  return std::make_shared<const Eigen::MatrixXd>(std::move(numbers));
}

/// Where an array is equal within each household.
struct Shared {
  Shared(const Eigen::MatrixXd& numbers, std::span<const std::int32_t> households)
      : even(Eigen::VectorXd::Ones(numbers.rows())) {
    Eigen::Index even_worlds = numbers.rows();
    for (Eigen::Index agent = 0; agent < numbers.cols() && even_worlds > 0; ++agent) {
      const std::size_t household = households.empty() ? 0 : households[agent];
      if (household == firsts.size()) firsts.push_back(agent);
      for (Eigen::Index world = 0; world < numbers.rows(); ++world) {
        if (even(world) == 0 || numbers(world, agent) == numbers(world, firsts[household]))
          continue;
        even(world) = 0;
        --even_worlds;
        if (!differing) differing = {world, firsts[household], agent};
      }
    }
  }

  /// 1 for each such world. If there is any, also each household's first agent.
  Eigen::VectorXd even;
  std::vector<Eigen::Index> firsts;
  /// Two agents who live together and differ.
  struct Difference {
    Eigen::Index world;
    Eigen::Index first;
    Eigen::Index other;
  };
  std::optional<Difference> differing;
};

/// A layer for those worlds in which `even` is 1.
ArrayLayer layer_of(Eigen::MatrixXd numbers, const Eigen::VectorXd& even, int source) {
  std::vector<int> sources;
  for (const double reaches : even) sources.push_back(reaches == 1 ? source : kNone);
  const Numbers reaches = even.minCoeff() == 1 ? nullptr : share(even.replicate(1, numbers.cols()));
  return {share(std::move(numbers)), reaches,
          std::make_shared<std::vector<int>>(std::move(sources))};
}

/// An array as the layers of a field. In a world where it is equal across the agents, or within
/// each household, it reaches newcomers too, whatever other worlds hold.
Field layers_of(const Override& given, int source, std::span<const std::int32_t> households) {
  const Eigen::MatrixXd& all = *given.numbers;  // NOLINT(bugprone-unchecked-optional-access)
  bool alike = true;
  for (Eigen::Index agent = 0; alike && agent < all.cols(); ++agent)
    alike = (all.col(agent).array() == all(0, agent)).all();
  Eigen::MatrixXd numbers = all.topRows(alike ? 1 : all.rows());
  Shared across(numbers, {});
  if (given.all_worlds_or_none) across.even.setConstant(across.even.minCoeff());
  Field layers;
  if (across.even.minCoeff() == 1) layers.expression = numbers(0, 0);
  if (!alike && across.even.maxCoeff() == 1)
    layers.arrays[kEachWorld] = layer_of(numbers.col(0), across.even, source);
  if (layers.expression) return layers;
  if (!households.empty()) {
    const Shared within(numbers, households);
    if (within.even.maxCoeff() == 1)
      layers.arrays[kEachHousehold] =
          layer_of(numbers(Eigen::seqN(0, numbers.rows()), within.firsts), within.even, source);
    if (!within.differing) return layers;
  }
  const Eigen::VectorXd everywhere = Eigen::VectorXd::Ones(numbers.rows());
  layers.arrays[kEachAgent] = layer_of(std::move(numbers), everywhere, source);
  return layers;
}

/// `upper`, with `lower` in the worlds that it does not reach.
ArrayLayer overlaid(const ArrayLayer& lower, const ArrayLayer& upper) {
  if (!upper.reaches) return upper;
  Eigen::MatrixXd numbers = *upper.numbers;
  Eigen::MatrixXd reaches = *upper.reaches;
  std::vector<int> sources = *upper.sources;
  const Eigen::Index count = std::min(lower.numbers->cols(), numbers.cols());
  for (Eigen::Index world = 0; world < numbers.rows(); ++world) {
    if (reaches(world, 0) == 1) continue;
    const Eigen::Index row = std::min(world, lower.numbers->rows() - 1);
    sources[world] = (*lower.sources)[row];
    for (Eigen::Index column = 0; column < count; ++column) {
      numbers(world, column) = (*lower.numbers)(row, column);
      reaches(world, column) = lower.reaches ? (*lower.reaches)(row, column) : 1;
    }
  }
  const bool is_whole = reaches.minCoeff() == 1;
  return {share(std::move(numbers)), is_whole ? nullptr : share(std::move(reaches)),
          std::make_shared<std::vector<int>>(std::move(sources))};
}

void require_finite_array(const std::string& path, const Eigen::MatrixXd& numbers,
                          bool may_be_infinite) {
  const std::span entries(numbers.data(), numbers.size());
  const auto bad = std::ranges::find_if(entries, [&](double number) {
    return may_be_infinite ? std::isnan(number) : !std::isfinite(number);
  });
  if (bad == entries.end()) return;
  ModelError error = field_error(path, "must be finite, but its array holds NaN or infinity");
  error.agent = (bad - entries.begin()) / numbers.rows();
  error.world = (bad - entries.begin()) % numbers.rows();
  throw error;
}

void require_equal_in_households(const std::string& path, const Eigen::MatrixXd& numbers,
                                 std::span<const std::int32_t> households) {
  const auto differing = Shared(numbers, households).differing;
  if (!differing) return;
  const auto [world, first, other] = *differing;
  const std::string to_first =
      path + ": has one value a household, but this array differs between agents " +
      std::to_string(first);
  const std::string to_other = to_first + " and " + std::to_string(other);
  ModelError error(
      to_other + (households.empty() ? "; give it the shape (worlds, 1)" : ", who live together"),
      world);
  error.path = error.unequal_path = path;
  error.agent = other;
  error.mentions = {{first, to_first.size()}, {other, to_other.size()}};
  throw error;
}

void check_override(const FieldKind& kind, const Location& location, const Override& given,
                    const Field& layers, std::span<const std::int32_t> households) {
  const auto refuse = [&](const std::string& problem) { throw field_error(given.path, problem); };
  if (kind.role == FieldKind::Role::kFixed) {
    const bool is_of_equation = location.names.size() == 2 && location.names[0] == "equation";
    refuse(std::string("is fixed") +
           (is_of_equation ? " (its compiled equation needs a plain number there, as range() and "
                             "the math module do)"
                           : "") +
           ", so it cannot be overridden; change it with Model.replace");
  }
  if (location.type != 0 && kind.is(FieldKind::kOfHousehold)) {
    refuse(std::string(location.section == "stocks"   ? "a stock"
                       : location.section == "places" ? "a place"
                                                      : "this event") +
           " belongs to a household, so an agent type cannot override it; override it in the "
           "simulation");
  }
  if (!given.numbers) return;
  if (kind.role == FieldKind::Role::kCurve) {
    refuse(
        "is a curve, so it takes no array; override a number inside it, such as its exponent, or "
        "a parameter that it reads");
  }
  require_finite_array(given.path, *given.numbers, kind.is(FieldKind::kMayBeInfinite));
  if (kind.is(FieldKind::kOfHousehold) && layers.arrays[kEachAgent].numbers)
    require_equal_in_households(given.path, *given.numbers, households);
}

}  // namespace

void Fields::apply_all(const std::vector<Override>& overrides) {
  const auto apply_layer = [&](bool beneath) {
    for (int source = 0; std::cmp_less(source, overrides.size()); ++source) {
      const Override& given = overrides[source];
      const bool names_type = given.path.find(':') != std::string::npos;
      if ((given.beneath_types && !names_type) == beneath) apply(given, source);
    }
  };
  apply_layer(true);
  for (const AgentType& type : catalog_.spec.agent_types) {
    std::vector<std::string> paths;
    paths.reserve(type.overrides.size());
    for (const auto& entry : type.overrides) paths.push_back(type.name + ":" + entry.first);
    for (const std::size_t index : override_order(paths)) {
      apply({paths[index], type.overrides[index].second, std::nullopt}, kNone);
    }
  }
  apply_layer(false);
}

void Fields::apply(const Override& given, int source) {
  const Location location = locate(catalog_, given.path);
  const Field layers =
      given.numbers && given.numbers->size() > 0 ? layers_of(given, source, households_) : Field{};
  std::shared_ptr<FieldsByPath>& own = by_type_[location.type];
  if (location.type != 0 && own == by_type_[0]) own = std::make_shared<FieldsByPath>(*own);
  Overlays overlays;
  bool found = apply_to(*own, location, given, layers, source, overlays);
  for (int type = 1; location.type == 0 && type < catalog_.type_count(); ++type) {
    if (by_type_[type] == own) continue;
    found = apply_to(*by_type_[type], location, given, layers, source, overlays) || found;
  }
  if (found) return;
  const auto best = closest(location.path, paths_of(*own));
  throw field_error(
      given.path,
      "unknown path" + (best ? "; did you mean " + quote(*best) + "?"
                             : "; an override is for one field, or for a number inside that"));
}

bool Fields::apply_to(FieldsByPath& fields, const Location& location, const Override& given,
                      const Field& layers, int source, Overlays& overlays) {
  if (location.entry_level != kNone && location.names.size() == 2 &&
      declare_entry(fields, location.table, location.entry_level)) {
    entry_sources_.push_back(source);
  }
  const auto found = fields.find(location.path);
  if (found == fields.end()) return false;
  Field& field = found->second;
  check_override(field.kind, location, given, layers, households_);
  if (!given.numbers) {
    install(fields, location.path, field.kind, given.expression, source);
  } else if (layers.expression) {
    install(fields, location.path, field.kind, layers.expression, source);
    field.arrays = layers.arrays;
  } else if (layers.has_arrays()) {
    field.arrays[kEachAgent] = layers.arrays[kEachAgent];
    for (const Axis axis : {kEachHousehold, kEachWorld}) {
      ArrayLayer& layer = field.arrays.at(axis);
      const ArrayLayer& upper = layers.arrays.at(axis);
      if (!upper.numbers) continue;
      layer = layer.numbers
                  ? overlays.try_emplace(layer.numbers, overlaid(layer, upper)).first->second
                  : upper;
    }
  }
  return true;
}

std::vector<int> Fields::standing_overrides() const {
  std::set<int> sources(entry_sources_.begin(), entry_sources_.end());
  for (const auto& fields : by_type_) {
    if (fields == by_type_[0] && &fields != by_type_.data()) continue;
    for (const auto& [path, field] : *fields) {
      sources.insert(field.expression_source);
      for (const ArrayLayer& layer : field.arrays) {
        if (layer.sources) sources.insert(layer.sources->begin(), layer.sources->end());
      }
    }
  }
  sources.erase(kNone);
  return {sources.begin(), sources.end()};
}

}  // namespace needsim::detail
