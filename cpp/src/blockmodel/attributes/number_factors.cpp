// Belief propagation through columns of numbers, in the form of Thouless, Anderson and Palmer
// (Lesieur, Krzakala and Zdeborová, 2017). A block's sums are weighted by the nodes' marginals p_i.
// The precision of the blocks' means is then the matrix Q = sum of p_i p_i^T, so log det(1 + r Q)
// replaces the sum over blocks of log(1 + r n) in numbers.hpp. Its derivative is Onsager's term,
// here called the echo: the part of a node's field that comes from its own scores, by way of the
// means.
#include <algorithm>
#include <cmath>

#include "numbers.hpp"

namespace sbmkit::blockmodel::attributes {
namespace {

using Matrix = std::vector<std::vector<double>>;

// Jacobi's rotations leave the eigenvalues on the diagonal. Returns the eigenvectors as rows.
Matrix diagonalise(Matrix& symmetric) {
  constexpr int sweeps = 8;
  const std::size_t size = symmetric.size();
  Matrix vectors(size, std::vector<double>(size, 0));
  for (std::size_t r = 0; r < size; ++r) vectors[r][r] = 1;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t r = 0; r < size; ++r) {
      for (std::size_t s = 0; s < r; ++s) {
        if (std::abs(symmetric[r][s]) < 1e-14) continue;
        const double cotangent = (symmetric[r][r] - symmetric[s][s]) / (2 * symmetric[r][s]);
        const double tangent =
            1 / (cotangent + std::copysign(std::sqrt(1 + cotangent * cotangent), cotangent));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        const auto rotate = [&](double& first, double& second) {
          const double before = first;
          first = cosine * (before + tangent * second);
          second = cosine * (second - tangent * before);
        };
        for (std::size_t t = 0; t < size; ++t) rotate(symmetric[r][t], symmetric[s][t]);
        for (std::size_t t = 0; t < size; ++t) rotate(symmetric[t][r], symmetric[t][s]);
        for (std::size_t t = 0; t < size; ++t) rotate(vectors[r][t], vectors[s][t]);
      }
    }
  }
  return vectors;
}

class NumberFactors final : public NodeFactors {
 public:
  explicit NumberFactors(const NumberFamily& family) : family_(family) {
    const std::vector<double> zeros(family.stride(), 0);
    const std::vector<double> ones(family.stride(), 1);
    double in_all = 0;
    for (Node node = 0; node < family.n_nodes(); ++node) {
      in_all += shares_.emplace_back(family.linear(node, zeros.data(), ones.data()));
    }
    for (double& share : shares_) share /= std::max(in_all, 1.0);
  }

  std::vector<double> learn(const Marginals& marginals) override {
    prior_ = family_.learn(sums_of(marginals), spectrum_of(marginals).directions);
    return prior_.gains;
  }

  double add_fields(const Marginals& marginals, float* fields) const override {
    if (prior_.idle()) return 0;
    // A score x has the log likelihood slope * x + level in a block. Those overwrite its sums.
    std::vector<NumberFamily::Sums> lines = sums_of(marginals);
    for (auto& [slopes, levels] : lines) {
      for (std::size_t column = 0; column < family_.stride(); ++column) {
        const double ratio = prior_.ratios[column];
        const double mean = ratio * slopes[column] / (1 + ratio * levels[column]);
        slopes[column] = prior_.precisions[column] * mean;
        levels[column] = -slopes[column] * mean / 2;
      }
    }
    const Matrix echoes = echoes_of(spectrum_of(marginals));
    double strongest = 0;
    for (Node node = 0; node < family_.n_nodes(); ++node) {
      for (std::size_t r = 0; r < lines.size(); ++r) {
        double echo = 0;
        for (std::size_t s = 0; s < lines.size(); ++s)
          echo += echoes[r][s] * marginals.row(node)[s];
        const double field = family_.linear(node, lines[r].scores.data(), lines[r].counts.data()) -
                             shares_[node] * echo;
        fields[node * marginals.stride + r] += static_cast<float>(family_.worth() * field);
        strongest = std::max(strongest, shares_[node] * echoes[r][r]);
      }
    }
    return family_.worth() * strongest;
  }

 private:
  // The eigenvalues and eigenvectors of Q over the number of nodes. A column's own Q is that times
  // its number of known scores, which holds if they are missing at random.
  struct Spectrum {
    std::vector<NumberFamily::Direction> directions;
    Matrix vectors;
    std::vector<double> sums;  // of each eigenvector's entries
  };

  std::vector<NumberFamily::Sums> sums_of(const Marginals& marginals) const {
    std::vector<NumberFamily::Sums> blocks(marginals.n_blocks, family_.no_nodes());
    for (Node node = 0; node < family_.n_nodes(); ++node) {
      for (BlockId block = 0; block < marginals.n_blocks; ++block) {
        const float chance = marginals.row(node)[block];
        if (chance > 1e-6F) family_.add(blocks[block], node, chance);
      }
    }
    return blocks;
  }

  Spectrum spectrum_of(const Marginals& marginals) const {
    const std::size_t size = marginals.n_blocks;
    Matrix products(size, std::vector<double>(size, 0));
    for (Node node = 0; node < family_.n_nodes(); ++node) {
      const float* row = marginals.row(node);
      for (std::size_t r = 0; r < size; ++r) {
        for (std::size_t s = 0; s < size; ++s) products[r][s] += shares_[node] * row[r] * row[s];
      }
    }
    Spectrum found{{}, diagonalise(products), {}};
    for (std::size_t k = 0; k < size; ++k) {
      double sum = 0;
      for (const double value : found.vectors[k]) sum += value;
      found.sums.push_back(sum);
      found.directions.push_back({std::max(products[k][k], 0.0), sum * sum});
    }
    return found;
  }

  // Half the derivative by Q of the columns' log determinants, that of the common mean included.
  Matrix echoes_of(const Spectrum& spectrum) const {
    const std::size_t size = spectrum.sums.size();
    Matrix echoes(size, std::vector<double>(size, 0));
    const auto add_square = [&](const std::vector<double>& vector, double times) {
      for (std::size_t r = 0; r < size; ++r) {
        for (std::size_t s = 0; s < size; ++s) echoes[r][s] += times * vector[r] * vector[s];
      }
    };
    std::vector<double> along(size, 0);
    std::vector<double> common(size);
    for (std::size_t column = 0; column < family_.n_columns(); ++column) {
      const double n_known = family_.all_nodes().counts[column];
      const double weight = prior_.ratios[column] * n_known;
      if (weight == 0) continue;
      double of_common_mean = 0;
      std::fill(common.begin(), common.end(), 0);
      for (std::size_t k = 0; k < size; ++k) {
        const auto [information, overlap] = spectrum.directions[k];
        const double rest = 1 / (1 + weight * information);
        along[k] += weight * rest;
        of_common_mean += overlap * information * rest;
        for (std::size_t r = 0; r < size; ++r)
          common[r] += rest * spectrum.sums[k] * spectrum.vectors[k][r];
      }
      add_square(common, 1 / of_common_mean);
    }
    for (std::size_t k = 0; k < size; ++k) add_square(spectrum.vectors[k], along[k]);
    return echoes;
  }

  const NumberFamily& family_;
  std::vector<double> shares_;  // each node's share of all known scores
  NumberFamily::Prior prior_;
};

}  // namespace

std::unique_ptr<NodeFactors> NumberFamily::factors() const {
  return std::make_unique<NumberFactors>(*this);
}

}  // namespace sbmkit::blockmodel::attributes
