#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "state/sheet.hpp"
#include "vm/program.hpp"

namespace needsim::detail {

/// Room for what a tile's agents' traits and the time of day alone decide, with a note of what each
/// place in it holds.
class DailyColumns {
 public:
  struct Place {
    double* columns;
    Word* words;
    /// Whether it is yet to be filled; from now on it counts as filled.
    bool is_new;
  };

  /// Forgets all. There is a place for each of `blocks`, or if that is 1, one for any.
  void lay_out(int columns, int words, std::size_t blocks) {
    place_size_ = column_offset(columns);
    place_words_ = words;
    make_room(blocks, 1);
  }

  /// Gives each block a place for each step of a day, if they would be quicker to fetch than fill.
  void keep_day(std::size_t blocks, std::size_t steps) {
    constexpr std::size_t kMostNumbers = std::size_t{1} << 20U;  // 8 MB.
    constexpr std::size_t kMostOfABlock = 4 * kLanes;            // 32 bytes an agent.
    // Conditions take so little room that a town can keep them too, unless its steps are many.
    const std::size_t size = steps * (place_size_ + place_words_ + 2);
    if (size * blocks > kMostNumbers && size > kMostOfABlock) return;
    make_room(blocks, steps + 1);
    steps_per_hour_ = static_cast<double>(steps) / 24;
  }

  [[gnu::always_inline]] Place find(std::size_t block, double hour) {
    const auto step = static_cast<std::size_t>(static_cast<int>((hour * steps_per_hour_) + 0.25));
    const std::size_t place = (step * blocks_) + (blocks_ > 1 ? block : 0);
    Note& note = notes_[place];
    const bool is_new = note.hour != hour || note.block != block;
    if (is_new) note = {hour, block};
    return {numbers_.block(0) + (place * place_size_), words_.data() + (place * place_words_),
            is_new};
  }

 private:
  struct Note {
    double hour = -1;
    std::size_t block = 0;
  };

  void make_room(std::size_t blocks, std::size_t steps) {
    blocks_ = blocks;
    steps_per_hour_ = 0;
    notes_.assign(blocks * steps, {});
    const auto size = static_cast<Eigen::Index>(notes_.size() * place_size_);
    if (size > numbers_.block_size()) numbers_ = {size, 1};
    words_.resize(notes_.size() * place_words_);
  }

  /// Untouched until they are filled.
  Sheet<double> numbers_;
  std::vector<Word> words_;
  std::vector<Note> notes_;
  std::size_t blocks_ = 1;
  std::size_t place_size_ = 0;
  std::size_t place_words_ = 0;
  double steps_per_hour_ = 0;
};

}  // namespace needsim::detail
