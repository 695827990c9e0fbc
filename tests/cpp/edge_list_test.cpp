#include "sbmkit/edge_list.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "io/cells.hpp"
#include "sbmkit/random.hpp"

using namespace sbmkit;

namespace {

std::string listed(const Graph& graph) {
  std::string text;
  for (const Edge edge : graph.edges()) {
    text += std::to_string(edge.low) + "-" + std::to_string(edge.high) + " ";
  }
  return text;
}

// The edges, or the error.
std::string outcome(std::string_view text, Count n_nodes = 4) {
  Control control;
  try {
    return listed(parse_indexed_edge_list(text, n_nodes, control));
  } catch (const BadRow& error) {
    return error.what();
  }
}

// Without the spare byte of a string, so that a sanitizer sees any read past the end.
std::vector<char> random_text(Random& random) {
  static const std::vector<std::string> pieces = {
      "0",          "1",      "7",         "12345678",     "999999999",
      "9000000000", "007",    "-1",        "0.0",          "1e3",
      "a",          " ",      " ",         "\t",           ",",
      ",",          ";",      "\n",        "\n",           "\n",
      "\r",         "\r\n",   "\"",        "\"\"",         "#",
      "%",          "{",      "'weight':", "np.f(",        "1 2\n",
      "3,40\r\n",   "5\t6\n", "7 8 0\n",   "\xEF\xBB\xBF", "\xC2\xA0"};
  std::vector<char> text;
  const bool mostly_edges = random.below(2) == 0;
  for (auto count = random.below(40); count > 0; --count) {
    std::string piece = pieces[random.below(pieces.size())];
    if (mostly_edges && random.below(8) != 0) {
      piece = std::to_string(random.below(1 + random.below(99))) + " \t,"[random.below(3)] +
              std::to_string(random.below(1U << random.below(31U))) + "\n";
    } else if (random.below(30) == 0) {
      piece.assign(1, static_cast<char>(random.below(256)));
    }
    text.insert(text.end(), piece.begin(), piece.end());
  }
  text.shrink_to_fit();
  return text;
}

// Each row as its line and fields, with or without the shortcut for plain pairs.
std::string tokens(std::string_view text, const Dialect& dialect, bool shortcut) {
  Control control;
  RowReader rows(text, dialect, control);
  std::string found;
  try {
    while (true) {
      if (const IdPair ids = shortcut ? rows.next_plain_pair() : IdPair()) {
        found += std::to_string(ids.first) + "|" + std::to_string(ids.second) + "|";
      } else if (rows.next()) {
        for (const std::string_view field : rows.fields()) found.append(field) += '|';
      } else {
        return found;
      }
      found += std::to_string(rows.line()) + "\n";
    }
  } catch (const BadRow& error) {
    return found + error.what();
  }
}

// Whether the text is refused, or each code stands for the number or the word in its field.
bool is_refused_or_faithful(std::string_view text, const Dialect& dialect, std::size_t width) {
  Control control;
  try {
    Cells cells = parse_cells(text, dialect, 0, std::vector<bool>(width, true), control);
    const std::vector<Node> distinct =
        rank_codes(cells.codes.data(), static_cast<Count>(cells.codes.size()),
                   {cells.words.begin(), cells.words.end()}, control);
    RowReader rows(text, dialect, control);
    std::size_t place = 0;
    while (rows.next()) {
      rows.take_weight_from_dictionary();
      for (std::size_t column = 0; column < width; ++column) {
        const Node code = distinct.at(cells.codes.at(place++));
        if (rows.field(column) != (code < 0 ? cells.words[word_of(code)] : std::to_string(code)))
          return false;
      }
    }
    const std::vector<bool> numbers(width, false);
    return parse_cells(text, dialect, 0, numbers, control).codes.size() == place;
  } catch (const BadRow&) {
    return true;
  }
}

}  // namespace

TEST_CASE("an indexed edge list may be untidy") {
  for (const char* text :
       {"0 1\n1 3\n", "# c\r\n\r\n3,1\r\n1;0", "\xEF\xBB\xBFSource,Target\n0,1\n1,3\n",
        "0 1\r1 3\r", "0\t1\t2.5\tx\n1 0\n2 2\n 1  3 # c\n", "0 1 1\n0 2 0\n1 3 {}\n",
        "00 1.0e+00\n1 3\n"}) {
    CHECK(outcome(text) == "0-1 1-3 ");
  }
  CHECK(outcome("0 1 0,5\n1;3;0,5\n0 , 2,0,5\n,,\n") == "0-1 1-3 ");
  CHECK(outcome("").empty());
}

TEST_CASE("a bad line of an indexed edge list is named") {
  const auto says = [](const std::string& text, const char* start) {
    return outcome(text).rfind(start, 0) == 0;
  };
  CHECK(says("0 1\n\n0 4\n", "line 3: node '4' is out of range"));
  CHECK(says("0 1\n0 4\n" + std::string(40, '\n'), "line 2: node '4' is out of range"));
  CHECK(says("0 99999999999999999999\n", "line 1: node '99999999999999999999' is out of range"));
  CHECK(says("0 1\r\n2\r\n", "line 2: the row with '2' is no edge"));
  CHECK(says("0,,1\n", "line 1: the row with '0' is no edge"));
  CHECK(says("0 -1\n", "line 1: '-1' is not a node id"));
  CHECK(says("0 1.5\n", "line 1: '1.5' is not a node id"));
  CHECK(says("0 nan\n", "line 1: 'nan' is not a node id"));
  CHECK(says("0 \x1b[2J\n", "line 1: '\\x1b[2J' is not a node id"));
  CHECK(says("0 1 -2\n", "line 1: the weight '-2' is negative"));
}

TEST_CASE("an indexed edge list is read from a path in any script, which errors name") {
  Control control;
  const std::string name = "sbmkit-réseau-网络-" + std::to_string(std::random_device()());
  const auto path = std::filesystem::temp_directory_path() / std::filesystem::u8path(name);
  const auto read = [&](const std::string& text) {
    std::ofstream(path) << text;
    return listed(read_indexed_edge_list(path.u8string(), 3, control));
  };
  CHECK(read("2 0\n") == "0-2 ");
  CHECK_THROWS_WITH(read("x y\n"), doctest::Contains(name.c_str()));
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(read_indexed_edge_list("absent.txt", 3, control),
                    doctest::Contains("cannot read absent.txt"));
  CHECK_THROWS_WITH(read_indexed_edge_list(".", 3, control), doctest::Contains("cannot read ."));
}

TEST_CASE("many names are numbered in sorted order") {
  Control control;
  std::string text;
  for (int node = 0; node < 5'000; ++node) {
    text += "n" + std::to_string(node) + " n" + std::to_string(node / 2) + "\n";
  }
  Cells cells = parse_cells(text, Dialect(), 0, {true, true}, control);
  const std::vector<Node> distinct =
      rank_codes(cells.codes.data(), 10'000, {cells.words.begin(), cells.words.end()}, control);
  CHECK(distinct.size() == 5'000);
  CHECK(std::is_sorted(distinct.begin(), distinct.end(), [&](Node a, Node b) {
    return cells.words[word_of(a)] < cells.words[word_of(b)];
  }));
  CHECK(is_refused_or_faithful(text, Dialect(), 2));
}

// SBMKIT_FUZZ_ROUNDS asks for a longer run.
TEST_CASE("fuzz: the parsers refuse or read any text, and the shortcut changes nothing") {
  const char* asked = std::getenv("SBMKIT_FUZZ_ROUNDS");
  const Count rounds = asked == nullptr ? 4'000 : std::stoll(asked);
  const std::array<Dialect, 4> dialects{{{" \t,;", "#%"}, {" \t", "#%"}, {",", "#%"}, {"\t", ""}}};
  Control control;
  Random random(4);
  for (Count round = 0; round < rounds; ++round) {
    const std::vector<char> bytes = random_text(random);
    const std::string_view text(bytes.data(), bytes.size());
    const Dialect& dialect = dialects[random.below(dialects.size())];
    INFO("round ", round);
    REQUIRE(tokens(text, dialect, true) == tokens(text, dialect, false));
    REQUIRE(outcome(text, 1U << 20U).find('\n') == std::string::npos);
    REQUIRE(is_refused_or_faithful(text, dialect, 2 + random.below(4U)));
  }
}

TEST_CASE("bare fields are split as they are in quotes") {
  Random random(7);
  for (const char* separators : {",", " \t", " \t,;"}) {
    const std::string_view marks = separators;
    std::string bare;
    std::string quoted;
    for (int cell = 0; cell < 2000; ++cell) {
      const std::string digits =
          (random.below(3) == 0 ? "n" : "") + std::to_string(random.below(12));
      char mark = random.below(9) == 0 ? '\n' : marks[random.below(marks.size())];
      if (mark == ',' && marks.size() > 1) mark = ';';  // It could be a decimal mark.
      bare.append(digits) += mark;
      quoted.append("\"").append(digits).append("\"") += mark;
    }
    const Dialect dialect{separators};
    CHECK(tokens(bare, dialect, false) == tokens(quoted, dialect, false));
  }
}
