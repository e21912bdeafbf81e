#include "base/pages.hpp"

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace needsim::detail {

void prefer_large_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kLargePage = std::size_t{2} << 20U;
  if (std::align(kLargePage, kLargePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kLargePage * kLargePage, MADV_HUGEPAGE);
#endif
}

}  // namespace needsim::detail
