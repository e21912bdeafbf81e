#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "needsim/agent.hpp"
#include "needsim/clock.hpp"
#include "needsim/model.hpp"
#include "needsim/notice.hpp"
#include "needsim/reasons.hpp"
#include "needsim/result.hpp"
#include "needsim/state.hpp"
#include "needsim/town.hpp"

namespace needsim {

namespace detail {
struct SimulationParts;
}

/// Another value for the field at `path`, which may begin with an agent type: `child:fun.decay`.
struct Override {
  /// What each column of `numbers` is for. That, and never their values, says which of the agents
  /// who are added later they reach.
  enum class Each : std::uint8_t {
    /// There is one column, which reaches all.
    kWorld,
    /// They reach all who join those households.
    kHousehold,
    /// They reach nobody else. But a household's field, or a field that one reads, must be equal
    /// within each household, and is then taken as given for each household.
    kAgent,
    /// As kAgent, with NaN for the agents whom they do not reach. It holds `add_agent`'s traits.
    kNewcomer,
    /// As kNewcomer, but a household's first agent is not taken for its founder, as after a move it
    /// need not be. A household has such a number only if all its agents do.
    kOwn,
  };

  std::string path;
  /// Used unless `numbers` is given. It reaches every agent.
  Expr expression;
  /// One row, or one for each world. The columns may end before the agents or households do.
  std::optional<Eigen::MatrixXd> numbers;
  /// Whether an agent type's own override of the field still wins, as if the model were changed.
  bool beneath_types = false;
  /// By default kWorld if there is one column, and otherwise kAgent.
  std::optional<Each> each = {};
  /// Whether a NaN among `numbers` stands for an agent or a household that they do not reach, as it
  /// always does with kNewcomer and kOwn. Replacements and moves leave such gaps.
  bool has_gaps = false;
};

/// Row i holds the weights, from 0 to 1e100, that agent i gives to others.
using Network = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// What replacements and moves have made of a world's people. The n-th agent ever made has the
/// *number* n, counted from 0, under which it draws and which no other ever gets. So has the n-th
/// household.
struct Turnover {
  /// Each agent's. It is empty until one is replaced, as each then has its index.
  std::vector<std::int64_t> numbers;
  /// Each household's number and `household_size`. Both are empty until an agent changes household.
  std::vector<std::int64_t> household_numbers;
  std::vector<std::int64_t> household_sizes;
  /// How many households have ceased to be, as nobody had them any more.
  std::int64_t dissolved = 0;
};

struct SimulationOptions {
  /// One entry for each agent of a world: 0 for no type, or 1 + its type's place among the model's.
  std::vector<std::int16_t> types = {0};
  std::int64_t worlds = 1;
  std::uint64_t seed = 0;
  /// Later ones win.
  std::vector<Override> overrides;
  /// 0 uses the processors that this process may use, when the work is worth it.
  int threads = 0;
  /// The index under which each world draws its traits; its own, if empty. Worlds with one index
  /// hold the same people, which is how a sweep runs its points side by side.
  std::vector<std::int64_t> world_ids;
  /// Agents' names, by their index within a world.
  std::map<std::int64_t, std::string> names;
  /// Each agent's household, whose stocks it shares. They are numbered from 0 in the order in which
  /// they first appear. If this is empty, each world is one household.
  std::vector<std::int64_t> households;
  /// How many of the last agents were added later, and so do not count in `household_size`.
  std::int64_t newcomers = 0;
  /// (agents, agents), without the newcomers, who have no links. It is the same in every world.
  std::shared_ptr<const Network> network = {};
  /// Leaves `life.begins` untested, in a simulation that is made only to have its state restored.
  bool to_restore = false;
  /// Whether it keeps notices, beginning with the lives that begin at time 0.
  bool notices = false;
  Turnover turnover = {};
  /// Without one there is one zone, and each world place has one venue.
  std::shared_ptr<const Town> town = {};
  /// Each household's zone; the first, if empty.
  std::vector<std::int64_t> homes = {};
};

/// Called on the caller's thread about every 25 ms of a long call, with the part done (0..1).
/// What it throws stops the call.
using Poll = std::function<void(double)>;

/// Worlds of agents under one model and one clock.
///
/// Arrays have one row an agent, world after world, and a world without agents has one row for its
/// stocks. A refused call changes nothing. A call made while another is under way, from another
/// thread or from an equation, throws SimulationError. A copy has the same future.
class Simulation {
 public:
  /// Throws ModelError for a bad override, std::invalid_argument for other options, and
  /// std::length_error if it would not fit in memory.
  explicit Simulation(const Model& model, SimulationOptions options = {});
  Simulation(const Simulation& other) : Simulation(other.fork({})) {}
  Simulation& operator=(const Simulation& other);
  /// `other` can then only be assigned to or destroyed.
  Simulation(Simulation&& other) noexcept = default;
  ~Simulation() = default;

  /// An independent copy, with these overrides on top of its own, and no unpolled notices.
  Simulation fork(const std::vector<Override>& overrides) const;
  /// The same in place. Numbers for a few agents, given as kOwn, join the earlier such.
  void override(const std::vector<Override>& overrides);
  /// Overrides those paths for some agents alone, in every world. What a household shares is set
  /// for each of their households.
  void give_traits(const std::vector<std::int64_t>& agents,
                   const std::map<std::string, double>& traits);
  /// The same for one path, with a number for each of those agents.
  void give_trait(const std::string& path, const std::vector<std::int64_t>& agents,
                  const std::vector<double>& numbers);
  /// Puts the same people under another model, matching their state by name. Throws ModelError if
  /// it has another `step_minutes` or `start_hour`, lacks somebody's type, or does not take an
  /// override.
  void reload(const Model& model);
  /// The paths of the overrides that a reload would drop, as that model lacks what they name.
  /// If there are any, it throws as `reload` does for another clock or a missing type.
  std::vector<std::string> overrides_lost_in(const Model& model) const;

  Model model() const;
  /// As it stands now, with added agents and a fork's overrides, less those that it replaced.
  SimulationOptions options(bool with_overrides = true) const;
  /// The places, among the overrides that it was last given, of those that no later ones replace.
  std::vector<int> standing_overrides() const;
  /// The kNewcomer overrides that end its list: the only ones that `add_agent` adds or changes.
  std::vector<Override> newcomers_traits() const;
  /// The agents in each world. These three may be asked during another call.
  std::int64_t agents() const;
  std::int64_t worlds() const;
  std::int64_t rows() const { return worlds() * std::max<std::int64_t>(agents(), 1); }
  /// In each world.
  std::int64_t households() const;
  /// Each agent's number (see Turnover), and how many agents and households were ever made.
  std::vector<std::int64_t> numbers() const;
  std::int64_t agents_made() const;
  std::int64_t households_made() const;
  /// The index of the household with that number, if it still exists.
  std::optional<std::int64_t> household_numbered(std::int64_t number) const;
  /// The indices of a household's agents, the gone too. Throws std::out_of_range.
  std::vector<std::int64_t> members(std::int64_t household) const;
  /// Whether anybody has been added or has moved, since the very start.
  bool has_newcomers_or_moves() const;
  /// It grows by one with each `add_agent`, and each `move_agent`, `override` and `reload` that
  /// changes anything. It may be asked during another call.
  std::int64_t revision() const;
  /// Agents' names by their indices, and the index of the agent with that name.
  std::map<std::int64_t, std::string> names() const;
  std::optional<std::int64_t> named(const std::string& name) const;
  /// Whether no call has yet moved or changed it.
  bool is_as_built() const;
  /// The least time between two calls of a Poll.
  void set_poll_interval(std::chrono::milliseconds interval);

  GameClock& clock();
  const GameClock& clock() const;
  /// Game hours since the start.
  double time() const;
  /// The time of day, 0 <= hour < 24. After a `reset`, these two are those of world 0.
  double hour() const;
  /// 0 until the first midnight.
  std::int64_t day() const;

  /// Advances by one frame at the clock's speed. A SimulationError leaves the time where it was, or
  /// on the last boundary that was passed.
  void tick(double real_seconds, const Poll& poll = {});
  /// Advances by `game_hours` (0 or more) whatever the clock's speed, measuring nothing.
  void advance(double game_hours, const Poll& poll = {});
  /// Orders each agent the action with that index (-1 for none), all as by one `start_action`,
  /// and advances to the `steps`th boundary from now. `actions` has one element an
  /// agent, or none at all. Unless they may `decide`, agents start nothing of themselves at this
  /// boundary or any that is passed. If it throws before the time has moved, no order was given.
  /// Returns, for each of `actions`, whether the agent was doing it or on its way to it once the
  /// orders were given.
  Eigen::ArrayX<bool> step(const Eigen::ArrayXi& actions = {}, std::int64_t steps = 1,
                           bool decide = true, const Poll& poll = {});
  /// Advances by `game_hours` (above 0) whatever the clock's speed, and measures the steps that
  /// end. Throws ModelError for a bad metric or measure, and std::length_error if the recording
  /// would not fit in memory. If an error or `poll` stops it on the way, `partial` gets the Result
  /// for the steps that it finished.
  Result run(double game_hours, const RunOptions& options = {}, const Poll& poll = {},
             std::optional<Result>* partial = nullptr);

  /// Whether it keeps notices. Turning them off drops those that are unpolled. While
  /// kMostUnpolledNotices wait, a call that would move the time throws SimulationError.
  bool has_notices() const;
  void set_notices(bool on);
  /// Takes up to `most` of the oldest. `receive` sees them first, and if it throws they all stay.
  std::vector<Notice> poll(std::size_t most = SIZE_MAX,
                           const std::function<void(const std::vector<Notice>&)>& receive = {});

  /// A level in its own scale, `mood`, a parameter or a numeric path. Throws UnknownName.
  Eigen::ArrayXd read(const std::string& name) const;
  /// The same, into `out`, which must have one element a row.
  void read_into(const std::string& name, Eigen::Ref<Eigen::ArrayXd> out) const;
  /// (rows, drives), row after row, for a `reading` such as "satisfaction".
  void read_drives_into(const std::string& reading, Eigen::Ref<Eigen::ArrayXd> out) const;
  /// One element a household, world after world.
  void read_stock_into(const std::string& stock, Eigen::Ref<Eigen::ArrayXd> out) const;
  /// 0..1.
  Eigen::ArrayXd mood() const { return read("mood"); }
  /// An expression's value. A condition gives 1 or 0, or throws SimulationError on meeting a NaN.
  Eigen::ArrayXd evaluate(const Expr& expression) const;
  /// The same, into `out`. Returns whether it is a condition.
  bool evaluate_into(const Expr& expression, Eigen::Ref<Eigen::ArrayXd> out) const;
  /// What an event's active occurrences add to each agent's mood. Throws UnknownName.
  Eigen::ArrayXd event_mood(const std::string& event) const;
  /// Each agent's action as `doing` sees it: its index, or -1 for idle.
  Eigen::ArrayXi actions() const;
  /// Whether each agent is living, rather than waiting or gone.
  Eigen::Array<bool, Eigen::Dynamic, 1> alive() const;
  Eigen::Array<bool, Eigen::Dynamic, 1> gone() const;
  /// Whether each agent is running an action. One that has just finished is not, though `actions`
  /// still shows it.
  Eigen::Array<bool, Eigen::Dynamic, 1> busy() const;
  /// (rows, actions): whether the agent would be doing the action or be on its way to it after an
  /// order to it alone, given partners. So it holds for the one that it is running.
  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> can_start() const;
  std::vector<Venue> venue_table() const;
  /// For each agent, the venue that it is inside, or -1.
  Eigen::ArrayXi venues() const;
  /// The venue at which each is or from which it has set out, or -1 for its home.
  Eigen::ArrayXi spots() const;
  /// The same for where it is going, or -2 if it is on no trip.
  Eigen::ArrayXi destinations() const;
  /// The venue of a world place that each has in mind. Throws UnknownName.
  Eigen::ArrayXi venues_in_mind(const std::string& place) const;
  /// The action to which each is on its way or has just come, or -1.
  Eigen::ArrayXi goals() const;
  /// A view that follows this simulation. Throws std::out_of_range.
  Agent agent(std::int64_t index, std::int64_t world = 0) const;

  /// Sets a level in the given rows; for a stock they are households, world after world. Throws
  /// UnknownName, or std::invalid_argument for an equation drive or a number outside the level's
  /// range.
  void set(const std::string& level, const std::vector<std::int64_t>& rows,
           const Eigen::ArrayXd& levels);
  /// Adds finite amounts, clamps, and returns the changes that really happened.
  Eigen::ArrayXd change(const std::string& level, const std::vector<std::int64_t>& rows,
                        const Eigen::ArrayXd& amounts);
  /// Orders an action, which needs only `when`, a seat and its costs. For a joint one, each
  /// household's rows are grouped in order. Returns, for every row, whether that agent is now
  /// doing it or on its way to it. Throws std::invalid_argument for a travel action.
  Eigen::Array<bool, Eigen::Dynamic, 1> start_action(const std::string& action,
                                                     const std::vector<std::int64_t>& rows);
  /// Interrupts what those rows are doing.
  void stop_action(const std::vector<std::int64_t>& rows);
  /// Ends what those rows are doing as if its time were up, for their partners too.
  void finish_action(const std::vector<std::int64_t>& rows);
  /// Fires an event now, whatever its conditions: for the living among those rows or, if it is a
  /// household's, once in each household that they touch. Throws UnknownName.
  void trigger(const std::string& event, const std::vector<std::int64_t>& rows);
  /// Those rows are gone, as by Life::ends. They keep their places until they are replaced.
  void remove_agent(const std::vector<std::int64_t>& rows);
  /// Adds an agent to a household of every world, at its start levels, and returns its index. It
  /// founds the household, if that is the next number. `traits` gives it its own numbers, by path,
  /// on top of all overrides so far; only a founder can set what belongs to a household.
  ///
  /// With `replace` it takes that index, of an agent who is gone in every world. Households are
  /// then indexed anew, as after a move. `home` is the zone of a household that it founds.
  std::int64_t add_agent(const std::optional<std::string>& name = {},
                         const std::optional<std::string>& type = {}, std::int64_t household = 0,
                         const std::map<std::string, double>& traits = {},
                         std::optional<std::int64_t> replace = {}, std::int64_t home = 0);
  /// Moves the agents with those indices to a household, in every world. They found it, if that is
  /// the next index. One that nobody has any more ceases to be, and the rest are indexed anew, in
  /// the order in which they first appear. `home` is the zone of one that they found.
  void move_agent(const std::vector<std::int64_t>& agents, std::int64_t household,
                  std::int64_t home = 0);

  /// Starts those worlds afresh. After its k-th reset, world w lives as world `w + k * worlds`
  /// would from its start, with its own overrides and its own `time`, `hour` and `day`. Throws
  /// SimulationError in mid-step, or after a newcomer or a move.
  void reset(const std::vector<std::int64_t>& worlds);

  /// The next decision of one agent, from the real decider. It changes nothing.
  std::vector<Consideration> explain(std::int64_t agent = 0, std::int64_t world = 0) const;

  /// Counts the reasons in the next `steps` decisions of some rows, on a copy. They can then be
  /// summed for any of the `urgencies`.
  ReasonCounts count_reasons(const std::vector<std::int64_t>& rows, std::int64_t steps,
                             const std::vector<double>& urgencies, const Poll& poll = {}) const;
  /// For each stored level, the actions that a plan could use to supply it.
  std::map<std::string, std::vector<std::string>> suppliers() const;

  /// The bytes of a file that gives the same future, here or in Python, and back. See save.hpp for
  /// more control. Both throw ModelError.
  std::string save() const;
  static Simulation load(std::string_view bytes, const Equations& equations = {});

  State state() const;
  /// Takes the state of a simulation of the same model and options. Throws ModelError if it does
  /// not fit them.
  void restore(const State& state);

 private:
  explicit Simulation(std::shared_ptr<detail::SimulationParts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<detail::SimulationParts> parts_;
};

}  // namespace needsim
