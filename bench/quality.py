"""How often `fit` gets it right. No seed here was used to tune it, or appears in a test."""

import quality_attributes
import quality_blocks
import quality_certainty
import quality_consensus
import quality_correlations
import quality_explain
import quality_kinds
import quality_levels
import quality_links
import quality_model
import quality_placement
import quality_stack_models
import quality_stacks
import quality_unobserved
import quality_verdict
from harness import parse_arguments, print_table, print_versions

TABLES = quality_blocks.TABLES | quality_verdict.TABLES | quality_certainty.TABLES
TABLES |= quality_levels.TABLES | quality_kinds.TABLES | quality_model.TABLES
TABLES |= quality_consensus.TABLES | quality_links.TABLES | quality_correlations.TABLES
TABLES |= quality_unobserved.TABLES
TABLES |= quality_stacks.TABLES | quality_stack_models.TABLES
TABLES |= quality_attributes.TABLES | quality_explain.TABLES | quality_placement.TABLES


def main():
    topics, peers = parse_arguments(__doc__, TABLES)
    print_versions(peers)
    for topic in topics:
        header, rows = TABLES[topic]
        print_table(header, rows(peers))


if __name__ == "__main__":
    main()
