#pragma once

#include <utility>

#include "kernel/bulk.hpp"
#include "kernel/elementary.hpp"

// Philox for many lanes. No processor multiplies vectors of 64 bits into 128, and putting that
// together from halves pays only with AVX-512. Only bulk.cpp includes this.
namespace needsim::detail::NEEDSIM_ISA {

EIGEN_ALWAYS_INLINE int end_of(Word lanes) { return kLanes - __builtin_clzll(lanes); }

EIGEN_ALWAYS_INLINE Packet load(const double* numbers) { return simd::ploadu<Packet>(numbers); }

/// One more than the first 52 bits as a fraction.
EIGEN_ALWAYS_INLINE Packet one_plus_fraction(Bits word) {
  return __builtin_bit_cast(Packet, (word >> 12U) | __builtin_bit_cast(Bits, all(1)));
}

/// The first 53 bits as a fraction.
EIGEN_ALWAYS_INLINE Packet unit(Bits word) {
  const Bits last = (Bits{} - ((word >> 11U) & 1U)) & __builtin_bit_cast(Bits, all(0x1p-53));
  return simd::padd(simd::psub(one_plus_fraction(word), all(1)), __builtin_bit_cast(Packet, last));
}

using philox::unit;

/// A word for each lane.
struct LaneWords {
  EIGEN_ALWAYS_INLINE Bits& packet(int lane) { return packets[lane / kWidth]; }
  EIGEN_ALWAYS_INLINE std::uint64_t& at(int lane) {
    return reinterpret_cast<std::uint64_t*>(packets)[lane];
  }

  Bits packets[kLanes / kWidth];  // NOLINT(modernize-avoid-c-arrays): std::array is inline code.
};

/// A lane that holds no agent has 0 or some other agent's, so it is always in range.
EIGEN_ALWAYS_INLINE std::uint64_t whole(double index) { return static_cast<std::int64_t>(index); }

/// Whether all lanes are of one world and one step, which spares a quarter of the products.
EIGEN_ALWAYS_INLINE bool are_alike(const DrawCounters& counters) {
  const int first = __builtin_ctzll(counters.lanes);
  const int last = kLanes - 1 - __builtin_clzll(counters.lanes);
  Word alike = 0;
  for (int lane = 0; counters.worlds[first] == counters.worlds[last] && lane <= last;
       lane += kWidth) {
    const auto is_same = [&](const double* numbers) {
      return equal(simd::ploadu<Packet>(numbers + lane), all(numbers[first]));
    };
    alike |= bits(both(is_same(counters.worlds), is_same(counters.steps))) << lane;
  }
  return (counters.lanes & ~alike) == 0;
}

/// Calls `take(lane, words)` for each of `lanes`.
template <bool kAlike, class Take>
[[gnu::noinline]] void draw_lane_by_lane(const DrawCounters& counters, Word lanes,
                                         const philox::Keys& path, std::uint64_t position,
                                         Take take) {
  // Copies, which `take` is seen not to change.
  const philox::Keys seed_keys = counters.seed;
  const philox::Keys path_keys = path;
  const double* const agents = counters.agents;
  const std::uint64_t world = whole(counters.worlds[__builtin_ctzll(lanes)]);
  const std::uint64_t step = whole(counters.steps[__builtin_ctzll(lanes)]);
  do {
    const int lane = __builtin_ctzll(lanes);
    const auto words = philox::rounds<0, philox::kRounds>(
        philox::Counter{kAlike ? world : whole(counters.worlds[lane]), whole(agents[lane]),
                        kAlike ? step : whole(counters.steps[lane]), position},
        seed_keys, path_keys);
    take(lane, words);
  } while ((lanes &= lanes - 1) != 0);
}

#ifdef EIGEN_VECTORIZE_AVX512

struct PacketMultiplier : philox::Multiplier {
  using Multiplier::times;
  static EIGEN_ALWAYS_INLINE philox::Product<Bits> times(std::uint64_t a, Bits b) {
    const auto raw = [](Bits bits) { return __builtin_bit_cast(__m512i, bits); };
    const auto halves = [&](std::uint64_t left, Bits right) {
      return __builtin_bit_cast(Bits, _mm512_mul_epu32(raw(Bits{} + left), raw(right)));
    };
    // Shuffles and shifts go to different ports.
    const auto high = [&](Bits bits) {
      return __builtin_bit_cast(Bits, _mm512_maskz_shuffle_epi32(0x5555, raw(bits), _MM_PERM_CDAB));
    };
    const Bits lowest = halves(a, b);
    const Bits middle = halves(a, high(b)) + high(lowest);
    const Bits other = halves(a >> 32U, b) + (middle & 0xFFFFFFFF);
    return {halves(a >> 32U, high(b)) + (middle >> 32U) + (other >> 32U),
            __builtin_bit_cast(
                Bits, _mm512_mask_shuffle_epi32(raw(lowest), 0xAAAA, raw(other), _MM_PERM_CDAB))};
  }
};

EIGEN_ALWAYS_INLINE Bits wholes(const double* indices) {
  return __builtin_bit_cast(Bits, _mm512_cvttpd_epi64(load(indices)));
}

/// One packet of lanes under one key.
struct Task {
  int lane;
  const philox::Keys* path;
  Bits first;
  Bits second;
};

template <int kRound, class... Words>
EIGEN_ALWAYS_INLINE void finish_side_by_side(const philox::Keys& seed, Task* tasks,
                                             const Words&... words) {
  Task* task = tasks;
  if constexpr (kRound == philox::kRounds) {
    ((task->first = words.a, task++->second = words.b), ...);
  } else {
    [&]<int... kTask>(std::integer_sequence<int, kTask...>) __attribute__((always_inline)) {
      finish_side_by_side<kRound + 1>(
          seed, tasks,
          philox::rounds<kRound, kRound + 1, PacketMultiplier>(words, seed, *task[kTask].path)...);
    }(std::make_integer_sequence<int, sizeof...(words)>{});
  }
}

/// Two tasks cost less together, as each round waits for the one before.
template <bool kAlike>
[[gnu::noinline]] void draw_packets(const DrawCounters& counters, std::uint64_t position,
                                    Task* tasks, int count) {
  const int lane = __builtin_ctzll(counters.lanes);
  const auto counter_of = [&](const Task& task) __attribute__((always_inline)) {
    if constexpr (kAlike) {
      return philox::Counter{whole(counters.worlds[lane]), wholes(counters.agents + task.lane),
                             whole(counters.steps[lane]), position};
    } else {
      return philox::Counter{wholes(counters.worlds + task.lane),
                             wholes(counters.agents + task.lane),
                             wholes(counters.steps + task.lane), position};
    }
  };
  for (; count >= 2; count -= 2, tasks += 2) {
    finish_side_by_side<0>(counters.seed, tasks, counter_of(tasks[0]), counter_of(tasks[1]));
    if (counters.ahead != nullptr) counters.ahead->fetch_one();
  }
  if (count == 1) finish_side_by_side<0>(counters.seed, tasks, counter_of(tasks[0]));
}

inline void draw_packed(const DrawCounters& counters, const philox::Keys& path,
                        std::uint64_t position, double* first, double* second) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is inline code.
  double packed[3][kLanes + kWidth];
  Task tasks[kLanes / kWidth];
  // NOLINTEND(modernize-avoid-c-arrays)
  const auto each_packet = [&](const auto& visit) {
    int place = 0;
    for (int lane = 0; lane < kLanes && (counters.lanes >> lane) != 0; lane += kWidth) {
      const auto own = static_cast<Mask>(counters.lanes >> lane);
      visit(lane, own, place);
      place += __builtin_popcount(own);
    }
    return place;
  };
  const int count = each_packet([&](int lane, Mask own, int place) {
    const auto pack = [&](const double* from, double* to) {
      simd::pstoreu(to + place, _mm512_maskz_compress_pd(own, simd::ploadu<Packet>(from + lane)));
    };
    pack(counters.worlds, packed[0]);
    pack(counters.agents, packed[1]);
    pack(counters.steps, packed[2]);
  });
  const int packets = (count + kWidth - 1) / kWidth;
  for (int packet = 0; packet < packets; ++packet) {
    tasks[packet].lane = packet * kWidth;
    tasks[packet].path = &path;
  }
  (are_alike(counters) ? draw_packets<true> : draw_packets<false>)({packed[0], packed[1], packed[2],
                                                                    first_lanes(count),
                                                                    counters.seed, counters.ahead},
                                                                   position, tasks, packets);
  const auto unpack = [&](Bits Task::* word, double* to) {
    for (int packet = 0; packet < packets; ++packet)
      simd::pstoreu(packed[0] + tasks[packet].lane, unit(tasks[packet].*word));
    each_packet([&](int lane, Mask own, int place) {
      simd::pstoreu(to + lane, _mm512_maskz_expandloadu_pd(own, packed[0] + place));
    });
  };
  unpack(&Task::first, first);
  if (second != nullptr) unpack(&Task::second, second);
}

#endif

/// The first two words of the first lanes' draws, each with a path and a position of its own.
inline void draw_apart(const DrawCounters& counters, const std::uint64_t* path_hashes,
                       const std::uint64_t* positions, LaneWords& first, LaneWords& second) {
#ifdef EIGEN_VECTORIZE_AVX512
  const auto words_at = [](const std::uint64_t* words) {
    return __builtin_bit_cast(Bits, _mm512_loadu_si512(words));
  };
  for (int lane = 0, end = end_of(counters.lanes); lane < end; lane += kWidth) {
    const auto words = philox::rounds<0, philox::kRounds, PacketMultiplier>(
        philox::Counter{wholes(counters.worlds + lane), wholes(counters.agents + lane),
                        wholes(counters.steps + lane), words_at(positions + lane)},
        counters.seed, philox::PathKeys{words_at(path_hashes + lane)});
    first.packet(lane) = words.a;
    second.packet(lane) = words.b;
  }
#else
  for (int lane = 0, end = end_of(counters.lanes); lane < end; ++lane) {
    const auto words = philox::rounds<0, philox::kRounds>(
        philox::Counter{whole(counters.worlds[lane]), whole(counters.agents[lane]),
                        whole(counters.steps[lane]), positions[lane]},
        counters.seed, philox::PathKeys{path_hashes[lane]});
    first.at(lane) = words.a;
    second.at(lane) = words.b;
  }
#endif
}

/// Calls `take(contender, lane, words)` for each packet in which a contender has a lane.
template <class Take>
EIGEN_ALWAYS_INLINE void draw_for_each(const DrawCounters& counters, const Contender* contenders,
                                       int count, const Take& take) {
  const bool alike = are_alike(counters);
  const auto each_packet = [](Word lanes, const auto& visit) __attribute__((always_inline)) {
    for (int lane = 0; lane < kLanes && (lanes >> lane) != 0; lane += kWidth) {
      if (((lanes >> lane) & first_lanes(kWidth)) != 0) visit(lane);
    }
  };
#ifdef EIGEN_VECTORIZE_AVX512
  int packets = 0;
  each_packet(counters.lanes, [&](int /*lane*/) { ++packets; });
  if (2 * __builtin_popcountll(counters.lanes) > packets * kWidth) {
    for (const Contender* next = contenders; next != contenders + count;) {
      // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is inline code.
      Task tasks[3 * kLanes / kWidth];
      const Contender* owners[3 * kLanes / kWidth];
      // NOLINTEND(modernize-avoid-c-arrays)
      int made = 0;
      for (; next != contenders + count && made <= 2 * kLanes / kWidth; ++next) {
        each_packet(next->lanes, [&](int lane) {
          owners[made] = next;
          tasks[made].lane = lane;
          tasks[made++].path = next->path;
        });
      }
      (alike ? draw_packets<true> : draw_packets<false>)(counters, 0, tasks, made);
      for (int task = 0; task < made; ++task)
        take(*owners[task], tasks[task].lane, tasks[task].first);
    }
    return;
  }
#endif
  // Some at a time, so that no word is read just as it is written.
  constexpr int kAtATime = 8;
  LaneWords words[kAtATime];  // NOLINT(modernize-avoid-c-arrays): std::array is inline code.
  for (; count > 0; count -= kAtATime, contenders += kAtATime) {
    const int size = count < kAtATime ? count : kAtATime;
    for (int next = 0; next < size; ++next) {
      const auto keep = [own = &words[next].at(0)](int lane, const auto& drawn) {
        own[lane] = drawn.a;
      };
      (alike ? draw_lane_by_lane<true, decltype(keep)>
             : draw_lane_by_lane<false, decltype(keep)>)(counters, contenders[next].lanes,
                                                         *contenders[next].path, 0, keep);
    }
    for (int next = 0; next < size; ++next)
      each_packet(contenders[next].lanes, [&](int lane) __attribute__((always_inline)) {
        take(contenders[next], lane, words[next].packet(lane));
      });
  }
}

}  // namespace needsim::detail::NEEDSIM_ISA
