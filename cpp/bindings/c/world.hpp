#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "needsim.h"
#include "needsim/needsim.hpp"

namespace needsim::c {

using Agents = std::span<const ns_agent>;
using Numbers = std::span<const double>;

class NoSuchAgent : public std::out_of_range {
 public:
  using std::out_of_range::out_of_range;
};

/// A household by the game's number, and the zone in which it lives or is to be founded.
struct Home {
  std::int64_t household = 0;
  std::int32_t zone = 0;
};

struct Newcomer {
  Home home;
  std::optional<std::string> type;
  std::map<std::string, double> traits;
};

/// A simulation of one world as a game knows it: agents by handles that last, and households by the
/// game's own numbers.
class World {
 public:
  /// Households without `extras.household_ids` have the numbers under which they were made.
  World(Simulation given, SaveExtras extras);

  /// Throws NoSuchAgent.
  std::int64_t place_of(ns_agent agent) const;
  std::vector<std::int64_t> places_of(Agents agents) const;
  std::int64_t household_of(ns_agent agent) const {
    return people_[place_of(agent)].home.household;
  }
  std::int32_t zone_at(std::int64_t place) const { return people_[place].home.zone; }
  const std::optional<std::string>& type_of(ns_agent agent) const {
    return people_[place_of(agent)].type;
  }
  std::vector<ns_agent> present() const;
  /// An agent keeps its place until this grows.
  std::int64_t agents_made() const { return agents_made_; }
  bool is_stock(const std::string& level) const;
  /// Their names, or none without a map.
  std::span<const std::string> zones() const;
  /// A zone's place among those, or kNone.
  std::int32_t listed(std::int32_t zone) const { return zones().empty() ? kNone : zone; }
  /// Throws UnknownName, or std::invalid_argument if that household lives in another zone.
  Home home(std::int64_t household, const std::optional<std::string>& zone) const;

  ns_agent add(const Newcomer& newcomer, bool may_reuse_room);
  void move(ns_agent agent, Home home);
  void write(const std::string& level, Agents agents, Numbers numbers, bool is_change);
  void set_notices(bool on);
  /// To be told of each notice that the game has been given.
  void note_polled(const Notice& notice);
  SaveWriter writer() const;

  Simulation simulation;

 private:
  struct Person {
    ns_agent agent = 0;
    Home home;
    std::optional<std::string> type;
  };

  /// The index of that household or, if there is none, the one that founds it.
  std::int64_t destination(std::int64_t household) const;
  /// Notes where the agent at `place` now lives. It founded that household if `made` has grown.
  void settle(std::int64_t place, Home home, std::int64_t made);
  void free_the_gone();

  std::int64_t agents_made_;
  std::shared_ptr<const Town> town_;
  std::vector<Person> people_;
  std::unordered_map<ns_agent, std::int64_t> places_;
  /// The simulation's number for each of the game's households.
  std::unordered_map<std::int64_t, std::int64_t> households_;
  /// The places of the gone whose end the game knows of.
  std::set<std::int64_t> free_;
  std::map<std::string, std::string> attachments_;
};

}  // namespace needsim::c
