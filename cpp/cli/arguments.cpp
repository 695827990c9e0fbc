#include "arguments.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace sbmkit::cli {
namespace {

using Texts = std::vector<std::string>;

std::string joined(const Texts& texts, const char* between) {
  std::string all;
  for (const std::string& text : texts) all.append(&text == texts.data() ? "" : between) += text;
  return all;
}

std::invalid_argument unconvertible(const std::string& name, const Texts& texts) {
  return std::invalid_argument("Could not convert: --" + name + " = " + joined(texts, ","));
}

std::invalid_argument lacks_value(const Flag& flag) {
  return std::invalid_argument(std::string("--") + flag.name + ": 1 required " + flag.type +
                               " missing");
}

bool is_value(std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return true;
  const std::size_t digit = word[1] == '.' && word.size() > 2 ? 2 : 1;
  return std::isdigit(static_cast<unsigned char>(word[digit])) != 0;
}

void add_items(const std::string& word, Texts& items) {
  if (word.size() < 2 || word.front() != '[' || word.back() != ']') return items.push_back(word);
  std::istringstream list(word.substr(1, word.size() - 2));
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    if (!item.empty()) items.push_back(item);
  }
}

// The flag with this name, or else the only one that starts with it; null if there is none.
const Flag* named(const std::string& typed, const std::vector<Flag>& flags) {
  std::vector<const Flag*> matches;
  for (const Flag& flag : flags) {
    const std::string_view name = flag.name;
    // --h asks for help, and is not short for --history.
    if (name == typed || (name == "help" && typed == "h")) return &flag;
    if (!typed.empty() && name.substr(0, typed.size()) == typed) matches.push_back(&flag);
  }
  if (matches.size() < 2) return matches.empty() ? nullptr : matches[0];
  throw std::invalid_argument("--" + typed + " could mean --" + matches[0]->name + " or --" +
                              matches[1]->name);
}

}  // namespace

Arguments::Arguments(const std::vector<Flag>& flags, const Texts& words)
    : unread_(words.begin(), words.end()) {
  while (!unread_.empty() && unread_.front() != "--") {
    const std::string word = next_word();
    if (is_value(word)) {
      strays_.push_back(word);
    } else if (word[1] == '-') {
      take_long_flag(word, flags);
    } else {
      take_letters(word, flags);
    }
  }
  if (unread_.size() > 1) strays_.insert(strays_.end(), unread_.begin(), unread_.end());
}

std::string Arguments::next_word() {
  std::string word = std::move(unread_.front());
  unread_.pop_front();
  return word;
}

void Arguments::take_long_flag(const std::string& word, const std::vector<Flag>& flags) {
  const std::size_t equals = std::min(word.find('='), word.size());
  const Flag* flag = named(word.substr(2, equals - 2), flags);
  if (flag == nullptr) return strays_.push_back(word);
  take_values(*flag, word.substr(std::min(equals + 1, word.size())));
}

void Arguments::take_letters(const std::string& word, const std::vector<Flag>& flags) {
  for (std::size_t at = 1; at < word.size(); ++at) {
    const auto flag = std::find_if(flags.begin(), flags.end(),
                                   [&](const Flag& each) { return each.letter == word[at]; });
    if (flag == flags.end()) {
      if (strays_.empty() || strays_.back() != word) strays_.push_back(word);
    } else if (flag->takes == Takes::nothing) {
      take_values(*flag, "");
    } else {
      return take_values(*flag, word.substr(at + 1));
    }
  }
}

void Arguments::take_values(const Flag& flag, const std::string& attached) {
  Texts& values = values_[flag.name];
  if (flag.takes == Takes::nothing) return values.push_back(attached.empty() ? "true" : attached);
  const auto add = [&](const std::string& word) {
    flag.takes == Takes::list ? add_items(word, values) : values.push_back(word);
  };
  const std::size_t before = values.size();
  if (!attached.empty()) add(attached);
  while (values.size() == before) {
    if (unread_.empty()) throw lacks_value(flag);
    add(next_word());
  }
  if (flag.takes != Takes::list) return;
  while (!unread_.empty() && is_value(unread_.front())) add(next_word());
  if (!unread_.empty() && unread_.front() == "--") unread_.pop_front();
}

const std::string& Arguments::text(const std::string& name) const {
  const Texts& given = texts(name);
  if (given.size() == 1) return given.front();
  throw std::invalid_argument("--" + name + ": At most 1 required but received " +
                              std::to_string(given.size()));
}

std::vector<double> Arguments::reals(const std::string& name) const {
  std::vector<double> numbers;
  if (!has(name)) return numbers;
  const auto groups_digits = [](char mark) { return mark == '_' || mark == '\'' || mark == ','; };
  for (std::string number : texts(name)) {
    const bool is_empty = number.empty();
    number.erase(std::remove_if(number.begin(), number.end(), groups_digits), number.end());
    char* end = nullptr;
    numbers.push_back(std::strtod(number.c_str(), &end));
    const std::size_t used = end - number.c_str();
    if ((used == 0 && !is_empty) || number.find_first_not_of(" \t\r\n", used) != number.npos) {
      throw unconvertible(name, texts(name));
    }
  }
  return numbers;
}

bool Arguments::is_on(const std::string& name) const {
  if (!has(name)) return false;
  std::string word = texts(name).back();
  for (char& letter : word) letter = std::tolower(static_cast<unsigned char>(letter));
  for (const char* yes : {"true", "t", "yes", "y", "on", "enable", "+"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "f", "no", "n", "off", "disable", "-"}) {
    if (word == no) return false;
  }
  char* end = nullptr;
  const auto number = std::strtoll(word.c_str(), &end, 0);
  if (*end != '\0') throw unconvertible(name, {texts(name).back()});
  return number > 0;
}

void Arguments::refuse_strays() const {
  if (strays_.empty()) return;
  throw std::invalid_argument(std::string("The following ") +
                              (strays_.size() == 1 ? "argument was" : "arguments were") +
                              " not expected: " + joined(strays_, " "));
}

std::string describe(const std::vector<Flag>& flags) {
  constexpr std::size_t margin = 28;
  constexpr std::size_t width = 80;
  std::string text;
  for (const Flag& flag : flags) {
    std::string line = flag.letter != 0 ? std::string("  -") + flag.letter + ", --" : "      --";
    line.append(flag.name).append(flag.takes == Takes::nothing ? "" : " ").append(flag.type);
    if (flag.takes == Takes::list) line += " ...";
    std::istringstream words(flag.help);
    bool is_first = true;
    for (std::string word; words >> word; is_first = false) {
      if (is_first ? line.size() > margin : line.size() + word.size() >= width) {
        text.append(line) += '\n';
        line.clear();
      }
      line.resize(std::max(line.size(), margin) + 1, ' ');
      line += word;
    }
    text.append(line) += '\n';
  }
  return text;
}

}  // namespace sbmkit::cli
