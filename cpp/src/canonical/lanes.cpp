#include "sbmkit/canonical/lanes.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "lane_bits.hpp"

namespace sbmkit::canonical {
namespace {

using namespace lane_bits;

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

SBMKIT_INLINE Ints widen_mask(const Shorts& mask, int half) {
  const auto pairs = reinterpret_cast<Words>(mask);
  return reinterpret_cast<Ints>(half == 0 ? pairs << 16U : pairs) >> 31;
}

// All ones where a lane holds `value`.
SBMKIT_INLINE Shorts where(const Shorts& lanes, int value) {
  return reinterpret_cast<Shorts>(lanes == static_cast<std::uint16_t>(value));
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

// Turns each u into log(u / (1 - u)), to six digits: a power of 2, and the series of artanh for
// the rest. Two short loops overlap better than one long one.
template <std::size_t Size>
SBMKIT_INLINE void take_logits(std::array<Floats, Size>& values) {
  std::array<Floats, Size> ratios;
#pragma GCC unroll 1
  for (std::size_t at = 0; at < Size; ++at) {
    const auto bits = reinterpret_cast<Ints>(values[at]);
    const Floats rest = 1 - values[at];
    const Ints power = (bits - reinterpret_cast<Ints>(rest) + 0x400000) & -0x800000;
    const auto scaled = reinterpret_cast<Floats>(bits - power);
    ratios[at] = (scaled - rest) / (scaled + rest);
    values[at] = __builtin_convertvector(power, Floats) * (0.693147181F * 0x1p-23F);
  }
#pragma GCC unroll 1
  for (std::size_t at = 0; at < Size; ++at) {
    const Floats s = ratios[at];
    values[at] = (values[at] + (s + s)) + (s * s * s) * (0.66654F + s * s * 0.41267F);
  }
}

// The log weight of each block less that of block 0, which is linear in the node's degree and,
// for the blocks from 1 on, in the other members there and the distance of its row from theirs.
// Its neighbours there number (degree + others - distance) / 2.
template <int Blocks>
struct Weights {
  using Row = std::array<float, Blocks>;
  Row base{};
  Row by_degree{};
  std::array<Row, Blocks> by_distance{};
  std::array<Row, Blocks> by_member{};

  Weights(const LogTerms& terms, Node n_nodes) {
    for (int s = 1; s < Blocks; ++s) {
      const auto edge = [&](int block) { return terms.edge(s)[block] - terms.edge(0)[block]; };
      const auto pair = [&](int block) { return terms.pair(s)[block] - terms.pair(0)[block]; };
      base[s] = static_cast<float>(terms.prior()[s] - terms.prior()[0] + (n_nodes - 1) * pair(0));
      double degree = edge(0);
      for (int block = 1; block < Blocks; ++block) {
        const double half = (edge(block) - edge(0)) / 2;
        degree += half;
        by_distance[s][block] = static_cast<float>(-half);
        by_member[s][block] = static_cast<float>(half + pair(block) - pair(0));
      }
      by_degree[s] = static_cast<float>(degree);
    }
  }

  // `noise` is a logit for two blocks, and a uniform for more.
  SBMKIT_INLINE Ints draw(const Floats* offsets, const std::array<Shorts, Blocks>& distances,
                          const std::array<Shorts, Blocks>& others, const Floats& noise,
                          int half) const {
    std::array<Floats, Blocks> weights{};
    for (int s = 1; s < Blocks; ++s) weights[s] = offsets[2 * (s - 1) + half];
    for (int block = 1; block < Blocks; ++block) {
      const Floats apart = floats_of(distances[block], half);
      const Floats present = floats_of(others[block], half);
      for (int s = 1; s < Blocks; ++s) {
        weights[s] = (weights[s] + by_member[s][block] * present) + by_distance[s][block] * apart;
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
  for (std::size_t at = 0; at < bits.size(); at += 2) {
    rows_[at][lane] = bits[at];
    rows_[at + 1][lane] = bits[at] ^ bits[at + 1];
  }
  for (Node node = 0; node < n_nodes_; ++node) {
    const std::size_t place = places[node];
    labels_[place][lane] = start[node];
    Shorts bit{};
    bit[lane] = 1U << (place % word_bits);
    flip_bits(&members_[start[node] * words_], place / word_bits, bit);
    ++sizes_[start[node]][lane];
  }
  for (int block = 0; block < n_blocks_; ++block) columns_[block][lane] = block;
  for (Words& word : generators_[lane % 2]) word[lane / 2] = random.bits() >> 32U;
}

template <int Blocks>
void Lanes::sweep_with() {
  const Weights<Blocks> weights(terms_, n_nodes_);
  if (offsets_.empty()) {
    const Buffer<Shorts> nobody(words_, Shorts{});
    for (Node place = 0; place < n_nodes_; ++place) {
      const Shorts degree = distance<PlainCounter>(&rows_[place * words_], nobody.data(), words_);
      for (int s = 1; s < Blocks; ++s) {
        for (int half = 0; half < 2; ++half) {
          offsets_.push_back(weights.base[s] + weights.by_degree[s] * floats_of(degree, half));
        }
      }
    }
  }
  with_best_counter([&](auto counter) SBMKIT_LAMBDA {
    const std::size_t words = words_;
    const std::size_t n = n_nodes_;
    const Shorts* rows = rows_.data();
    const Floats* offsets = offsets_.data();
    Shorts* members = members_.data();
    Shorts* labels = labels_.data();
    std::array<Shorts, Blocks> sizes;
    std::copy_n(sizes_.begin(), Blocks, sizes.begin());
    // The next node's distances are counted before this node's block is known, and corrected
    // afterwards, so that the long count never waits for the draw.
    const auto measure = [&](std::size_t place) SBMKIT_LAMBDA {
      std::array<Shorts, Blocks> counts{};
      for (int block = 1; block < Blocks; ++block) {
        counts[block] =
            distance<decltype(counter)>(rows + place * words, members + block * words, words);
      }
      return counts;
    };
    std::array<Shorts, Blocks> distances = measure(0);

    for (std::size_t word = 0; word * word_bits < n; ++word) {
      const std::size_t count = std::min(word_bits, n - word * word_bits);
      std::array<std::array<Floats, word_bits>, 2> noise;
      for (int half = 0; half < 2; ++half) {
        std::array<Words, 4> state = generators_[half];
#pragma GCC unroll 2
        for (Floats& value : noise[half]) value = draw_uniform(state);
        generators_[half] = state;
        if (Blocks == 2) take_logits(noise[half]);
      }
      Shorts bit = Shorts{} + 1;
      for (std::size_t at = 0; at < count; ++at, bit += bit) {
        const std::size_t place = word * word_bits + at;
        const Shorts from = labels[place];
        for (int block = 1; block < Blocks; ++block) {
          sizes[block] += where(from, block);  // All ones is -1: the node does not count itself.
          distances[block] += where(from, block);
        }
        const Shorts to = join_halves(weights.draw(offsets, distances, sizes, noise[0][at], 0),
                                      weights.draw(offsets, distances, sizes, noise[1][at], 1));
        distances = measure(place + 1);
        const Shorts next_word = read_word(rows + (place + 1) * words, word);
        const auto linked = reinterpret_cast<Shorts>((next_word & bit) == bit);
        for (int block = 1; block < Blocks; ++block) {
          const Shorts left = where(from, block);
          const Shorts joined = where(to, block);
          sizes[block] -= joined;
          distances[block] += (left ^ linked) - (joined ^ linked);
          flip_bits(members + block * words, word, bit & (left ^ joined));
        }
        labels[place] = to;
        offsets += std::size_t{2} * (Blocks - 1);
      }
    }
    sizes[0] = Shorts{} + static_cast<std::uint16_t>(n);
    for (int block = 1; block < Blocks; ++block) sizes[0] -= sizes[block];
    std::copy_n(sizes.begin(), Blocks, sizes_.begin());
  });
}

void Lanes::sweep() {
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
            sums[half] += tally[2 * place + half] & widen_mask(inside, half);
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
    const int element = lane / 2;
    if (doubtful[lane % 2][element] == 0 || places_[lane].empty()) continue;
    for (std::size_t r = 0; r < q; ++r) {
      columns[r] = columns_[r][lane];
      for (std::size_t s = 0; s < q; ++s) table[r * q + s] = agreement[r][s][lane % 2][element];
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
