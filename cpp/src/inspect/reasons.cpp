#include "inspect/reasons.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

namespace needsim::detail {

/// One agent's steps with each reason about one subject. A reason mostly stays the same from step
/// to step, so it is counted only when it changes.
class ReasonTrack {
 public:
  /// A ReasonCount but for its steps, in the order of its members. The lowest bits are left for
  /// the band: the number of the counted urgencies that the drive has reached.
  using Key = std::uint64_t;
  static constexpr Key kAbsent = ~Key{0};
  static constexpr Key kBandBits = 0xffff;

  [[gnu::always_inline]] static Key pack(Reason reason, int other, int lacking, bool is_decisive) {
    return (static_cast<Key>(reason) << 58) | (static_cast<Key>(other - kNone) << 38) |
           (static_cast<Key>(lacking - kNone) << 18) | (static_cast<Key>(is_decisive) << 16);
  }
  static ReasonCount unpack(Key key, std::int64_t steps) {
    const auto index = [&](int shift) {
      return static_cast<int>((key >> shift) & 0xfffff) + kNone;
    };
    return {static_cast<Reason>(key >> 58), index(38), index(18), ((key >> 16) & 1) != 0, steps};
  }

  Key key() const { return key_; }
  /// The key from `step` on.
  [[gnu::always_inline]] void set(Key key, std::int64_t step) {
    if (key != key_) change(key, step);
  }

  /// In the order of the keys.
  std::vector<std::pair<Key, std::int64_t>> counts;

 private:
  [[gnu::noinline]] void change(Key key, std::int64_t step) {
    if (key_ != kAbsent) {
      auto entry = std::ranges::partition_point(
          counts, [&](const std::pair<Key, std::int64_t>& each) { return each.first < key_; });
      if (entry == counts.end() || entry->first != key_) entry = counts.emplace(entry, key_, 0);
      entry->second += step - since_;
    }
    key_ = key;
    since_ = step;
  }

  Key key_ = kAbsent;
  std::int64_t since_ = 0;
};

struct ReasonTables {
  /// Ascending.
  std::vector<double> urgencies;
  std::vector<ReasonSubject> options;
  /// Each subject's place among an agent's tracks.
  std::map<ReasonSubject, std::size_t> places;
  /// By row.
  std::map<std::int64_t, std::vector<ReasonTrack>> tracks;
};

namespace {

/// A score is in proportion to its preference, and one that this cannot lift is as good as 0.
constexpr double kHighestPreference = 1e12;

[[gnu::always_inline]] inline int first_of_plan(const Account::OfAction& action) {
  return action.shortage && !action.plan.empty() ? action.plan.front() : kNone;
}

[[gnu::always_inline]] inline int lacked_level(const Catalog& catalog,
                                               const Account::OfAction& action) {
  return action.shortage ? catalog.stores[action.shortage->store] : kNone;
}

/// For the option at `index` of those that begin at `first`.
[[gnu::always_inline]] inline ReasonTrack::Key key_of_option(const Catalog& catalog,
                                                             const Account& account,
                                                             const Option* first,
                                                             std::size_t index) {
  const Option& option = first[index];
  const Account::OfOption& found = account.options[index];
  const Account::OfAction& action = account.actions[option.action];
  const Reason reason = account.reason(option, found);
  if (reason == Reason::kUnderWay && account.is_travelling)
    return ReasonTrack::pack(reason, account.running, kNone, false);
  if (action.obstacles != 0) {
    const bool is_decisive =
        reason == Reason::kWhen && action.obstacles == Account::OfAction::kWhenAlone &&
        found.relief > 0 && !action.no_seat &&
        (found.considered || (account.running == kNone && found.score > account.threshold));
    const int lacking = is_decisive && action.plan.empty() ? lacked_level(catalog, action) : kNone;
    return ReasonTrack::pack(reason, kNone, lacking, is_decisive);
  }
  const bool yields = account.winner != nullptr && !found.critical &&
                      account.options[account.winner - first].critical;
  int other = first_of_plan(action);
  bool is_decisive = reason == Reason::kClosed;
  if (reason >= Reason::kBusyObliged && reason <= Reason::kBusyWithIt) {
    other = account.running;
  } else if (reason == Reason::kThreshold) {
    other = yields ? account.winner->action : kNone;
    is_decisive = found.score * kHighestPreference > account.threshold;
  } else if (reason == Reason::kJoinsOther) {
    other = account.joined;
  } else if (reason == Reason::kGoalFirst) {
    other = account.goal;
  } else if (reason == Reason::kOutranked || reason == Reason::kForcedFirst) {
    other = account.winner->action;
    is_decisive = !yields && found.score > 0;
  }
  return ReasonTrack::pack(reason, other, lacked_level(catalog, action), is_decisive);
}

/// `forced` is the place of its forced option, or kNone.
[[gnu::always_inline]] inline ReasonTrack::Key key_of_action(const Catalog& catalog,
                                                             const Account& account, int index,
                                                             int forced) {
  const Account::OfAction& action = account.actions[index];
  const bool is_running = account.running == index;
  if (action.obstacles != 0) {
    const bool is_decisive = forced != kNone && !is_running && account.options[forced].considered &&
                             (action.obstacles <= Account::OfAction::kUntilAlone ||
                              action.obstacles == Account::OfAction::kAllClosed);
    return ReasonTrack::pack(is_running ? Reason::kAlreadyDoing : action.obstacle(), kNone, kNone,
                             is_decisive);
  }
  Reason reason = Reason::kChosen;
  if (action.shortage) reason = Reason::kShortage;
  if (action.no_way) reason = Reason::kNoWay;
  if (action.no_seat) reason = Reason::kNoSeat;
  if (action.is_closed) reason = Reason::kClosed;
  if (is_running) reason = Reason::kAlreadyDoing;
  const bool is_decisive = forced != kNone && !is_running && account.options[forced].considered &&
                           reason != Reason::kChosen;
  return ReasonTrack::pack(reason, first_of_plan(action), lacked_level(catalog, action),
                           is_decisive);
}

/// Keeps the tracks of the agents that one witness watches. An agent has one for each option, then
/// one for each action, and then one for each supplier with each drive.
class ReasonCounter {
 public:
  ReasonCounter(const Scenario& scenario, ReasonTables& tables)
      : catalog_(scenario.catalog()),
        options_(scenario.compiled->step.options),
        tables_(tables),
        actions_(catalog_.action_count()) {
    for (int index = 0; const Option& option : options_) {
      if (option.is_forced()) {
        actions_[option.action].forced = index;
      } else {
        tables.options.push_back({option.action, option.drive, option.drive});
        add(tables.options.back());
      }
      ++index;
    }
    for (int action = 0; action < catalog_.action_count(); ++action) add({action, kNone, kNone});
    for (const std::vector<int>& suppliers : suppliers_by_store(*scenario.compiled->extend()))
      suppliers_.insert(suppliers_.end(), suppliers.begin(), suppliers.end());
    std::ranges::sort(suppliers_);
    suppliers_.erase(std::unique(suppliers_.begin(), suppliers_.end()), suppliers_.end());
    for (const int action : suppliers_) {
      actions_[action].by_drive = static_cast<int>(tables.places.size());
      for (int drive = 0; drive < catalog_.drive_count; ++drive) add({action, kNone, drive});
    }
  }

  void count(const std::vector<Account>& accounts, std::int64_t step) {
    for (std::size_t place = agents_.size(); place < accounts.size(); ++place) {
      std::vector<ReasonTrack>& tracks = tables_.tracks[accounts[place].row];
      tracks.resize(tables_.places.size());
      agents_.push_back({tracks, std::vector<Band>(catalog_.drive_count)});
    }
    for (std::size_t place = 0; place < accounts.size(); ++place) {
      if (accounts[place].absence) {
        close(agents_[place], step);
      } else {
        count(agents_[place], accounts[place], step);
      }
    }
  }

  void finish(std::int64_t step) {
    for (Watched& agent : agents_) close(agent, step);
  }

 private:
  using Key = ReasonTrack::Key;

  /// The urgencies from `low` to below `high`.
  struct Band {
    Key number = 0;
    double low = 0;
    double high = 0;
  };
  struct Watched {
    std::span<ReasonTrack> tracks;
    std::vector<Band> bands;
    bool is_present = false;
  };
  struct Places {
    /// Among the options.
    int forced = kNone;
    /// Among the tracks: that of a supplier with the first drive.
    int by_drive = kNone;
  };

  void add(ReasonSubject subject) { tables_.places.emplace(subject, tables_.places.size()); }

  Band band_of(double urgency) const {
    Band band{0, -kInfinity, kInfinity};
    for (const double edge : tables_.urgencies) {
      if (!(urgency >= edge)) return {band.number, band.low, edge};
      band = {band.number + 1, edge, kInfinity};
    }
    return band;
  }

  static void close(Watched& agent, std::int64_t step) {
    if (!std::exchange(agent.is_present, false)) return;
    for (ReasonTrack& track : agent.tracks) track.set(ReasonTrack::kAbsent, step);
  }

  void count(Watched& agent, const Account& account, std::int64_t step) const {
    agent.is_present = true;
    ReasonTrack* const of_options = agent.tracks.data();
    ReasonTrack* const of_actions = of_options + tables_.options.size();
    const int drives = catalog_.drive_count;
    for (int drive = 0; drive < drives; ++drive) {
      const double urgency = account.drives[drive].urgency;
      Band& band = agent.bands[drive];
      if (urgency >= band.low && urgency < band.high) continue;
      band = band_of(urgency);
      for (const int action : suppliers_) {
        agent.tracks[actions_[action].by_drive + drive].set(of_actions[action].key() | band.number,
                                                            step);
      }
    }
    for (std::size_t index = 0, end = tables_.options.size(); index < end; ++index) {
      const Key key = key_of_option(catalog_, account, options_.data(), index);
      of_options[index].set(key | agent.bands[options_[index].drive].number, step);
    }
    for (int action = 0; const Places places : actions_) {
      const Key key = key_of_action(catalog_, account, action, places.forced);
      ReasonTrack& track = of_actions[action++];
      if (key == track.key()) continue;
      track.set(key, step);
      for (int drive = 0; places.by_drive != kNone && drive < drives; ++drive)
        agent.tracks[places.by_drive + drive].set(key | agent.bands[drive].number, step);
    }
  }

  const Catalog& catalog_;
  const std::vector<Option>& options_;
  ReasonTables& tables_;
  std::vector<Places> actions_;
  std::vector<int> suppliers_;
  std::vector<Watched> agents_;
};

}  // namespace

ReasonCounts count_reasons(const Scenario& scenario, const StoredState& state,
                           std::span<const std::int64_t> rows, std::int64_t steps,
                           const std::vector<double>& urgencies, const Poll& poll) {
  constexpr std::int64_t kStepsBetweenPolls = 64;
  if (urgencies.size() > ReasonTrack::kBandBits || !std::ranges::is_sorted(urgencies))
    throw std::invalid_argument("the urgencies must ascend, and be 65,535 at most");
  const auto tables = std::make_shared<ReasonTables>();
  tables->urgencies = urgencies;
  ReasonCounter counter(scenario, *tables);
  if (rows.empty()) return ReasonCounts(tables);

  Witness witness(scenario, state, rows, Witness::Detail::kReasons);
  for (std::int64_t done = 0; done < steps; ++done) {
    if (poll && done % kStepsBetweenPolls == 0)
      poll(static_cast<double>(done) / static_cast<double>(steps));
    counter.count(witness.next_decision(), done);
  }
  counter.finish(steps);
  return ReasonCounts(tables);
}

}  // namespace needsim::detail

namespace needsim {

std::vector<ReasonSubject> ReasonCounts::options() const { return tables_->options; }

std::vector<ReasonCount> ReasonCounts::sum(std::span<const std::int64_t> rows,
                                           ReasonSubject subject, double urgency) const {
  using detail::ReasonTrack;
  const auto place = tables_->places.find(subject);
  if (place == tables_->places.end()) return {};
  ReasonTrack::Key least_band = 0;
  if (subject.urgent != kNone) {
    const auto edge = std::ranges::find(tables_->urgencies, urgency);
    if (edge == tables_->urgencies.end()) throw std::out_of_range("that urgency was not counted");
    least_band = edge - tables_->urgencies.begin() + 1;
  }

  std::map<ReasonTrack::Key, std::int64_t> sums;
  for (const std::int64_t row : rows) {
    const auto tracks = tables_->tracks.find(row);
    if (tracks == tables_->tracks.end()) throw std::out_of_range("that row was not counted");
    for (const auto& [key, steps] : tracks->second[place->second].counts) {
      if (steps > 0 && (key & ReasonTrack::kBandBits) >= least_band)
        sums[key & ~ReasonTrack::kBandBits] += steps;
    }
  }
  std::vector<ReasonCount> list;
  list.reserve(sums.size());
  for (const auto& [key, steps] : sums) list.push_back(ReasonTrack::unpack(key, steps));
  return list;
}

}  // namespace needsim
