#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace needsim {

/// The zones and venues in which a simulation's people live. Every world has the same.
struct Town {
  /// From the row's zone to the column's. The diagonal is for a trip within a zone.
  using Distances = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// The zones' names, for messages. With none there is one zone.
  std::vector<std::string> zones;
  /// One for each of the model's `map`, with finite numbers of 0 or more. Without zones there are
  /// none, and every trip has the declared numbers.
  std::map<std::string, Distances> measures;

  /// The world places that have venues here.
  std::vector<std::string> places;
  /// For each venue: its name for messages, its index in `places`, and its zone.
  std::vector<std::string> venues;
  std::vector<std::int32_t> venue_places;
  std::vector<std::int32_t> venue_zones;
  /// By a parameter's name, a number for each venue. NaN stands for its place's default.
  std::map<std::string, std::vector<double>> parameters;

  /// By place, the venue that each of the first agents has in mind at its start, or -1 to draw one.
  std::map<std::string, std::vector<std::int32_t>> first_venues;
};

/// One of a simulation's venues. Those of its Town come first, and keep their indices. Then comes
/// one for each world place that has none there, in the model's order.
struct Venue {
  std::string name;
  std::string place;
  std::int32_t zone = 0;
};

/// Who came to each venue, in the bins of a Series. Each array has (bins * worlds * venues)
/// numbers, nested in that order.
struct Visits {
  /// The mean over the bin's steps of how many were inside.
  Eigen::ArrayXd present;
  Eigen::ArrayXd entered;
  /// Those who found no seat.
  Eigen::ArrayXd turned_away;
};

/// Everybody's trips, as columns. There is one row for each world, origin, destination, goal and
/// mode that any trip had, in that order.
struct Trips {
  Eigen::ArrayX<std::int64_t> world;
  /// Zones.
  Eigen::ArrayX<std::int32_t> origin;
  Eigen::ArrayX<std::int32_t> destination;
  /// Actions. The goal is -1 on the way home.
  Eigen::ArrayX<std::int16_t> goal;
  Eigen::ArrayX<std::int16_t> mode;
  /// The sum of the travellers' weights.
  Eigen::ArrayXd trips;
  /// (rows, the model's measures).
  Eigen::ArrayXXd measures;
};

}  // namespace needsim
