#include "io/tree.hpp"

namespace sbmkit {
namespace {

class GmlParser : TreeParser {
 public:
  GmlParser(std::string_view text, Control& control) : TreeParser(text, "GML", control) {}

  Tree run() {
    while (skip_gap()) open_.size() > 1 && take("]") ? close() : read_item();
    return finish();
  }

 private:
  /// Blanks, no-break spaces and comments. False at the end of the text.
  bool skip_gap() {
    do {
      take_while([](char byte) { return is_blank(byte); });
      if (*place_ == '#') take_while([](char byte) { return byte != '\n' && byte != '\r'; });
    } while (goes_on() && (take("\n") || take("\r") || take("\xC2\xA0")));
    return goes_on();
  }

  void read_item() {
    if (!is_letter(*place_)) fail(excerpt({place_, 1}) + " is out of place");
    const auto key = take_while([](char byte) { return is_letter(byte) || is_digit(byte); });
    if (!skip_gap() || *place_ == ']') fail("the key " + excerpt(key) + " has no value");
    if (take("[")) return open_.push_back(add(key, true, here()));
    const char* start = place_;
    const auto is_bare = [](char c) { return !is_blank(c) && c != '[' && c != ']' && c != '"'; };
    take("\"") ? take_until("\"", "a quote") : take_while(is_bare);
    add(key, false, std::string_view(start, place_ - start));
  }
};

}  // namespace

Tree parse_gml(std::string_view text, Control& control) {
  return GmlParser(text, control).run();
}

}  // namespace sbmkit
