// All that differs between operating systems. Paths and other text are UTF-8 on each.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace sbmkit::platform {

/// The bytes of memory that the machine has.
double physical_memory();

/// The bytes that `ulimit -v` still allows; infinite if there is no such limit.
double free_address_space();

/// Asks for huge pages behind these bytes, where the system has them.
void advise_huge_pages(void* memory, std::size_t bytes);

void keep_until_thread_ends(std::shared_ptr<void> object);

/// An object that lives as long as this thread: `thread_local auto& x = new_for_thread<T>();`.
/// A plain `thread_local T` is unsafe, as MinGW frees its memory before it runs its destructor.
template <class T>
T& new_for_thread() {
  const auto object = std::make_shared<T>();
  keep_until_thread_ends(object);
  return *object;
}

/// As `std::fopen(path, "rb")`.
std::FILE* open_to_read(const std::string& path);

/// The words of the command line after the program's name, given the arguments of `main`.
std::vector<std::string> command_line(int argc, char** argv);

bool is_terminal(std::FILE* stream);

/// Makes standard output end its lines with "\n" alone, so that it is the same on any system.
void keep_newlines();

/// Writes to standard error, so that a terminal shows letters beyond ASCII.
void print_note(const std::string& text);

}  // namespace sbmkit::platform
