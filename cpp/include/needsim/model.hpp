#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "needsim/curves.hpp"
#include "needsim/equation.hpp"
#include "needsim/expr.hpp"

namespace needsim {

namespace detail {
struct Catalog;
class Fields;
}  // namespace detail

inline constexpr int kMaxLevels = 256;
inline constexpr int kMaxActions = 256;
inline constexpr int kMaxAgentTypes = 256;
inline constexpr int kMaxPlanDepth = 16;
inline constexpr int kMaxEvents = 256;
inline constexpr int kMaxStacks = 16;
inline constexpr int kMaxPlaces = 256;
inline constexpr int kMaxParticipants = 16;
inline constexpr int kMaxMeasures = 16;
inline constexpr int kMaxSums = 256;
inline constexpr std::size_t kMostModelBytes = 10'000'000;

/// Names or paths with their expressions, in order.
using Table = std::vector<std::pair<std::string, Expr>>;

/// What needs and drive types have in common. All rates are per game hour.
struct Drive {
  std::string name;
  /// Its share of mood, 0 or more. Weights need not sum to 1.
  Expr weight = 1;
  /// From satisfaction (0..1) to its term of mood (0..1).
  Expr mood_curve = curves::linear();
  /// From urgency (0..1) to utility (0..1).
  Expr utility = curves::linear();
  /// The level, in the drive's own scale, at and beyond which it interrupts other actions.
  std::optional<Expr> critical;
  /// Breaks ties between equal scores; higher wins.
  double priority = 0;
  /// Multiplies the score if the last action that the agent started served this drive.
  Expr continue_modifier = 1;
};

/// A drive on 0..1, where 1 is satisfied.
struct Need : Drive {
  Expr decay = 0;
  Expr start = 1;
};

enum class Direction : std::uint8_t { kSame, kOpposite };

/// A drive on 0..100, where 100 is maxed out.
struct DriveType : Drive {
  /// 0 if absent. An equation drive takes none.
  std::optional<Expr> rate;
  /// 0 if absent. A synced or equation drive takes none.
  std::optional<Expr> start;
  /// The attribute that stores this drive.
  std::optional<std::string> sync;
  Direction direction = Direction::kSame;
  std::shared_ptr<const DriveTypeEquation> equation;
};

/// A number that each agent has, on `min`..`max`.
struct Attribute {
  std::string name;
  double min = 0;
  double max = 100;
  Expr rate = 0;
  /// `min` if absent.
  std::optional<Expr> start;
};

/// A supply that a household shares, on 0..`capacity`.
struct Stock {
  std::string name;
  Expr capacity = std::numeric_limits<double>::infinity();
  Expr rate = 0;
  Expr start = 0;
};

enum class PlaceScope : std::uint8_t { kHousehold, kWorld };

/// Room that a household shares or, with PlaceScope::kWorld, venues that all households share.
struct Place {
  std::string name;
  /// A whole number of 0 or more. If absent, a household's place has 1 and a venue has no limit.
  std::optional<Expr> seats = {};
  PlaceScope scope = PlaceScope::kHousehold;
  /// Whether an agent must travel to a household's place even from home.
  Expr approach = Expr::truth(false);

  // The rest are for a world place.
  /// What a venue has unless the Town gives it a number of its own.
  Table parameters = {};
  /// A venue is drawn with a probability in proportion to `size * pull`.
  Expr size = 1;
  Expr pull = 1;
  Expr open = Expr::truth(true);
  /// The chance that an agent keeps a venue in mind after a visit or a refusal.
  Expr keep = 0;
};

/// A measure of a trip, such as `km`.
struct MapMeasure {
  std::string name;
  /// That of every trip, without a map.
  double usual = 0;
};

/// Something an agent can do. It needs `until`, `minutes` or both.
struct Action {
  std::string name;
  /// Signed changes per hour, which replace the named levels' own rates while it runs.
  Table rates;
  /// Amounts added when it starts. A negative one on a stock or an attribute is a cost.
  Table on_start;
  Table on_finish;
  Table on_interrupt;
  Expr when = Expr::truth(true);
  std::optional<Expr> until;
  std::optional<Expr> minutes;
  Expr preference = 1;
  Expr cooldown_minutes = 0;
  Expr interruptible = Expr::truth(true);
  /// While this holds and it is available, it comes before all that agents want.
  Expr forced = Expr::truth(false);
  /// The place in which it takes a seat, or "home".
  std::optional<std::string> place = {};
  /// How many of a household do it together: 1..kMaxParticipants.
  int participants = 1;
  /// Whether it is a way to get to where another action is done.
  bool travel = false;
};

enum class EventScope : std::uint8_t { kAgent, kHousehold };

/// Something that happens to an agent or a household. With neither `when` nor `per_hour`, it fires
/// only by Simulation::trigger.
struct Event {
  std::string name;
  /// Without `per_hour`, it fires when this becomes true.
  std::optional<Expr> when;
  /// It fires at this random rate, while `when` holds.
  std::optional<Expr> per_hour;
  /// Signed amounts, none of which is a cost.
  Table changes;
  EventScope scope = EventScope::kAgent;
  /// The game hours for which each occurrence stays active, and the most that are at once.
  Expr hours = 0;
  int stacks = 1;
  /// With n active, mood moves by `mood * (1 + m + ... + m**(n - 1))`, where m is the multiplier.
  Expr mood = 0;
  Expr stack_multiplier = 1;
};

/// An agent waits until `begins` holds, lives until `ends` does, and is then gone for good.
struct Life {
  Expr begins = Expr::truth(true);
  Expr ends = Expr::truth(false);
};

/// A kind of agent, whose `overrides` map paths to the values that it has instead.
struct AgentType {
  std::string name;
  Table overrides;
};

/// What an option's score is made of: its drive's utility, or all that its action adds to mood.
enum class Scoring : std::uint8_t { kDrive, kMood };

struct Decider {
  /// The score that an option must exceed, unless its drive is critical.
  Expr threshold = 0.2;
  /// The most actions in a chain of suppliers, the goal included: 1..kMaxPlanDepth.
  int plan_depth = 5;
  Scoring scoring = Scoring::kDrive;
  /// Above 0, an agent picks an action with a probability proportional to exp(score / temperature).
  Expr temperature = 0;
};

/// An unchecked description of a model.
struct ModelSpec {
  std::vector<Need> needs;
  std::vector<DriveType> drive_types;
  std::vector<Attribute> attributes;
  std::vector<Stock> stocks;
  std::vector<Action> actions;
  std::vector<AgentType> agent_types;
  Table parameters;
  Table curves;
  Decider decider;
  /// Game minutes in a step. It must divide a day.
  double step_minutes = 1;
  /// The time of day at the start, 0 <= start_hour < 24.
  double start_hour = 8;
  std::vector<Event> events = {};
  Life life = {};
  std::vector<Place> places = {};
  /// It may read anything but `mood` and fresh draws. Events' parts are added, and the sum is
  /// clamped to 0..1. `weighted` is the drives' weighted mean.
  Expr mood = Expr::name("weighted");
  std::vector<MapMeasure> map = {};
};

/// The equations that are code, which no file can hold, by the names of their drives.
using Equations = std::map<std::string, std::shared_ptr<const DriveTypeEquation>>;

/// A checked, immutable model. Copies are cheap.
class Model {
 public:
  /// Checks the description whole. Throws ModelError.
  explicit Model(ModelSpec spec);

  /// From the UTF-8 text of a JSON model file, in the one spelling that `to_json` and Python write.
  /// Throws ModelError.
  static Model from_json(std::string_view text, const Equations& equations = {});
  /// Throws ModelError for a tree that no text stands for, such as a curve times two.
  std::string to_json() const;

  const ModelSpec& spec() const;
  /// Needs, then drive types, each as declared.
  std::vector<std::string> drive_names() const;
  /// Drives, then attributes, then stocks.
  std::vector<std::string> level_names() const;
  std::vector<std::string> action_names() const;
  std::vector<std::string> event_names() const;

  /// Likely mistakes that can be seen without running it, one sentence each.
  std::vector<std::string> warnings() const;

  /// The curve at `path` at each `x`, unclamped, with the traits of agent 0 of seed 0.
  /// Throws ModelError.
  Eigen::ArrayXd sample_curve(const std::string& path, const Eigen::ArrayXd& x,
                              const std::optional<std::string>& agent_type = {}) const;

  const std::shared_ptr<const detail::Catalog>& catalog() const { return catalog_; }
  /// Its fields with no overrides but those of its agent types.
  const std::shared_ptr<const detail::Fields>& fields() const { return fields_; }

 private:
  std::shared_ptr<const detail::Catalog> catalog_;
  std::shared_ptr<const detail::Fields> fields_;
};

}  // namespace needsim
