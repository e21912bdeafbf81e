#include "state/backup.hpp"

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
  if (size * blocks <= numbers_.block_size()) return;
  release();
  require_memory(static_cast<double>(size * blocks * sizeof(double)),
                 "a copy of the state, to go back to after a fault,", "lower `agents` or `worlds`");
  numbers_ = {size * blocks, 1};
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
  for (int block = 0; block < tile.blocks(); ++block) {
    copy_numbers(&tile.at(kIdentityColumns, block * kLanes),
                 column_offset(catalog_->columns.equations - kIdentityColumns));
    copy_numbers(tile.words.block(block), catalog_->columns.doing);
    if (!with_lines_) continue;
    copy_numbers(tile.slopes.block(block), tile.slopes.block_size());
    copy_numbers(tile.anchors.block(block), tile.anchors.block_size());
  }
  copies_[index].is_kept = true;
}

}  // namespace needsim::detail
