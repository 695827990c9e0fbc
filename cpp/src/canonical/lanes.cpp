#include "sbmkit/canonical/lanes.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace sbmkit::canonical {
namespace {

constexpr std::size_t word_bits = 16;
constexpr std::size_t group = 8;  // words that are counted together

SBMKIT_INLINE Ints half_of(const Shorts& lanes, int half) {
  const auto pairs = reinterpret_cast<Words>(lanes);
  return reinterpret_cast<Ints>(half == 0 ? pairs & 0xffffU : pairs >> 16U);
}

SBMKIT_INLINE Floats floats_of(const Shorts& lanes, int half) {
  return __builtin_convertvector(half_of(lanes, half), Floats);
}

SBMKIT_INLINE Shorts join_halves(const Ints& even, const Ints& odd) {
  return reinterpret_cast<Shorts>(even | odd << 16);
}

// All ones where a lane holds `value`.
SBMKIT_INLINE Shorts where(const Shorts& lanes, int value) {
  return reinterpret_cast<Shorts>(lanes == static_cast<std::uint16_t>(value));
}

// Adds two words to `sum`, bit by bit, and returns the carries.
SBMKIT_INLINE Shorts carry_save(Shorts& sum, const Shorts& a, const Shorts& b) {
  const Shorts either = a ^ b;
  const Shorts carries = (a & b) | (sum & either);
  sum ^= either;
  return carries;
}

SBMKIT_INLINE Shorts count_in_nibbles(Shorts bits) {
  bits -= (bits >> 1) & 0x5555;
  return (bits & 0x3333) + ((bits >> 2) & 0x3333);
}

SBMKIT_INLINE Shorts nibbles_to_bytes(const Shorts& counts) {
  return (counts & 0x0f0f) + ((counts >> 4) & 0x0f0f);
}

SBMKIT_INLINE Shorts count_in_bytes(const Shorts& bits) {
  const Shorts counts = count_in_nibbles(bits);
  return (counts + (counts >> 4)) & 0x0f0f;
}

SBMKIT_INLINE Shorts add_bytes(const Shorts& counts) {
  return (counts & 0xff) + (counts >> 8);
}

// The bits that two rows share, by Harley and Seal's tree of adders.
SBMKIT_INLINE Shorts count_common(const Shorts* a, const Shorts* b, std::size_t words) {
  Shorts ones{};
  Shorts twos{};
  Shorts fours{};
  const auto add_four = [&](std::size_t at) SBMKIT_LAMBDA {
    const Shorts first = carry_save(ones, a[at] & b[at], a[at + 1] & b[at + 1]);
    const Shorts second = carry_save(ones, a[at + 2] & b[at + 2], a[at + 3] & b[at + 3]);
    return carry_save(twos, first, second);
  };
  const auto add_eight = [&](std::size_t at) SBMKIT_LAMBDA {
    const Shorts first = add_four(at);
    const Shorts second = add_four(at + 4);
    return carry_save(fours, first, second);
  };
  Shorts eights = count_in_bytes(add_eight(0));
  for (std::size_t at = group; at < words; at += group) eights += count_in_bytes(add_eight(at));
  const Shorts low = nibbles_to_bytes(count_in_nibbles(ones) + 2 * count_in_nibbles(twos));
  return add_bytes(low + 4 * count_in_bytes(fours)) + 8 * add_bytes(eights);
}

// Uniform on (0, 1), from eight copies of Blackman and Vigna's xoshiro128+.
SBMKIT_INLINE Floats draw_uniform(std::array<Words, 4>& state) {
  const Words result = state[0] + state[3];
  const Words shifted = state[1] << 9U;
  state[2] ^= state[0];
  state[3] ^= state[1];
  state[1] ^= state[2];
  state[0] ^= state[3];
  state[2] ^= shifted;
  state[3] = state[3] << 11U | state[3] >> 21U;
  // The high bits become the fraction of a number from 1 to 2.
  return reinterpret_cast<Floats>(result >> 9U | 0x3f800000U) - (1 - 0x1p-24F);
}

// log(u / (1 - u)) to six digits: a power of 2, and the series of artanh for the rest.
SBMKIT_INLINE Floats logit(const Floats& u) {
  const Floats rest = 1 - u;
  const Ints power = (reinterpret_cast<Ints>(u) - reinterpret_cast<Ints>(rest) + (1 << 22)) >> 23;
  const auto scaled = reinterpret_cast<Floats>(reinterpret_cast<Words>(u) -
                                               (reinterpret_cast<Words>(power) << 23U));
  const Floats s = (scaled - rest) / (scaled + rest);
  const Floats s2 = s * s;
  return __builtin_convertvector(power, Floats) * 0.693147181F +
         s * (2 + s2 * (0.66654F + s2 * 0.41267F));
}

// The log weight of each block less that of block 0, which is linear in the node's degree and,
// for the blocks from 1 on, in its neighbours and the other members there.
template <int Blocks>
struct Weights {
  using Row = std::array<float, Blocks>;
  Row base{};
  Row by_degree{};
  std::array<Row, Blocks> by_neighbour{};
  std::array<Row, Blocks> by_member{};

  Weights(const LogTerms& terms, Node n_nodes) {
    for (int s = 1; s < Blocks; ++s) {
      const auto edge = [&](int block) { return terms.edge(s)[block] - terms.edge(0)[block]; };
      const auto pair = [&](int block) { return terms.pair(s)[block] - terms.pair(0)[block]; };
      base[s] = static_cast<float>(terms.prior()[s] - terms.prior()[0] + (n_nodes - 1) * pair(0));
      by_degree[s] = static_cast<float>(edge(0));
      for (int block = 1; block < Blocks; ++block) {
        by_neighbour[s][block] = static_cast<float>(edge(block) - edge(0));
        by_member[s][block] = static_cast<float>(pair(block) - pair(0));
      }
    }
  }

  // `noise` is a logit for two blocks, and a uniform for more.
  SBMKIT_INLINE Ints draw(const Shorts& degree, const std::array<Shorts, Blocks>& neighbours,
                          const std::array<Shorts, Blocks>& others, const Floats& noise,
                          int half) const {
    std::array<Floats, Blocks> weights{};
    for (int s = 1; s < Blocks; ++s) weights[s] = base[s] + by_degree[s] * floats_of(degree, half);
    for (int block = 1; block < Blocks; ++block) {
      const Floats linked = floats_of(neighbours[block], half);
      const Floats present = floats_of(others[block], half);
      for (int s = 1; s < Blocks; ++s) {
        weights[s] = (weights[s] + by_neighbour[s][block] * linked) + by_member[s][block] * present;
      }
    }
    if constexpr (Blocks == 2) return (weights[1] > noise) & 1;
    Floats top{};
    for (int s = 1; s < Blocks; ++s) top = larger(top, weights[s]);
    Floats total{};
    for (int s = 0; s < Blocks; ++s) weights[s] = total += exp_of_gap(weights[s] - top);
    Ints block{};
    for (int s = 0; s + 1 < Blocks; ++s) block -= weights[s] < noise * total;
    return block;
  }
};

}  // namespace

bool Lanes::suit(const Model& model, Prior prior, Count sweeps) {
  const Count n = model.n_nodes();
  const int q = model.n_blocks();
  const auto possible = [](double p) { return p > 0 && p < 1; };
  const auto& sizes = model.sizes();
  return prior != Prior::fixed && q >= 2 && q <= most_blocks && n <= 2560 && (q - 1) * n <= 8192 &&
         sweeps <= INT32_MAX / 2 / n &&
         std::all_of(model.probabilities().begin(), model.probabilities().end(), possible) &&
         (prior == Prior::uniform || std::count(sizes.begin(), sizes.end(), 0) == 0);
}

Lanes::Lanes(Node n_nodes, const LogTerms& terms, const Symmetry& symmetry)
    : n_nodes_(n_nodes),
      n_blocks_(terms.n_blocks()),
      words_((n_nodes + group * word_bits - 1) / (group * word_bits) * group),
      terms_(terms),
      symmetry_(symmetry),
      rows_((n_nodes + std::size_t{1}) * words_, Shorts{}),  // The sweep reads one row ahead.
      members_(n_blocks_ * words_, Shorts{}),
      degrees_(n_nodes, Shorts{}),
      labels_(n_nodes, Shorts{}),
      tally_(std::size_t{2} * n_nodes * (n_blocks_ - 1), Ints{}) {}

void Lanes::load(int lane, const Graph& graph, const Labels& start, Random& random) {
  // Nodes are often numbered by block, which visits in that order could pass on to the labels.
  std::vector<Node>& places = places_[lane];
  places.resize(n_nodes_);
  std::iota(places.begin(), places.end(), 0);
  random.shuffle(places);

  std::vector<std::uint16_t> bits(n_nodes_ * words_, 0);
  for (const Edge edge : graph.edges()) {
    const std::size_t a = places[edge.low];
    const std::size_t b = places[edge.high];
    bits[a * words_ + b / word_bits] |= 1U << (b % word_bits);
    bits[b * words_ + a / word_bits] |= 1U << (a % word_bits);
  }
  for (std::size_t at = 0; at < bits.size(); ++at) rows_[at][lane] = bits[at];
  for (Node node = 0; node < n_nodes_; ++node) {
    const std::size_t place = places[node];
    labels_[place][lane] = start[node];
    members_[start[node] * words_ + place / word_bits][lane] |= 1U << (place % word_bits);
    ++sizes_[start[node]][lane];
  }
  for (int block = 0; block < n_blocks_; ++block) columns_[block][lane] = block;
  for (Words& word : generators_[lane % 2]) word[lane / 2] = random.bits() >> 32U;
}

template <int Blocks>
void Lanes::sweep_with() {
  const Weights<Blocks> weights(terms_, n_nodes_);
  vectorised([&]() SBMKIT_LAMBDA {
    const std::size_t words = words_;
    const std::size_t n = n_nodes_;
    const Shorts* rows = rows_.data();
    const Shorts* degrees = degrees_.data();
    Shorts* members = members_.data();
    Shorts* labels = labels_.data();
    std::array<Shorts, Blocks> sizes;
    std::copy_n(sizes_.begin(), Blocks, sizes.begin());
    // The next node's neighbours are counted before this node's block is known, and corrected
    // afterwards, so that the long count never waits for the draw.
    const auto count_neighbours = [&](std::size_t place) SBMKIT_LAMBDA {
      std::array<Shorts, Blocks> counts{};
      for (int block = 1; block < Blocks; ++block) {
        counts[block] = count_common(rows + place * words, members + block * words, words);
      }
      return counts;
    };
    std::array<Shorts, Blocks> neighbours = count_neighbours(0);

    for (std::size_t word = 0; word * word_bits < n; ++word) {
      const std::size_t count = std::min(word_bits, n - word * word_bits);
      std::array<std::array<Floats, word_bits>, 2> noise;
      for (int half = 0; half < 2; ++half) {
        std::array<Words, 4> state = generators_[half];
        for (std::size_t at = 0; at < count; ++at) {
          noise[half][at] = Blocks == 2 ? logit(draw_uniform(state)) : draw_uniform(state);
        }
        generators_[half] = state;
      }
      Shorts bit = Shorts{} + 1;
      for (std::size_t at = 0; at < count; ++at, bit += bit) {
        const std::size_t place = word * word_bits + at;
        const Shorts from = labels[place];
        for (int block = 1; block < Blocks; ++block) sizes[block] += where(from, block);
        const Shorts to =
            join_halves(weights.draw(degrees[place], neighbours, sizes, noise[0][at], 0),
                        weights.draw(degrees[place], neighbours, sizes, noise[1][at], 1));
        neighbours = count_neighbours(place + 1);
        const auto linked =
            reinterpret_cast<Shorts>((rows[(place + 1) * words + word] & bit) == bit);
        for (int block = 1; block < Blocks; ++block) {
          const Shorts left = where(from, block);
          const Shorts joined = where(to, block);
          sizes[block] -= joined;
          neighbours[block] += linked & (left - joined);
          members[block * words + word] ^= bit & (left ^ joined);
        }
        labels[place] = to;
      }
    }
    sizes[0] = Shorts{} + static_cast<std::uint16_t>(n);
    for (int block = 1; block < Blocks; ++block) sizes[0] -= sizes[block];
    std::copy_n(sizes.begin(), Blocks, sizes_.begin());
  });
}

void Lanes::sweep() {
  if (!has_degrees_) {
    const Buffer<Shorts> everyone(words_, ~Shorts{});
    for (Node place = 0; place < n_nodes_; ++place) {
      degrees_[place] = count_common(&rows_[place * words_], everyone.data(), words_);
    }
    has_degrees_ = true;
  }
  constexpr std::array kernels{&Lanes::sweep_with<2>, &Lanes::sweep_with<3>, &Lanes::sweep_with<4>,
                               &Lanes::sweep_with<5>, &Lanes::sweep_with<6>};
  static_assert(kernels.size() + 1 == most_blocks);
  (this->*kernels[n_blocks_ - 2])();
}

void Lanes::realign() {
  const std::size_t q = n_blocks_;
  const std::size_t n = n_nodes_;
  // Block 0 and column 0 are what the others leave of the totals.
  std::array<std::array<std::array<Ints, 2>, most_blocks>, most_blocks> agreement;
  std::array<Ints, 2> doubtful{};
  vectorised([&]() SBMKIT_LAMBDA {
    for (std::size_t s = 1; s < q; ++s) {
      const Ints* tally = &tally_[(s - 1) * n * 2];
      agreement[0][s] = totals_[s];
      for (std::size_t r = 1; r < q; ++r) {
        std::array<Ints, 2> sums{};
        for (std::size_t place = 0; place < n; ++place) {
          const Shorts inside = where(labels_[place], static_cast<int>(r));
          for (int half = 0; half < 2; ++half)
            sums[half] += tally[2 * place + half] & (half_of(inside, half) > 0);
        }
        agreement[r][s] = sums;
        for (int half = 0; half < 2; ++half) agreement[0][s][half] -= sums[half];
      }
    }
    for (int half = 0; half < 2; ++half) {
      for (std::size_t r = 0; r < q; ++r) {
        agreement[r][0][half] = half_of(sizes_[r], half) * samples_;
        for (std::size_t s = 1; s < q; ++s) agreement[r][0][half] -= agreement[r][s][half];
        Ints own{};
        Ints top{};
        for (std::size_t s = 0; s < q; ++s) {
          own |= agreement[r][s][half] & (half_of(columns_[r], half) == static_cast<int>(s));
          top = larger(top, agreement[r][s][half]);
        }
        doubtful[half] |= own < top;
      }
    }
  });

  std::vector<double> table(q * q);
  Renaming columns(q);
  for (int lane = 0; lane < width; ++lane) {
    if (doubtful[lane % 2][lane / 2] == 0 || places_[lane].empty()) continue;
    for (std::size_t r = 0; r < q; ++r) {
      columns[r] = columns_[r][lane];
      for (std::size_t s = 0; s < q; ++s) table[r * q + s] = agreement[r][s][lane % 2][lane / 2];
    }
    columns = symmetry_.best(table, columns);
    for (std::size_t r = 0; r < q; ++r) columns_[r][lane] = columns[r];
  }
}

void Lanes::sample(bool align) {
  if (align && !symmetry_.trivial()) realign();
  vectorised([&]() SBMKIT_LAMBDA {
    const std::size_t n = n_nodes_;
    const Shorts* labels = labels_.data();
    for (int column = 1; column < n_blocks_; ++column) {
      Shorts block{};  // that is tallied in this column
      Shorts size{};
      for (int r = 0; r < n_blocks_; ++r) {
        block |= where(columns_[r], column) & static_cast<std::uint16_t>(r);
        size |= where(columns_[r], column) & sizes_[r];
      }
      Ints* tally = &tally_[(column - 1) * n * 2];
      for (std::size_t place = 0; place < n; ++place) {
        const Shorts inside = reinterpret_cast<Shorts>(labels[place] == block) >> 15;
        for (int half = 0; half < 2; ++half) tally[2 * place + half] += half_of(inside, half);
      }
      for (int half = 0; half < 2; ++half) totals_[column][half] += half_of(size, half);
    }
  });
  ++samples_;
}

std::vector<std::int32_t> Lanes::counts(int lane) const {
  const std::size_t q = n_blocks_;
  const std::size_t n = n_nodes_;
  std::vector<std::int32_t> table(n * q, samples_);
  for (std::size_t node = 0; node < n; ++node) {
    for (std::size_t column = 1; column < q; ++column) {
      const std::size_t at = (column - 1) * n + places_[lane][node];
      table[node * q + column] = tally_[2 * at + lane % 2][lane / 2];
      table[node * q] -= table[node * q + column];
    }
  }
  return table;
}

}  // namespace sbmkit::canonical
