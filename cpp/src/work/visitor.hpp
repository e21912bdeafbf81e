#pragma once

#include <optional>

#include "work/workspace.hpp"

namespace needsim::detail {

/// An agent's place in a town. Only this changes those columns, and it keeps their words up.
class Visitor {
 public:
  Visitor(Workspace& work, Lane lane) : work_(work), town_(work.code.town), lane_(lane) {}

  /// A venue, or kHome.
  int spot() const { return lane_.whole(town_.spot_column); }
  int in_mind(int place) const { return lane_.whole(town_.places[place].in_mind_column); }
  int destination() const { return lane_.whole(town_.destination_column); }
  int goal() const { return lane_.whole(town_.goal_column); }
  bool is_away() const { return is(town_.away_word); }
  bool is_travelling() const { return is(town_.travelling_word); }
  /// Whether it is inside the venue that it has in mind.
  bool is_inside(int place) const {
    return is(town_.places[place].inside_word) && spot() == in_mind(place);
  }
  /// Its venue in mind as a cell: see Doorways.
  std::size_t cell_in_mind(int place) const { return work_.cell_of(lane_, in_mind(place)); }

  void owe_draw(int place) const { put(town_.places[place].due_word, true); }

  void enter(int place) const {
    lane_.at(town_.inside_column) = place;
    put(town_.places[place].inside_word, true);
    put(town_.places[place].due_word, false);
    work_.fresh = 0;
  }

  void step_outside() const {
    const int place = lane_.whole(town_.inside_column);
    if (place == kNone) return;
    lane_.at(town_.inside_column) = kNone;
    put(town_.places[place].inside_word, false);
    if (Doorways& doorways = work_.doorways(); doorways.follows_leavers)
      --doorways.inside[work_.cell_of(lane_, spot())];
    work_.fresh = 0;
  }

  /// It is then outside, and due a draw if it has this venue in mind.
  void leave() const {
    if (!is_away()) return;
    step_outside();
    const int place = work_.scenario.venues().place_of(spot());
    if (in_mind(place) == spot()) owe_draw(place);
  }

  /// It must be outside.
  void put_at(int spot) const {
    lane_.at(town_.spot_column) = spot;
    put(town_.away_word, spot != kHome);
    measure_distances();
  }

  void keep_in_mind(int place, int venue) const {
    lane_.at(town_.places[place].in_mind_column) = venue;
    measure_distances(town_.places[place].in_mind_column);
  }

  /// A venue, kHome or kNoTrip.
  void head_for(int destination) const {
    lane_.at(town_.destination_column) = destination;
    put(town_.travelling_word, destination != kNoTrip);
    measure_distances(town_.destination_column);
  }

  /// Ends the trips of some of a block, whose distances are quicker to look up together.
  static void arrive(Workspace& work, Block& block, LaneMask lanes);

  void set_goal(int action, double score, bool is_ordered) const {
    lane_.at(town_.goal_column) = action;
    lane_.at(town_.goal_score_column) = score;
    put(town_.goal_word, action != kNone);
    put(town_.goal_ordered_word, is_ordered);
  }

  void drop_goal() const { set_goal(kNone, 0, false); }

  /// Makes all that follows from its columns.
  void derive() const {
    put(town_.away_word, spot() != kHome);
    put(town_.travelling_word, lane_.at(town_.destination_column) != kNoTrip);
    put(town_.goal_word, goal() != kNone);
    for (int place = 0; const WorldPlaceCode& code : town_.places)
      put(code.inside_word, lane_.at(town_.inside_column) == place++);
    measure_distances();
  }

 private:
  /// Those to the venue in one column, or else all.
  void measure_distances(std::optional<int> to_column = {}) const {
    for (const KeptDistance& each : town_.distances) {
      if (each.to_column != to_column.value_or(each.to_column)) continue;
      const double to = each.to_column == kNone ? kHome : lane_.at(each.to_column);
      // Nothing reads the length of no trip.
      if (to == kNoTrip) continue;
      each.function->apply(&lane_.at(town_.spot_column), &to, &lane_.at(town_.home_zone_column),
                           &lane_.at(each.column), 1, 0);
    }
    work_.fresh = 0;
  }

  bool is(int word) const { return lane_.in(lane_.block.words[word]); }
  void put(int word, bool holds) const { lane_.put(lane_.block.words[word], holds); }

  // NOLINTBEGIN(cppcoreguidelines-avoid-const-or-ref-data-members)
  Workspace& work_;
  const TownCode& town_;
  // NOLINTEND(cppcoreguidelines-avoid-const-or-ref-data-members)
  Lane lane_;
};

}  // namespace needsim::detail
