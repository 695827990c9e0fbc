// A command line in the GNU style, in which an option may take a list of values.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

namespace sbmkit::cli {

enum class Takes { nothing, one, list };

struct Flag {
  char letter;  ///< 0 if it has none.
  const char* name;
  Takes takes;
  const char* type;
  const char* help;
};

/// A long flag may be cut short, as long as only one starts that way. A list runs to the next flag,
/// or is given as "[a, b]". Everything throws std::invalid_argument for a bad command line.
class Arguments {
 public:
  Arguments(const std::vector<Flag>& flags, const std::vector<std::string>& words);

  bool has(const std::string& name) const { return values_.count(name) != 0; }
  /// Of a flag that was given.
  const std::string& text(const std::string& name) const;
  const std::vector<std::string>& texts(const std::string& name) const { return values_.at(name); }
  /// Empty if the flag was not given.
  std::vector<double> reals(const std::string& name) const;
  /// Whether a flag was given, and not turned off as by --name=false.
  bool is_on(const std::string& name) const;

  /// Refuses what was neither a flag nor the value of one.
  void refuse_strays() const;

 private:
  std::string next_word();
  void take_long_flag(const std::string& word, const std::vector<Flag>& flags);
  void take_letters(const std::string& word, const std::vector<Flag>& flags);
  /// `attached` is the value in the flag's own word, as in -t5 or --seed=1, or is empty.
  void take_values(const Flag& flag, const std::string& attached);

  std::deque<std::string> unread_;
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> strays_;
};

/// A line or more for each flag.
std::string describe(const std::vector<Flag>& flags);

}  // namespace sbmkit::cli
