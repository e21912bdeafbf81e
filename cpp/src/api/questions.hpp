#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "needsim/model.hpp"
#include "needsim/result.hpp"
#include "needsim/simulation.hpp"

// What experiments ask about a model, so that they need no copy of a rule and no simulation.
namespace needsim::detail {

/// The metrics that a run with these options gives, each once. Throws ModelError.
std::vector<std::string> metric_names(const Model& model, const RunOptions& options);

/// Those of `paths` whose fields an array can override.
std::vector<std::string> taking_arrays(const Model& model, const std::vector<std::string>& paths);

/// Whether the field at `path` has one value a household. Throws ModelError.
bool is_of_household(const Model& model, const std::string& path);

/// Those of `paths` whose fields depend on the time of day, for one type of agent.
std::vector<std::string> reading_the_hour(const Model& model, const std::vector<std::string>& paths,
                                          const std::optional<std::string>& type);

/// The parameters, a place's too, that no field of those agent types reads, at however many
/// removes, and no measure. With an external equation there are none, as that may read any. Throws
/// ModelError.
std::vector<std::string> unread_parameters(const Model& model,
                                           const std::vector<std::optional<std::string>>& types,
                                           const Table& measures,
                                           const std::vector<Override>& overrides);

/// Every name that a field of any type or a measure reads, and every built-in that one calls, as
/// "total()". Throws ModelError.
std::vector<std::string> words_in(const Model& model, const Table& measures,
                                  const std::vector<Override>& overrides);

/// A drive's level when it is satisfied, and when it is at its worst.
std::pair<double, double> best_and_worst(const Model& model, const std::string& drive);

/// Whether the weights of these drives do nothing but weigh the mean that is everybody's mood: they
/// steer nobody, no measure reads them or mood, no event moves it, and all are always alive. Throws
/// ModelError.
bool weights_only_average(const Model& model, const std::vector<std::string>& drives,
                          const Table& measures, const std::vector<Override>& overrides);

/// For each action, the timing and the target of each change by which it is weighed, in order.
std::vector<std::vector<std::pair<std::string, std::string>>> promised_changes(const Model& model);

}  // namespace needsim::detail
