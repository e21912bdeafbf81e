#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "needsim/notice.hpp"
#include "state/tile.hpp"

namespace needsim::detail {

/// A Notice as it is kept.
struct KeptNotice {
  /// In the order in which they come at one moment.
  enum class Phase : std::uint8_t {
    kFinish,
    kEvents,
    kLife,
    kClosing,
    kOrders,
    kOrdersAgain,
    kDecide
  };

  double minutes = 0;
  std::int64_t world = 0;
  std::int64_t number = 0;
  std::int32_t agent = 0;
  /// A subject that a reload has taken away has its name at this place of `lost_names`.
  std::int32_t lost_name = kNone;
  std::int16_t subject = kNone;
  std::int16_t drive = kNone;
  std::int16_t goal = kNone;
  Notice::Kind kind = Notice::Kind::kStarted;
  Phase phase = Phase::kLife;
};

/// A notice of the agent in a lane. One of an action has the drive that the agent now serves, and
/// its goal if it is on a trip.
KeptNotice notice_of(const Catalog& catalog, const Tile& tile, int lane, double minutes,
                     Notice::Kind kind, KeptNotice::Phase phase, int subject = kNone);

/// The notices that have not been polled, oldest first.
struct Notices {
  /// Throws SimulationError if too many are waiting for time to go on.
  void require_room() const;
  /// Puts those of one task, from `first` on, in order.
  void sort_from(std::size_t first);
  const std::string& name_of(const KeptNotice& notice, const Catalog& catalog) const;

  bool is_on = false;
  std::deque<KeptNotice> waiting;
  std::vector<std::string> lost_names;
};

}  // namespace needsim::detail
