/* A game around the manual's example of walking, which test_towns_in_c.py copies to example.h.
   It reads a model from standard input, and prints each place walked to, and then the food. */
#include <needsim.h>
#include <stdio.h>

static int paths, is_walking;

static void begin_path(ns_agent agent, const char* place) {
  puts(place);
  is_walking = 1;
}

static void cancel_path(ns_agent agent) { is_walking = 0; }

#include "example.h"

int main(void) {
  static char json[1 << 16];
  ns_model* model;
  ns_sim* sim;
  ns_agent ann;
  double food;
  if (ns_model_load(json, (int64_t)fread(json, 1, sizeof json, stdin), &model) != NS_OK) return 1;
  ns_sim_create(model, 0, &sim);
  ns_agent_add(sim, 1, NULL, NULL, NULL, 0, &ann);
  for (int minute = 0; minute < 75; ++minute) {
    ns_notice notice;
    int32_t count;
    ns_tick(sim, 1);
    while (ns_poll(sim, &notice, 1, &count) == NS_OK && count == 1) on_notice(sim, &notice);
    if (is_walking) on_path_ended(sim, ann, /* has arrived */ ++paths > 1);
  }
  ns_read(sim, "food", &ann, 1, &food);
  printf("%.3f\n", food);
  ns_sim_free(sim);
  ns_model_free(model);
  return 0;
}
