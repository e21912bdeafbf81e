#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lower/lowerer.hpp"
#include "model/default_change.hpp"
#include "model/traced_equation.hpp"

namespace needsim::detail {

/// Lowers the methods of one drive's TracedEquation. All members throw ModelError.
class TracedLowerer {
 public:
  TracedLowerer(Lowerer& lowerer, int drive, int action = kNone);

  /// Unclamped.
  Term level();
  /// How far the whole action would move that.
  Term level_change();

  /// The term for what only a traced method may hold; nothing for an ordinary expression.
  std::optional<Term> lower(const Expr& expression, Lowerer::Context& scope);

 private:
  using Method = TracedEquation::Method;

  std::string place(Method method) const;
  bool has(Method method) const;
  Term method(Method method);
  /// One of the methods that know of no action, lowered once.
  Term method_without_action(Method method);
  Gauge<Term> gauge(const std::vector<Term>& given);
  Term total_change();

  std::optional<Term> name(const std::string& text);
  std::optional<Term> test(const Expr& call, const Lowerer::Context& scope);
  Term amount(const Expr& call, const Lowerer::Context& scope);
  Term shift(const Expr& call, Lowerer::Context& scope);
  Term fault(const Expr& call, const Lowerer::Context& scope);
  [[noreturn]] void refuse(const Requirement& fault) const;
  Term evaluate(Lowerer& lowerer, const Expr& written, const Lowerer::Context& scope) const;
  const Expr& term(const Expr& call, const Lowerer::Context& scope) const;
  std::size_t numbered(const Expr& call, const Lowerer::Context& scope, const std::string& list,
                       std::size_t count) const;
  Term guarded(Term checked, Term holds, Method method, const std::string& rule);

  std::vector<Promised> entries(const Lowerer::Context& scope) const;
  const Promised& entry(const Lowerer::Context& scope) const;
  std::string name_of(const Promised& entry) const;

  Lowerer& lowerer_;
  const Catalog& catalog_;
  Graph& graph_;
  int drive_;
  const TracedEquation& equation_;
  int action_;
  std::optional<Promised> entry_;
};

}  // namespace needsim::detail
