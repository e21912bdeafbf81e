#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "needsim/expr.hpp"

namespace needsim::detail {

/// Finds the fields that households' fields read, directly or through others, outside aggregates.
///
/// It follows every expression that a field has been given, and not only the last. So an override
/// of a stock's rate does not change what a newcomer has of the parameters that the rate read.
class SharedPaths {
 public:
  /// `source` is the place of the override that gave the expression, or kNone.
  void note(const std::string& path, const Expr& expression, bool is_of_household, int source);
  /// Follows what was noted. Returns the sources without which less would be shared.
  std::vector<int> follow(const std::function<bool(const std::string&)>& is_field);
  /// Whether a household's field reads that field, or one that it lies in.
  bool contains(std::string path) const;

 private:
  struct Written {
    Expr expression;
    int source;
  };

  std::vector<Written> unread_;
  std::multimap<std::string, Written> of_agents_;
  std::set<std::string> paths_;
};

}  // namespace needsim::detail
