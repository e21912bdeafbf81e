#pragma once

#include <string>

#include "api/parts.hpp"

// A simulation as it is now, as numbers. Each `out` must have room for them.
namespace needsim::detail {

/// A query's first output for every row.
void read_rows(SimulationParts& parts, const Query& query, double* out);
/// (rows, drives), row after row, for a `reading` such as "satisfaction".
void read_drives(SimulationParts& parts, const std::string& reading, double* out);
/// A stock in every household, world after world.
void read_households(SimulationParts& parts, int store, double* out);

}  // namespace needsim::detail
