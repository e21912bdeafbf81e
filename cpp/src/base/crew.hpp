#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace needsim::detail {

/// Threads that do jobs together, up to thousands of times a second. Member 0 is the caller.
class Crew {
 public:
  /// It is smaller if the system refuses threads.
  explicit Crew(int wanted);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  int size() const { return static_cast<int>(threads_.size()) + 1; }

  /// Waits for each member's `job(member)`. If several throw, it throws what the lowest did. A long
  /// wait calls `meanwhile` now and then, which must not throw.
  template <class Job>
  void run(const Job& job, const std::function<void()>& meanwhile = {}) {
    job_ = &job;
    call_ = [](const void* erased, int member) { (*static_cast<const Job*>(erased))(member); };
    run_round(meanwhile);
  }

  /// Cuts `count` items into one run for each member, in order, for their `job(member, first,
  /// end)`.
  template <class Job>
  void share(std::int64_t count, const Job& job) {
    run([&](int member) {
      job(member, static_cast<int>(count * member / size()),
          static_cast<int>(count * (member + 1) / size()));
    });
  }

 private:
  void run_round(const std::function<void()>& meanwhile);
  void serve(int member);
  void do_part(int member);

  std::vector<std::thread> threads_;
  std::vector<std::exception_ptr> errors_;
  /// Null to end the threads.
  const void* job_ = nullptr;
  void (*call_)(const void*, int) = nullptr;
  alignas(64) std::atomic<std::uint32_t> round_ = 0;
  alignas(64) std::atomic<std::uint32_t> busy_ = 0;
};

/// Calls `job(first, end)` on runs that make up `count` items: on one run, without a crew.
template <class Job>
void share_out(Crew* crew, int count, const Job& job) {
  if (crew == nullptr) return job(0, count);
  crew->share(count, [&](int /*member*/, int first, int end) { job(first, end); });
}

}  // namespace needsim::detail
