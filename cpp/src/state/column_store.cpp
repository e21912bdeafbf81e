#include "state/column_store.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "needsim/machine.hpp"

namespace needsim::detail {

ColumnStore::ColumnStore(const Widths& widths, std::int64_t worlds, const Extents& extents,
                         bool mid_step)
    : worlds_(worlds), extents_(extents), mid_step_(mid_step) {
  const auto slots = [&](Scope scope) { return worlds * extent(scope).room; };
  require_memory(bytes(widths, static_cast<double>(slots(Scope::kAgent)),
                       static_cast<double>(slots(Scope::kHousehold)), mid_step),
                 "one more state of " + std::to_string(slots(Scope::kAgent)) + " agents",
                 "lower `agents` or `worlds`, or keep fewer forks and results");
  for (int id = 0; id < kColumnKinds; ++id) {
    const std::int64_t rows = has(id) ? slots(kColumns.at(id).scope) : 0;
    visit(id, [&](auto& matrix) { matrix.resize(rows, widths.at(id)); });
  }
}

double ColumnStore::bytes(const Widths& widths, double agents, double households, bool mid_step) {
  double total = 0;
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    if (kind.only_in_mid_step() && !mid_step) continue;
    total += (kind.scope == Scope::kAgent ? agents : households) * widths.at(id) *
             static_cast<double>(kind.is_whole() ? sizeof(Wholes::Scalar) : sizeof(double));
  }
  return total;
}

std::shared_ptr<ColumnStore> ColumnStore::blank(const Widths& widths, bool mid_step) const {
  return std::make_shared<ColumnStore>(widths, worlds_, extents_, mid_step);
}

std::shared_ptr<ColumnStore> ColumnStore::copy(std::int64_t agents, std::int64_t households) const {
  const auto with_room = [&](Scope scope, std::int64_t wanted) {
    const auto [count, room] = extent(scope);
    return Extent{count, wanted <= room ? room : std::max(wanted, room + (room / 2))};
  };
  Widths widths{};
  for (int id = 0; id < kColumnKinds; ++id) widths.at(id) = width(id);
  auto made = std::make_shared<ColumnStore>(
      widths, worlds_,
      Extents{with_room(Scope::kAgent, agents), with_room(Scope::kHousehold, households)},
      mid_step_);
  for (int id = 0; id < kColumnKinds; ++id) {
    if (!has(id)) continue;
    const Scope scope = kColumns.at(id).scope;
    const auto copy_into = [&](const auto& from, auto& to) {
      for (int column = 0; column < width(id); ++column) {
        for (std::int64_t world = 0; world < worlds_; ++world) {
          std::copy_n(from.col(column).data() + slot(scope, world, 0), extent(scope).count,
                      to.col(column).data() + made->slot(scope, world, 0));
        }
      }
    };
    kColumns.at(id).is_whole() ? copy_into(wholes_.at(id), made->wholes_.at(id))
                               : copy_into(reals_.at(id), made->reals_.at(id));
  }
  return made;
}

Eigen::ArrayXd ColumnStore::get(int id, int column) const {
  const Scope scope = kColumns.at(id).scope;
  const std::int64_t count = extent(scope).count;
  Eigen::ArrayXd numbers(worlds_ * count);
  visit(id, [&](const auto& matrix) {
    for (std::int64_t world = 0; world < worlds_; ++world) {
      std::copy_n(matrix.col(column).data() + slot(scope, world, 0), count,
                  numbers.data() + (world * count));
    }
  });
  return numbers;
}

void ColumnStore::set(int id, int column, const Eigen::Ref<const Eigen::ArrayXd>& numbers) {
  constexpr std::int16_t kInvalid = std::numeric_limits<std::int16_t>::min();
  const ColumnKind& kind = kColumns.at(id);
  const double* next = numbers.data();
  for (std::int64_t world = 0; world < worlds_; ++world) {
    for (std::int64_t index = 0; index < extent(kind.scope).count; ++index) {
      const std::int64_t at = slot(kind.scope, world, index);
      const double number = *next++;
      if (kind.is_whole()) {
        const bool fits = std::abs(number) < -kInvalid && number == std::floor(number);
        wholes_.at(id)(at, column) = fits ? static_cast<std::int16_t>(number) : kInvalid;
      } else {
        reals_.at(id)(at, column) = number;
      }
    }
  }
}

void ColumnStore::fill_initial(int id) {
  visit(id, [&]<class Matrix>(Matrix& matrix) {
    std::fill_n(matrix.data(), matrix.size(),
                static_cast<typename Matrix::Scalar>(kColumns.at(id).initial));
  });
}

ColumnStore& StoredState::writable() {
  if (!is_sole_owner(columns)) columns = columns->copy();
  return *columns;
}

}  // namespace needsim::detail
