#include "state/backup.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "needsim/machine.hpp"

namespace needsim::detail {
namespace {

/// In numbers, each of which is as large as a word.
std::ptrdiff_t backup_block_size(const Catalog& catalog, bool with_lines) {
  return column_offset(catalog.columns.equations - kIdentityColumns +
                       (with_lines ? 3 * catalog.store_count() : 0)) +
         catalog.columns.doing;
}

/// Keeps a column as floats if that loses nothing, as with indices and most times, and says which
/// it did in `is_narrow`; or takes it back. Returns how many numbers of the backup that takes.
int copy_column(double* column, double* kept, std::uint8_t& is_narrow, bool keeps) {
  std::array<float, kLanes> narrow;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  if (keeps) {
    std::uint64_t lost = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      narrow[lane] = static_cast<float>(column[lane]);
      lost |= std::bit_cast<std::uint64_t>(double{narrow[lane]}) ^
              std::bit_cast<std::uint64_t>(column[lane]);
    }
    is_narrow = lost == 0 ? 1 : 0;
    std::memcpy(kept, lost == 0 ? static_cast<void*>(narrow.data()) : column,
                lost == 0 ? sizeof narrow : 2 * sizeof narrow);
  } else if (is_narrow != 0) {
    std::memcpy(narrow.data(), kept, sizeof narrow);
    std::ranges::copy(narrow, column);
  } else {
    std::copy_n(kept, kLanes, column);
  }
  return is_narrow != 0 ? kLanes / 2 : kLanes;
}

}  // namespace

double Backup::lane_bytes(const Catalog& catalog, bool with_lines) {
  return static_cast<double>(backup_block_size(catalog, with_lines) * sizeof(double)) / kLanes;
}

void Backup::prepare(const Catalog& catalog, std::span<Tile* const> tiles, bool with_lines) {
  catalog_ = &catalog;
  with_lines_ = with_lines;
  copies_.clear();
  std::int64_t blocks = 0;
  for (const Tile* tile : tiles)
    copies_.push_back({std::exchange(blocks, blocks + tile->blocks())});
  const std::ptrdiff_t size = backup_block_size(catalog, with_lines);
  // A town is backed up whole, and the memory that it leaves untouched is never had.
  is_narrow_.resize(
      catalog.households_meet() ? blocks * (catalog.columns.equations - kIdentityColumns) : 0);
  if (size * blocks <= numbers_.block_size()) return;
  release();
  require_memory(static_cast<double>(size * blocks * sizeof(double)),
                 "a copy of the state, to go back to after a fault,", "lower `agents` or `worlds`");
  numbers_ = {size * blocks, 1};
}

void Backup::keep(std::size_t index, const Tile& tile, std::span<const Span> only) {
  Span lanes{tile.first, tile.lanes};
  if (!only.empty()) {
    const auto first = std::ranges::upper_bound(only, lanes.first, {}, &Span::end);
    const auto last = std::ranges::lower_bound(only, lanes.end(), {}, &Span::first) - 1;
    const std::int64_t from = std::max(first->first, lanes.first);
    lanes = {from, std::min(last->end(), lanes.end()) - from};
  }
  copies_[index].first = static_cast<int>((lanes.first - tile.first) / kLanes);
  copies_[index].end = static_cast<int>(blocks_for(lanes.end() - tile.first));
  copy(index, tile, true);
}

bool Backup::put_back(std::size_t index, const Tile& tile) {
  if (copies_[index].is_kept) copy(index, tile, false);
  return copies_[index].is_kept;
}

void Backup::copy(std::size_t index, const Tile& tile, bool keeps) {
  double* next =
      numbers_.block(0) + (copies_[index].first_block * backup_block_size(*catalog_, with_lines_));
  const auto copy_numbers = [&](void* own, std::ptrdiff_t count) {
    std::memcpy(keeps ? next : own, keeps ? own : next, count * sizeof(double));
    next += count;
  };
  for (int block = copies_[index].first; block < copies_[index].end; ++block) {
    double* const state = &tile.at(kIdentityColumns, block * kLanes);
    const int columns = catalog_->columns.equations - kIdentityColumns;
    if (is_narrow_.empty()) copy_numbers(state, column_offset(columns));
    for (int column = 0; !is_narrow_.empty() && column < columns; ++column) {
      next +=
          copy_column(state + column_offset(column), next,
                      is_narrow_[((copies_[index].first_block + block) * columns) + column], keeps);
    }
    copy_numbers(tile.words.block(block), catalog_->columns.doing);
    if (!with_lines_) continue;
    copy_numbers(tile.slopes.block(block), tile.slopes.block_size());
    copy_numbers(tile.anchors.block(block), tile.anchors.block_size());
  }
  copies_[index].is_kept = true;
}

}  // namespace needsim::detail
