#include "lower/inventory.hpp"

#include "lower/traced.hpp"

namespace needsim::detail {

std::vector<Piece> field_pieces(const Catalog& catalog, const Fields& fields) {
  std::vector<Piece> pieces;
  // In the order declared, so that a long run of them, each on the last, nests no deeper.
  for (const auto& parameter : catalog.spec.parameters)
    pieces.emplace_back([&parameter](Lowerer& lowerer) { lowerer.field(parameter.first); });
  for (const std::string* path : fields.all_paths()) {
    if (*path != kMoodPath)
      pieces.emplace_back([path](Lowerer& lowerer) { lowerer.lower_if_given(*path); });
  }
  for (int sum = 0; sum < std::ssize(catalog.sums); ++sum)
    pieces.emplace_back([sum](Lowerer& lowerer) { lowerer.summand(sum); });
  for (const EquationDrive& equation : catalog.equations) {
    const int drive = equation.drive;
    if (catalog.traced(drive) == nullptr) continue;
    pieces.emplace_back([drive](Lowerer& lowerer) { lowerer.level(drive); });
    for (int action = 0; action < catalog.action_count(); ++action) {
      pieces.emplace_back([drive, action](Lowerer& lowerer) {
        TracedLowerer(lowerer, drive, action).level_change();
      });
    }
  }
  return pieces;
}

std::vector<Piece> all_pieces(const Catalog& catalog, const Fields& fields) {
  std::vector<Piece> pieces = field_pieces(catalog, fields);
  for (int drive = 0; drive < catalog.drive_count; ++drive)
    pieces.emplace_back([drive](Lowerer& lowerer) { lowerer.level(drive); });
  for (int drive = 0; drive < catalog.drive_count; ++drive)
    pieces.emplace_back([drive](Lowerer& lowerer) { lowerer.weighted_mood_term(drive); });
  pieces.emplace_back(&Lowerer::total_weight);
  pieces.emplace_back([](Lowerer& lowerer) {
    if (!lowerer.is_mood_weighted()) lowerer.mood();
  });
  return pieces;
}

}  // namespace needsim::detail
