#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

namespace needsim::detail {

/// Threads that do short jobs together, thousands of times a second. Member 0 is the caller.
class Crew {
 public:
  /// It is smaller if the system refuses threads.
  explicit Crew(int wanted);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  int size() const { return static_cast<int>(threads_.size()) + 1; }

  /// Cuts `count` items into one run for each member, in order, and waits for their
  /// `job(member, first, end)`. If several throw, it throws what the earliest run did. A member who
  /// has been slow gets a shorter run, so no result may depend on the cuts.
  template <class Job>
  void share(int count, const Job& job) {
    job_ = &job;
    call_ = [](const void* erased, int member, int first, int end) {
      (*static_cast<const Job*>(erased))(member, first, end);
    };
    count_ = count;
    run_round();
  }

 private:
  struct alignas(64) Member {
    /// Where its run begins and ends, as parts of the items.
    double first = 0;
    double end = 1;
    /// How long it has worked since those were set.
    std::chrono::steady_clock::duration worked{};
    std::exception_ptr error;
  };

  void run_round();
  void share_anew();
  void serve(int member);
  void do_part(int member);

  std::vector<std::thread> threads_;
  std::vector<Member> members_;
  /// Null to end the threads.
  const void* job_ = nullptr;
  void (*call_)(const void*, int, int, int) = nullptr;
  int count_ = 0;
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
