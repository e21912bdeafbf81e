// Handing notices out.

#include <algorithm>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"

namespace needsim {

void detail::tell_of_births(SimulationParts& parts, std::span<const std::int64_t> rows) {
  Notices& notices = parts.state.notices;
  if (!notices.is_on) return;
  const double minutes = parts.state.minutes(parts.catalog());
  std::vector<KeptNotice> births;
  for (const std::int64_t row : rows) {
    const auto [tile, lane] = parts.state.store->locate(parts.population().position_of(row));
    if (!tile->is("living", lane)) continue;
    births.push_back(notice_of(parts.catalog(), *tile, lane, minutes, Notice::Kind::kBegan,
                               KeptNotice::Phase::kLife));
  }
  notices.waiting.insert(notices.waiting.end(), births.begin(), births.end());
}

bool Simulation::has_notices() const {
  return detail::SimulationParts::Use(*parts_)->state.notices.is_on;
}

void Simulation::set_notices(bool on) {
  const detail::SimulationParts::Use parts(*parts_);
  if (!on) parts->state.notices = {};
  parts->state.notices.is_on = on;
}

std::vector<Notice> Simulation::poll(
    std::size_t most, const std::function<void(const std::vector<Notice>&)>& receive) {
  const detail::SimulationParts::Use parts(*parts_);
  detail::Notices& notices = parts->state.notices;
  const std::size_t count = std::min(most, notices.waiting.size());
  const auto end = notices.waiting.begin() + static_cast<std::ptrdiff_t>(count);
  std::vector<Notice> told;
  told.reserve(count);
  for (auto kept = notices.waiting.begin(); kept != end; ++kept) {
    told.push_back({kept->minutes / 60, kept->world, kept->agent, kept->number, kept->kind,
                    kept->subject, kept->drive, notices.name_of(*kept, parts->catalog()),
                    kept->goal});
  }
  if (receive) receive(told);
  notices.waiting.erase(notices.waiting.begin(), end);
  if (notices.waiting.empty()) notices.lost_names.clear();
  return told;
}

}  // namespace needsim
