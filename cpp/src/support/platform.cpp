#include "support/platform.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <limits>
#include <utility>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>
// This one needs windows.h before it.
#include <shellapi.h>
#else
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace sbmkit::platform {

using Objects = std::vector<std::shared_ptr<void>>;

#ifdef _WIN32

// Windows takes `char` text to be in a legacy code page, so text goes in and out as UTF-16.
namespace {

std::wstring to_wide(const std::string& text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(const std::wstring& wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

HANDLE handle_of(std::FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
}

}  // namespace

double physical_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
}

double free_address_space() {
  return std::numeric_limits<double>::infinity();
}

void advise_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}

void keep_until_thread_ends(std::shared_ptr<void> object) {
  static const DWORD slot = FlsAlloc([](void* kept) { delete static_cast<Objects*>(kept); });
  if (FlsGetValue(slot) == nullptr && FlsSetValue(slot, new Objects) == 0) throw std::bad_alloc();
  static_cast<Objects*>(FlsGetValue(slot))->push_back(std::move(object));
}

std::FILE* open_to_read(const std::string& path) {
  return _wfopen(to_wide(path).c_str(), L"rb");
}

std::vector<std::string> command_line(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> words;
  for (int index = 1; index < count; ++index) words.push_back(to_utf8(wide[index]));
  LocalFree(wide);
  return words;
}

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;  // _isatty would also accept NUL.
  return GetConsoleMode(handle_of(stream), &mode) != 0;
}

void keep_newlines() {
  _setmode(_fileno(stdout), _O_BINARY);
}

void print_note(const std::string& text) {
  if (is_terminal(stderr)) {
    const std::wstring wide = to_wide(text);
    WriteConsoleW(handle_of(stderr), wide.data(), static_cast<DWORD>(wide.size()), nullptr,
                  nullptr);
  } else {
    std::cerr << text;
  }
}

#else

double physical_memory() {
  return static_cast<double>(sysconf(_SC_PAGESIZE)) * static_cast<double>(sysconf(_SC_PHYS_PAGES));
}

double free_address_space() {
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur == RLIM_INFINITY) {
    return std::numeric_limits<double>::infinity();
  }
  double mapped_pages = 0;  // Only Linux has this file.
  std::ifstream("/proc/self/statm") >> mapped_pages;
  const double mapped = mapped_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::max(static_cast<double>(addresses.rlim_cur) - mapped, 0.0);
}

void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

void keep_until_thread_ends(std::shared_ptr<void> object) {
  thread_local Objects kept;
  kept.push_back(std::move(object));
}

std::FILE* open_to_read(const std::string& path) {
  return std::fopen(path.c_str(), "rb");
}

std::vector<std::string> command_line(int argc, char** argv) {
  return {argv + std::min(argc, 1), argv + argc};
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

void keep_newlines() {}

void print_note(const std::string& text) {
  std::cerr << text;
}

#endif

}  // namespace sbmkit::platform
