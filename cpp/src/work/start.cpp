#include "work/start.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

void enforce_checks(Workspace& work, Block& block) {
  const CompiledModel& compiled = *work.scenario.compiled;
  const Frame frame = work.run(compiled.checks, block, block.ordered);
  const Slot* output = compiled.checks.outputs.data();
  for (const TraitCheck& check : compiled.trait_checks()) {
    const Slot& holds = *output++;
    const Slot& checked = *output++;
    for (int index = 0; index < block.lanes; ++index) {
      const Lane lane{block, index};
      if (!lane.in(block.ordered) || lane.at(kTypeColumn) != check.type ||
          holds.read(frame, index) == 1)
        continue;
      const double number = checked.read(frame, index);
      const std::string& path = check.requirement.path;
      const std::string message = broken(check.requirement, number) + " for ";
      const Whereabouts where{lane.whole(kAgentColumn), lane.whole<std::int64_t>(kWorldColumn),
                              lane.whole<std::int64_t>(kWorldIdColumn), 0};
      if (!std::isfinite(number)) throw agent_error<SimulationError>(path, message, where);
      throw agent_error<ModelError>(path, message, where);
    }
  }
}

}  // namespace

void check_traits(Workspace& work) {
  if (work.scenario.compiled->trait_checks().empty()) return;
  for (Block& block : work.blocks()) {
    if (block.ordered != 0) enforce_checks(work, block);
  }
}

void start_levels(Workspace& work, bool with_stocks) {
  check_traits(work);
  const CompiledModel& compiled = *work.scenario.compiled;
  const int stores = with_stocks ? work.catalog.store_count() : work.catalog.first_stock;
  for (const Block& block : work.blocks()) {
    if (block.ordered == 0) continue;
    const Frame frame = work.run(compiled.starts, block, block.ordered);
    for (int store = 0; store < stores; ++store) {
      const Slot& start = compiled.starts.outputs[store];
      for_each_lane(block.ordered, [&](int lane) {
        block.at(store_column(store), lane) = start.read(frame, lane);
      });
    }
    if (!compiled.has_life) continue;
    block.flag("living") &= ~block.ordered;
    block.flag("counted") &= ~block.ordered;
  }
}

}  // namespace needsim::detail
