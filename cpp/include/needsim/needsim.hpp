#pragma once

// The whole public interface.

#include "needsim/agent.hpp"
#include "needsim/clock.hpp"
#include "needsim/curves.hpp"
#include "needsim/diaries.hpp"
#include "needsim/equation.hpp"
#include "needsim/errors.hpp"
#include "needsim/expr.hpp"
#include "needsim/machine.hpp"
#include "needsim/model.hpp"
#include "needsim/mood.hpp"
#include "needsim/notice.hpp"
#include "needsim/reasons.hpp"
#include "needsim/result.hpp"
#include "needsim/save.hpp"
#include "needsim/simulation.hpp"
#include "needsim/state.hpp"
#include "needsim/time_use.hpp"
#include "needsim/town.hpp"
