// Lays agent types' and simulations' overrides over a model's fields.

#include <algorithm>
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

/// An array's numbers for each household, as far as the first agent that differs from its own.
struct Shared {
  Shared(const Eigen::MatrixXd& numbers, std::span<const std::int32_t> households) {
    for (Eigen::Index agent = 0; agent < numbers.cols() && !differing; ++agent) {
      const std::size_t household = households.empty() ? 0 : households[agent];
      if (household == firsts.size()) firsts.push_back(agent);
      if (numbers.col(agent) != numbers.col(firsts[household])) {
        differing.emplace(firsts[household], agent);
      }
    }
  }

  /// Each household's first agent.
  std::vector<Eigen::Index> firsts;
  std::optional<std::pair<Eigen::Index, Eigen::Index>> differing;
};

/// An array as the layers of a field. A world whose agents all have one number gives that to its
/// newcomers too, whatever other worlds hold.
Field layers_of(const Override& given, int source, std::span<const std::int32_t> households) {
  const Eigen::MatrixXd& numbers = *given.numbers;  // NOLINT(bugprone-unchecked-optional-access)
  Eigen::MatrixXd even = Eigen::MatrixXd::Ones(numbers.rows(), 1);
  bool alike = true;
  for (Eigen::Index agent = 0; agent < numbers.cols(); ++agent) {
    for (Eigen::Index world = 0; world < numbers.rows(); ++world) {
      if (numbers(world, agent) != numbers(world, 0)) even(world) = 0;
      alike = alike && numbers(world, agent) == numbers(0, agent);
    }
  }
  if (given.all_worlds_or_none) even.setConstant(even.minCoeff());
  Field layers;
  if (even.minCoeff() == 1) {
    layers.expression = numbers(0, 0);
  } else if (const Shared shared(numbers, households); shared.differing) {
    layers.by_agent = share(numbers.topRows(alike ? 1 : numbers.rows()));
  } else {
    layers.by_agent = share(numbers(Eigen::seqN(0, alike ? 1 : numbers.rows()), shared.firsts));
    layers.array_scope = Scope::kHousehold;
  }
  if (!alike && even.maxCoeff() == 1) {
    layers.by_world = share(numbers.col(0));
    layers.by_world_sources = std::make_shared<std::vector<int>>(numbers.rows(), source);
    if (layers.by_agent) layers.by_world_reaches = share(std::move(even));
  }
  return layers;
}

/// Lets `upper`'s numbers for some worlds' newcomers replace those that `field` has.
void overlay_worlds(Field& field, const Field& upper) {
  const Eigen::MatrixXd& reaches = *upper.by_world_reaches;
  Eigen::MatrixXd numbers = *upper.by_world;
  Eigen::MatrixXd reached = reaches;
  std::vector<int> sources = *upper.by_world_sources;
  for (Eigen::Index world = 0; world < numbers.rows(); ++world) {
    if (reaches(world) == 1) continue;
    sources[world] = field.by_world ? (*field.by_world_sources)[world] : kNone;
    if (sources[world] == kNone) continue;
    numbers(world) = (*field.by_world)(world);
    reached(world) = 1;
  }
  field.by_world = share(std::move(numbers));
  field.by_world_reaches = reached.minCoeff() == 1 ? nullptr : share(std::move(reached));
  field.by_world_sources = std::make_shared<std::vector<int>>(std::move(sources));
}

void check_override(const FieldKind& kind, const Location& location, const Override& given,
                    const Field& layers, std::span<const std::int32_t> households) {
  const auto refuse = [&](const std::string& problem) {
    throw ModelError(given.path + ": " + problem);
  };
  if (kind.role == FieldKind::Role::kFixed) {
    refuse("is fixed, so it cannot be overridden; change it with Model.replace");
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
  if (given.numbers->hasNaN() ||
      (!kind.is(FieldKind::kMayBeInfinite) && !given.numbers->allFinite())) {
    refuse("must be finite, but its array holds NaN or infinity");
  }
  if (!kind.is(FieldKind::kOfHousehold) || !layers.by_agent) return;
  if (const auto agents = Shared(*given.numbers, households).differing) {
    refuse("has one value a household, but this array differs between agents " +
           std::to_string(agents->first) + " and " + std::to_string(agents->second) +
           (households.empty() ? "; give it the shape (worlds, 1)" : ", who live together"));
  }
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
  bool found = apply_to(*own, location, given, layers, source);
  for (int type = 1; location.type == 0 && type < catalog_.type_count(); ++type) {
    if (by_type_[type] == own) continue;
    found = apply_to(*by_type_[type], location, given, layers, source) || found;
  }
  if (found) return;
  const auto best = closest(location.path, paths_of(*own));
  throw ModelError(given.path + ": unknown path" +
                   (best ? "; did you mean " + quote(*best) + "?"
                         : "; an override is for one field, or for a number inside that"));
}

bool Fields::apply_to(FieldsByPath& fields, const Location& location, const Override& given,
                      const Field& layers, int source) {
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
    field.by_world = layers.by_world;
    field.by_world_sources = layers.by_world_sources;
  } else if (layers.by_agent) {
    field.by_agent = layers.by_agent;
    field.array_scope = layers.array_scope;
    field.by_agent_source = source;
    if (layers.by_world) overlay_worlds(field, layers);
  }
  return true;
}

std::vector<int> Fields::standing_overrides() const {
  std::set<int> sources(entry_sources_.begin(), entry_sources_.end());
  for (const auto& fields : by_type_) {
    if (fields == by_type_[0] && &fields != by_type_.data()) continue;
    for (const auto& [path, field] : *fields) {
      sources.insert({field.expression_source, field.by_agent_source});
      if (field.by_world)
        sources.insert(field.by_world_sources->begin(), field.by_world_sources->end());
    }
  }
  sources.erase(kNone);
  return {sources.begin(), sources.end()};
}

}  // namespace needsim::detail
