// Any text is refused with a ModelError, or gives a tree that can be compiled or is refused then.

#include "exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const needsim::Model model = needsim::Model::from_json(R"json({
    "parameters": {"p": "uniform(0, 1)"}, "curves": {"c": "x * x"}, "needs": {"a": {"decay": 0.1}},
    "stocks": {"s": {"start": 2}}, "events": {"e": {"hours": 1}}, "map": {"km": 1.5},
    "places": {"pub": {"scope": "world", "parameters": {"price": 3}, "keep": "here_mean(a)"}},
    "actions": {"eat": {"minutes": 5}, "walk": {"travel": true, "minutes": "trip.km"},
                "drink": {"place": "pub", "minutes": 5}}
  })json");
  tolerating_refusals([&] {
    const needsim::Expr tree = needsim::Expr::parse({reinterpret_cast<const char*>(data), size});
    static const needsim::Simulation simulation(model, {.types = {0, 0}, .threads = 1});
    simulation.evaluate(tree);
  });
  return 0;
}
