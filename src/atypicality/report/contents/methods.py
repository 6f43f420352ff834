"""Each comparison method in a few sentences, for a reader who must explain it to others."""

_RANKED = (
    "Its rank among the ways of dividing the same objects into groups of these sizes gives the p-value, "
    "whatever the distribution of the measurements."
)
_OBRIEN = (
    "Each pairwise score is modelled as a mean, plus an effect of each of its two objects, plus noise, all "
    "Gaussian (O'Brien 2017). The statistic measures how unlikely the scores that involve a questioned object "
    "are, given the scores among the known objects."
)
DESCRIPTIONS = {
    "rotation": "The test takes the largest of the shift between the groups, the spread of the questioned "
    f"objects and, for measurements, the most different single one. {_RANKED} Where the observed grouping ranks "
    "first, the p-value continues below that rank under a Gaussian model.",
    "permutation": f"The test takes the distance between the centres of the two groups. {_RANKED}",
    "hotelling": "The test takes the distance between the centres of the two groups, allowing for correlation "
    "between measurements. The correlations are shrunk towards zero, since few objects estimate them poorly.",
    "obrien": _OBRIEN,
    "obrien-calibrated": f"{_OBRIEN} Its p-value comes from simulating that model and estimating it afresh each time.",
    "interval": "The rule excludes when, for any measurement, the mean of the questioned objects lies outside an "
    "interval around the known mean.",
    "range": "The rule excludes when, for any measurement, the ranges of the known and the questioned objects do "
    "not overlap.",
    "population": "Other sources were cut into known and questioned objects as this case is, to learn how "
    "objects of one source differ. The p-value is this case's rank among such cases, each from a source that "
    "was left out of the learning.",
}
