#include "sbmkit/support/memory.hpp"

#include <cstdint>
#include <iomanip>
#include <sstream>

#include "support/platform.hpp"
#include "support/resources.hpp"

namespace sbmkit {

void require_memory(double bytes, const std::string& what) {
  const double usable = usable_memory();
  if (bytes <= usable) return;
  std::ostringstream message;
  message << std::fixed << std::setprecision(1) << what << " needs about " << bytes / 1e9
          << " GB of memory, and this process may use " << usable / 1e9 << " GB";
  throw TooLarge(message.str());
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  if (bytes < 2 * huge_page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  platform::advise_huge_pages(static_cast<char*>(memory) + skipped, bytes - skipped);
}

}  // namespace sbmkit
