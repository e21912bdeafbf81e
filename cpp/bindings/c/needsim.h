/* needsim for games and other programs that are not written in C++. See docs/reference/c.md.

   C99, UTF-8, no callbacks. No exception leaves a call. One that fails changes nothing, but a tick
   may have passed whole steps first. A pointer may be null where its count or capacity is 0. One
   thread at a time may use a simulation, and a second gets NS_BUSY. Any thread may free it. */
#ifndef NEEDSIM_H
#define NEEDSIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NS_ABI_VERSION 1

/* Immutable. A simulation keeps its own reference. */
typedef struct ns_model ns_model;
/* One world, which starts empty and runs on the caller's thread. */
typedef struct ns_sim ns_sim;
/* 1 for the first, and never used again. It holds across moves, reloads and saves. */
typedef uint64_t ns_agent;

typedef int32_t ns_status;
enum {
  NS_OK,
  NS_BAD_ARGUMENT,
  NS_UNKNOWN_NAME,
  NS_NO_SUCH_AGENT,
  NS_BAD_MODEL,
  NS_BAD_SAVE,
  NS_FAULT,
  NS_BUSY,
  NS_TOO_SMALL,
  NS_NO_MEMORY
};
/* NS_ACTION_PLACES has the `place` of each of NS_ACTIONS, or "". */
enum { NS_DRIVES, NS_LEVELS, NS_ACTIONS, NS_EVENTS, NS_TYPES, NS_WARNINGS, NS_ACTION_PLACES };
enum { NS_PAUSED, NS_NORMAL, NS_FAST };
enum { NS_STARTED, NS_FINISHED, NS_INTERRUPTED, NS_EVENT, NS_BEGAN, NS_ENDED };
enum { NS_HOME = -1, NS_NO_TRIP = -2 };

typedef struct {
  double time, hour, seconds_per_hour, fast_multiplier;
  int32_t day, speed;
} ns_clock;

typedef struct {
  double time;
  ns_agent agent;
  /* Places in the present model's lists, or -1. `goal` is the action that a trip is for. */
  int32_t kind, subject, drive, goal;
} ns_notice;

typedef struct {
  const char *name, *place;
  int32_t zone; /* Its place in `ns_zones`, or -1 without a map. */
} ns_venue;

typedef struct {
  int32_t at;          /* A place in `ns_venues`, or NS_HOME. On a trip it is the origin. */
  int32_t inside;      /* 1 if it is inside that venue, and else 0. */
  int32_t destination; /* A place in `ns_venues`, NS_HOME or NS_NO_TRIP. */
  int32_t goal;        /* The action to which it is on its way or has just come, or -1. */
  int32_t home_zone;   /* A place in `ns_zones`, or -1 without a map. */
} ns_whereabouts;

int32_t ns_abi_version(void);
/* This thread's last failure, with the place, the cause and the fix. */
const char* ns_last_error(void);

/* What `model.save("x.json")` or `needsim export` writes. */
ns_status ns_model_load(const void* json, int64_t size, ns_model** model);
void ns_model_free(ns_model* model);
/* -1, or null, for a bad argument. A name lasts as long as the model. */
int32_t ns_model_count(const ns_model* model, int32_t list);
const char* ns_model_name(const ns_model* model, int32_t list, int32_t index);
/* Another reference to the same model, which is freed by itself. Null for a null model. */
ns_model* ns_model_retain(const ns_model* model);

ns_status ns_sim_create(const ns_model* model, uint64_t seed, ns_sim** sim);
void ns_sim_free(ns_sim* sim);
/* Borrowed: it lasts until the simulation is reloaded or freed. */
const ns_model* ns_sim_model(const ns_sim* sim);
ns_status ns_sim_reload(ns_sim* sim, const ns_model* model);
/* The same file as Python's. `size` is set even when the answer is NS_TOO_SMALL. */
ns_status ns_sim_save(ns_sim* sim, void* bytes, int64_t capacity, int64_t* size);
ns_status ns_sim_load(const void* bytes, int64_t size, ns_sim** sim);

ns_status ns_tick(ns_sim* sim, double unscaled_seconds);
/* Skips that many game hours, whatever the clock's speed. */
ns_status ns_advance(ns_sim* sim, double game_hours);
ns_status ns_clock_get(const ns_sim* sim, ns_clock* clock);
ns_status ns_clock_set(ns_sim* sim, int32_t speed, double fast_multiplier, double seconds_per_hour);
/* Notices are on at first; a game that never polls turns them off. A poll takes up to `capacity` of
   the oldest. */
ns_status ns_notices_set(ns_sim* sim, int32_t on);
ns_status ns_poll(ns_sim* sim, ns_notice* notices, int32_t capacity, int32_t* count);

/* The game numbers its households. `type` may be null. Those added before time first moves live
   exactly as the rows of a Population would, unless a load or a reload has come after the first. A
   gone agent's room is used again once its NS_ENDED has been polled. It can be read until a
   newcomer has that room, and is then NS_NO_SUCH_AGENT. */
ns_status ns_agent_add(ns_sim* sim, int64_t household, const char* type, const char* const* paths,
                       const double* traits, int32_t count, ns_agent* agent);
ns_status ns_agent_remove(ns_sim* sim, ns_agent agent);
ns_status ns_agent_move(ns_sim* sim, ns_agent agent, int64_t household);
/* Its household, and its place among NS_TYPES or -1. */
ns_status ns_agent_get(const ns_sim* sim, ns_agent agent, int64_t* household, int32_t* type);
/* All who are not gone, oldest first. `count` is set even when the answer is NS_TOO_SMALL. */
ns_status ns_agents(const ns_sim* sim, ns_agent* agents, int32_t capacity, int32_t* count);

/* Each takes one number for each of the agents. A stock, or a household's field, is that of the
   agent's household. */
ns_status ns_read(ns_sim* sim, const char* expression, const ns_agent* agents, int32_t count,
                  double* values);
ns_status ns_write(ns_sim* sim, const char* level, const ns_agent* agents, int32_t count,
                   const double* values);
ns_status ns_change(ns_sim* sim, const char* level, const ns_agent* agents, int32_t count,
                    const double* amounts);
ns_status ns_override(ns_sim* sim, const char* path, const ns_agent* agents, int32_t count,
                      const double* values);
/* -1 is idle. */
ns_status ns_actions(ns_sim* sim, const ns_agent* agents, int32_t count, int32_t* actions);

/* For an action that is elsewhere the agent sets out, and `started` is 1 too. A travel action
   cannot be ordered. To finish a trip is to arrive, and to stop it is to stay where it began. */
ns_status ns_start_action(ns_sim* sim, ns_agent agent, const char* action, int32_t* started);
ns_status ns_stop_action(ns_sim* sim, ns_agent agent);
ns_status ns_finish_action(ns_sim* sim, ns_agent agent);
ns_status ns_trigger(ns_sim* sim, ns_agent agent, const char* event);
/* The table of `explain`, as JSON text that lasts until the next call: a list with an object for
   each row. A number that the table lacks is null, and an infinite one is "Infinity". */
ns_status ns_explain(ns_sim* sim, ns_agent agent, const char** json);

/* A map and venues come in a save from Python. Without a map there are no zones. The names last
   until the simulation is reloaded or freed. `count` is set even when the answer is NS_TOO_SMALL.
 */
ns_status ns_zones(const ns_sim* sim, const char** names, int32_t capacity, int32_t* count);
ns_status ns_venues(const ns_sim* sim, ns_venue* venues, int32_t capacity, int32_t* count);
ns_status ns_locate(ns_sim* sim, const ns_agent* agents, int32_t count, ns_whereabouts* found);
/* As `ns_agent_add` and `ns_agent_move`, which found a household in the first zone. These found it
   in `zone`, unless that is null. For a household that exists, `zone` must be its own or null. */
ns_status ns_agent_add_in_zone(ns_sim* sim, int64_t household, const char* zone, const char* type,
                               const char* const* paths, const double* traits, int32_t count,
                               ns_agent* agent);
ns_status ns_agent_move_to_zone(ns_sim* sim, ns_agent agent, int64_t household, const char* zone);

#ifdef __cplusplus
}
#endif
#endif
