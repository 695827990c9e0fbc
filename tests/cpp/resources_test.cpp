#include "support/resources.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <string>

using namespace sbmkit;

namespace {

// Of a made-up machine, whose files are given by their paths below /sys/fs/cgroup.
Quotas quotas_of(const std::string& groups, std::map<std::string, std::string> files) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::temp_directory_path() / ("sbmkit-quotas-" + std::to_string(std::random_device()()));
  files["../../../proc/self/cgroup"] = groups;
  for (const auto& [name, text] : files) {
    const fs::path path = (root / "sys/fs/cgroup" / name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const Quotas quotas = cgroup_quotas(root);
  fs::remove_all(root);
  return quotas;
}

}  // namespace

TEST_CASE("a job's quotas hold for the groups nested in it") {
  const Quotas quotas =
      quotas_of("0::/slurm/job_7/step_0", {{"slurm/memory.max", "9000"},
                                           {"slurm/job_7/memory.max", "2000"},
                                           {"slurm/job_7/cpu.max", "250000 100000"},
                                           {"slurm/job_7/step_0/memory.max", "max"},
                                           {"slurm/job_7/step_0/cpu.max", "max 100000"},
                                           {"slurm/job_8/memory.max", "1000"}});
  CHECK(quotas.memory == 2000);
  CHECK(quotas.processors == 2.5);
}

TEST_CASE("version 1 has a tree for each controller, and a container sees only the top") {
  const Quotas quotas = quotas_of("4:memory:/slurm/job_7\n2:cpu,cpuacct:/docker/abc\n0::/",
                                  {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                                   {"memory/slurm/job_7/memory.limit_in_bytes", "3000"},
                                   {"cpu,cpuacct/cpu.cfs_quota_us", "50000"},
                                   {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  CHECK(quotas.memory == 3000);
  CHECK(quotas.processors == 0.5);
}

TEST_CASE("controllers may be listed in another order than their folder's name") {
  for (const std::string folder : {"cpu,cpuacct", "cpuacct,cpu", "cpu"}) {
    const Quotas quotas =
        quotas_of("3:cpuacct,cpu:/job", {{folder + "/job/cpu.cfs_quota_us", "300000"},
                                         {folder + "/job/cpu.cfs_period_us", "100000"}});
    CHECK(quotas.processors == 3);
  }
}

TEST_CASE("without quotas nothing is limited") {
  const Quotas quotas =
      quotas_of("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}});
  CHECK(std::isinf(quotas.memory));
  CHECK(std::isinf(quotas.processors));
}
