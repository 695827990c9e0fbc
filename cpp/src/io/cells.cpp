#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/name_index.hpp"

namespace sbmkit {
namespace {

// Words count down from -1 and reals up from the lowest code, so they must not meet.
constexpr std::size_t most_reals = std::size_t{1} << 30U;

// The code of a field that is a number as it stands, or `Cells::empty`.
Node number_code(std::string_view field, char decimal, Buffer<double>& reals) {
  bool grouped = false;
  const double value = number_of(field, decimal, grouped);
  // From 2^53 on, a double may lose digits of what could be an id.
  if (grouped || !(std::abs(value) < 0x1p53)) return Cells::empty;
  if (value >= 0 && value < 1e9 && value == static_cast<Node>(value)) {
    return static_cast<Node>(value);
  }
  if (reals.size() == most_reals) throw TooLarge("the table holds too many numbers");
  reals.push_back(value);
  return Cells::first_real + static_cast<Node>(reals.size() - 1);
}

// As a number that sorts as they do. UTF-8 has no byte of 255, so the largest is free.
std::uint64_t eight_bytes(std::string_view word, std::size_t start) {
  std::uint64_t key = 0;
  for (std::size_t place = start; place < start + 8; ++place) {
    key = key << 8U | (place < word.size() ? static_cast<unsigned char>(word[place]) : 0U);
  }
  return key;
}

// Numbers codes that lie far apart from 0 up, and returns what each number stands for.
std::vector<Node> close_gaps(Node* codes, Count size, Control& control) {
  Buffer<Node> numbers(size);
  NameIndex index(numbers, control);
  for (Count place = 0; place < size; ++place) {
    if (place % (1U << 20U) == 0) control.check();
    index.add({reinterpret_cast<const char*>(codes + place), sizeof(Node)}, place);
  }
  const std::vector<std::string> names = index.finish();  // The first is "", and no code.
  std::vector<Node> originals(names.size() - 1);
  for (std::size_t number = 0; number < originals.size(); ++number) {
    std::memcpy(&originals[number], names[number + 1].data(), sizeof(Node));
  }
  std::transform(numbers.begin(), numbers.end(), codes,
                 [](Node code) { return word_of(code) - 1; });
  return originals;
}

}  // namespace

Cells parse_cells(std::string_view text, const Dialect& dialect, Count skipped_rows,
                  const std::vector<bool>& holds_names, Control& control) {
  RowReader rows(text, dialect, control);
  for (Count row = 0; row < skipped_rows && rows.next(); ++row) rows.forget_comments();
  const std::size_t width = holds_names.size();
  Cells cells;
  Buffer<Node>& codes = cells.codes;
  codes.reserve(text.size() / 2 + width);  // Unused pages are free.
  NameIndex index(codes, control);
  while (true) {
    if (const IdPair ids = width == 2 ? rows.next_plain_pair() : IdPair()) {
      codes.push_back(ids.first);
      codes.push_back(ids.second);
      continue;
    }
    if (!rows.next()) break;
    rows.take_weight_from_dictionary();
    const auto& fields = rows.fields();
    if (fields.size() > width) {
      rows.fail<ExtraFields>("there are " + std::to_string(fields.size()) + " fields where " +
                             std::to_string(width) + " are expected");
    }
    const std::size_t start = codes.size();
    if (start + width > codes.capacity()) {
      require_memory(6.0 * sizeof(Node) * static_cast<double>(start), "this table");
    }
    for (std::size_t column = 0; column < fields.size(); ++column) {
      const std::string_view field = fields[column];
      Node code = plain_id(field);
      if (code < 0 && !holds_names[column]) code = number_code(field, dialect.decimal, cells.reals);
      codes.push_back(code);
      if (code == Cells::empty && !field.empty()) index.add(field, start + column);
    }
    for (std::size_t column = fields.size(); column < width; ++column)
      codes.push_back(Cells::empty);
  }
  cells.words = index.finish();
  cells.doubtful_comment = rows.doubtful_comment();
  return cells;
}

std::vector<Node> rank_codes(Node* codes, Count size, const std::vector<std::string_view>& words,
                             Control& control) {
  Node lowest = 0;
  Node highest = 0;
  for (Count place = 0; place < size; ++place) {
    lowest = std::min(lowest, codes[place]);
    highest = std::max(highest, codes[place]);
  }
  if (lowest < -static_cast<Count>(words.size())) throw std::invalid_argument("no such word");

  // Each code has the slot `code - lowest`, which holds the code as it came if it is in use.
  constexpr Node unused = Cells::first_real;
  std::vector<Node> slots;
  if (highest > 4 * size + 65536) {
    slots = close_gaps(codes, size, control);
    lowest = 0;
  } else {
    std::vector<char> seen(Count{highest} - lowest + 1, 0);
    char* const of_code = seen.data() - lowest;
    for (Count place = 0; place < size; ++place) of_code[codes[place]] = 1;
    for (Node code = lowest; code <= highest; ++code) {
      slots.push_back(of_code[code] != 0 ? code : unused);
    }
  }
  // The first bytes in which words differ stand beside their slots, where the cache holds them.
  std::string_view shared = words.empty() ? "" : words.back();
  for (const std::string_view word : words) {
    const auto same = std::mismatch(shared.begin(), shared.end(), word.begin(), word.end()).first;
    if (!word.empty()) shared = shared.substr(0, same - shared.begin());
  }
  struct Entry {
    std::array<std::uint64_t, 2> key;
    Node slot;
  };
  std::vector<Entry> entries;
  for (Node slot = 0; slot < static_cast<Count>(slots.size()); ++slot) {
    if (const Node code = slots[slot]; code >= 0) {
      entries.push_back({{~std::uint64_t{0}, static_cast<std::uint64_t>(code)}, slot});
    } else if (code != unused) {
      const std::string_view word = words[word_of(code)];
      entries.push_back(
          {{eight_bytes(word, shared.size()), eight_bytes(word, shared.size() + 8)}, slot});
    }
  }
  std::uint16_t comparisons = 0;
  const auto precedes = [&](const Entry& a, const Entry& b) {
    if (++comparisons == 0) control.check();
    if (a.key[0] != b.key[0]) return a.key[0] < b.key[0];
    if (a.key[1] != b.key[1]) return a.key[1] < b.key[1];
    return a.slot != b.slot && words[word_of(slots[a.slot])] < words[word_of(slots[b.slot])];
  };
  const bool is_sorted = std::is_sorted(entries.begin(), entries.end(), precedes);
  if (!is_sorted) std::sort(entries.begin(), entries.end(), precedes);
  std::vector<Node> order;
  order.reserve(entries.size());
  for (const Entry& entry : entries) {
    order.push_back(std::exchange(slots[entry.slot], static_cast<Node>(order.size())));
  }
  if (!is_sorted || lowest < 0 || order.size() < slots.size()) {
    for (Count place = 0; place < size; ++place) codes[place] = slots[codes[place] - lowest];
  }
  return order;
}

}  // namespace sbmkit
