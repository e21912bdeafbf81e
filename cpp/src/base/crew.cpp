#include "base/crew.hpp"

#include <chrono>
#include <new>
#include <system_error>

namespace needsim::detail {
namespace {

/// Waking a thread takes about as long as a job, so it sleeps only once it has waited for a while.
/// Meanwhile it gives way, in case there are more threads than processors.
std::uint32_t wait_for_change(const std::atomic<std::uint32_t>& number, std::uint32_t old,
                              const std::function<void()>& meanwhile = {}) {
  constexpr std::chrono::microseconds kPatience{1000};
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (number.load() == old && std::chrono::steady_clock::now() < give_up)
    std::this_thread::yield();
  while (meanwhile && number.load() == old) {
    meanwhile();
    std::this_thread::sleep_for(kPatience / 4);
  }
  number.wait(old);
  return number.load();
}

}  // namespace

Crew::Crew(int wanted) : errors_(wanted) {
  threads_.reserve(wanted);
  try {
    while (size() < wanted) threads_.emplace_back([this, member = size()] { serve(member); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  } catch (const std::bad_alloc&) {     // NOLINT(bugprone-empty-catch)
  }
}

Crew::~Crew() {
  job_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run_round(const std::function<void()>& meanwhile) {
  busy_ = threads_.size();
  ++round_;
  round_.notify_all();
  do_part(0);
  for (std::uint32_t busy = busy_; busy != 0;) busy = wait_for_change(busy_, busy, meanwhile);
  std::exception_ptr earliest;
  for (std::exception_ptr& error : errors_) {
    if (error && !earliest) earliest = error;
    if (error) error = nullptr;
  }
  if (earliest) std::rethrow_exception(earliest);
}

void Crew::serve(int member) {
  for (std::uint32_t round = wait_for_change(round_, 0); job_ != nullptr;
       round = wait_for_change(round_, round)) {
    do_part(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void Crew::do_part(int member) {
  try {
    call_(job_, member);
  } catch (...) {
    errors_[member] = std::current_exception();
  }
}

}  // namespace needsim::detail
