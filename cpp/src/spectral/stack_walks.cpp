// A site's message along an edge is its coordinate less the message that came back along it. So the
// sums of a member's messages follow from each other, and no edge needs any memory.
#include "stack_walks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sbmkit::blockmodel {
namespace {

using namespace subspace;

constexpr Count sites_per_piece = 4096;
constexpr std::size_t most_assumptions = std::size_t{5} * width;
// Up to so many layers, every pattern of signs is tried.
constexpr unsigned most_signed = 6;

SBMKIT_INLINE Row row_at(const float* first) {
  return {load_pack<Floats>(first), load_pack<Floats>(first + width / 2)};
}
template <class Value>
Row row_of(Value value) {
  std::array<float, width> values{};
  for (int column = 0; column < width; ++column) values[column] = static_cast<float>(value(column));
  return row_at(values.data());
}

}  // namespace

std::vector<Assumption> assumptions_for(const SliceEdges& stack, Random& random) {
  const auto n_slices = static_cast<unsigned>(stack.n_slices);
  const std::vector<float> ones(n_slices, 1);
  std::vector<Assumption> all;
  if (stack.in_time()) {
    for (const float persistence : {1.0F, 0.97F, 0.93F, 0.87F, 0.8F, 0.7F, 0.5F, 0.2F})
      all.push_back({ones, persistence});
    return all;
  }
  // Layers that tell equally much have contrasts that fall as the root of their edges.
  std::vector<float> evened(n_slices, 1);
  for (const auto& member : stack.members) evened[member.slice] += member.count;
  const float fewest = *std::min_element(evened.begin(), evened.end());
  for (float& value : evened) value = std::sqrt(fewest / value);
  all = {{ones, 0}, {evened, 0}};
  std::vector<unsigned> by_size(n_slices);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::stable_sort(by_size.begin(), by_size.end(),
                   [&](unsigned a, unsigned b) { return evened[a] < evened[b]; });
  const unsigned n_patterns = n_slices <= most_signed ? (1U << (n_slices - 1)) - 1 : width / 2;
  for (unsigned index = 0;
       index < std::max(n_slices, n_patterns) && all.size() + 2 <= most_assumptions; ++index) {
    if (index < n_slices) {
      all.push_back({std::vector<float>(n_slices, 0), 0});
      all.back().contrasts[by_size[index]] = 1;
    }
    if (index >= n_patterns) continue;
    all.push_back({evened, 0});
    for (unsigned slice = 1; slice < n_slices; ++slice) {
      const bool opposed =
          n_slices <= most_signed ? ((index + 1) >> (slice - 1) & 1U) != 0 : random.below(2) == 0;
      all.back().contrasts[slice] *= opposed ? -1 : 1;
    }
  }
  // Two layers may divide the nodes in one way, for which all others are noise.
  for (unsigned second = 1; second < n_slices && n_slices > 2; ++second) {
    for (unsigned first = 0; first < second && all.size() + 2 <= most_assumptions; ++first) {
      for (const float sign : {1.0F, -1.0F}) {
        all.push_back({std::vector<float>(n_slices, 0), 0});
        all.back().contrasts[by_size[first]] = evened[by_size[first]];
        all.back().contrasts[by_size[second]] = sign * evened[by_size[second]];
      }
    }
  }
  return all;
}

StackWalks::StackWalks(const SliceEdges& stack, const std::vector<Assumption>& assumptions,
                       Random& random, Control& control)
    : stack_(stack),
      control_(control),
      group_ends_(2 * static_cast<std::size_t>(stack.n_slices), 1e-9),
      scales_(Row{} + 1) {
  const auto of = [&](int column) -> const Assumption& {
    return assumptions[column % assumptions.size()];
  };
  for (int slice = 0; slice < stack.n_slices; ++slice) {
    contrasts_.push_back(row_of([&](int column) { return of(column).contrasts[slice]; }));
  }
  persistence_ = row_of([&](int column) { return of(column).persistence; });
  const std::size_t n_rows = stack.n_sites() + 1;
  require_memory(4.0 * width * static_cast<double>(2 * (n_rows + stack.members.size())),
                 "the spectral embedding");
  coordinates.assign(n_rows * width, 0);
  incoming_.assign(stack.members.size() * width, 0);
  outgoing_.assign(incoming_.size(), 0);
  for (Node site = 0; site < stack.n_sites(); ++site) {
    for (const auto& member : stack.members_of(site)) {
      const auto ends = stack.ends_of(member);
      degrees_.push_back(static_cast<float>(
          std::count_if(ends.first, ends.last, [](auto end) { return end.site >= 0; })));
      group_ends_[group(site, member)] += degrees_.back();
    }
    float* row = &coordinates[(site + 1) * std::size_t{width}];
    const Row fresh = stack.continues(site) ? row_at(row - width)
                                            : row_of([&](int) { return random.uniform() - 0.5; });
    fresh.store(row);
  }
}

SBMKIT_INLINE void StackWalks::spread(float* rows, Node first, Node last,
                                      const Row& persistence) const {
  // The later sites come in first. What each then has of the earlier ones follows from the next's.
  const auto at = [&](Node site)
                      SBMKIT_LAMBDA { return rows + (site - first) * std::size_t{width}; };
  for (Node site = last - 1; site > first; --site)
    (row_at(at(site - 1)) + persistence * row_at(at(site))).store(at(site - 1));
  const Row fresh = 1 - persistence * persistence;
  for (Node site = first + 1; site < last; ++site)
    (fresh * row_at(at(site)) + persistence * row_at(at(site - 1))).store(at(site));
}

// The variances follow the same walk with each factor squared, and edges lead to random members.
Vector StackWalks::noise_radii() const {
  constexpr int steps = 6;
  std::vector<Row> variances(group_ends_.size(), Row{} + 1);
  std::vector<float> rows;
  const std::size_t across = stack_.sides.empty() ? 0 : 1;
  std::array<Row, steps> totals{};
  for (Row& total : totals) {
    std::vector<Row> sums(variances.size());
    vectorised([&]() SBMKIT_LAMBDA {
      const auto arriving = [&](Node site, const auto& member) SBMKIT_LAMBDA {
        return contrasts_[member.slice] * contrasts_[member.slice] *
               variances[group(site, member) ^ across];
      };
      for (Node first = 0, last = 0; first < stack_.n_sites(); first = last) {
        last = stack_.track_end(first);
        rows.resize((last - first) * std::size_t{width});
        for (Node site = first; site < last; ++site) {
          Row sum;
          for (const auto& member : stack_.members_of(site))
            sum = sum + arriving(site, member) * degrees_[&member - stack_.members.data()];
          sum.store(&rows[(site - first) * std::size_t{width}]);
        }
        spread(rows.data(), first, last, persistence_ * persistence_);
        for (Node site = first; site < last; ++site) {
          const Row own = row_at(&rows[(site - first) * std::size_t{width}]);
          for (const auto& member : stack_.members_of(site)) {
            Row& sum = sums[group(site, member)];
            sum = sum + (own - arriving(site, member)) * degrees_[&member - stack_.members.data()];
          }
        }
      }
    });
    for (std::size_t at = 0; at < sums.size(); ++at) total = total + sums[at];
    const Row scale = row_of([&](int column) { return 1 / (std::abs(total[column]) + 1e-9); });
    for (std::size_t at = 0; at < sums.size(); ++at)
      variances[at] = sums[at] * scale * static_cast<float>(1 / group_ends_[at]);
  }
  // Two sides pass their variances to and fro, so two steps make one round.
  Vector radii{};
  for (int column = 0; column < width; ++column) {
    double least = 0;
    for (const Row& row : contrasts_) least = std::max<double>(least, std::abs(row[column]));
    const double round = 1.0 * totals[steps - 1][column] * totals[steps - 2][column];
    radii[column] = std::max(least, std::pow(std::abs(round), 0.25));
  }
  return radii;
}

SBMKIT_INLINE void StackWalks::multiply(Node begin, Node end) {
  constexpr std::ptrdiff_t lookahead = 24;
  const auto row_of_site = [&](Node site) SBMKIT_LAMBDA {
    return &coordinates[(std::max(site, -1) + 1) * std::size_t{width}];
  };
  const SliceEdges::End* last_end = stack_.ends.data() + stack_.ends.size();
  for (Node site = begin; site < end; ++site) {
    for (const auto& member : stack_.members_of(site)) {
      const std::size_t at = &member - stack_.members.data();
      Row sum;
      for (const auto& edge : stack_.ends_of(member)) {
        if (last_end - &edge > lookahead) __builtin_prefetch(row_of_site((&edge)[lookahead].site));
        sum.add(row_of_site(edge.site));
      }
      // The centring will take off a pair of the site with itself, which no graph has.
      if (stack_.sides.empty())
        sum.add(row_of_site(site),
                static_cast<float>(degrees_[at] * degrees_[at] / group_ends_[group(site, member)]));
      const Row& contrast = contrasts_[member.slice];
      const Row got = row_at(&incoming_[at * width]);
      ((sum - contrast * row_at(&outgoing_[at * width])) * scales_).store(&incoming_[at * width]);
      ((row_at(row_of_site(site)) * degrees_[at] - contrast * got) * scales_)
          .store(&outgoing_[at * width]);
    }
  }
}

Gram StackWalks::advance(bool diagonal) {
  control_.for_ranges(stack_.n_sites(), sites_per_piece, [&](Count begin, Count end) {
    vectorised([&]() SBMKIT_LAMBDA { multiply(static_cast<Node>(begin), static_cast<Node>(end)); });
  });
  scales_ = Row{} + 1;
  Gram gram{};
  vectorised([&]() SBMKIT_LAMBDA {
    // What each slice's degrees explain is taken off.
    std::vector<Row> means(group_ends_.size());
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      for (const auto& member : stack_.members_of(site)) {
        means[group(site, member)].add(&incoming_[(&member - stack_.members.data()) * width]);
      }
    }
    for (std::size_t at = 0; at < means.size(); ++at)
      means[at] = means[at] * static_cast<float>(1 / group_ends_[at]);
    std::array<Row, width> recent{};
    for (Node first = 0, last = 0, carried = 0; first < stack_.n_sites(); first = last) {
      last = stack_.track_end(first);
      float* rows = &coordinates[(first + 1) * std::size_t{width}];
      for (Node site = first; site < last; ++site) {
        Row sum;
        for (const auto& member : stack_.members_of(site)) {
          const std::size_t at = &member - stack_.members.data();
          const Row centred =
              row_at(&incoming_[at * width]) - means[group(site, member)] * degrees_[at];
          centred.store(&incoming_[at * width]);
          sum = sum + centred * contrasts_[member.slice];
        }
        sum.store(rows + (site - first) * std::size_t{width});
      }
      spread(rows, first, last, persistence_);
      for (const float* row = rows; row < rows + (last - first) * std::size_t{width};
           row += width) {
        if (diagonal) recent[0] = recent[0] + row_at(row) * row_at(row);
        for (int column = 0; column < width && !diagonal; ++column)
          recent[column].add(row, row[column]);
      }
      // Floats would lose small terms in a long sum.
      if (last - carried < sites_per_piece && last < stack_.n_sites()) continue;
      for (int r = 0; r < width; ++r) {
        for (int s = diagonal ? r : 0; s < (diagonal ? r + 1 : width); ++s)
          gram[r][s] += recent[diagonal ? 0 : r][s] / stack_.n_sites();
      }
      recent = {};
      carried = last;
    }
  });
  return gram;
}

void StackWalks::transform(const Square& matrix) {
  for (Buffer<float>* rows : {&coordinates, &incoming_, &outgoing_}) {
    control_.for_ranges(static_cast<Count>(rows->size() / width), sites_per_piece,
                        [&](Count begin, Count end) {
                          vectorised([&]() SBMKIT_LAMBDA {
                            for (float* row = rows->data() + begin * width;
                                 row < rows->data() + end * width; row += width) {
                              Row mixed;
                              for (int r = 0; r < width; ++r) mixed.add(matrix[r].data(), row[r]);
                              mixed.store(row);
                            }
                          });
                        });
  }
}

Vector StackWalks::race(int most_steps, bool to_the_end) {
  const Vector radii = noise_radii();
  std::vector<Vector> heights{{}};  // the logarithms of the growth so far
  Vector growth{};
  for (int step = 1; step <= most_steps; ++step) {
    const Gram gram = advance(true);
    Vector height = heights.back();
    for (int column = 0; column < width; ++column) {
      height[column] += std::log(std::sqrt(gram[column][column]) / radii[column] + 1e-30);
    }
    heights.push_back(height);
    scales_ = row_of([&](int column) {
      return gram[column][column] > 1e-20 ? 1 / std::sqrt(gram[column][column]) : 0;
    });
    const int recent = std::max(std::min(step, 2), step / 4 / 2 * 2);
    for (int column = 0; column < width; ++column) {
      growth[column] = std::exp((height[column] - heights[step - recent][column]) / recent);
    }
    // A signal that has grown thirty times over the noise leaves little of that.
    double lead = 0;
    for (int column = 0; column < width && step > 3; ++column)
      lead = std::max(lead, height[column] - heights[2][column]);
    if (lead > std::log(30) && !to_the_end) break;
  }
  return growth;
}

std::vector<float> leading_pattern(const SliceEdges& stack, Random& random) {
  Control control;
  std::vector<Assumption> assumptions = assumptions_for(stack, random);
  // Each attempt tries the likeliest, and some of the others.
  for (std::size_t at = width / 2; at < width && width < assumptions.size(); ++at) {
    std::swap(assumptions[at], assumptions[at + random.below(assumptions.size() - at)]);
  }
  StackWalks walks(stack, assumptions, random, control);
  const Vector growth = walks.race(2 + static_cast<int>(1.5 * std::log(stack.n_sites())), false);
  const auto best = std::max_element(growth.begin(), growth.end()) - growth.begin();
  std::vector<float> pattern(stack.n_sites());
  for (std::size_t site = 0; site < pattern.size(); ++site)
    pattern[site] = walks.coordinates[(site + 1) * width + best] > 0 ? 1 : 0;
  return pattern;
}

}  // namespace sbmkit::blockmodel
