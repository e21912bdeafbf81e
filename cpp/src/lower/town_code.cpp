// Compiles venues' fields, the ways to travel, and the sums over those who are here.

#include "lower/town_code.hpp"

#include <algorithm>

#include "graph/analysis.hpp"
#include "lower/formulas.hpp"

namespace needsim::detail {
namespace {

Term place_field(Compiler& compiler, const Place& place, FieldName name) {
  return compiler.each([&](Lowerer& lowerer) { return lowerer.field(place.name, name); });
}

void compile_keeps(Compiler& compiler, Layout& layout, TownCode& town) {
  Assembler assembler(layout, Assembler::Mode::kHoist);
  for (int index = 0; WorldPlaceCode& place : town.places) {
    assembler.output(place_field(compiler, compiler.catalog().world_place(index++), &Place::keep),
                     place.keep, Assembler::Lifetime::kBrief);
  }
  assembler.cut(town.keeps);
  assembler.finish();
}

void compile_sums(Compiler& compiler, Layout& layout, TownCode& town) {
  const Catalog& catalog = compiler.catalog();
  Assembler assembler(layout, Assembler::Mode::kHoist);
  town.sums.resize(catalog.sums.size());
  for (int index = 0; index < std::ssize(town.sums); ++index) {
    SumCode& sum = town.sums[index];
    sum.aggregation = aggregations().at(catalog.sums[index].call->text);
    sum.column = catalog.columns.first("sums") + index;
    Term own = compiler.each([&](Lowerer& lowerer) { return lowerer.summand(index); });
    sum.checked = own.id;
    if (!own->range.finite()) {
      sum.broken = assembler.flag(is_not_finite(own));
      layout.may_fault = true;
      own = select(is_not_finite(own), compiler.graph().constant(0), own);
    }
    assembler.output(own, sum.summand, Assembler::Lifetime::kKept);
  }
  assembler.cut(town.summands);
  assembler.finish();
}

}  // namespace

VenueField::VenueField(Compiler& compiler, const Place& place, FieldName name)
    : path(path_of(place.name, name)), query({place_field(compiler, place, name)}) {
  const Graph& graph = compiler.graph();
  const BlockColumns& columns = compiler.catalog().columns;
  const auto is_of_venue = [&](int column) {
    const int offset = column - columns.first("in_mind");
    return column == columns.home_zone || (offset >= 0 && offset < columns.width("in_mind"));
  };
  is_by_world = std::ranges::any_of(nodes_of(place_field(compiler, place, name)), [&](NodeId id) {
    return graph[id].kind == Node::Kind::kColumn && !is_of_venue(graph[id].index);
  });
}

WorldPlaceCode::WorldPlaceCode(Compiler& compiler, Layout& layout, int index)
    : size(compiler, compiler.catalog().world_place(index), &Place::size),
      seats(compiler, compiler.catalog().world_place(index), &Place::seats),
      pull(compiler, compiler.catalog().world_place(index), &Place::pull),
      open(compiler, compiler.catalog().world_place(index), &Place::open),
      in_mind_column(compiler.catalog().columns.first("in_mind") + index),
      due_word(compiler.catalog().columns.first("due_draws") + index),
      inside_word(layout.words++) {
  const Catalog& catalog = compiler.catalog();
  const Place& place = catalog.world_place(index);
  const Term is_open = truth(place_field(compiler, place, &Place::open));
  may_close = !is_open.is(1);
  any_open_word = may_close ? layout.words++ : Flag::kAlways;
  layout.may_fault = layout.may_fault || is_open->range.nan;
  first_draw = {place.name + ".venue", 1};
  later_draw = {place.name + ".venue", 0};
  door_draw = {place.name + ".door", 0};
  for (int action = 0; action < catalog.action_count(); ++action) {
    if (catalog.sites[action].world_place == index) actions.push_back(action);
  }
}

TownCode::TownCode(Compiler& compiler, Layout& layout) : exists(compiler.catalog().has_town()) {
  const Catalog& catalog = compiler.catalog();
  if (!catalog.sums.empty()) compile_sums(compiler, layout, *this);
  if (!exists) return;
  const BlockColumns& columns = catalog.columns;
  spot_column = columns.first("spot");
  inside_column = columns.first("inside");
  destination_column = columns.first("destination");
  goal_column = columns.first("goal");
  goal_score_column = columns.first("goal_score");
  home_zone_column = columns.home_zone;
  goal_ordered_word = columns.first("goal_ordered");
  away_word = layout.words++;
  travelling_word = layout.words++;
  goal_word = layout.words++;
  places.reserve(catalog.world_places.size());
  for (int index = 0; index < catalog.world_place_count(); ++index)
    places.emplace_back(compiler, layout, index);
  compile_keeps(compiler, layout, *this);
}

void TownCode::compile_modes(Compiler& compiler, Assembler& detail) {
  modes.reserve(compiler.catalog().travel_actions.size());
  for (const int action : compiler.catalog().travel_actions) {
    const Term appeal = compiler.each([&](Lowerer& lowerer) {
      return select(formulas::available(lowerer, action),
                    formulas::action_field(lowerer, action, &Action::preference),
                    compiler.graph().constant(0));
    });
    output_for_trip(compiler, detail, appeal, modes.emplace_back(action).appeal);
  }
}

void TownCode::list_distances(const Graph& graph, const Layout& layout) {
  for (const auto& [id, column] : layout.distances) {
    const Node& to = graph[graph[id].operands[1]];
    distances.push_back(
        {graph[id].function, to.kind == Node::Kind::kColumn ? to.index : kNone, column});
  }
}

void output_for_trip(Compiler& compiler, Assembler& assembler, Term term, Slot& slot) {
  assembler.output_reading_late(term, slot,
                                town_column(compiler.catalog(), compiler.graph(), "destination"));
}

}  // namespace needsim::detail
