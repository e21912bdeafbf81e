#pragma once

#include <string>
#include <vector>

#include "graph/draws.hpp"
#include "lower/query.hpp"
#include "vm/assembler.hpp"

namespace needsim::detail {

/// A field of a world place. It reads a lane's world, its venue in mind, and its home's zone.
struct VenueField {
  VenueField(Compiler& compiler, const Place& place, FieldName name);

  std::string path;
  Query query;
  /// Whether it may differ between worlds.
  bool is_by_world = false;
};

struct WorldPlaceCode {
  WorldPlaceCode(Compiler& compiler, Layout& layout, int index);

  VenueField size;
  VenueField seats;
  VenueField pull;
  VenueField open;
  bool may_close;
  Slot keep;
  DrawSite first_draw;
  DrawSite later_draw;
  DrawSite door_draw;
  std::vector<int> actions;

  int in_mind_column;
  /// The words of those who are due a draw, who are inside one of its venues, and in whose world
  /// one of those is open.
  int due_word;
  int inside_word;
  int any_open_word;
};

struct SumCode {
  Aggregation aggregation = Aggregation::kHereTotal;
  int column = 0;
  /// What each agent brings, which is 0 where it is `broken`.
  Slot summand;
  Flag broken;
  NodeId checked = kNoNode;
};

/// A travel action, with its `preference` for a trip if it is available for that, and else 0.
struct Mode {
  int action = 0;
  Slot appeal;
};

/// A stored column with the distance from an agent's spot to its home, its destination or a venue
/// in mind.
struct KeptDistance {
  const LaneFunction* function;
  /// That of the venue, or kNone.
  int to_column;
  int column;
};

/// A step's part for a town. In a model without one its lists are empty, and its words hold nobody.
struct TownCode {
  TownCode() = default;
  TownCode(Compiler& compiler, Layout& layout);

  /// Adds the modes to the chain of a decision.
  void compile_modes(Compiler& compiler, Assembler& detail);
  /// Comes after all the step's programs.
  void list_distances(const Graph& graph, const Layout& layout);

  bool exists = false;
  int spot_column = kNone;
  int inside_column = kNone;
  int destination_column = kNone;
  int goal_column = kNone;
  int goal_score_column = kNone;
  int home_zone_column = kNone;
  int goal_ordered_word = Flag::kNever;
  /// These follow from the columns: who is at a venue, who is on a trip, and who has a goal.
  int away_word = Flag::kNever;
  int travelling_word = Flag::kNever;
  int goal_word = Flag::kNever;

  std::vector<WorldPlaceCode> places;
  std::vector<Mode> modes;
  std::vector<KeptDistance> distances;
  std::vector<SumCode> sums;
  /// Each place's `keep`, and what each agent brings to the sums.
  Program keeps;
  Program summands;
};

/// Makes a number by which a trip is picked or started readable for whichever destination the
/// agent then has.
void output_for_trip(Compiler& compiler, Assembler& assembler, Term term, Slot& slot);

}  // namespace needsim::detail
