#include "step/seats.hpp"

#include <algorithm>

namespace needsim::detail {

void Seats::open() {
  forget();
  for (const PlaceCode& place : work_.code.places) {
    for (Block& block : work_.blocks()) {
      LaneMask seated = 0;
      for (const int action : place.actions) seated |= block.doing[action];
      block.words[place.seated_word] = seated;
    }
  }
}

double Seats::free(Lane lane, int place) {
  const PlaceCode& code = work_.code.places[place];
  const HouseholdLanes household = work_.household(lane);
  Count& count = in_use_[place];
  if (count.household != household.first) {
    count = {household.first, 0};
    for_each_block(work_, household, [&](const Block& block, LaneMask members) {
      count.seats += count_lanes(block.words[code.seated_word] & members);
    });
  }
  return work_.read(code.seats, lane) - count.seats;
}

void Seats::take(Lane lane, int action) {
  if (!needs_one(lane, action)) return;
  const int place = work_.code.actions[action].place;
  lane.put(lane.block.words[work_.code.places[place].seated_word], true);
  if (in_use_[place].household == work_.household(lane).first) ++in_use_[place].seats;
}

}  // namespace needsim::detail
