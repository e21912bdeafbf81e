#pragma once

#include "needsim/needsim.hpp"

/// Worry about the larder: 100 with two meals or fewer in it, and 0 with twenty.
class Pantry : public needsim::DriveTypeEquation {
 public:
  double get_equation_min(const needsim::Agent& /*agent*/) const override { return 2; }
  double get_equation_max(const needsim::Agent& /*agent*/) const override { return 20; }
  double get_equation_raw_level(const needsim::Agent& agent) const override {
    return agent["food"];
  }
  double change_in_output_change(const needsim::Agent& /*agent*/,
                                 const needsim::DriveType& /*drive_type*/,
                                 const needsim::OutputChange& output_change,
                                 const needsim::Mapping& /*mapping*/) const override {
    return output_change.target == "food" ? output_change.amount : 0;
  }
};
