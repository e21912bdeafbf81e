#include "needsim/equation.hpp"

#include <cmath>
#include <span>

#include "base/text.hpp"
#include "model/default_change.hpp"

namespace needsim {

detail::Gauge<double> detail::read_gauge(const DriveTypeEquation& equation, const Agent& agent) {
  const Gauge<double> gauge{
      equation.require_finite(agent, "get_equation_raw_level",
                              equation.get_equation_raw_level(agent)),
      equation.require_finite(agent, "get_equation_min", equation.get_equation_min(agent)),
      equation.require_finite(agent, "get_equation_max", equation.get_equation_max(agent))};
  equation.require_span(agent, gauge.min, gauge.max);
  return gauge;
}

double DriveTypeEquation::get_equation_min(const Agent& /*agent*/) const { return 0; }

double DriveTypeEquation::get_equation_level(const Agent& agent) const {
  return detail::read_gauge(*this, agent).level();
}

double DriveTypeEquation::calculate_equation_drive_level_change(
    const Agent& agent, const DriveType& drive_type, const Mapping& mapping,
    const OutputChange* output_change) const {
  const std::span<const OutputChange> changes =
      output_change != nullptr ? std::span(output_change, 1) : std::span(mapping.output_changes);
  const double raw_change = detail::total_raw_change(0.0, changes, [&](const OutputChange& one) {
    return require_finite(agent, "change_in_output_change",
                          change_in_output_change(agent, drive_type, one, mapping));
  });
  return detail::default_level_change(raw_change, [&] { return detail::read_gauge(*this, agent); });
}

Eigen::ArrayXd DriveTypeEquation::levels(const AgentBatch& agents) const {
  Eigen::ArrayXd levels(agents.size());
  for (Eigen::Index position = 0; position < agents.size(); ++position) {
    levels[position] = get_equation_level(agents.at(position));
  }
  return levels;
}

Eigen::ArrayXd DriveTypeEquation::level_changes(const AgentBatch& agents,
                                                const DriveType& drive_type,
                                                const MappingBatch& mapping) const {
  Mapping single{mapping.name, {}};
  for (const OutputChangeBatch& change : mapping.output_changes) {
    if (change.amount.size() != agents.size()) {
      throw std::invalid_argument("a mapping needs one amount for each agent");
    }
    single.output_changes.push_back({change.target, 0, change.timing});
  }
  Eigen::ArrayXd changes(agents.size());
  for (Eigen::Index position = 0; position < agents.size(); ++position) {
    for (std::size_t index = 0; index < single.output_changes.size(); ++index) {
      single.output_changes[index].amount = mapping.output_changes[index].amount[position];
    }
    changes[position] =
        calculate_equation_drive_level_change(agents.at(position), drive_type, single, nullptr);
  }
  return changes;
}

std::shared_ptr<const DriveTypeEquation> DriveTypeEquation::with_fields(
    const EquationFields& /*changed*/) const {
  throw ModelError(class_name() + ": its fields are overridden, so it must define with_fields");
}

double DriveTypeEquation::require_finite(const Agent& agent, const char* method,
                                         double returned) const {
  if (!std::isfinite(returned)) {
    fail(agent, method, "returned " + detail::show(returned) + ", not a finite number");
  }
  return returned;
}

Eigen::ArrayXd DriveTypeEquation::require_finite(const AgentBatch& agents, const char* method,
                                                 Eigen::ArrayXd returned) const {
  if (returned.size() != agents.size()) {
    fail(agents.at(0), method,
         "gave " + std::to_string(returned.size()) + " numbers for a batch of " +
             std::to_string(agents.size()) + " agents");
  }
  if (std::isfinite(returned.sum())) return returned;
  for (Eigen::Index at = 0; at < returned.size(); ++at) {
    if (!std::isfinite(returned[at])) require_finite(agents.at(at), method, returned[at]);
  }
  return returned;
}

void DriveTypeEquation::require_span(const Agent& agent, double min, double max) const {
  if (!(max > min)) {
    fail(agent, "get_equation_max",
         "returned " + detail::show(max) + ", but the max must be above the min, which is " +
             detail::show(min));
  }
}

void DriveTypeEquation::fail(const Agent& agent, const std::string& method,
                             const std::string& problem) const {
  throw detail::agent_error<SimulationError>(
      {}, class_name() + "." + method + ", for ",
      {agent.index(), agent.world_place(), agent.world(), agent.time()}, ": " + problem);
}

}  // namespace needsim
