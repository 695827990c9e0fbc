#include "sbmkit/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace sbmkit {
namespace {

double usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double container_limit = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> container_limit) {
    bytes = std::min(bytes, container_limit);
  }
  return bytes;
}

}  // namespace

void require_memory(double bytes, const std::string& what) {
  static const double usable = usable_memory();
  if (bytes <= usable) return;
  std::ostringstream message;
  message << std::fixed << std::setprecision(1) << what << " needs about " << bytes / 1e9
          << " GB of memory, and this machine has " << usable / 1e9 << " GB";
  throw TooLarge(message.str());
}

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (bytes < 2 * huge_page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  madvise(static_cast<char*>(memory) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

}  // namespace sbmkit
