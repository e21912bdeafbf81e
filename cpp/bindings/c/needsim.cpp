// The functions of needsim.h: they check their arguments, and ask a Game.

#pragma GCC visibility push(default)
#include "needsim.h"
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <memory>
#include <mutex>
#include <utility>

#include "boundary.hpp"
#include "game.hpp"
#include "readings.hpp"

using namespace needsim;     // NOLINT(google-build-using-namespace)
using namespace needsim::c;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-identifier-naming): the header names them.
struct ns_model {
  explicit ns_model(const Model& given) : model(given) {
    auto& names = lists->names;
    names = {model.drive_names(), model.level_names(), model.action_names(), model.event_names()};
    for (const AgentType& kind : model.spec().agent_types) names[NS_TYPES].push_back(kind.name);
    for (const Action& action : model.spec().actions)
      names[NS_ACTION_PLACES].push_back(action.place.value_or(""));
  }

  const std::vector<std::string>& list(int32_t which) const {
    if (which < NS_DRIVES || which > NS_ACTION_PLACES)
      throw std::invalid_argument("list: " + std::to_string(which) +
                                  " is none of NS_DRIVES to NS_ACTION_PLACES");
    const std::scoped_lock lock(lists->mutex);
    if (which == NS_WARNINGS && !lists->has_warnings) {
      lists->names[NS_WARNINGS] = model.warnings();
      lists->has_warnings = true;
    }
    return lists->names[which];
  }

  struct Lists {
    std::array<std::vector<std::string>, NS_ACTION_PLACES + 1> names;
    bool has_warnings = false;
    std::mutex mutex;
  };

  Model model;
  std::shared_ptr<Lists> lists = std::make_shared<Lists>();
};

struct ns_sim {
  ns_sim(const ns_model& given, uint64_t seed) : game(given.model, seed), model(given) {}
  explicit ns_sim(std::string_view saved) : game(saved), model(game.world().simulation.model()) {}

  Game game;
  ns_model model;
  std::vector<Venue> venues = game.world().simulation.venue_table();
  Readings readings;
  std::string explained;
  mutable std::atomic<bool> is_busy = false;
};
// NOLINTEND(readability-identifier-naming)

namespace {

template <class Sim, class Work>
ns_status with(Sim* sim, const Work& work, ns_status for_model_error = NS_BAD_ARGUMENT) {
  return attempt(for_model_error, [&] {
    if (required(sim, "sim").is_busy.exchange(true, std::memory_order_acquire))
      throw Refusal(NS_BUSY, "another thread is using this simulation; let one use it at a time");
    const auto release = [](Sim* held) { held->is_busy.store(false, std::memory_order_release); };
    const std::unique_ptr<Sim, decltype(release)> hold(sim, release);
    work(sim->game);
  });
}

/// For an order that takes only the agent's row.
template <class Order>
ns_status tell_agent(ns_sim* sim, ns_agent agent, Order order) {
  return with(sim, [&](Game& game) {
    game.tell([=](World& world) {
      std::invoke(order, world.simulation, std::vector{world.place_of(agent)});
    });
  });
}

ns_status write_level(ns_sim* sim, const char* level, const ns_agent* agents, int32_t count,
                      const double* numbers, bool is_change) {
  return with(sim, [&](Game& game) {
    game.write(text_of(level, "level"), span_of(agents, count, "agents"),
               span_of(numbers, count, is_change ? "amounts" : "values"), is_change);
  });
}

std::string_view bytes_of(const void* first, int64_t size, const char* name) {
  const std::span bytes = span_of(static_cast<const char*>(first), size, name);
  return {bytes.data(), bytes.size()};
}

void require_capacity(std::size_t capacity, std::size_t needed, const char* things) {
  if (capacity >= needed) return;
  throw Refusal(NS_TOO_SMALL, "there are " + std::to_string(needed) + " " + things +
                                  ", and room for " + std::to_string(capacity) +
                                  "; call again with more");
}

/// Sets the count, and then fills the caller's room with what `convert` makes of each.
template <class Thing, class Range, class Convert = std::identity>
void list_into(Thing* first, int32_t capacity, int32_t* count, const char* name, const Range& all,
               Convert convert = {}) {
  const std::span room = span_of(first, capacity, name);
  required(count, "count") = static_cast<int32_t>(all.size());
  require_capacity(room.size(), all.size(), name);
  std::ranges::transform(all, room.begin(), convert);
}

std::optional<std::string> text_if_any(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

}  // namespace

int32_t ns_abi_version() { return NS_ABI_VERSION; }

const char* ns_last_error() { return last_error(); }

ns_status ns_model_load(const void* json, int64_t size, ns_model** model) {
  return attempt(NS_BAD_MODEL, [&] {
    ns_model*& made = required(model, "model");
    made = new ns_model(Model::from_json(bytes_of(json, size, "json")));
  });
}

void ns_model_free(ns_model* model) { delete model; }

int32_t ns_model_count(const ns_model* model, int32_t list) {
  int32_t count = -1;
  attempt(NS_BAD_MODEL,
          [&] { count = static_cast<int32_t>(required(model, "model").list(list).size()); });
  return count;
}

const char* ns_model_name(const ns_model* model, int32_t list, int32_t index) {
  const char* name = nullptr;
  attempt(NS_BAD_MODEL, [&] {
    const std::vector<std::string>& names = required(model, "model").list(list);
    if (index < 0 || index >= std::ssize(names)) {
      throw std::invalid_argument("index: that list has " + std::to_string(names.size()) +
                                  " names, counted from 0, and so none at " +
                                  std::to_string(index));
    }
    name = names[index].c_str();
  });
  return name;
}

ns_model* ns_model_retain(const ns_model* model) {
  ns_model* copy = nullptr;
  attempt(NS_BAD_MODEL, [&] { copy = new ns_model(required(model, "model")); });
  return copy;
}

ns_status ns_sim_create(const ns_model* model, uint64_t seed, ns_sim** sim) {
  return attempt(NS_BAD_MODEL, [&] {
    ns_sim*& made = required(sim, "sim");
    made = new ns_sim(required(model, "model"), seed);
  });
}

void ns_sim_free(ns_sim* sim) { delete sim; }

const ns_model* ns_sim_model(const ns_sim* sim) {
  return attempt(NS_BAD_ARGUMENT, [&] { required(sim, "sim"); }) == NS_OK ? &sim->model : nullptr;
}

ns_status ns_sim_reload(ns_sim* sim, const ns_model* model) {
  const auto reload = [&](Game& game) {
    game.reload(required(model, "model").model);
    sim->model = *model;
    sim->venues = game.world().simulation.venue_table();
  };
  return with(sim, reload, NS_BAD_MODEL);
}

ns_status ns_sim_save(ns_sim* sim, void* bytes, int64_t capacity, int64_t* size) {
  return with(sim, [&](Game& game) {
    const std::span room = span_of(static_cast<char*>(bytes), capacity, "bytes");
    int64_t& needed = required(size, "size");
    SaveWriter writer = game.world().writer();
    needed = static_cast<int64_t>(writer.size());
    require_capacity(room.size(), writer.size(), "bytes");
    char* out = room.data();
    for (std::string piece; !(piece = writer.next()).empty();) out += piece.copy(out, piece.size());
  });
}

ns_status ns_sim_load(const void* bytes, int64_t size, ns_sim** sim) {
  return attempt(NS_BAD_SAVE, [&] {
    ns_sim*& made = required(sim, "sim");
    made = new ns_sim(bytes_of(bytes, size, "bytes"));
  });
}

ns_status ns_tick(ns_sim* sim, double unscaled_seconds) {
  return with(sim, [&](Game& game) { game.advance(game.clock().game_hours(unscaled_seconds)); });
}

ns_status ns_advance(ns_sim* sim, double game_hours) {
  return with(sim, [&](Game& game) { game.advance(game_hours); });
}

ns_status ns_clock_get(const ns_sim* sim, ns_clock* clock) {
  return with(sim, [&](const Game& game) {
    const Simulation& own = game.world_as_it_is().simulation;
    required(clock, "clock") = {own.time(),
                                own.hour(),
                                own.clock().seconds_per_hour(),
                                own.clock().fast_multiplier(),
                                static_cast<int32_t>(std::min<int64_t>(own.day(), INT32_MAX)),
                                static_cast<int32_t>(own.clock().speed())};
  });
}

ns_status ns_clock_set(ns_sim* sim, int32_t speed, double fast_multiplier,
                       double seconds_per_hour) {
  return with(sim, [&](Game& game) {
    if (speed < NS_PAUSED || speed > NS_FAST) {
      throw std::invalid_argument("speed: " + std::to_string(speed) +
                                  " is none of NS_PAUSED, NS_NORMAL and NS_FAST");
    }
    GameClock clock;
    clock.set_speed(static_cast<GameSpeed>(speed));
    clock.set_fast_multiplier(fast_multiplier);
    clock.set_seconds_per_hour(seconds_per_hour);
    game.clock() = clock;
  });
}

ns_status ns_notices_set(ns_sim* sim, int32_t on) {
  return with(sim, [&](Game& game) { game.set_notices(on != 0); });
}

ns_status ns_poll(ns_sim* sim, ns_notice* notices, int32_t capacity, int32_t* count) {
  return with(sim, [&](Game& game) {
    const std::span room = span_of(notices, capacity, "notices");
    int32_t& filled = required(count, "count");
    const std::vector<Notice> told = game.poll(room.size());
    for (filled = 0; const Notice& notice : told) {
      room[filled++] = {notice.time,
                        static_cast<ns_agent>(notice.number + 1),
                        static_cast<int32_t>(notice.kind),
                        notice.subject,
                        notice.drive,
                        notice.goal};
    }
  });
}

ns_status ns_agent_add(ns_sim* sim, int64_t household, const char* type, const char* const* paths,
                       const double* traits, int32_t count, ns_agent* agent) {
  return ns_agent_add_in_zone(sim, household, nullptr, type, paths, traits, count, agent);
}

ns_status ns_agent_add_in_zone(ns_sim* sim, int64_t household, const char* zone, const char* type,
                               const char* const* paths, const double* traits, int32_t count,
                               ns_agent* agent) {
  return with(sim, [&](Game& game) {
    ns_agent& made = required(agent, "agent");
    Newcomer newcomer{game.world_as_it_is().home(household, text_if_any(zone)), text_if_any(type)};
    const Numbers numbers = span_of(traits, count, "traits");
    for (const char* const path : span_of(paths, count, "paths")) {
      if (!newcomer.traits.try_emplace(text_of(path, "a path"), numbers[newcomer.traits.size()])
               .second)
        throw std::invalid_argument("paths: " + std::string(path) +
                                    " is given twice; keep only one");
    }
    made = game.add(std::move(newcomer));
  });
}

ns_status ns_agent_remove(ns_sim* sim, ns_agent agent) {
  return tell_agent(sim, agent, &Simulation::remove_agent);
}

ns_status ns_agent_move(ns_sim* sim, ns_agent agent, int64_t household) {
  return ns_agent_move_to_zone(sim, agent, household, nullptr);
}

ns_status ns_agent_move_to_zone(ns_sim* sim, ns_agent agent, int64_t household, const char* zone) {
  return with(sim, [&](Game& game) {
    game.move(agent, game.world_as_it_is().home(household, text_if_any(zone)));
  });
}

ns_status ns_agent_get(const ns_sim* sim, ns_agent agent, int64_t* household, int32_t* type) {
  return with(sim, [&](const Game& game) {
    int32_t& place = required(type, "type");
    const World& world = game.world_as_it_is();
    required(household, "household") = world.household_of(agent);
    const std::vector<std::string>& kinds = sim->model.list(NS_TYPES);
    const auto found = std::ranges::find(kinds, world.type_of(agent).value_or(""));
    place = found == kinds.end() ? kNone : static_cast<int32_t>(found - kinds.begin());
  });
}

ns_status ns_agents(const ns_sim* sim, ns_agent* agents, int32_t capacity, int32_t* count) {
  return with(sim, [&](const Game& game) {
    list_into(agents, capacity, count, "agents", game.world_as_it_is().present());
  });
}

ns_status ns_read(ns_sim* sim, const char* expression, const ns_agent* agents, int32_t count,
                  double* values) {
  return with(sim, [&](Game& game) {
    sim->readings.read(game, &required(expression, "expression"), span_of(agents, count, "agents"),
                       span_of(values, count, "values"));
  });
}

ns_status ns_write(ns_sim* sim, const char* level, const ns_agent* agents, int32_t count,
                   const double* values) {
  return write_level(sim, level, agents, count, values, false);
}

ns_status ns_change(ns_sim* sim, const char* level, const ns_agent* agents, int32_t count,
                    const double* amounts) {
  return write_level(sim, level, agents, count, amounts, true);
}

ns_status ns_override(ns_sim* sim, const char* path, const ns_agent* agents, int32_t count,
                      const double* values) {
  return with(sim, [&](Game& game) {
    game.override(text_of(path, "path"), span_of(agents, count, "agents"),
                  span_of(values, count, "values"));
  });
}

ns_status ns_actions(ns_sim* sim, const ns_agent* agents, int32_t count, int32_t* actions) {
  return with(sim, [&](Game& game) {
    sim->readings.actions(game, span_of(agents, count, "agents"),
                          span_of(actions, count, "actions"));
  });
}

ns_status ns_start_action(ns_sim* sim, ns_agent agent, const char* action, int32_t* started) {
  return with(sim, [&](Game& game) {
    int32_t& answer = required(started, "started");
    answer = game.start_action(agent, text_of(action, "action")) ? 1 : 0;
  });
}

ns_status ns_stop_action(ns_sim* sim, ns_agent agent) {
  return tell_agent(sim, agent, &Simulation::stop_action);
}

ns_status ns_finish_action(ns_sim* sim, ns_agent agent) {
  return tell_agent(sim, agent, &Simulation::finish_action);
}

ns_status ns_trigger(ns_sim* sim, ns_agent agent, const char* event) {
  return with(sim, [&](Game& game) {
    game.tell([agent, name = text_of(event, "event")](World& world) {
      world.simulation.trigger(name, {world.place_of(agent)});
    });
  });
}

ns_status ns_explain(ns_sim* sim, ns_agent agent, const char** json) {
  return with(sim, [&](Game& game) {
    const char*& text = required(json, "json");
    const World& world = game.world();
    sim->explained = to_json(world.simulation.explain(world.place_of(agent)));
    text = sim->explained.c_str();
  });
}

ns_status ns_zones(const ns_sim* sim, const char** names, int32_t capacity, int32_t* count) {
  return with(sim, [&](const Game& game) {
    list_into(names, capacity, count, "names", game.world_as_it_is().zones(),
              [](const std::string& name) { return name.c_str(); });
  });
}

ns_status ns_venues(const ns_sim* sim, ns_venue* venues, int32_t capacity, int32_t* count) {
  return with(sim, [&](const Game& game) {
    const World& world = game.world_as_it_is();
    list_into(venues, capacity, count, "venues", sim->venues, [&](const Venue& venue) {
      return ns_venue{venue.name.c_str(), venue.place.c_str(), world.listed(venue.zone)};
    });
  });
}

ns_status ns_locate(ns_sim* sim, const ns_agent* agents, int32_t count, ns_whereabouts* found) {
  return with(sim, [&](Game& game) {
    sim->readings.locate(game, span_of(agents, count, "agents"), span_of(found, count, "found"));
  });
}
