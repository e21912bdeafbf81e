// A simulation's state as a dict of numbers and arrays, for pickles and saves.

#include <algorithm>

#include "api/parts.hpp"
#include "bindings.hpp"
#include "state/checks.hpp"
#include "state/exchange.hpp"

namespace needsim::python {
namespace {

using detail::ColumnKind;
using detail::ColumnStore;
using detail::kColumnKinds;
using detail::kColumns;
using detail::require_of_state;

/// Calls `visit(name, records, member)` for each field of what waits for the next step.
template <class Visit>
void for_each_record_field(detail::StoredState& state, const Visit& visit) {
  const bool has_hosts = state.columns->width(detail::ColumnId("host").id) > 0;
  visit("pending_row", state.pending, &PendingCount::row);
  visit("pending_action", state.pending, &PendingCount::action);
  visit("pending_refused", state.pending, &PendingCount::refused);
  visit("interrupted_row", state.interrupted, &Episode::row);
  visit("interrupted_action", state.interrupted, &Episode::action);
  visit("interrupted_drive", state.interrupted, &Episode::drive);
  visit("interrupted_start", state.interrupted, &Episode::start);
  visit("interrupted_end", state.interrupted, &Episode::end);
  if (has_hosts) visit("interrupted_host", state.interrupted, &Episode::host);
}

/// (worlds, agents or households, width).
std::vector<py::ssize_t> shape_of(const ColumnStore& columns, int id) {
  return {columns.worlds(), columns.extent(kColumns.at(id).scope).count, columns.width(id)};
}

bool holds_anything(const ColumnStore& columns, int id) {
  return columns.has(id) && std::ranges::min(shape_of(columns, id)) > 0;
}

py::array column_view(const ColumnStore& columns, int id, py::handle owner) {
  const py::ssize_t room = columns.extent(kColumns.at(id).scope).room;
  py::array view;
  columns.visit(id, [&]<class Numbers>(const Numbers& matrix) {
    constexpr auto kSize = static_cast<py::ssize_t>(sizeof(typename Numbers::Scalar));
    view = py::array(py::dtype::of<typename Numbers::Scalar>(), shape_of(columns, id),
                     std::vector<py::ssize_t>{room * kSize, kSize, matrix.rows() * kSize},
                     matrix.data(), owner);
  });
  make_read_only(view);
  return view;
}

void take_columns(ColumnStore& columns, const py::dict& given, int format) {
  const py::dict left = given.attr("copy")();
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    const std::string name(kind.name);
    if (!holds_anything(columns, id)) continue;
    if (!left.contains(name)) {
      require_of_state(kind.since_format > format, "it lacks " + name);
      columns.fill_initial(id);
      continue;
    }
    const py::array numbers = left.attr("pop")(name);
    require_of_state(
        std::vector(numbers.shape(), numbers.shape() + numbers.ndim()) == shape_of(columns, id),
        "it has other agents, levels or actions in " + name);
    require_of_state(
        numbers.dtype().equal(kind.is_whole() ? py::dtype::of<ColumnStore::Wholes::Scalar>()
                                              : py::dtype::of<double>()),
        name + " has numbers of another type");
    for (int column = 0; column < columns.width(id); ++column) {
      const Array<double> own(
          numbers[py::make_tuple(py::ellipsis(), column)].attr("astype")("float64"));
      columns.set(id, column, Eigen::Map<const Eigen::ArrayXd>(own.data(), own.size()));
    }
  }
  require_of_state(left.empty(), "it has " + std::string(py::str(py::list(left))) +
                                     ", which this model does not");
}

}  // namespace

py::dict state_to_dict(const Simulation& simulation) {
  const detail::SimulationParts::Use parts(simulation.parts());
  detail::StoredState state = parts->state();
  state.pending = by_row(parts->population(), std::move(state.pending));
  state.interrupted = by_row(parts->population(), std::move(state.interrupted));
  py::dict fields;
  fields["step"] = state.time.step;
  fields["fraction"] = state.time.fraction;
  fields["carry"] = state.time.carry;
  fields["settled"] = state.settled;
  const py::capsule owner =
      keeper_of(std::make_unique<std::shared_ptr<ColumnStore>>(state.columns));
  py::dict columns;
  for (int id = 0; id < kColumnKinds; ++id) {
    if (!holds_anything(*state.columns, id)) continue;
    columns[py::str(kColumns.at(id).name)] = column_view(*state.columns, id, owner);
  }
  fields["columns"] = columns;
  py::dict waiting;
  for_each_record_field(state, [&]<class Record, class Member>(
                                   const char* name, const auto& records, Member Record::* member) {
    waiting[name] = gather<Member>(records, member);
  });
  fields["waiting"] = waiting;
  return fields;
}

void restore_from_dict(Simulation& simulation, const py::dict& fields, int format) {
  const detail::SimulationParts::Use parts(simulation.parts());
  detail::StoredState state;
  try {
    state.time = {fields["step"].cast<std::int64_t>(), fields["fraction"].cast<double>(),
                  fields["carry"].cast<double>()};
    state.settled = fields["settled"].cast<double>();
  } catch (const py::cast_error&) {
    require_of_state(false, "its time is not a moment of a run");
  }
  state.columns = parts->scenario.blank(*parts->state().columns, state.settled > 0);
  take_columns(*state.columns, fields["columns"], format);

  const py::dict waiting = fields["waiting"];
  std::size_t taken = 0;
  for_each_record_field(state, [&]<class Record, class Member>(const char* name, auto& records,
                                                               Member Record::* member) {
    require_of_state(waiting.contains(name), "it lacks " + std::string(name));
    const py::array given = waiting[name];
    const bool is_first = std::string_view(name).ends_with("_row");
    require_of_state(given.dtype().equal(py::dtype::of<Member>()),
                     std::string(name) + " has numbers of another type");
    if (is_first) records.resize(given.size());
    require_of_state(given.size() == std::ssize(records),
                     std::string(name) + " does not fit the others");
    // Through int64, since a byte from a file may be no valid bool.
    using Wide = std::conditional_t<std::is_floating_point_v<Member>, double, std::int64_t>;
    const Array<Wide> numbers(given.attr("astype")(py::dtype::of<Wide>()));
    const Wide* next = numbers.data();
    for (Record& record : records) record.*member = static_cast<Member>(*next++);
    ++taken;
  });
  require_of_state(taken == waiting.size(),
                   "it has more that waits for the next step than is known");
  for (Episode& episode : state.interrupted) episode.outcome = Outcome::kInterrupted;
  state.pending = by_key(parts->population(), std::move(state.pending));
  state.interrupted = by_key(parts->population(), std::move(state.interrupted));
  parts->restore(std::move(state));
}

}  // namespace needsim::python
