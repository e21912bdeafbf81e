#pragma once

#include <string>

namespace needsim {

struct BuildInfo {
  /// "avx512", "avx2" or "baseline": the kernel in use. NEEDSIM_ISA forces one.
  std::string isa;
  std::string eigen;
  std::string compiler;
};

/// Throws std::invalid_argument if NEEDSIM_ISA names a kernel that cannot run here.
BuildInfo build_info();

/// The processors that this process may use.
int usable_processors();

/// Throws std::length_error if `bytes` exceed the memory that this process can still use. The
/// message reads "`what` would need 12 GB, ...; `fix`".
void require_memory(double bytes, const std::string& what, const std::string& fix);

}  // namespace needsim
