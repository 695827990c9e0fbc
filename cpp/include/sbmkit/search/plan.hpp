// Every tuned number of the search and the chain, with its reason.
// bench/ablation.py shows what each stage of the search is worth.
#pragma once

namespace sbmkit::blockmodel {

struct Plan {
  /// For one of several independent searches, whose best are then crossed and searched in full.
  static Plan brief() {
    Plan plan;
    plan.reheating_sweeps = 3;
    plan.most_rounds = 3;
    plan.checked_merges = 0;
    plan.kick_budget = 1.5e4;
    return plan;
  }

  // Starts.
  /// k-means on the embedding finds blocks of any kind, but only a few dozen; 0 skips this start.
  /// It makes two clusters a direction: merging undoes one too many, and a split may not.
  int most_clusters = 48;
  /// Sweeps of modularity moves, which find any number of small communities; 0 skips this start.
  int community_sweeps = 24;
  /// Well above 1, since a community in pieces is mended sooner than two that have fused.
  double community_resolution = 5;
  /// Communities that are noise are slow to merge away. So a descent is given up if it trails the
  /// best by this many nats an edge, and a round of merges leaves this share of the gap. While the
  /// embedding has directions to spare, communities must start within that lag.
  double hopeless_lag = 0.1;
  double hopeless_pace = 0.75;
  /// With under this share of active nodes and no split that gains, the first start is the last.
  double clear_share = 0.02;
  /// But not while the blocks leave a direction of this growth unexplained.
  double strong_growth = 1.15;
  /// The embedding cannot vouch for many blocks, or for a small graph. Those are clear only if
  /// every merge and split loses over these nats.
  double clear_margin = 3;
  /// Communities that begin with over this share of active nodes do not end clear.
  double promising_share = 0.25;
  /// Neither noise nor hubs give a direction this growth, so the joined pairs then have blocks.
  double beyond_chance = 1.5;

  // Annealing, for blocks that gain under so many nats for each node and edge.
  double weak_gain = 0.3;
  /// Weak communities grow out of those pieces in a heat bath of this temperature, in edges, as the
  /// resolution falls by steps. At the end, the best blocks are cooled slowly once more.
  double annealing_temperature = 0.5;
  double annealing_resolution = 2.4;
  double resolution_step = 1.4;
  double last_resolution = 0.8;
  /// Each takes so many sweeps, or fewer where those times the nodes and edges pass the budget for
  /// each direction of the embedding.
  int annealing_sweeps = 40;
  double annealing_budget = 1e5;

  // Node moves.
  /// Blocks that get an exact weight, of those that the linear score ranks first.
  int shortlist = 3;
  /// A block that trails by this many nats in the linear score is not weighed at all.
  double margin = 5;
  /// Greedy sweeps between merges.
  int settling_sweeps = 2;
  /// A node is active while its second block is within this many nats.
  double active_within = 1.5;
  /// A sweep visits it if its lead is under this, plus `active_within` times the temperature.
  double due_within = 0.5;
  /// The nats that a lead is taken to lose when a neighbour enters or leaves the node's block, or
  /// moves between two others. Otherwise each move in a dense graph would call up dozens of nodes.
  float loss_by_a_near_move = 2;
  float loss_by_a_move = 0.5;
  /// A longer lead counts as this, since the shortlist does not measure it.
  float longest_lead = 8;

  // Merges and splits.
  /// Partners that get an exact gain, of those that the linear score ranks first.
  int merge_partners = 4;
  /// One round removes at most this share of the blocks, so that nodes can follow.
  double merged_share = 0.5;
  /// After a round that nearly fills that share with this many merges, the next need not wait.
  int hurried_merges = 50;
  /// The ways to propose a cut, as bits in the order of `Hint`.
  unsigned hints = 0b1111;
  /// Most of a cut's gain comes in the first sweeps, and node moves finish it.
  int split_sweeps = 4;

  // Rounds of splitting, reheating and merging.
  /// A split may lose only because nodes, or the learnt priors, have yet to follow it. So a round
  /// also tries those that lose up to these nats, in up to this share of the blocks.
  double split_slack = 15;
  double split_share = 0.67;
  /// The same for merges.
  double merge_slack = 6;
  double trial_share = 0.25;
  /// At the end, so many of the likeliest merges are each tried by the whole score.
  int checked_merges = 24;
  /// Nodes that fit no block well can hold together as one. A block is dissolved on trial if its
  /// members are active this many times as often as others are; 0 tries none.
  double misfit_ratio = 3;
  /// Cooling starts a little above the posterior's own temperature, which is 1.
  double temperature = 1.5;
  /// Sweeps that cool a start or a kick, and those that cool the blocks in each round.
  int cooling_sweeps = 10;
  int reheating_sweeps = 10;
  /// Rounds go on while one gains either of these nats. Less changes no conclusion.
  double worthwhile_an_edge = 4e-3;
  double worthwhile_a_block = 3;
  /// Later rounds gain less than independent runs differ by.
  int most_rounds = 5;

  // Random kicks, which only a small graph can afford.
  /// Their number times the graph's nodes and edges.
  double kick_budget = 1.2e5;
  /// Above this many blocks, a kick counts for more in proportion to them.
  double blocks_of_a_kick = 3;
  /// They stop after this many in a row gain nothing.
  int patience = 8;
  /// Up to this many nodes and edges, or this many nodes, every start is tried.
  double small_size = 2500;
  int most_nodes_of_small = 300;
};

struct LevelPlan {
  /// Each cut of the tree that is tried has this share more groups, until so many gain nothing.
  double growth = 0.5;
  int patience = 3;
  /// The best number of groups is then narrowed to this share.
  double precision = 0.1;
  /// No move mends a cut that trails the flat code by this many nats a block.
  double hopeless_a_block = 0.6;
  /// Rounds of learning the urns, each with so many sweeps of the blocks among so many groups.
  int rounds = 2;
  int sweeps = 3;
  int shortlist = 3;
  /// Levels are sought again once the number of blocks has changed by this share.
  double stale_share = 0.2;
};

struct ChainPlan {
  /// Up to this size a chain visits every node in every sweep, and learns again as it goes.
  int most_nodes_of_small = 300;
  /// Up to this size one node can change which blocks match the pivot's. So marginals count the
  /// samples, where otherwise they average each node's conditional probabilities.
  int most_nodes_of_tiny = 50;
  /// A small graph's chain learns again after redrawing so many nodes, and may then undo them.
  int most_nodes_of_a_proposal = 64;
  /// An epoch attempts merges and splits on about as many nodes as are active, and on at least so
  /// many. One that passes its screen costs about a sweep, so their number has a bound too.
  double nodes_for_jumps = 1000;
  double most_jumps = 16;
  double most_cheap_epochs = 16;
  /// As in the search, but wide enough that a block left out has a negligible chance.
  int shortlist = 6;
  double margin = 8;
  /// A node is visited in every sweep if the linear score has another block within this many nats.
  double active_within = 4.5;
  /// A fit's chains together make about this many visits, within these bounds on their sweeps.
  double visits = 30'000;
  double fewest_sweeps = 48;
  double most_sweeps = 600;
  /// A visit counts as several where the mean degree is above this.
  double degree_of_a_visit = 6;
  /// A small graph with under half of its nodes in doubt needs fewer visits, down to this share.
  double least_share_of_visits = 0.15;
  /// Samples this far apart are nearly independent, given the mode.
  int sweeps_between_samples = 2;
};

}  // namespace sbmkit::blockmodel
