// GML and XML as one kind of tree, and what their parsers share.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/io/text_table.hpp"
#include "sbmkit/support/memory.hpp"

namespace sbmkit {

/// Item 0 is the document, and each item comes before those that it holds.
struct Tree {
  struct Item {
    std::size_t key;
    std::size_t end;         ///< The first item past those that it holds.
    std::string_view value;  ///< It starts at the same offset in `text` as in the file.
  };

  std::unique_ptr<char[]> text;   ///< The file with its values decoded in place, and then a NUL.
  std::vector<std::string> keys;  ///< That of an XML element or a GML list is in <brackets>.
  Buffer<Item> items;
};

/// Both take UTF-8, XML with \n for line ends, and throw std::invalid_argument with the line of a
/// fault. A GML value keeps its quotes. An XML element loses its prefix, and its value is its text
/// unless it holds other elements.
Tree parse_gml(std::string_view text, Control& control);
Tree parse_xml(std::string_view text, Control& control);

class TreeParser {
 public:
  TreeParser(std::string_view text, const char* language, Control& control)
      : file_(text), language_(language), control_(control) {
    require_memory(20.0 * static_cast<double>(text.size()), "this file");
    tree_.text.reset(place_ = new char[text.size() + 1]);
    prefer_huge_pages(place_, text.size());
    place_[text.copy(place_, text.size())] = '\0';
    tree_.items.reserve(text.size() / 8);  // Growing would touch every page twice.
    open_.push_back(add("document", true, {}));
  }

 protected:
  static bool is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
  static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
  static bool is_letter(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           static_cast<unsigned char>(byte) > 127;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    const auto line = 1 + std::count(file_.begin(), file_.end() - rest().size(), '\n');
    throw std::invalid_argument("line " + std::to_string(line) + ": in this " + language_ + ", " +
                                reason);
  }

  std::string_view rest() const { return file_.substr(place_ - tree_.text.get()); }

  /// An empty value, which still tells its line.
  std::string_view here() const { return std::string_view(place_, 1).substr(0, 0); }

  /// False at the end of the text. Each round of a parser's loops asks, so that it can be stopped.
  bool goes_on() {
    if (++rounds_ == 0) control_.check();
    return !rest().empty();
  }

  bool take(std::string_view mark) {
    const bool found =
        *place_ == mark[0] && (mark.size() == 1 || rest().substr(0, mark.size()) == mark);
    if (found) place_ += mark.size();
    return found;
  }

  template <class Test>
  std::string_view take_while(Test belongs) {
    char* end = place_;
    while (belongs(*end) && *end != '\0') ++end;
    const std::size_t size = end - place_;
    return {std::exchange(place_, end), size};
  }

  /// What lies before the mark, which is taken too.
  std::string_view take_until(std::string_view mark, const char* opened) {
    const std::size_t size = rest().find(mark);
    if (size == std::string_view::npos) fail(std::string(opened) + " is opened and never closed");
    return {std::exchange(place_, place_ + size + mark.size()), size};
  }

  /// Puts an item into the innermost open one, and returns its place.
  std::size_t add(std::string_view key, bool is_list, std::string_view value) {
    // A file has few keys, and a guess from a key's ends is quicker than its hash.
    auto& [known, number] = recent_[is_list][(key.front() + 7 * key.back() + key.size()) % 64];
    if (known != key) {
      const auto [entry, is_new] = numbers_[is_list].try_emplace(key, tree_.keys.size());
      if (is_new) tree_.keys.push_back(is_list ? '<' + std::string(key) + '>' : std::string(key));
      std::tie(known, number) = *entry;
    }
    tree_.items.push_back({number, tree_.items.size() + 1, value});
    return tree_.items.size() - 1;
  }

  void close() {
    tree_.items[open_.back()].end = tree_.items.size();
    open_.pop_back();
  }

  Tree finish() {
    if (open_.size() > 1) fail(excerpt(tree_.keys[tree_.items[open_.back()].key]) + " never ends");
    close();
    return std::move(tree_);
  }

  Tree tree_;
  char* place_;
  std::vector<std::size_t> open_;

 private:
  std::string_view file_;
  const char* language_;
  Control& control_;
  std::uint16_t rounds_ = 0;
  std::array<std::unordered_map<std::string_view, std::size_t>, 2> numbers_;
  std::array<std::array<std::pair<std::string_view, std::size_t>, 64>, 2> recent_{};
};

}  // namespace sbmkit
