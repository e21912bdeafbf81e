#include "base/crew.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <system_error>
#include <utility>

namespace needsim::detail {
namespace {

/// Waking a thread takes about as long as a job, so it sleeps only once it has waited for a while.
/// Meanwhile it gives way, in case there are more threads than processors.
std::uint32_t wait_for_change(const std::atomic<std::uint32_t>& number, std::uint32_t old) {
  constexpr std::chrono::microseconds kPatience{1000};
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (number.load() == old && std::chrono::steady_clock::now() < give_up)
    std::this_thread::yield();
  number.wait(old);
  return number.load();
}

}  // namespace

Crew::Crew(int wanted) : members_(wanted) {
  threads_.reserve(wanted);
  try {
    while (size() < wanted) threads_.emplace_back([this, member = size()] { serve(member); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  } catch (const std::bad_alloc&) {     // NOLINT(bugprone-empty-catch)
  }
  members_.resize(size());
  share_anew();
}

Crew::~Crew() {
  job_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run_round() {
  busy_ = threads_.size();
  ++round_;
  round_.notify_all();
  do_part(0);
  for (std::uint32_t busy = busy_; busy != 0;) busy = wait_for_change(busy_, busy);
  std::exception_ptr earliest;
  for (Member& member : members_) {
    if (member.error && !earliest) earliest = member.error;
    member.error = nullptr;
  }
  if (earliest) std::rethrow_exception(earliest);
  constexpr std::uint32_t kRoundsOfAShare = 32;
  if (round_ % kRoundsOfAShare == 0) share_anew();
}

/// Processors differ, and so does what else runs on them. A share goes half of the way to the one
/// that would have taken as long as the others, and none gets too small to be timed.
void Crew::share_anew() {
  double total = 0;
  for (Member& member : members_) {
    const auto ticks = static_cast<double>(std::exchange(member.worked, {}).count());
    const double share = std::max(member.end - member.first, 0.25 / size()) / std::sqrt(ticks + 1);
    member.first = total;
    member.end = total += share;
  }
  for (Member& member : members_) {
    member.first /= total;
    member.end /= total;
  }
}

void Crew::serve(int member) {
  for (std::uint32_t round = wait_for_change(round_, 0); job_ != nullptr;
       round = wait_for_change(round_, round)) {
    do_part(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void Crew::do_part(int member) {
  Member& own = members_[member];
  const auto began = std::chrono::steady_clock::now();
  try {
    call_(job_, member, static_cast<int>(own.first * count_), static_cast<int>(own.end * count_));
  } catch (...) {
    own.error = std::current_exception();
  }
  own.worked += std::chrono::steady_clock::now() - began;
}

}  // namespace needsim::detail
