#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>

#include "base/pages.hpp"

namespace needsim::detail {

/// Numbers of some blocks, as a matrix with one column for each block. Copies share the numbers, so
/// that many sheets can be cut from one allocation.
template <class Number>
class Sheet {
 public:
  using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;

  Sheet() = default;
  /// Its numbers are not set. The first is aligned for the kernel, and to the pairs of lines that a
  /// processor fetches.
  Sheet(Eigen::Index block_size, Eigen::Index blocks) : block_size_(block_size), room_(blocks) {
    constexpr std::size_t kAlignment = 128;
    const auto owner = std::make_shared<Matrix>((block_size * blocks) + kAlignment, 1);
    void* first = owner->data();
    std::size_t bytes = owner->size() * sizeof(Number);
    std::align(kAlignment, 0, first, bytes);
    prefer_large_pages(first, bytes);
    numbers_ = {owner, static_cast<Number*>(first)};
  }

  Sheet part(Eigen::Index first, Eigen::Index blocks) const {
    Sheet made = *this;
    made.numbers_ = {numbers_, block(first)};
    made.room_ = blocks;
    return made;
  }

  Eigen::Index block_size() const { return block_size_; }
  Eigen::Index room() const { return room_; }
  Number* block(Eigen::Index index) const { return numbers_.get() + (index * block_size_); }
  Eigen::Map<Matrix> matrix(Eigen::Index blocks) const { return {block(0), block_size_, blocks}; }

  /// Keeps the numbers. It grows by half at least, so that growing by little is cheap.
  void reserve(Eigen::Index blocks) {
    if (blocks <= room_ || block_size_ == 0) return;
    Sheet larger(block_size_, std::max(blocks, room_ + (room_ / 2)));
    larger.matrix(room_) = matrix(room_);
    *this = std::move(larger);
  }

 private:
  std::shared_ptr<Number> numbers_;
  Eigen::Index block_size_ = 0;
  Eigen::Index room_ = 0;
};

}  // namespace needsim::detail
