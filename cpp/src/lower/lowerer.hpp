#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/draws.hpp"
#include "graph/term.hpp"
#include "model/fields.hpp"
#include "model/venues.hpp"

namespace needsim::detail {

/// A rule on traits, which can be tested only once the agents are drawn.
struct TraitCheck {
  Requirement requirement;
  NodeId holds = kNoNode;
  int type = 0;
};

class Lowerer;
class TracedLowerer;
/// A term for one type of agent.
using Formula = std::function<Term(Lowerer&)>;

/// What a compilation must know of a world's agents, besides their types.
struct Census {
  /// How many agents and households there are, by Axis.
  std::array<std::int64_t, 2> counts = {1, 1};
  /// Each agent's household, or empty if there is only one. It need not outlast the compilation.
  std::span<const std::int32_t> households;
  /// Whether some agent is not alive, which it can be even without `life`.
  bool has_absent = false;
  /// Whether a world has been reset, so that each has a clock of its own.
  bool has_resets = false;
  std::shared_ptr<const Venues> venues = {};
};

/// What all the lowerers of one compilation share.
struct Workshop {
  const Catalog& catalog;
  const Fields& fields;
  Graph& graph;
  /// One term that gives each agent what a formula gives for its type, as things stand.
  std::function<Term(const Formula&)> everyone;
  /// Whether an agent may be other than alive.
  bool mortal;
  bool has_resets;
  /// The Census's counts, and the most for which the terms are right.
  std::array<std::int64_t, 2> counts;
  /// Null for questions about a model, which any town may go with.
  std::shared_ptr<const Venues> venues;
  std::array<std::int64_t, 2> most = {std::numeric_limits<std::int64_t>::max(),
                                      std::numeric_limits<std::int64_t>::max()};
  /// The types whose traits will be tested, and the tests.
  Types checked = {};
  std::vector<TraitCheck> checks;
  /// How deep the lowering has recursed.
  int depth = 0;
  /// The types that override anything that has been looked at, within `types_apart`.
  Types apart = {};

  /// Runs `lower`, and gives the types that it might treat otherwise than the rest. If its own type
  /// is not among them, what it made is right for all the rest.
  template <class Lower>
  Types types_apart(const Lower& lower) {
    const Types outer = std::exchange(apart, {});
    lower();
    return std::exchange(apart, outer);
  }
};

/// What an expression reads, as written, before any simplification.
struct Reads {
  /// An example of each kind of thing, for messages; empty if it reads none.
  std::string changing;
  std::string per_agent;
  std::string per_household;
  /// Within a venue's own fields: one of its parameters, and the trip to it.
  std::string venue_parameter;
  std::string trip_to_venue;
  /// A measure of the agent's own trip, and one of the sums over those who are here.
  std::string trip;
  std::string sum;
  bool random = false;
  bool mood = false;
  bool external = false;
  int last_equation = kNone;
  std::bitset<kMaxLevels> stores;
  /// The drives whose weights it names.
  std::bitset<kMaxLevels> weights;
  /// The world places of which it reads the distance or a number of the venue in mind.
  std::bitset<kMaxPlaces> venues;

  void include(const Reads& other);
};

/// Turns the fields of one type of agent into graph terms, checking them as it goes.
class Lowerer {
 public:
  /// kStepJustEnded moves only `hour`, `day` and `weekday`, to the start of that step.
  enum class Clock : std::uint8_t { kNow, kMidpoint, kStepJustEnded };

  /// The state and time that the expressions see.
  struct View {
    /// A store's value, if it is not the stored one.
    std::function<Term(int)> store;
    Clock clock = Clock::kNow;
    /// If set, gives mood, `weighted`, equation drives and `active`, by their names and usual
    /// formulas.
    std::function<Term(const std::string&, const Formula&)> held;
    /// If set, gives aggregates. They are otherwise of the state as it is stored.
    std::function<Term(Aggregation, const Formula&)> aggregate;
    /// Whether `alive` is 1 for everybody.
    bool all_alive = false;
    /// If set, gives the levels of equation drives.
    std::function<Term(int)> equation_drive = {};
    /// The world place whose own fields these are, if any.
    int venue = kNone;
  };

  /// A name, a node or other number that it is applied to, and whether with slack.
  using MemoKey = std::tuple<std::string, NodeId, bool>;
  struct Memo {
    NodeId node = kNoNode;
    Reads reads;
    Types apart;
  };
  struct MemoHash {
    std::size_t operator()(const MemoKey& key) const;
  };
  using Memos = std::unordered_map<MemoKey, Memo, MemoHash>;

  /// All members throw ModelError for a field that breaks a rule.
  /// What `base` has lowered, in the base of the graph, is not lowered again.
  /// The lowerers of one view share `common`, which has all that no type of theirs has changed.
  Lowerer(Workshop& workshop, int type, View view, std::shared_ptr<Memos> common,
          const Lowerer* base = nullptr);
  /// One for the same type that sees another state or time.
  Lowerer seeing(View view) const {
    return {workshop_, type_, std::move(view), std::make_shared<Memos>()};
  }

  /// Lowers the field or curve at a path, if this type has one.
  void lower_if_given(const std::string& path);

  Term field(const std::string& path);
  Term field(const std::string& owner, FieldName name) { return field(path_of(owner, name)); }
  std::optional<Term> optional_field(const std::string& path);
  Term curve(const std::string& path, Term x);
  /// An expression that is no field of the model; `place` names it in messages and keys its draws.
  Term expression(const Expr& expression, const std::string& place);
  /// What `name` stands for, if it is anything.
  std::optional<Term> find(const std::string& name, const std::string& place);
  /// "unknown name 'hungr'; did you mean 'hunger'?"
  std::string unknown(const std::string& name) const;

  Term store(int store);
  Term level(int level);
  Term satisfaction(int drive);
  Term urgency(int drive) { return 1.0 - satisfaction(drive); }
  Term utility(int drive);
  Term mood();
  /// The model's expression for it, without the events' parts and unclamped.
  Term own_mood();
  /// Whether that is just the drives' weighted mean.
  bool is_mood_weighted() const;
  /// A drive's part in mood at some satisfaction, its weight, and the sum of all weights.
  Term mood_term(int drive, Term satisfaction);
  Term weight(int drive);
  Term total_weight();
  /// Its weight times its part in mood as things stand.
  Term weighted_mood_term(int drive);
  /// How many of an event's occurrences are active, and what they add to mood.
  Term active(int event);
  Term event_mood(int event);
  Term alive();
  /// What an agent brings to one of the catalog's sums. It is NaN where that is too great.
  Term summand(int sum);
  /// A standard draw for each agent or household: anew in each step, or else once for life.
  Term standard_draw(Distribution distribution, const std::string& path, int position, Scope scope,
                     bool anew);
  /// Whether something that comes at `rate` an hour comes in a step with that uniform draw.
  Term chance(Term rate, Term uniform) const;
  /// The bounds of a store.
  std::pair<Term, Term> bounds(int store);
  /// An expression equation's `max`, required to be above its `min`.
  Term equation_max(int drive);

  /// Runs `lower`, and gives what it read.
  Reads reads_of(const std::function<void()>& lower);

  /// What `lower` gives, which is run once for all the types that it does not tell apart. Unless
  /// `is_named`, messages leave it out of cycles and faults.
  Term remembered(const MemoKey& key, const std::function<Term()>& lower, bool is_named = true);

  Workshop& workshop() const { return workshop_; }
  const View& view() const { return view_; }
  /// A formula that asks is lowered for each type by itself.
  int type() const {
    workshop_.apart.set();
    return type_;
  }

 private:
  friend class Compiler;
  friend class TracedLowerer;

  /// The field being lowered.
  struct Context {
    std::string path;
    FieldKind kind;
    std::optional<Term> x;
    /// Whether `>=` and `<=` allow kSlack.
    bool slack = false;
    int draws = 0;
    std::unordered_map<const Expr::Node*, Term> lowered;
    /// Set within a method of a traced equation.
    TracedLowerer* traced = nullptr;
  };

  // In lowerer.cpp: fields and their rules.
  /// Null if there is no such field. It notes which types differ there.
  const Field* field_at(const std::string& path) const;
  const Memo* recall(const MemoKey& key) const;
  Term resolve(const std::string& path, std::optional<Term> x, bool slack);
  Term overridden(const Field& field, Context& scope, std::span<const Axis> axes = kAxes);
  Term look_up(const Numbers& numbers, Axis axis);
  Term is_reached(const ArrayLayer& layer, Axis axis);
  Term is_from_array(const Field& field);
  Term apply_rules(const Field& field, const std::string& path, Term value);
  void check_reads(const FieldKind& kind, const std::string& path) const;
  Term require(Term checked, Term holds, const std::string& path, const std::string& rule);
  std::string place(const std::string& path) const;

  // In names.cpp: what names stand for.
  std::optional<Term> find(const std::string& name, const Context& scope);
  std::optional<Term> built_in(const std::string& name);
  /// `time`, `hour` or `day`, on the view's clock.
  Term clock(const std::string& name);
  std::optional<Term> drive_reading(const std::string& name);
  Term equation_drive(int drive);
  Term weighted();
  Term weighted_mean();

  // In calls.cpp: operators and functions.
  Term lower(const Expr& expression, Context& scope);
  Term lower_other(const Expr& expression, Context& scope);
  Term call(const Expr& expression, Context& scope);
  const std::string& named_argument(const Expr& expression, const Context& scope,
                                    const char* what) const;
  Term doing(const Expr& expression, const Context& scope);
  Term active(const Expr& expression, const Context& scope);
  Term draw(const Expr& expression, Context& scope);
  Term daily_draw(const Expr& expression, Context& scope);
  Term draw_under(const DrawSite& site, const std::string& path, Scope scope, Term counter);
  Term call_curve(const Expr& expression, Context& scope);
  void require_arguments(const Expr& call, const Context& scope, std::size_t least,
                         std::size_t most) const;

  // In aggregate_calls.cpp.
  Term aggregate(const Expr& expression, Context& scope);
  Term standing_sum(int sum);

  // In town_names.cpp.
  Term at(const Expr& expression, const Context& scope);
  std::optional<Term> distance(const std::string& name);
  Term venue_parameter(const std::string& path, int place);
  Term venue_field(const std::string& path, int place);
  void note_venue_read(const std::string& name, int place);
  void check_world_reads(const FieldKind& kind, const std::string& path) const;

  Workshop& workshop_;
  const Catalog& catalog_;
  Graph& graph_;
  const FieldsByPath& table_;
  int type_;
  View view_;
  const Lowerer* base_;
  std::shared_ptr<Memos> common_;
  Memos own_;
  /// The fields being lowered, outermost first.
  std::vector<std::string> open_;
  Reads reads_;
};

/// The path of the model's expression for mood. Its name stands for `Lowerer::mood`.
inline constexpr const char* kMoodPath = FieldName(&ModelSpec::mood).text;

/// A block's column of small whole numbers, as a term.
Term index_column(Graph& graph, int column, Varies varies);
/// The index of each lane's agent or household.
Term own_index(Graph& graph, Scope scope);
/// 1 for the living, where agents may be otherwise.
Term alive_term(Graph& graph);
/// The same for those for whom the next step to end counts. It is the first derived column.
Term counted_term(const Catalog& catalog, Graph& graph);
/// A store as it is stored.
Term stored_term(const Catalog& catalog, Graph& graph, int store);
/// The first column of a kind of state that holds venues or places, or one after it.
Term town_column(const Catalog& catalog, Graph& graph, ColumnId kind, int offset = 0);
/// One of the MomentSlots.
Term moment_term(Graph& graph, int slot);

/// The path of a drive's ExpressionEquation, to which its fields' names are added.
inline std::string equation_path(const Level& drive) {
  return path_of(drive.name, &DriveType::equation);
}

/// Whether an expression is written as a condition, or is the name of a parameter that the model
/// declares as one.
bool is_written_as_condition(const Catalog& catalog, const Expr& expression);

/// The end of a message about an unknown name that is a kind of curve object; else empty.
std::string curve_object_hint(const std::string& name);

/// "hunger.weight: must be 0 or more, but is -1". A rule about no number is said by itself.
std::string broken(const Requirement& requirement, double number);

}  // namespace needsim::detail
