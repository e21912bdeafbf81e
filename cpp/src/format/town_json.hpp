#pragma once

#include <memory>

#include "format/given.hpp"
#include "needsim/town.hpp"

// A Town as a save has it, and back.
namespace needsim::detail {

/// Its matrices are not copied.
Json town_json(const std::shared_ptr<const Town>& town);

/// Throws ModelError. Whether its parts fit one another is left to the simulation.
std::shared_ptr<const Town> read_town(const Given& given);

}  // namespace needsim::detail
