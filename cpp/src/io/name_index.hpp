// Numbers the distinct names in a long stream of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sbmkit/graph.hpp"

namespace sbmkit {

/// Names are looked up in batches, so that their cache misses overlap, and are copied side by
/// side, since their first mentions lie scattered over a text that no cache holds.
class NameIndex {
 public:
  /// The name that comes k-th, from 1, gets the code -1 - k.
  NameIndex(Buffer<Node>& codes, Control& control)
      : control_(control), slots_(1024, Slot{}), codes_(codes) {}

  /// Sets `codes[place]`, by `finish` at the latest. The name is not empty, and lives until then.
  void add(std::string_view name, std::size_t place) {
    waiting_[n_waiting_++] = {name, place};
    if (n_waiting_ == batch) flush();
  }

  /// Ends the stream. Returns "" and then the names.
  std::vector<std::string> finish() {
    flush();
    std::vector<std::string> names(n_names_ + 1);
    for (const Slot& slot : slots_) {
      if (slot.text != nullptr) names[-1 - slot.code] = slot.name();
    }
    return names;
  }

 private:
  static constexpr std::size_t batch = 64;

  struct Slot {
    const char* text;
    std::uint32_t length;
    Node code;
    std::string_view name() const { return {text, length}; }
  };

  std::size_t home(std::string_view name) const {
    return std::hash<std::string_view>()(name) & (slots_.size() - 1);
  }

  Slot& find(std::string_view name, std::size_t place) {
    while (slots_[place].text != nullptr && slots_[place].name() != name) {
      place = (place + 1) & (slots_.size() - 1);
    }
    return slots_[place];
  }

  const char* keep(std::string_view name) {
    if (pages_.empty() || pages_.back().size() + name.size() > pages_.back().capacity()) {
      const std::size_t room = slots_.size() * sizeof(Slot) / 4;
      pages_.emplace_back().reserve(std::max(room, name.size()));
    }
    Buffer<char>& page = pages_.back();
    return &*page.insert(page.end(), name.begin(), name.end());
  }

  void grow() {
    if (n_names_ > max_nodes / 4) throw TooLarge("the table holds too many names");
    require_memory(3.0 * sizeof(Slot) * static_cast<double>(slots_.size()), "the node names");
    Buffer<Slot> old(2 * slots_.size(), Slot{});
    old.swap(slots_);
    std::uint16_t moved = 0;
    for (const Slot& slot : old) {
      if (++moved == 0) control_.check();
      if (slot.text != nullptr) find(slot.name(), home(slot.name())) = slot;
    }
  }

  void flush() {
    if (3 * (static_cast<std::size_t>(n_names_) + batch) > slots_.size()) grow();
    std::array<std::size_t, batch> places{};
    for (std::size_t index = 0; index < n_waiting_; ++index) {
      places[index] = home(waiting_[index].first);
      __builtin_prefetch(&slots_[places[index]]);
    }
    for (std::size_t index = 0; index < n_waiting_; ++index) {
      __builtin_prefetch(slots_[places[index]].text);
    }
    for (std::size_t index = 0; index < n_waiting_; ++index) {
      const auto [name, place] = waiting_[index];
      Slot& slot = find(name, places[index]);
      if (slot.text == nullptr)
        slot = {keep(name), static_cast<std::uint32_t>(name.size()), -1 - ++n_names_};
      codes_[place] = slot.code;
    }
    n_waiting_ = 0;
  }

  Control& control_;
  Buffer<Slot> slots_;
  std::vector<Buffer<char>> pages_;
  Buffer<Node>& codes_;
  std::array<std::pair<std::string_view, std::size_t>, batch> waiting_;
  std::size_t n_waiting_ = 0;
  Node n_names_ = 0;
};

}  // namespace sbmkit
