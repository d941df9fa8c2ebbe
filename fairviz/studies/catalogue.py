"""The studies on offer, in the paper's order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Study:
    key: str
    plan: str  # module:function in this package, named so that listing the studies imports none of them
    title: str
    question: str
    uses_acs: bool = False


STUDIES = {
    study.key: study
    for study in (
        Study(
            "table3",
            "shifts:table3_plan",
            "Table 3: error and gap at half tolerance",
            "What error and held-out gap does each norm give when the calibration gap is halved?",
        ),
        Study(
            "frontiers",
            "shifts:frontiers_plan",
            "Figure 1: frontiers of two simulations",
            "How fast does the error rise as the held-out gap closes?",
        ),
        Study(
            "curves",
            "shifts:curves_plan",
            "Figures 2 and 3: quantile curves",
            "Which predictions does each norm move to halve the gap?",
        ),
        Study(
            "three-groups",
            "three_groups:plan",
            "Figures 4 and 5: three groups",
            "With three groups, which pair holds the rule back and which group moves most?",
        ),
        Study(
            "classification",
            "classification:plan",
            "Figure 6: classification",
            "How much accuracy does a classifier lose as its groups' logits are brought together?",
        ),
        Study(
            "acs-two-groups",
            "incomes:two_groups_plan",
            "Figure 7: incomes, two groups",
            "What does it cost to close the gap between White and non-White people's predicted incomes?",
            uses_acs=True,
        ),
        Study(
            "acs-three-groups",
            "incomes:three_groups_plan",
            "Figures 8 and 9: incomes, three groups",
            "What does it cost to bring three groups' predicted incomes together?",
            uses_acs=True,
        ),
        Study(
            "rate",
            "rate:plan",
            "Convergence rate",
            "Does the error of the fitted curves fall in step with the number of calibration rows?",
        ),
    )
}
