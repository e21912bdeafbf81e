#include <pybind11/native_enum.h>

#include "base/text.hpp"
#include "bindings.hpp"

namespace needsim::python {
namespace {

constexpr const char* kClockDoc = R"(Turns the real seconds of `Simulation.tick` into game hours.

Each simulation has one, as `sim.clock`. Speed changes how many steps are taken, never their size.

Examples
--------
>>> import needsim as ns
>>> sim = ns.Simulation(ns.example("household"))
>>> sim.clock.set_speed(ns.GameSpeed.FAST)
>>> sim.tick(15)
>>> sim.time
2.0
)";

// Python takes what comes before "--" for the method's signature.
constexpr const char* kSetSpeedDoc = R"(set_speed(self, speed)
--

Pauses the clock, or sets its speed.

Parameters
----------
speed : GameSpeed
    PAUSED, NORMAL or FAST.

Raises
------
TypeError
    If it is no GameSpeed.
)";

/// A number as it is, and anything else as needsim reads a length of time.
double to_seconds(const py::object& given) {
  if (PyFloat_Check(given.ptr()) || PyLong_Check(given.ptr())) return given.cast<double>();
  const py::object duration = py::module_::import("needsim.arguments.durations").attr("duration");
  return duration(given, "seconds_per_hour", "seconds").cast<double>();
}

}  // namespace

void bind_clock(py::module_& module) {
  py::options options;
  options.disable_function_signatures();
  py::native_enum<GameSpeed>(module, "GameSpeed", "enum.Enum",
                             "How fast `tick` moves game time: PAUSED, NORMAL or FAST.")
      .value("PAUSED", GameSpeed::kPaused)
      .value("NORMAL", GameSpeed::kNormal)
      .value("FAST", GameSpeed::kFast)
      .finalize();

  const auto set_speed = [](GameClock& clock, const py::object& speed) {
    if (!py::isinstance(speed, py::type::of(py::cast(GameSpeed::kNormal)))) {
      throw py::type_error(
          "speed must be GameSpeed.PAUSED, GameSpeed.NORMAL or GameSpeed.FAST, got " +
          py::repr(speed).cast<std::string>());
    }
    clock.set_speed(speed.cast<GameSpeed>());
  };
  py::class_<GameClock>(module, "GameClock", built_by_new<GameClock>(), kClockDoc)
      .def(py::init())
      .def_property("speed", &GameClock::speed, set_speed, "The GameSpeed.")
      .def("set_speed", set_speed, py::arg("speed"), kSetSpeedDoc)
      .def_property_readonly("time_multiplier", &GameClock::time_multiplier,
                             "0 when paused, 1 at normal speed and `fast_multiplier` when fast.")
      .def_property("fast_multiplier", &GameClock::fast_multiplier, &GameClock::set_fast_multiplier,
                    "How many times faster FAST is than NORMAL; 8 at first.")
      .def_property(
          "seconds_per_hour", &GameClock::seconds_per_hour,
          [](GameClock& clock, const py::object& seconds) {
            clock.set_seconds_per_hour(to_seconds(seconds));
          },
          "Real seconds in a game hour at normal speed; 60 at first.")
      .def("__reduce__",
           [](const py::object& clock) {
             py::dict settings;
             for (const char* name : {"speed", "fast_multiplier", "seconds_per_hour"}) {
               settings[name] = clock.attr(name);
             }
             // As the state of slots, so that each is set and checked as an attribute.
             return py::make_tuple(py::type::of(clock), py::tuple(),
                                   py::make_tuple(py::none(), settings));
           })
      .def("__repr__", [](const GameClock& clock) {
        return "<GameClock: " + py::cast(clock.speed()).attr("name").cast<std::string>() + ", " +
               detail::show(clock.seconds_per_hour()) + " s a game hour>";
      });
}

}  // namespace needsim::python
