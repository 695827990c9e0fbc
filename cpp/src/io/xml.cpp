#include <charconv>

#include "io/tree.hpp"

namespace sbmkit {
namespace {

class XmlParser : TreeParser {
 public:
  XmlParser(std::string_view text, Control& control) : TreeParser(text, "XML", control) {}

  Tree run() {
    const auto is_allowed = [](unsigned char c) { return c >= ' ' || c == '\n' || c == '\t'; };
    unsigned char faults = 0;  // A loop that never leaves early is vectorised.
    for (const char byte : rest()) faults |= static_cast<unsigned char>(!is_allowed(byte));
    if (faults != 0) {
      take_while(is_allowed);
      fail("the control character " + excerpt({place_, 1}) + " is not allowed");
    }
    while (goes_on()) {
      if (!tags_.empty() && *place_ != '<') {
        decode('<');
      } else if (take("</")) {
        end_tag();
      } else if (take("<!--")) {
        take_until("--", "a comment");
        expect(">");
      } else if (take("<?")) {
        take_name();
        skip_blanks() ? void(take_until("?>", "an instruction")) : expect("?>");
      } else if (!tags_.empty() && take("<![CDATA[")) {
        keep(take_until("]]>", "a CDATA section"));
      } else if (tree_.items.size() == 1 && take("<!DOCTYPE")) {
        skip_doctype();
      } else if ((!tags_.empty() || tree_.items.size() == 1) && take("<")) {
        start_tag();
      } else if (!skip_blanks()) {
        fail(excerpt(rest()) + " lies outside the root element");
      }
    }
    return finish();
  }

 private:
  bool skip_blanks() {
    return !take_while([](char byte) { return is_blank(byte); }).empty();
  }

  void expect(std::string_view mark) {
    if (!take(mark)) fail(excerpt(mark) + " should come before " + excerpt(rest()));
  }

  std::string_view take_name() {
    if (!is_letter(*place_)) fail("a name should come before " + excerpt(rest()));
    return take_while([](char c) { return is_letter(c) || (c >= '-' && c <= ':' && c != '/'); });
  }

  /// Its own declarations could define entities and default attributes, so they are refused.
  void skip_doctype() {
    while (goes_on() && *place_ != '>') {
      const char byte = *place_++;
      if (byte == '[') fail("the DOCTYPE declares entities or the like, which are not read");
      if (byte == '"' || byte == '\'') take_until({&byte, 1}, "a quote");
    }
    expect(">");
  }

  void start_tag() {
    const std::string_view tag = tags_.emplace_back(take_name());
    const std::size_t element = add(tag.substr(tag.rfind(':', tag.size() - 2) + 1), true, {});
    open_.push_back(element);
    while (skip_blanks() && *place_ != '>' && *place_ != '/' && goes_on()) {
      const std::string_view name = take_name();
      skip_blanks();
      expect("=");
      skip_blanks();
      const char quote = *place_ == '\'' ? '\'' : '"';
      expect({&quote, 1});
      const char* value = out_ = place_;
      decode(quote);
      expect({&quote, 1});
      const auto key = tree_.items[add(name, false, std::string_view(value, out_ - value))].key;
      last_owners_.resize(tree_.keys.size());
      if (std::exchange(last_owners_[key], element) == element) fail("a name is given twice");
    }
    const bool is_empty = take("/");
    expect(">");
    out_ = place_;
    tree_.items[element].value = here();
    newest_ = element;
    if (is_empty) end_element();
  }

  void end_tag() {
    const std::string_view tag = take_name();
    if (tags_.empty() || tag != tags_.back()) fail(excerpt(tag) + " ends, but another tag is open");
    skip_blanks();
    expect(">");
    end_element();
  }

  void end_element() {
    const char* start = tree_.items[newest_].value.data();
    if (open_.back() == newest_) tree_.items[newest_].value = std::string_view(start, out_ - start);
    tags_.pop_back();
    close();
  }

  /// A value never grows in decoding, so it is written over what has been read.
  void keep(std::string_view piece) {
    if (piece.data() != out_) std::char_traits<char>::move(out_, piece.data(), piece.size());
    out_ += piece.size();
  }

  /// An element's text or an attribute's value, up to its closing mark.
  void decode(char closing) {
    const auto is_plain = [=](char c) { return c != closing && c != '&' && c != '<' && c != ']'; };
    do {
      const std::string_view piece = take_while(is_plain);
      keep(piece);
      if (closing != '<') std::replace_if(out_ - piece.size(), out_, is_blank, ' ');
      if (closing == '<' && take("]]>")) fail("']]>' is out of place");
    } while (goes_on() && (take("]") ? (keep("]"), true) : decode_reference()));
  }

  /// False if there is none here.
  bool decode_reference() {
    if (!take("&")) return false;
    if (const int base = take("#x") ? 16 : take("#") ? 10 : 0) {
      std::uint32_t code = 0;
      place_ += std::from_chars(place_, place_ + rest().size(), code, base).ptr - place_;
      const bool allowed = code < 0xD800
                               ? code >= ' ' || code == '\t' || code == '\n' || code == '\r'
                               : code >= 0xE000 && code <= 0x10FFFF && code / 2 != 0x7FFF;
      if (!allowed || !take(";")) fail("a character's number is not valid");
      // In UTF-8, the first byte has a mark of the length, and each further one holds six bits.
      unsigned further = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
      *out_++ =
          static_cast<char>(std::array{0U, 0xC0U, 0xE0U, 0xF0U}[further] | code >> 6 * further);
      while (further-- > 0) *out_++ = static_cast<char>(0x80U | (code >> 6 * further & 0x3FU));
      return true;
    }
    for (const std::string_view entity : {"&amp;", "<lt;", ">gt;", "\"quot;", "'apos;"}) {
      if (!take(entity.substr(1))) continue;
      *out_++ = entity[0];
      return true;
    }
    fail("'&' starts no known entity before " + excerpt(rest()));
  }

  char* out_ = nullptr;
  std::size_t newest_ = 0;  ///< The element that started last.
  std::vector<std::string_view> tags_;
  std::vector<std::size_t> last_owners_;  ///< For each key, the last element that had it.
};

}  // namespace

Tree parse_xml(std::string_view text, Control& control) {
  return XmlParser(text, control).run();
}

}  // namespace sbmkit
