#include "game.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace needsim::c {
namespace {

std::int16_t type_number(const Model& model, const std::optional<std::string>& type) {
  const std::vector<AgentType>& kinds = model.spec().agent_types;
  const auto found = std::ranges::find(kinds, type.value_or(""), &AgentType::name);
  return static_cast<std::int16_t>(found == kinds.end() ? 0 : found - kinds.begin() + 1);
}

int place_among(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? kNone : static_cast<int>(found - names.begin());
}

/// Gives a notice the place that its action or event has in that model.
void find_subject(const Model& model, Notice& notice) {
  if (notice.name.empty()) return;
  notice.subject =
      place_among(notice.kind == Notice::Kind::kEvent ? model.event_names() : model.action_names(),
                  notice.name);
}

World empty_world(const Model& model, SimulationOptions options) {
  // Whoever comes first, however late, finds a household of one, as all later founders do.
  options.turnover = {.household_numbers = {0}, .household_sizes = {1}};
  return {Simulation(model, std::move(options)), {}};
}

}  // namespace

Game::Game(const Model& model, std::uint64_t seed)
    : founding_({{.types = {}, .seed = seed, .threads = 1, .notices = true}}) {
  world_.emplace(empty_world(model, founding_->options));
}

Game::Game(std::string_view saved) {
  Save save(saved);
  if (save.options.worlds != 1) {
    throw ModelError("this save has " + std::to_string(save.options.worlds) +
                     " worlds, and a game has one; build the simulation without `worlds`");
  }
  save.options.threads = 1;
  save.options.notices = true;
  world_.emplace(save.open(Model::from_json(save.model_json)), save.extras);
  if (save.options.types.empty() && world_->simulation.time() == 0) {
    save.options.turnover = {};
    founding_ = {save.options};
    end_founding_unless_town_fits();
  }
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): only a founding is stale.
World& Game::world() {
  if (founding_ && founding_->is_stale) found_anew();
  return *world_;
}

void Game::end_founding_unless_town_fits() {
  if (!founding_->options.town) return;
  try {
    empty_world(world_->simulation.model(), founding_->options);
  } catch (const ModelError&) {
    founding_.reset();
  }
}

void Game::found_anew() {
  const Model model = world_->simulation.model();
  SimulationOptions options = founding_->options;
  options.homes.clear();
  SaveExtras extras;
  std::unordered_map<std::int64_t, std::int64_t> homes;
  std::map<std::string, Eigen::MatrixXd> columns;
  for (const Newcomer& founder : founding_->founders) {
    const auto [home, is_new] = homes.try_emplace(founder.home.household, std::ssize(homes));
    if (is_new) {
      extras.household_ids.push_back(founder.home.household);
      options.homes.push_back(founder.home.zone);
    }
    for (const auto& [path, number] : founder.traits) {
      Eigen::MatrixXd& column = columns[path];
      if (column.size() == 0)
        column.setConstant(1, std::ssize(founding_->founders),
                           std::numeric_limits<double>::quiet_NaN());
      column(0, std::ssize(options.types)) = number;
    }
    options.households.push_back(home->second);
    options.types.push_back(type_number(model, founder.type));
  }
  for (auto& [path, column] : columns)
    options.overrides.push_back(
        {.path = path, .numbers = std::move(column), .each = Override::Each::kNewcomer});

  World fresh(Simulation(model, std::move(options)), std::move(extras));
  fresh.simulation.clock() = clock();
  for (const auto& order : founding_->orders) {
    try {
      order(fresh);
    } catch (const std::logic_error&) {  // NOLINT(bugprone-empty-catch)
      // Had everybody been there from the start, it would have been refused then.
    }
  }
  early_.clear();
  std::multiset<Told> unmatched = founding_->told;
  const auto tell_unless_told = [&](Notice notice) {
    if (unmatched.extract({notice.number, notice.kind, notice.name, notice.goal}).empty()) {
      early_.push_back(std::move(notice));
    } else {
      fresh.note_polled(notice);
    }
  };
  for (Notice& notice : fresh.simulation.poll()) tell_unless_told(std::move(notice));
  // The game may have been told of a start that is now refused, and waits for its end.
  for (const auto& [number, kind, name, goal] : std::multiset(unmatched)) {
    if (kind != Notice::Kind::kStarted ||
        !unmatched.extract({number, Notice::Kind::kFinished, name, goal}).empty())
      continue;
    Notice end{.agent = number,
               .number = number,
               .kind = Notice::Kind::kInterrupted,
               .name = name,
               .goal = goal};
    find_subject(model, end);
    tell_unless_told(std::move(end));
  }
  founding_->is_stale = false;
  const bool has_notices = world_->simulation.has_notices();
  world_.emplace(std::move(fresh));
  if (!has_notices) set_notices(false);
}

ns_agent Game::add(Newcomer newcomer) {
  ++changes_;
  const ns_agent agent = world_->add(newcomer, !founding_);
  if (founding_) {
    founding_->founders.push_back(std::move(newcomer));
    founding_->is_stale = true;
  }
  return agent;
}

void Game::move(ns_agent agent, Home home) {
  tell([=](World& in) { in.move(agent, home); });
  // The number that it leaves may be founded again elsewhere, and a cast has one zone for each.
  if (!world_->zones().empty()) founding_.reset();
}

void Game::write(const std::string& level, Agents agents, Numbers numbers, bool is_change) {
  const bool is_stock = founding_ && world_->is_stock(level);
  ++changes_;
  (is_stock ? world() : *world_).write(level, agents, numbers, is_change);
  if (!founding_) return;
  remember([level, is_change, who = std::vector(agents.begin(), agents.end()),
            given = std::vector(numbers.begin(), numbers.end())](
               World& fresh) { fresh.write(level, who, given, is_change); },
           agents.size(), is_stock);
}

void Game::override(const std::string& path, Agents agents, Numbers numbers) {
  const auto give = [path](World& to, Agents who, Numbers given) {
    to.simulation.give_trait(path, to.places_of(who), {given.begin(), given.end()});
  };
  ++changes_;
  give(*world_, agents, numbers);
  if (!founding_) return;
  std::shared_ptr<Overridden>& open = founding_->open_overrides[path];
  if (!open) {
    open = std::make_shared<Overridden>();
    founding_->orders.emplace_back(
        [give, all = open](World& fresh) { give(fresh, all->first, all->second); });
  }
  open->first.insert(open->first.end(), agents.begin(), agents.end());
  open->second.insert(open->second.end(), numbers.begin(), numbers.end());
}

bool Game::start_action(ns_agent agent, const std::string& action) {
  const auto start = [=](World& in) {
    const std::int64_t place = in.place_of(agent);
    return static_cast<bool>(in.simulation.start_action(action, {place})[place]);
  };
  ++changes_;
  const bool has_started = start(world());
  if (has_started) remember(start, 1, true);
  return has_started;
}

void Game::tell(Order order) {
  ++changes_;
  order(world());
  remember(std::move(order), 1, true);
}

void Game::remember(Order order, std::size_t numbers, bool bears_on_others) {
  // So that a game that stays paused at its start does not fill the memory.
  constexpr std::size_t kMostNumbers = 4'000'000;
  constexpr std::size_t kForAnOrder = 10;
  if (!founding_) return;
  founding_->orders.push_back(std::move(order));
  if (bears_on_others) founding_->open_overrides.clear();
  founding_->bulk += kForAnOrder + numbers;
  if (founding_->bulk <= kMostNumbers) return;
  world();
  founding_.reset();
}

void Game::advance(double game_hours) {
  Simulation& simulation = world().simulation;
  ++changes_;
  const auto end_founding = [&] {
    if (founding_ && simulation.time() > 0) founding_.reset();
  };
  try {
    simulation.advance(game_hours);
  } catch (...) {
    end_founding();
    throw;
  }
  end_founding();
}

void Game::reload(const Model& model) {
  Simulation& simulation = world().simulation;
  ++changes_;
  const std::vector<std::string> earlier = simulation.model().action_names();
  simulation.reload(model);
  for (Notice& notice : early_) {
    find_subject(model, notice);
    if (notice.goal != kNone) notice.goal = place_among(model.action_names(), earlier[notice.goal]);
  }
  if (!founding_) return;
  // Those who are there have started under the old model, which nobody else can.
  if (!founding_->founders.empty()) return founding_.reset();
  founding_->options.overrides = simulation.options().overrides;
  end_founding_unless_town_fits();
}

void Game::set_notices(bool on) {
  if (!on) poll(SIZE_MAX);
  // So that what happened while they were off counts as told.
  if (founding_ && !founding_->founders.empty() && !world_->simulation.has_notices())
    founding_->is_stale = true;
  world().set_notices(on);
}

std::vector<Notice> Game::poll(std::size_t most) {
  World& own = world();
  const std::size_t early = std::min(most, early_.size());
  std::vector<Notice> notices = own.simulation.poll(most - early);
  const auto end = early_.begin() + static_cast<std::ptrdiff_t>(early);
  notices.insert(notices.begin(), early_.begin(), end);
  early_.erase(early_.begin(), end);
  for (const Notice& notice : notices) {
    own.note_polled(notice);
    if (founding_) founding_->told.emplace(notice.number, notice.kind, notice.name, notice.goal);
  }
  return notices;
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace needsim::c
