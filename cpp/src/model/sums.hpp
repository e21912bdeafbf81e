#pragma once

#include <optional>
#include <string>
#include <vector>

#include "needsim/model.hpp"

namespace needsim::detail {

/// A call of `here_total`, `here_mean` or `world_mean` that is written in a model. Its value is
/// part of the state.
struct Sum {
  Expr call;
  /// The first field that has it.
  std::string path;
};

/// Those of a model, each once, in the order of its fields.
std::vector<Sum> sums_in(const ModelSpec& spec);

/// The one that is written as `call` is.
std::optional<int> find_sum(const std::vector<Sum>& sums, const Expr& call);

}  // namespace needsim::detail
