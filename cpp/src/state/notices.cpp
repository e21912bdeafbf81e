#include "state/notices.hpp"

#include <algorithm>
#include <tuple>

#include "needsim/errors.hpp"
#include "state/standing.hpp"

namespace needsim::detail {

KeptNotice notice_of(const Catalog& catalog, const Tile& tile, int lane, double minutes,
                     Notice::Kind kind, KeptNotice::Phase phase, int subject) {
  const bool is_of_trip = kind < Notice::Kind::kEvent && catalog.is_travel(subject);
  return {
      .minutes = minutes,
      .world = tile.whole(kWorldColumn, lane),
      .number = tile.whole(kDrawNumberColumn, lane),
      .agent = static_cast<std::int32_t>(tile.at(kAgentColumn, lane)),
      .subject = static_cast<std::int16_t>(subject),
      .drive =
          static_cast<std::int16_t>(kind < Notice::Kind::kEvent ? tile.at("drive", lane) : kNone),
      .goal = static_cast<std::int16_t>(is_of_trip ? Standing(catalog, tile, lane).goal : kNone),
      .kind = kind,
      .phase = phase};
}

void Notices::require_room() const {
  if (!is_on || waiting.size() < kMostUnpolledNotices) return;
  throw SimulationError("notices: " + std::to_string(waiting.size()) +
                        " have not been polled, and from " + std::to_string(kMostUnpolledNotices) +
                        " on time stands still so that none is lost; poll them and go on, or turn "
                        "notices off");
}

void Notices::sort_from(std::size_t first) {
  if (waiting.size() < first + 2) return;
  std::stable_sort(waiting.begin() + static_cast<std::ptrdiff_t>(first), waiting.end(),
                   [](const KeptNotice& a, const KeptNotice& b) {
                     return std::tie(a.minutes, a.phase, a.world, a.agent) <
                            std::tie(b.minutes, b.phase, b.world, b.agent);
                   });
}

const std::string& Notices::name_of(const KeptNotice& notice, const Catalog& catalog) const {
  static const std::string kNoName;
  if (notice.lost_name != kNone) return lost_names[notice.lost_name];
  if (notice.subject == kNone) return kNoName;
  return notice.kind == Notice::Kind::kEvent ? catalog.spec.events[notice.subject].name
                                             : catalog.action_name(notice.subject);
}

}  // namespace needsim::detail
