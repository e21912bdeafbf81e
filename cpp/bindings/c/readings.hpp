#pragma once

#include <map>
#include <string>
#include <string_view>

#include "game.hpp"

namespace needsim::c {

/// What a game reads. The core reads everybody at once, so each answer is kept until the game
/// changes, and characters that each ask for themselves cost little more than one list.
class Readings {
 public:
  void read(Game& game, std::string_view expression, Agents agents, std::span<double> values);
  void actions(Game& game, Agents agents, std::span<std::int32_t> places);
  void locate(Game& game, Agents agents, std::span<ns_whereabouts> found);

 private:
  struct Answer {
    /// The core knows it again by its identity, and then does not compile it.
    Expr tree;
    Eigen::ArrayXd everybody = {};
    std::int64_t changes = -1;
  };

  /// A game mostly asks for the same list in each frame, which is then not looked up again.
  std::span<const std::int64_t> places_of(const World& world, Agents agents);

  std::map<std::string, Answer, std::less<>> answers_;
  Eigen::ArrayXi actions_;
  std::int64_t actions_changes_ = -1;
  std::vector<ns_whereabouts> whereabouts_;
  std::int64_t whereabouts_changes_ = -1;
  std::vector<ns_agent> listed_;
  std::vector<std::int64_t> places_;
  std::int64_t agents_made_ = 0;
  std::int64_t lone_place_ = 0;
};

}  // namespace needsim::c
