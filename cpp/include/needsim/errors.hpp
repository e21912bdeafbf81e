#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace needsim {

/// A bad model, path, expression or metric. The message names the place and the likely fix.
class ModelError : public std::invalid_argument {
 public:
  explicit ModelError(const std::string& message, std::optional<std::int64_t> in_world = {})
      : std::invalid_argument(message), world(in_world) {}

  /// The world whose values broke a rule, where only some worlds' did.
  std::optional<std::int64_t> world;
};

/// A fault in a run. The simulation stays usable, with all its worlds at one moment.
class SimulationError : public std::runtime_error {
 public:
  explicit SimulationError(const std::string& message, std::optional<std::int64_t> in_world = {})
      : std::runtime_error(message), world(in_world) {}

  /// The world in which it happened, if it belongs to one.
  std::optional<std::int64_t> world;
};

/// A read or a write named something that the model does not have.
class UnknownName : public std::out_of_range {
 public:
  using std::out_of_range::out_of_range;
};

}  // namespace needsim
