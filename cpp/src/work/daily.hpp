#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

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
  void lay_out(const Layout& layout, std::size_t blocks) { make_room(layout, blocks, 1); }

  /// Gives each block a place for each step of a day, if they would be quicker to fetch than fill.
  void keep_day(const Layout& layout, std::size_t blocks, std::size_t steps) {
    constexpr std::size_t kMostColumns = 4096;  // 2 MB.
    if (std::max(layout.daily_columns, 1) * blocks * steps > kMostColumns) return;
    make_room(layout, blocks, steps + 1);
    steps_per_hour_ = static_cast<double>(steps) / 24;
  }

  Place find(std::size_t block, double hour) {
    const auto step = static_cast<std::size_t>(static_cast<int>((hour * steps_per_hour_) + 0.25));
    const std::size_t place = (step * blocks_) + (blocks_ > 1 ? block : 0);
    Note& note = notes_[place];
    const bool is_new = note.hour != hour || note.block != block;
    note = {hour, block};
    return {numbers_.data() + (place * place_size_), words_.data() + (place * place_words_),
            is_new};
  }

 private:
  struct Note {
    double hour = -1;
    std::size_t block = 0;
  };

  void make_room(const Layout& layout, std::size_t blocks, std::size_t steps) {
    blocks_ = blocks;
    place_size_ = column_offset(layout.daily_columns);
    place_words_ = layout.daily_words;
    steps_per_hour_ = 0;
    notes_.assign(blocks * steps, {});
    numbers_.resize(std::max(numbers_.size(), notes_.size() * place_size_));
    words_.resize(notes_.size() * place_words_);
  }

  Columns numbers_;
  std::vector<Word> words_;
  std::vector<Note> notes_;
  std::size_t blocks_ = 1;
  std::size_t place_size_ = 0;
  std::size_t place_words_ = 0;
  double steps_per_hour_ = 0;
};

}  // namespace needsim::detail
