JOB_KINDS = {
    "controls": ("bulk", "Make controls", "beholder.analytics.hypothesis.controlling.make_controls"),
    "concepts": ("neural", "Compute τ and κ", "beholder.analytics.hypothesis.analysing.analyse"),
    "foreground": ("neural", "Compare small and large r", "beholder.analytics.hypothesis.analysing.analyse"),
}
