#include "graph/graph.hpp"

#include <algorithm>
#include <bit>

#include "graph/draws.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

constexpr std::size_t kMostNodes = 500'000;
constexpr int kDeepestNode = 6'000;

bool is_boolean(const Graph& graph, const Node& node) {
  const auto operand = [&](std::size_t position) {
    return graph[node.operands.at(position)].boolean;
  };
  switch (node.op) {
    case Op::kCall:
      return node.function->is_boolean();
    case Op::kTaint:
      return operand(0);
    case Op::kMin:
    case Op::kMax:
      return operand(0) && operand(1);
    case Op::kSelect:
      return operand(1) && operand(2);
    default:
      return facts(node.op).compares;
  }
}

/// Whether such a node must be computed for each agent in each step.
bool changes_for_each_agent(unsigned varies) {
  const auto has = [&](unsigned bits) { return (varies & bits) == bits; };
  return has(kByState) || has(kByAgent | kByTime) || has(kByDailyDraw | kByHour);
}

Range aggregate_range(Aggregation aggregation, const Range& value) {
  const auto times = [&](double most) {
    return Range::between(std::min(value.low, 0.0) * most, std::max(value.high, 0.0) * most);
  };
  const Range sum = times(reach_of(aggregation) == Reach::kWorld ? 0x1p32 * kHeaviestLink : 0x1p32);
  if (value.nan || !sum.bounded()) return {};
  const bool is_mean =
      aggregation == Aggregation::kMean || aggregation == Aggregation::kNetworkMean;
  // A mean can round to beyond its terms.
  return is_mean ? times(1.001) : sum;
}

}  // namespace

double fold(Op op, const LaneFunction* function, const std::array<double, 3>& operands,
            std::uint64_t seed) {
  constexpr std::ptrdiff_t kRoom = 8;
  alignas(64) std::array<double, 4 * kRoom> columns{};
  for (std::ptrdiff_t position = 0; position < 3; ++position) {
    std::fill_n(columns.begin() + (position * kRoom), kRoom, operands.at(position));
  }
  std::array<Instruction, 2> code;
  code[0].a = {Space::kBlock, 0};
  code[0].b = {Space::kBlock, kRoom};
  code[0].c = {Space::kBlock, 2 * kRoom};
  code[0].out = {Space::kBlock, 3 * kRoom};
  bind_handlers({op, Op::kNone, true, false, false, true, Sink::kColumn}, function, code[0]);
  bind_handlers({}, nullptr, code[1]);
  double* const memory = columns.data();
  const Frame frame{{memory, memory, memory, memory}, nullptr, seed, 1};
  kernel().run(code.data(), &frame, 1);
  return columns[3 * kRoom];
}

Graph::Graph(const Graph* base) : base_(base) {
  if (base == nullptr) return;
  first_ = base->first_ + static_cast<NodeId>(base->nodes_.size());
  first_table_ = base->first_table_ + static_cast<int>(base->tables_.size());
  aggregate_count_ = base->aggregate_count_;
  reach_ = base->reach_;
  reads_network_ = base->reads_network_;
}

std::size_t Graph::KeyHash::operator()(const Key& key) const {
  std::uint64_t sum = 0;
  for (const std::uint64_t part : key) sum = std::rotl((sum ^ part) * 0x9E3779B97F4A7C15, 29);
  return sum;
}

Term Graph::intern(const Node& node) {
  const auto pair = [](std::int32_t high, std::int32_t low) {
    return std::uint64_t{static_cast<std::uint32_t>(high)} << 32U | static_cast<std::uint32_t>(low);
  };
  const Key key = {pair(static_cast<int>(node.kind), static_cast<int>(node.op)),
                   pair(node.index, node.operands[0]), pair(node.operands[1], node.operands[2]),
                   std::bit_cast<std::uint64_t>(node.number),
                   std::hash<const void*>{}(node.function)};
  if (const NodeId* found = find(&Graph::known_, key)) return {this, *found};
  if (nodes_.size() - budget_start_ >= kMostNodes || node.depth > kDeepestNode) {
    throw ModelError("the model's expressions expand to more than " + std::to_string(kMostNodes) +
                     " operations, or to a chain of more than " + std::to_string(kDeepestNode) +
                     "; simplify curves that call curves, or parameters built on parameters");
  }
  const NodeId id = first_ + static_cast<NodeId>(nodes_.size());
  nodes_.push_back(node);
  known_.emplace(key, id);
  return {this, id};
}

Term Graph::constant(double number) {
  Node node;
  node.number = std::isnan(number) ? kNaN : number;
  node.range = Range::exactly(number);
  node.boolean = number == 0 || number == 1 || std::isnan(number);
  return intern(node);
}

Term Graph::column(int index, Range range, unsigned varies, int alias) {
  Node node;
  node.kind = Node::Kind::kColumn;
  node.number = alias;
  node.index = index;
  node.range = range;
  node.varies = varies;
  return intern(node);
}

Term Graph::moment(int slot, Range range, Varies varies) {
  Node node;
  node.kind = Node::Kind::kMoment;
  node.index = slot;
  node.range = range;
  node.varies = varies;
  return intern(node);
}

Term Graph::by_action(const std::vector<Term>& traits) {
  if (std::ranges::all_of(traits, [&](Term trait) { return trait.id == traits[0].id; })) {
    return traits[0];
  }
  Node node;
  node.kind = Node::Kind::kByAction;
  node.varies = kByState;
  node.range = traits[0]->range;
  std::vector<NodeId> table;
  for (const Term trait : traits) {
    table.push_back(trait.id);
    node.range = node.range.joined(trait->range);
  }
  const int* known = find(&Graph::known_tables_, table);
  node.index = known != nullptr ? *known : first_table_ + static_cast<int>(tables_.size());
  if (known == nullptr) known_tables_.emplace(tables_.emplace_back(std::move(table)), node.index);
  return intern(node);
}

const std::map<std::string, Aggregation>& aggregations() {
  using enum Aggregation;
  static const std::map<std::string, Aggregation> table = {
      {"count", kTotal},
      {"total", kTotal},
      {"mean", kMean},
      {"network_total", kNetworkTotal},
      {"network_mean", kNetworkMean},
      {"here_total", kHereTotal},
      {"here_mean", kHereMean},
      {"world_mean", kWorldMean},
  };
  return table;
}

Term Graph::aggregate(Aggregation aggregation, Term value, Term members) {
  const std::tuple key(aggregation, value.id, members.id);
  if (const NodeId* known = find(&Graph::aggregates_, key)) return {this, *known};
  Node node;
  node.kind = Node::Kind::kAggregate;
  node.operands = {value.id, members.id, kNoNode};
  node.aggregation = aggregation;
  node.index = aggregate_count_;
  node.varies = kByState;
  node.aggregates =
      Inputs{1} << std::min<unsigned>(std::bit_width(Inputs{kByDailyDraw}) + node.index, 63);
  node.range = aggregate_range(aggregation, value->range);
  const Term made = intern(node);
  ++aggregate_count_;
  reach_ = std::max(reach_, reach_of(aggregation));
  reads_network_ = reads_network_ || aggregation == Aggregation::kNetworkTotal ||
                   aggregation == Aggregation::kNetworkMean;
  aggregates_.emplace(key, made.id);
  return made;
}

Term Graph::operation(Op op, Term a, Term b, Term c, const LaneFunction* function) {
  Node node;
  node.kind = Node::Kind::kOperation;
  node.op = op;
  node.operands = {a.id, b.id, c.id};
  node.function = function;
  std::array<Range, 3> ranges;
  std::array<double, 3> numbers{};
  for (std::size_t position = 0; position < 3; ++position) {
    if (node.operands.at(position) == kNoNode) continue;
    const Node& operand = (*this)[node.operands.at(position)];
    ranges.at(position) = operand.range;
    numbers.at(position) = operand.number;
    node.varies |= operand.varies;
    node.aggregates |= operand.aggregates;
    node.costly = node.costly || operand.costly;
    node.draws = node.draws || operand.draws;
    node.depth = std::max(node.depth, operand.depth + 1);
  }
  const DrawSite* const site = function != nullptr ? function->draw_site() : nullptr;
  if (site != nullptr && site->is_daily) {
    node.varies = kByAgent | kByDailyDraw;
  } else if (changes_for_each_agent(node.varies)) {
    node.costly = node.costly || op == Op::kCall || op == Op::kExp;
    node.draws = node.draws || site != nullptr;
  }
  if (node.varies == 0) return constant(fold(op, function, numbers));
  node.range = function != nullptr ? function->range(ranges[0], ranges[1])
                                   : range_of(op, ranges[0], ranges[1], ranges[2]);
  node.boolean = is_boolean(*this, node);
  if (node.boolean && !node.range.nan && node.range.low == node.range.high) {
    return constant(node.range.low);
  }
  return intern(node);
}

const LaneFunction* Graph::function(const std::string& key, const std::function<Function()>& make) {
  if (const auto* known = find(&Graph::known_functions_, key)) return *known;
  return known_functions_[key] = keep(make());
}

const LaneFunction* Graph::keep(const Function& function) {
  if (function) functions_.try_emplace(function.get(), function);
  return function.get();
}

}  // namespace needsim::detail
