#include "lower/fault.hpp"

#include <cmath>
#include <unordered_map>

#include "base/stack.hpp"
#include "base/text.hpp"
#include "lower/lowerer.hpp"
#include "lower/moment.hpp"
#include "needsim/errors.hpp"
#include "vm/program.hpp"

namespace needsim::detail {
namespace {

/// Evaluates nodes one at a time, for one agent.
class Tracer {
 public:
  Tracer(const Graph& graph, const Frame& frame, int lane)
      : graph_(graph), frame_(frame), lane_(lane) {}

  double column(int index) const { return Slot{column_operand(index)}.read(frame_, lane_); }
  double moment(int slot) const { return frame_.spaces[static_cast<int>(Space::kMoment)][slot]; }

  double value(NodeId id) {
    if (id == kNoNode) return 0;
    if (const auto found = values_.find(id); found != values_.end()) return found->second;
    const Node& node = graph_[id];
    double number = node.number;
    if (node.kind == Node::Kind::kColumn) number = column(node.index);
    if (node.kind == Node::Kind::kMoment) number = moment(node.index);
    if (node.kind == Node::Kind::kAggregate) {
      number =
          frame_.spaces[static_cast<int>(Space::kAggregates)][column_offset(node.index) + lane_];
    }
    if (node.kind == Node::Kind::kByAction) number = value(current_trait(node));
    if (node.kind == Node::Kind::kOperation) {
      number = with_enough_stack([&] {
        return fold(node.op, node.function,
                    {value(node.operands[0]), value(node.operands[1]), value(node.operands[2])},
                    frame_.seed);
      });
    }
    return values_[id] = number;
  }

  /// The operand to blame, if the node did not make the trouble itself.
  NodeId culprit(NodeId id) {
    const Node& node = graph_[id];
    if (node.kind == Node::Kind::kByAction) return current_trait(node);
    if (node.kind == Node::Kind::kAggregate) return kNoNode;  // It may be any other agent's.
    if (node.op == Op::kSelect) return node.operands.at(value(node.operands[0]) != 0 ? 1 : 2);
    NodeId infinite = kNoNode;
    for (const NodeId operand : node.operands) {
      if (std::isnan(value(operand))) return operand;
      if (std::isinf(value(operand)) && infinite == kNoNode) infinite = operand;
    }
    return infinite;
  }

 private:
  NodeId current_trait(const Node& node) const {
    return graph_.by_action_table(
        node.index)[static_cast<std::size_t>(column(SingleColumn("action").place) + 1)];
  }

  const Graph& graph_;
  const Frame& frame_;
  int lane_;
  std::unordered_map<NodeId, double> values_;
};

/// An aggregate's place is "mean() in " and that of the field in which it is written.
std::string field_around(const std::string& place) {
  constexpr std::string_view kIn = "() in ";
  const std::size_t found = place.find(kIn);
  return found == std::string::npos ? place : place.substr(found + kIn.size());
}

}  // namespace

Whereabouts whereabouts(const Frame& frame, int lane) {
  const auto index = [&](int column) {
    return static_cast<std::int64_t>(Slot{column_operand(column)}.read(frame, lane));
  };
  return {index(kAgentColumn), index(kWorldColumn), index(kWorldIdColumn),
          frame.spaces[static_cast<int>(Space::kMoment)][kTime]};
}

void raise_fault(const Graph& graph, NodeId node, const Frame& frame, int lane,
                 const std::string& place) {
  Tracer tracer(graph, frame, lane);
  const Whereabouts where = whereabouts(frame, lane);

  std::string origin = place;
  std::string reached;
  double number = tracer.value(node);
  for (NodeId id = node; id != kNoNode; id = tracer.culprit(id)) {
    const Requirement* rule = graph.requirement_of(id);
    if (rule != nullptr && tracer.value(graph[id].operands[0]) == 0) {
      throw agent_error<SimulationError>(
          rule->path, broken(*rule, tracer.value(rule->checked)) + " for ", where);
    }
    if (const std::string* path = graph.path_of(id)) {
      if (*path != origin) reached = origin + (reached.empty() ? "" : ", then " + reached);
      origin = *path;
      number = tracer.value(id);
    }
  }
  throw agent_error<SimulationError>(
      field_around(origin), origin + ": is " + show(number) + " for ", where,
      (reached.empty() ? "" : ", and that would reach " + reached) +
          "; look for a division by zero, an overflow, or a log, root or power of a number below "
          "zero");
}

}  // namespace needsim::detail
