#include "support/resources.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "support/platform.hpp"

namespace sbmkit {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

// No limit is spelled "max" or -1, or the file is absent.
double next_limit(std::istream&& file) {
  double value = 0;
  return file >> value && value > 0 ? value : unlimited;
}

void tighten(Quotas& quotas, const fs::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    quotas.memory = std::min(quotas.memory, next_limit(std::ifstream(group / name)));
  }
  double time = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    time = next_limit(std::ifstream(group / "cpu.cfs_quota_us"));
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (period > 0) quotas.processors = std::min(quotas.processors, time / period);
}

// Where the groups of a list of controllers may be, below /sys/fs/cgroup. Version 2 has an empty
// list, and is at the top. Version 1 may list "cpuacct,cpu" for the folder "cpu,cpuacct", which
// each controller's own name links to.
std::vector<std::string> mount_points(const std::string& controllers) {
  std::vector<std::string> names;
  std::istringstream list(controllers);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  std::sort(names.begin(), names.end());
  std::string in_order;
  for (const std::string& name : names) in_order += (in_order.empty() ? "" : ",") + name;
  if (names.size() != 1) names.insert(names.end(), {controllers, in_order});
  return names;
}

}  // namespace

Quotas cgroup_quotas(const fs::path& root) {
  Quotas quotas{unlimited, unlimited};
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    for (const std::string& mount_point : mount_points(controllers)) {
      // A container sees its own group at the top, and may find nothing further down the path.
      fs::path group = root / "sys/fs/cgroup" / mount_point;
      tighten(quotas, group);
      for (const fs::path& step : fs::path(path).relative_path()) tighten(quotas, group /= step);
    }
  }
  return quotas;
}

double usable_memory() {
  static const double allowed = std::min(platform::physical_memory(), cgroup_quotas().memory);
  return std::min(allowed, platform::free_address_space());
}

}  // namespace sbmkit
