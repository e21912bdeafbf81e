#include "model/sums.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/text.hpp"
#include "graph/graph.hpp"
#include "model/field_table.hpp"
#include "model/traced_equation.hpp"

namespace needsim::detail {
namespace {

bool are_written_alike(const Expr& first, const Expr& second) {
  std::vector<std::pair<const Expr::Node*, const Expr::Node*>> open = {
      {first.identity(), second.identity()}};
  for (std::set<std::pair<const Expr::Node*, const Expr::Node*>> seen; !open.empty();) {
    const auto [a, b] = open.back();
    open.pop_back();
    if (a == b || !seen.emplace(a, b).second) continue;
    if (a->kind != b->kind || a->number != b->number || a->table != b->table ||
        a->arguments.size() != b->arguments.size() ||
        (a->kind != Expr::Kind::kNumber && a->text != b->text)) {
      return false;
    }
    for (std::size_t at = 0; at < a->arguments.size(); ++at)
      open.emplace_back(a->arguments[at].identity(), b->arguments[at].identity());
  }
  return true;
}

class SumFinder {
 public:
  explicit SumFinder(const ModelSpec& spec) : spec_(spec) { search_fields(spec, ""); }

  std::vector<Sum> sums;

 private:
  template <class Item>
  void search_fields(const Item& item, const std::string& prefix) {
    for_each_field(item, [&](const auto& value, const char* name, const FieldKind& /*kind*/) {
      search(value, prefix + name);
    });
  }

  template <class Value>
  void search(const Value& value, const std::string& path) {
    if constexpr (std::is_same_v<Value, Expr>) {
      search_expression(value, path);
    } else if constexpr (std::is_same_v<Value, std::optional<Expr>>) {
      if (value) search_expression(*value, path);
    } else if constexpr (std::is_same_v<Value, Table>) {
      for (const auto& [key, entry] : value)
        search_expression(entry, path == "parameters" ? key : path + "." + key);
    } else if constexpr (std::is_same_v<Value, decltype(DriveType::equation)>) {
      search_equation(value.get(), path);
    } else if constexpr (requires { value.begin()->name; }) {
      for (const auto& item : value) search_fields(item, item.name + ".");
    } else if constexpr (std::is_aggregate_v<Value>) {
      search_fields(value, path + ".");
    }
  }

  void search_equation(const DriveTypeEquation* equation, const std::string& path) {
    if (const auto* written = dynamic_cast<const ExpressionEquation*>(equation))
      search_fields(*written, path + ".");
    const auto* traced = dynamic_cast<const TracedEquation*>(equation);
    if (traced == nullptr) return;
    for (const auto& method : traced->expressions) search_expression(method.second, path);
    for (const Expr& term : traced->terms) search_expression(term, path);
  }

  void search_expression(const Expr& expression, const std::string& path) {
    if (expression->arguments.empty()) return;
    std::vector<const Expr*> open = {&expression};
    for (std::unordered_set<const Expr::Node*> seen; !open.empty();) {
      const Expr& next = *open.back();
      open.pop_back();
      if (!seen.insert(next.identity()).second) continue;
      for (const Expr& argument : next->arguments) open.push_back(&argument);
      if (!is_sum(next) || find_sum(sums, next)) continue;
      if (std::ssize(sums) == kMaxSums) {
        throw field_error(path, "the model has more than " + std::to_string(kMaxSums) +
                                    " calls of here_total, here_mean and world_mean; merge some");
      }
      sums.push_back({next, path});
    }
  }

  bool is_sum(const Expr& call) const {
    if (call->kind != Expr::Kind::kCall || call->arguments.size() != 1) return false;
    const auto found = aggregations().find(call->text);
    return found != aggregations().end() && is_of_presence(found->second) &&
           std::ranges::count(spec_.curves, call->text, &Table::value_type::first) == 0;
  }

  const ModelSpec& spec_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
};

}  // namespace

std::vector<Sum> sums_in(const ModelSpec& spec) { return SumFinder(spec).sums; }

std::optional<int> find_sum(const std::vector<Sum>& sums, const Expr& call) {
  const auto found =
      std::ranges::find_if(sums, [&](const Sum& sum) { return are_written_alike(sum.call, call); });
  return found == sums.end() ? std::nullopt : std::optional<int>(found - sums.begin());
}

}  // namespace needsim::detail
