#include "model/shared_paths.hpp"

#include <unordered_set>

#include "graph/graph.hpp"

namespace needsim::detail {
namespace {

/// The names and the functions in an expression, but for those inside aggregates.
std::vector<std::string> names_outside_aggregates(
    const Expr& expression, const std::function<bool(const std::string&)>& is_field) {
  std::vector<std::string> names;
  std::vector<Expr> unvisited = {expression};
  std::unordered_set<const Expr::Node*> seen;
  while (!unvisited.empty()) {
    const Expr next = unvisited.back();
    unvisited.pop_back();
    if (!seen.insert(next.identity()).second) continue;
    const bool is_call = next->kind == Expr::Kind::kCall;
    if ((is_call || next->kind == Expr::Kind::kName) && is_field(next->text)) {
      names.push_back(next->text);
    }
    if (is_call && aggregations().contains(next->text) && !is_field(next->text)) continue;
    unvisited.insert(unvisited.end(), next->arguments.begin(), next->arguments.end());
  }
  return names;
}

}  // namespace

void SharedPaths::note(const std::string& path, const Expr& expression, bool is_of_household,
                       int source) {
  if (expression->kind == Expr::Kind::kNumber) return;
  if (is_of_household) {
    unread_.push_back({expression, source});
  } else {
    of_agents_.emplace(path, Written{expression, source});
  }
}

std::vector<int> SharedPaths::follow(const std::function<bool(const std::string&)>& is_field) {
  std::vector<int> sources;
  for (std::size_t next = 0; next < unread_.size(); ++next) {
    const Written written = unread_[next];
    for (const std::string& name : names_outside_aggregates(written.expression, is_field)) {
      if (!paths_.insert(name).second) continue;
      sources.push_back(written.source);
      // Its parts follow it in the order of paths.
      for (auto each = of_agents_.lower_bound(name);
           each != of_agents_.end() && (each->first + ".").starts_with(name + "."); ++each) {
        unread_.push_back(each->second);
      }
    }
  }
  return sources;
}

bool SharedPaths::contains(std::string path) const {
  while (!paths_.contains(path)) {
    const std::size_t dot = path.rfind('.');
    if (dot == std::string::npos) return false;
    path.erase(dot);
  }
  return true;
}

}  // namespace needsim::detail
