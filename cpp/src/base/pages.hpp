#pragma once

#include <cstddef>

namespace needsim::detail {

/// Asks the system for large pages under fresh memory, if there is much of it. They are quicker to
/// touch first, and to walk through.
void prefer_large_pages(void* memory, std::size_t bytes);

}  // namespace needsim::detail
