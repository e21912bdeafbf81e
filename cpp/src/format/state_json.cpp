#include "format/state_json.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/text.hpp"
#include "format/arrays.hpp"
#include "model/columns.hpp"

namespace needsim::detail {
namespace {

/// A byte in a file may be no valid bool.
template <class Member>
using Stored = std::conditional_t<std::is_enum_v<Member>, std::int16_t,
                                  std::conditional_t<std::is_same_v<Member, bool>, char, Member>>;

/// Calls `visit(name, records, member, usual)` for each field of what waits for the next step. One
/// that has a `usual` value is left out if all have that.
template <class Whole, class Visit>
void for_each_record_field(Whole& state, const Visit& visit) {
  visit("pending_row", state.pending, &PendingCount::row, std::nullopt);
  visit("pending_action", state.pending, &PendingCount::action, std::nullopt);
  visit("pending_refused", state.pending, &PendingCount::refused, std::nullopt);
  visit("interrupted_row", state.interrupted, &Episode::row, std::nullopt);
  visit("interrupted_action", state.interrupted, &Episode::action, std::nullopt);
  visit("interrupted_drive", state.interrupted, &Episode::drive, std::nullopt);
  visit("interrupted_start", state.interrupted, &Episode::start, std::nullopt);
  visit("interrupted_end", state.interrupted, &Episode::end, std::nullopt);
  visit("interrupted_host", state.interrupted, &Episode::host, kNone);
  visit("interrupted_goal", state.interrupted, &Episode::goal, kNone);
  visit("interrupted_venue", state.interrupted, &Episode::venue, kNone);
  visit("interrupted_origin", state.interrupted, &Episode::origin, kNone);
  visit("interrupted_destination", state.interrupted, &Episode::destination, kNone);
  visit("interrupted_outcome", state.interrupted, &Episode::outcome,
        static_cast<int>(Outcome::kInterrupted));
  visit("passage_row", state.passages, &Passage::row, kNone);
  visit("passage_action", state.passages, &Passage::action, kNone);
  visit("passage_refused", state.passages, &Passage::refused, 0);
  visit("passage_goal", state.passages, &Passage::goal, kNone);
  visit("passage_venue", state.passages, &Passage::venue, kNone);
  visit("passage_origin", state.passages, &Passage::origin, kNone);
  visit("passage_destination", state.passages, &Passage::destination, kNone);
}

RawArray column_array(const StateColumn& column, std::int64_t worlds) {
  const auto copy = [column](std::size_t first, std::size_t count, char* out) {
    const auto width = static_cast<std::size_t>(column.width());
    const StateColumn::Numbers rows = column.read(static_cast<Eigen::Index>(first / width),
                                                  static_cast<Eigen::Index>((count / width) + 2));
    const double* const numbers = rows.data() + (first % width);
    if (!column.is_whole()) {
      std::memcpy(out, numbers, count * sizeof(double));
      return;
    }
    const std::vector<std::int16_t> wholes(numbers, numbers + count);
    std::memcpy(out, wholes.data(), count * sizeof(std::int16_t));
  };
  return {
      column.is_whole() ? "<i2" : "<f8", {worlds, column.rows() / worlds, column.width()}, copy};
}

StateColumn read_column(const std::string& name, const Given& given, std::int64_t worlds) {
  const RawArray& array = given.array(3);
  const auto kind = std::ranges::find(kColumns, name, &ColumnKind::name);
  if (kind == kColumns.end()) given.refuse("no model has such a column");
  const bool is_whole = kind->is_whole();
  if (array.dtype != (is_whole ? "<i2" : "<f8")) given.refuse("it has numbers of another type");
  if (array.shape[0] != worlds || array.items() == 0)
    given.refuse("it has other agents, levels or actions than the rest of the file");
  const auto read = [kept = *given.json.as<Json::Array>(), is_whole](Eigen::Index first,
                                                                     StateColumn::Numbers& rows) {
    std::vector<std::int16_t> wholes(is_whole ? rows.size() : 0);
    kept->copy(
        first * rows.cols(), rows.size(),
        is_whole ? reinterpret_cast<char*>(wholes.data()) : reinterpret_cast<char*>(rows.data()));
    std::ranges::copy(wholes, rows.data());
  };
  return {worlds * array.shape[1], array.shape[2], read, is_whole};
}

void read_waiting(const Given& waiting, State& state) {
  std::size_t taken = 0;
  for_each_record_field(
      state, [&]<class Record, class Member>(const char* name, auto& records,
                                             Member Record::* member, std::optional<int> usual) {
        const std::optional<Given> given = waiting.find(name);
        if (!given && !usual) waiting.refuse("it lacks " + std::string(name));
        const auto numbers =
            given ? numbers_in<Stored<Member>>(*given)
                  : std::vector(records.size(), static_cast<Stored<Member>>(usual.value_or(0)));
        if (std::string_view(name).ends_with("_row")) records.resize(numbers.size());
        if (numbers.size() != records.size())
          waiting.refuse(std::string(name) + " does not fit the others");
        for (std::size_t at = 0; at < numbers.size(); ++at)
          records[at].*member = static_cast<Member>(numbers[at]);
        taken += given ? 1 : 0;
      });
  if (taken != waiting.entries().size()) waiting.refuse("it has more lists than are known");
}

}  // namespace

Json state_json(const State& state, std::int64_t worlds) {
  Json columns = Json::Entries();
  for (const auto& [name, column] : state.columns) columns.add(name, column_array(column, worlds));
  Json waiting;
  for_each_record_field(
      state, [&]<class Record, class Member>(const char* name, const auto& records,
                                             Member Record::* member, std::optional<int> usual) {
        const auto is_usual = [&](const Record& record) {
          return static_cast<Stored<Member>>(record.*member) == usual;
        };
        if (usual && std::ranges::all_of(records, is_usual)) return;
        std::vector<Stored<Member>> numbers;
        numbers.reserve(records.size());
        for (const Record& record : records)
          numbers.push_back(static_cast<Stored<Member>>(record.*member));
        waiting.add(name, array_of(numbers));
      });
  Json json = Json::Entries{{"step", state.time.step},
                            {"fraction", state.time.fraction},
                            {"carry", state.time.carry},
                            {"columns", columns},
                            {"waiting", waiting}};
  if (const auto& [counts, steps] = state.resets; !counts.empty())
    json.add("resets", Json::Entries{{"counts", array_of(counts)}, {"steps", array_of(steps)}});
  return json;
}

State read_state(const Given& given, std::int64_t worlds) {
  given.with_only({"step", "fraction", "carry", "columns", "waiting", "resets", "settled"});
  State state{{given["step"].whole(), given["fraction"].number(), given["carry"].number()}};
  if (const auto settled = given.find("settled")) state.settled = settled->number();
  const Given columns = given["columns"];
  for (const auto& [name, column] : columns.entries())
    state.columns.emplace(name, read_column(name, {column, columns.place_of(name)}, worlds));
  read_waiting(given["waiting"], state);
  if (const auto resets = given.find("resets")) {
    resets->with_only({"counts", "steps"});
    state.resets = {wholes_in((*resets)["counts"]), wholes_in((*resets)["steps"])};
  }
  return state;
}

}  // namespace needsim::detail
