#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/functions.hpp"
#include "graph/range.hpp"
#include "kernel/kernel.hpp"

namespace needsim::detail {

using NodeId = std::int32_t;
inline constexpr NodeId kNoNode = -1;

/// What a node's value depends on, as bits. With none it is a constant. kByHour is the time of day
/// at a step's start, which comes round again, and kByTime is any other time.
enum Varies : std::uint8_t {
  kByAgent = 1,
  kByHour = 2,
  kByTime = 4,
  kByState = 8,
  // These are state that no program computes, so it must be refreshed before it is read.
  /// The levels of external equation drives.
  kByEquations = 16,
  /// How far those equations say that each action would move them.
  kByAnswers = 32,
  /// A daily draw. What depends only on those and on traits is stored, and renewed when they are.
  kByDailyDraw = 64,
};

/// The last three as bits, and above them one for each aggregate. The last few may share one.
using Inputs = std::uint64_t;
inline constexpr Inputs kFromEquations = kByEquations | kByAnswers;

enum class Aggregation : std::uint8_t {
  kTotal,
  kMean,
  kNetworkTotal,
  kNetworkMean,
  kHereTotal,
  kHereMean,
  kWorldMean,
};

/// Whether it goes over those who are here or in the world, and not a household or links.
inline bool is_of_presence(Aggregation aggregation) {
  return aggregation >= Aggregation::kHereTotal;
}
/// The functions that are aggregates, by name.
const std::map<std::string, Aggregation>& aggregations();

/// Who must be at hand to work on one agent.
enum class Reach : std::uint8_t { kAgent, kHousehold, kWorld };

inline Reach reach_of(Aggregation aggregation) {
  return aggregation >= Aggregation::kNetworkTotal ? Reach::kWorld : Reach::kHousehold;
}

/// So that no sum along a network overflows unless its terms are huge too.
inline constexpr double kHeaviestLink = 1e100;

inline const OpFacts& facts(Op op) { return kOpFacts[static_cast<int>(op)]; }

struct Node {
  enum class Kind : std::uint8_t { kConstant, kColumn, kMoment, kByAction, kAggregate, kOperation };

  Kind kind = Kind::kConstant;
  Op op = Op::kNone;
  std::array<NodeId, 3> operands = {kNoNode, kNoNode, kNoNode};
  double number = 0;
  /// The column, the moment's slot, the table of a kByAction node, or an aggregate's number.
  int index = 0;
  Aggregation aggregation = Aggregation::kTotal;
  const LaneFunction* function = nullptr;

  Range range;
  std::uint8_t varies = 0;
  /// The bits of the aggregates that it reads, but for those inside them.
  Inputs aggregates = 0;
  /// Whether it is always 0, 1 or NaN.
  bool boolean = false;
  /// Whether it takes a call or an `exp`, and whether a draw, for each agent at every step.
  bool costly = false;
  bool draws = false;
  int depth = 1;
};

class Graph;

/// A handle on a node. term.hpp gives it arithmetic.
struct Term {
  Graph* graph = nullptr;
  NodeId id = kNoNode;

  const Node* operator->() const;
  bool is_constant() const { return (*this)->kind == Node::Kind::kConstant; }
  bool is(double number) const { return is_constant() && (*this)->number == number; }
  /// Whether it stays the same throughout a run.
  bool is_trait() const { return ((*this)->varies & ~kByAgent) == 0; }
  /// Whether it changes only when a daily draw does.
  bool is_day_trait() const { return (*this)->varies == (kByAgent | kByDailyDraw); }
  Term operand(std::size_t position) const { return {graph, (*this)->operands.at(position)}; }
};

/// Why a node is NaN where its condition fails.
struct Requirement {
  std::string path;
  std::string rule;
  NodeId checked = kNoNode;
};

/// The formulas of a simulation, in which equal subexpressions are one node and constants are
/// folded by the very kernel that would have computed them.
class Graph {
 public:
  /// A graph with a `base` has all its nodes, and adds to them without changing it.
  explicit Graph(const Graph* base = nullptr);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  const Node& operator[](NodeId id) const {
    return id < first_ ? (*base_)[id] : nodes_[id - first_];
  }

  Term constant(double number);
  /// One with an `alias` is another node for the same column, which can be treated apart.
  Term column(int index, Range range, unsigned varies, int alias = 0);
  Term moment(int slot, Range range, Varies varies);
  /// One trait for idle and one for each action, of which an agent has its current action's.
  Term by_action(const std::vector<Term>& traits);
  const std::vector<NodeId>& by_action_table(int index) const {
    return index < first_table_ ? base_->by_action_table(index) : tables_[index - first_table_];
  }

  /// The sum or mean of each agent's own `value`, over the living or else over those who have 1 in
  /// the stored column `members`.
  Term aggregate(Aggregation aggregation, Term value, Term members = {});
  /// That of the widest of its aggregates.
  Reach reach() const { return reach_; }
  bool reads_network() const { return reads_network_; }

  /// The bare operation, which does not see to NaN in comparisons, min or max; term.hpp does.
  Term operation(Op op, Term a, Term b = {}, Term c = {}, const LaneFunction* function = nullptr);

  /// The function known by `key`, made on first use and kept as long as the graph.
  const LaneFunction* function(const std::string& key, const std::function<Function()>& make);
  const LaneFunction* keep(const Function& function);

  /// Allows another large compilation. Each may add only so many nodes, so that curves which call
  /// curves cannot expand without bound.
  void renew_budget() { budget_start_ = nodes_.size(); }

  /// The field that a node stands for and the rule that it guards, by which a fault is traced to
  /// its origin. The first that is noted stays. Each is null if there is none.
  const std::string* path_of(NodeId id) const { return find(&Graph::paths_, id); }
  const Requirement* requirement_of(NodeId id) const { return find(&Graph::requirements_, id); }
  void note_path(NodeId id, const std::string& path) { paths_.try_emplace(id, path); }
  void note_requirement(NodeId id, const Requirement& rule) { requirements_.try_emplace(id, rule); }

 private:
  using Key = std::array<std::uint64_t, 5>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  /// What the base has under `key` in one of the maps, or else what this graph has, or null.
  template <class Map>
  const typename Map::mapped_type* find(Map Graph::* map, const typename Map::key_type& key) const {
    if (const auto* older = base_ != nullptr ? base_->find(map, key) : nullptr) return older;
    const auto found = (this->*map).find(key);
    return found == (this->*map).end() ? nullptr : &found->second;
  }
  Term intern(const Node& node);

  const Graph* base_;
  /// How many nodes and tables the base has.
  NodeId first_ = 0;
  int first_table_ = 0;
  /// With the base's.
  int aggregate_count_ = 0;
  Reach reach_ = Reach::kAgent;
  bool reads_network_ = false;
  std::map<std::tuple<Aggregation, NodeId, NodeId>, NodeId> aggregates_;
  std::deque<Node> nodes_;
  std::unordered_map<Key, NodeId, KeyHash> known_;
  std::deque<std::vector<NodeId>> tables_;
  std::map<std::vector<NodeId>, int> known_tables_;
  std::unordered_map<std::string, const LaneFunction*> known_functions_;
  std::unordered_map<const LaneFunction*, Function> functions_;
  std::unordered_map<NodeId, std::string> paths_;
  std::unordered_map<NodeId, Requirement> requirements_;
  std::size_t budget_start_ = 0;
};

inline const Node* Term::operator->() const { return &(*graph)[id]; }

/// One operation on single numbers, rounded exactly as in a run.
double fold(Op op, const LaneFunction* function, const std::array<double, 3>& operands,
            std::uint64_t seed = 0);

}  // namespace needsim::detail
