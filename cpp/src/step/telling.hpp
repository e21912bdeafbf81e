#pragma once

#include "work/workspace.hpp"

namespace needsim::detail {

using Phase = KeptNotice::Phase;

[[gnu::noinline]] inline void add_notice(Workspace& work, int lane, Notice::Kind kind, Phase phase,
                                         int subject) {
  work.ledger.notices.push_back(
      notice_of(work.catalog, work.tile(), lane, work.minutes(), kind, phase, subject));
}

/// Calls `happen`, and puts what it tells of in that phase.
template <class Happen>
void tell_as(Workspace& work, Phase phase, const Happen& happen) {
  const std::size_t told = work.ledger.notices.size();
  happen();
  for (KeptNotice& notice : std::span(work.ledger.notices).subspan(told)) notice.phase = phase;
}

/// Notes what has just happened to an agent, if notices are kept.
[[gnu::always_inline]] inline void tell(Workspace& work, Lane lane, Notice::Kind kind, Phase phase,
                                        int subject = kNone) {
  if (work.ledger.keeps_notices) [[unlikely]]
    add_notice(work, lane.in_tile(), kind, phase, subject);
}

}  // namespace needsim::detail
