// Putting a running simulation's people under another model.

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "api/reload_town.hpp"
#include "api/starting.hpp"
#include "base/text.hpp"
#include "needsim/simulation.hpp"
#include "state/carry.hpp"
#include "step/intervention.hpp"
#include "step/orders.hpp"

namespace needsim {
namespace detail {
namespace {

bool is_lost_in(const Catalog& catalog, const Override& given) {
  try {
    locate(catalog, given.path);
    return false;
  } catch (const ModelError&) {
    return true;
  }
}

/// Throws ModelError if they cannot live by that model's clock or types.
Population people_under(const SimulationParts& parts, const Catalog& catalog) {
  const auto require_same = [](const std::string& field, double before, double after) {
    if (before == after) return;
    throw field_error(field, "is " + show(after) + " in the new model, but cannot change in a " +
                                 "simulation that has begun; keep it at " + show(before));
  };
  require_same("step_minutes", parts.catalog().spec.step_minutes, catalog.spec.step_minutes);
  require_same("start_hour", parts.catalog().spec.start_hour, catalog.spec.start_hour);
  Population people = parts.population();
  people.adopt(catalog);
  return people;
}

Scenario scenario_under(SimulationParts& parts, const Model& model) {
  const Catalog& catalog = *model.catalog();
  Scenario after = parts.scenario;
  after.population = std::make_shared<Population>(people_under(parts, catalog));
  after.has_absent = has_absent(parts);
  std::vector<Override> overrides = after.compiled->overrides;
  std::erase_if(overrides, [&](const Override& given) { return is_lost_in(catalog, given); });
  after.compile(model, std::move(overrides));
  return after;
}

/// For each action, whether one that is running can go on. It cannot if it is gone, needs other
/// partners, or gains or loses its `minutes` and so the way in which it ends.
std::vector<bool> actions_that_go_on(const Scenario& before, const Scenario& after,
                                     const Matches& matches) {
  std::vector<bool> go_on;
  for (const Action& action : before.catalog().spec.actions) {
    const auto is_timed = [&](const Scenario& scenario, int type) {
      const int own = scenario.catalog().type_index(before.catalog().type_name(type), "agents");
      const FieldsByPath& fields = scenario.compiled->fields().of_type(own);
      return fields.at(path_of(action.name, &Action::minutes)).is_given();
    };
    const int match = matches.actions[go_on.size()];
    go_on.push_back(match != kNone &&
                    after.catalog().spec.actions[match].participants == action.participants &&
                    std::ranges::all_of(before.population->types(), [&](int type) {
                      return is_timed(before, type) == is_timed(after, type);
                    }));
  }
  return go_on;
}

/// Gives what waits for the next step, or for a poll, its places in the new model.
void translate_notes(const Catalog& before, const Catalog& after, const Matches& matches,
                     StoredState& state) {
  const auto translate = [&](auto& records) {
    for (auto& record : records) {
      const int event = record.action - before.action_count();
      const int match = event < 0 ? matches.actions[record.action] : matches.events[event];
      record.action = static_cast<std::int16_t>(
          event < 0 || match == kNone ? match : after.action_count() + match);
    }
    std::erase_if(records, [](const auto& record) { return record.action == kNone; });
  };
  translate(state.pending);
  translate(state.interrupted);
  translate(state.passages);
  const auto relocate = [&](auto& record) {
    const int goal = Matches::in(matches.actions, record.goal);
    record.goal = static_cast<std::int16_t>(after.is_travel(goal) ? kNone : goal);
    record.venue = Matches::in(matches.venues, record.venue);
  };
  std::ranges::for_each(state.interrupted, relocate);
  std::ranges::for_each(state.passages, relocate);
  std::erase_if(state.passages,
                [](const Passage& one) { return !one.is_trip() && one.venue == kNone; });
  for (Episode& episode : state.interrupted)
    episode.drive = static_cast<std::int16_t>(Matches::in(matches.drives, episode.drive));

  std::vector<std::string>& lost = state.notices.lost_names;
  for (KeptNotice& notice : state.notices.waiting) {
    const int match = Matches::in(
        notice.kind == Notice::Kind::kEvent ? matches.events : matches.actions, notice.subject);
    if (match == kNone && notice.subject != kNone) {
      const std::string& name = state.notices.name_of(notice, before);
      notice.lost_name = static_cast<int>(std::ranges::find(lost, name) - lost.begin());
      if (notice.lost_name == std::ssize(lost)) lost.push_back(name);
    }
    notice.subject = static_cast<std::int16_t>(match);
    notice.goal = static_cast<std::int16_t>(Matches::in(matches.actions, notice.goal));
    notice.drive = static_cast<std::int16_t>(Matches::in(matches.drives, notice.drive));
  }
}

/// The stores whose slopes an interrupted action had set, by position.
using FreedStores = std::multimap<std::int64_t, int>;

/// Gives `state`, which was just carried over, the new places of actions and drives. It interrupts
/// without effects what cannot go on.
FreedStores translate_actions(SimulationParts& old, const Scenario& after, const Matches& matches,
                              StoredState& state) {
  const Catalog& catalog = after.catalog();
  const Population& population = *after.population;
  const std::vector<bool> go_on = actions_that_go_on(old.scenario, after, matches);
  const double now = state.minutes(catalog);
  const std::size_t told = state.notices.waiting.size();
  FreedStores freed;
  const auto interrupt = [&](const Tile& tile, int lane, int action) {
    const auto [source, from] = old.store().locate(tile.first + lane);
    const BlockColumns& columns = old.catalog().columns;
    Episode& episode = state.interrupted.emplace_back(
        population.key_of(tile.row(population, lane)), tile.at("started_minutes", lane) / 60,
        now / 60, static_cast<std::int16_t>(action),
        episode_drive(static_cast<int>(tile.at("drive", lane)), tile.is("urgent", lane)),
        Outcome::kInterrupted);
    if (columns.width("host") > 0)
      episode.host = static_cast<int>(source->at(columns.first("host"), from));
    locate(episode, old.population(), *source, from);
    if (state.notices.is_on) {
      state.notices.waiting.push_back(notice_of(old.catalog(), *source, from, now,
                                                Notice::Kind::kInterrupted,
                                                KeptNotice::Phase::kLife, action));
    }
    for (const auto& [store, is_named] : old.scenario.compiled->step.actions[action].rated_stores) {
      if (matches.stores[store] != kNone && source->is(is_named.word, from))
        freed.emplace(tile.first + lane, matches.stores[store]);
    }
    tile.put(SingleFlag("running").place, lane, false);
    tile.at("action", lane) = kNone;
    if (catalog.columns.width("host") > 0) tile.at(catalog.columns.first("host"), lane) = kNone;
    if (matches.actions[action] != kNone)
      tile.at(catalog.columns.first("ended_minutes") + matches.actions[action], lane) = now;
  };
  const auto goes_on = [&](const Tile& tile, int lane, int action) {
    if (!go_on[action] || !(catalog.has_town() || old.catalog().has_town()))
      return bool{go_on[action]};
    const auto [source, from] = old.store().locate(tile.first + lane);
    return may_go_on_there({old.catalog(), *source, from}, catalog, matches,
                           matches.actions[action]);
  };
  for (const Tile& tile : state.store->tiles()) {
    for (int lane = 0; lane < tile.lanes; ++lane) {
      double& action = tile.at("action", lane);
      double& drive = tile.at("drive", lane);
      if (tile.is("running", lane) && !goes_on(tile, lane, static_cast<int>(action)))
        interrupt(tile, lane, static_cast<int>(action));
      action = Matches::in(matches.actions, static_cast<int>(action));
      const int served = Matches::in(matches.drives, static_cast<int>(drive));
      if (served == kNone && drive != kNone) tile.put(SingleFlag("urgent").place, lane, false);
      drive = served;
      translate_standing(catalog, matches, tile, lane);
    }
  }
  state.notices.sort_from(told);
  translate_notes(old.catalog(), catalog, matches, state);
  for (Episode& episode : state.interrupted) {
    if (catalog.columns.width("host") == 0) episode.host = kNone;
  }
  return freed;
}

/// Starts the new levels, places and sums. In mid-step those levels and the `freed` take their
/// present rates.
void start_new_levels(SimulationParts& parts, const Matches& matches, const FreedStores& freed) {
  const int count = parts.catalog().store_count();
  std::vector<int> added;
  for (int store = 0; store < count; ++store) {
    if (std::ranges::count(matches.stores, store) == 0) added.push_back(store);
  }
  if (added.empty() && freed.empty() && !parts.catalog().households_meet()) return;
  const double hours = parts.hours_into_step();
  const auto start = [&](Worker& worker) {
    Workspace& work = worker.work;
    for (Block& block : work.blocks()) block.ordered = block.present;
    std::vector<LaneMask> lines = start_stores(work, hours, added);
    start_new_town_parts(worker, matches);
    const Tile& tile = work.tile();
    for (auto each = freed.lower_bound(tile.first);
         each != freed.end() && each->first < tile.first + tile.lanes; ++each) {
      const auto lane = static_cast<int>(each->first - tile.first);
      lines[(lane / kLanes * count) + each->second] |= bit(lane % kLanes);
    }
    if (hours > 0) take_present_rates(work, hours, lines);
  };
  parts.look(Reach::kAgent, start, true);
}

/// By a household's first position and a place: the rows of those who came after its seats were
/// full.
using Overflow = std::map<std::pair<std::int64_t, std::string>, std::vector<std::int64_t>>;

Overflow overflow_of(SimulationParts& parts) {
  const Catalog& catalog = parts.catalog();
  const int who = catalog.columns.width("host") > 0 ? catalog.columns.first("host") : kAgentColumn;
  Overflow overflow;
  std::vector<std::tuple<double, double, int>> users;
  for (int place = 0; place < std::ssize(catalog.spec.places); ++place) {
    if (catalog.spec.places[place].scope == PlaceScope::kWorld) continue;
    const std::string& name = catalog.spec.places[place].name;
    const auto query = parts.scenario.queries->named(path_of(name, &Place::seats));
    const auto visit = [&](Workspace& work, int first, double seats) {
      const Tile& tile = work.tile();
      users.clear();
      for (int lane = first; lane < tile.household(first).end; ++lane) {
        if (!tile.is("running", lane) ||
            catalog.sites[static_cast<int>(tile.at("action", lane))].place != place) {
          continue;
        }
        const double host = tile.at(tile.at(who, lane) == kNone ? kAgentColumn : who, lane);
        users.emplace_back(tile.at("started_minutes", lane), host, lane);
      }
      std::ranges::sort(users);
      for (; !users.empty() && static_cast<double>(users.size() - 1) >= seats; users.pop_back())
        overflow[{tile.first + first, name}].push_back(work.row(std::get<2>(users.back())));
    };
    parts.look(query->reach, [&](Worker& worker) {
      run_query(worker.work, *query, [&](const Block& block, const Frame& frame) {
        for (int lane = 0; lane < block.lanes; ++lane) {
          if (worker.work.tile().household(block.first + lane).first == block.first + lane)
            visit(worker.work, block.first + lane, query->outputs[0].read(frame, lane));
        }
      });
    });
  }
  return overflow;
}

/// An override may have left a place too full already, and the same model then changes nothing.
void put_out_the_last(SimulationParts& before, SimulationParts& after) {
  const Overflow overflow = overflow_of(after);
  if (overflow.empty()) return;
  Overflow earlier = overflow_of(before);
  std::vector<std::int64_t> rows;
  for (const auto& [place, last] : overflow) {
    if (last.size() > earlier[place].size()) rows.insert(rows.end(), last.begin(), last.end());
  }
  after.change_rows(rows, [](Worker& worker) { stop_actions(worker, false); });
}

}  // namespace
}  // namespace detail

std::vector<std::string> Simulation::overrides_lost_in(const Model& model) const {
  const detail::SimulationParts::Use parts(*parts_);
  std::vector<std::string> paths;
  for (const Override& given : parts->scenario.compiled->overrides) {
    if (detail::is_lost_in(*model.catalog(), given) && std::ranges::count(paths, given.path) == 0)
      paths.push_back(given.path);
  }
  if (!paths.empty()) detail::people_under(*parts, *model.catalog());
  return paths;
}

void Simulation::reload(const Model& model) {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::Scenario after = detail::scenario_under(*parts, model);
  const detail::Matches matches(parts->scenario, after);
  // The columns show the levels in their old ranges, and they go on from there.
  parts->look(detail::Reach::kAgent, [](detail::Worker& /*worker*/) {});
  detail::SimulationParts next(after, parts->state);
  next.state.store = carry_to_model(parts->scenario, parts->state, after, matches);
  const auto freed = detail::translate_actions(*parts, after, matches, next.state);
  derive_all(after, next.store());
  fit_to_rules(next, 0);
  detail::start_new_levels(next, matches, freed);
  detail::put_out_the_last(*parts, next);
  put_out_of_full_venues(*parts, next, matches);
  parts->take(next);
  ++parts->revision;
}

}  // namespace needsim
