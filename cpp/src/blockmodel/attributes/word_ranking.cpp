// A quick ranking of a node's candidate blocks by its words, from a table of words by blocks.
#include <cstring>

#include "words.hpp"

namespace sbmkit::blockmodel::attributes {
namespace {

// A word's lift in a block is its log likelihood ratio there, log(1 + n_w / (a f_w)) in the terms
// of words.hpp. The table holds it in a byte, in steps of 1/16 nat.
constexpr float steps_a_nat = 16;
constexpr std::size_t most_cells_a_use = 32;

// Within a third of a step: the bits of a float are nearly its logarithm.
SBMKIT_INLINE std::uint8_t steps_of_log(float factor) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &factor, sizeof(bits));
  const float twos = static_cast<float>(bits) * 0x1p-23F - 127;
  const float rest = static_cast<float>(bits & 0x007FFFFFU) * 0x1p-23F;
  const float nats = 0.6931472F * (twos + 0.346F * rest * (1 - rest));
  return static_cast<std::uint8_t>(std::min(steps_a_nat * nats + 0.5F, 255.0F));
}

// The table is not updated as nodes move, so it counts each node in the block that it had at first.
// That block and its present one are scored exactly.
class TableRanking final : public ExactRanking<WordFamily> {
 public:
  TableRanking(const Blocks<WordFamily>& blocks, const BlockCounts& counts)
      : ExactRanking(blocks),
        family_(blocks.family),
        sums_(blocks.sums),
        homes_(counts.partition()),
        lifts_(family_.n_words() * sums_.size(), 0) {
    const double unit = blocks.prior.unit;
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      for (const auto [word, uses] : sums_[block].counts.cells()) {
        lifts_[word * sums_.size() + block] =
            steps_of_log(static_cast<float>(1 + uses * unit * family_.rarity(word)));
      }
      const double crowding = unit * static_cast<double>(sums_[block].total);
      costs_.push_back(static_cast<float>(std::log1p(crowding)));
      slopes_.push_back(static_cast<float>(unit / (1 + crowding)));
    }
  }

  void add_node(const BlockCounts& counts, Node node, const Neighbourhood& neighbours,
                Ranked* first, Ranked* last) const override {
    const auto length = static_cast<float>(family_.length(node));
    for (; first != last; ++first) {
      if (first->block == counts.partition()[node] || first->block == homes_[node]) {
        ExactRanking::add_node(counts, node, neighbours, first, first + 1);
        continue;
      }
      const std::uint8_t* column = &lifts_[first->block];
      const std::size_t stride = sums_.size();
      std::int32_t steps = 0;
      for (const std::int32_t word : family_.words_of(node)) steps += column[word * stride];
      // N grows with each of the node's words, which raises their mean cost by log(1 + rise). That
      // is taken as rise / (1 + rise / 2).
      const float rise = (length - 1) / 2 * slopes_[first->block];
      add(*first, steps, length * (costs_[first->block] + rise / (1 + rise / 2)));
    }
  }

  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    const std::vector<Cell> cells = sums_[block].counts.cells();
    for (; first != last; ++first) {
      const std::uint8_t* column = &lifts_[first->block];
      const std::size_t stride = sums_.size();
      Count steps = 0;
      for (const auto [word, uses] : cells) steps += Count{uses} * column[word * stride];
      add(*first, steps, static_cast<float>(sums_[block].total) * costs_[first->block]);
    }
  }

 private:
  void add(Ranked& entry, Count steps, float cost) const {
    entry.score +=
        static_cast<float>(family_.worth()) * (static_cast<float>(steps) / steps_a_nat - cost);
  }

  const WordFamily& family_;
  const std::vector<WordFamily::Sums>& sums_;
  Partition homes_;
  std::vector<std::uint8_t> lifts_;
  std::vector<float> costs_;   // of a word in each block: log(1 + N / a)
  std::vector<float> slopes_;  // and its derivative by N
};

}  // namespace

std::unique_ptr<Ranking> ranking_of(const Blocks<WordFamily>& blocks, const BlockCounts& counts) {
  const auto uses = static_cast<std::size_t>(blocks.family.all_nodes().total);
  if (blocks.family.n_words() * blocks.sums.size() > most_cells_a_use * uses) {
    return std::make_unique<ExactRanking<WordFamily>>(blocks);
  }
  return std::make_unique<TableRanking>(blocks, counts);
}

}  // namespace sbmkit::blockmodel::attributes
